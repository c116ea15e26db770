/* Owning, listing and printing values. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "dispatch/frame.h"

_Static_assert(sizeof(double) == sizeof(int64_t) && sizeof(void *) <= sizeof(int64_t),
               "the items of every list fit in eight bytes");

enum { MOST_ITEMS = 1 << 24 };

static size_t list_bytes(tn_value list) {
  return (size_t)list.count * (list.tag == TN_TAG_TENSORS ? sizeof(void *) : sizeof(int64_t));
}

tn_error *tni_value_own(tn_value *value) {
  if (tni_is_list(*value)) {
    void *copy = tni_allocate(list_bytes(*value));
    if (copy && value->count) memcpy(copy, value->ints, list_bytes(*value));
    value->ints = copy;
    if (!copy) {
      *value = tn_value_of_tag(TN_TAG_NONE);
      return tni_out_of_memory();
    }
  }
  tn_tensors tensors = tni_tensors_in(value);
  for (int32_t i = 0; i < tensors.count; i++)
    tn_keep(tensors.data[i]);
  return NULL;
}

void tni_value_release(tn_value *value) {
  tn_tensors tensors = tni_tensors_in(value);
  for (int32_t i = 0; i < tensors.count; i++)
    tn_release(tensors.data[i]);
  if (tni_is_list(*value)) tni_free((void *)value->ints);
  *value = tn_value_of_tag(TN_TAG_NONE);
}

tn_error *tni_frame_charge(tni_frame *frame, int64_t count) {
  if (count > MOST_ITEMS - frame->items_made)
    return tni_fail(TN_ERROR_VALUE, "the lists and loops of one call can have at most %d items",
                    MOST_ITEMS);
  if (count > 0) frame->items_made += (int32_t)count;
  return NULL;
}

tn_error *tni_frame_values(tni_frame *frame, int64_t count, tn_value **values) {
  TNI_TRY(tni_frame_charge(frame, count));
  *values = tni_frame_room(frame, (size_t)count * sizeof **values);
  return *values ? NULL : tni_out_of_memory();
}

tn_error *tni_frame_list(tni_frame *frame, tn_tag tag, int64_t count, tn_value *list) {
  TNI_TRY(tni_frame_charge(frame, count));
  *list = (tn_value){.tag = tag, .count = count > 0 ? (int32_t)count : 0};
  int64_t *items = tni_frame_room(frame, (size_t)list->count * sizeof *items);
  if (!items) return tni_out_of_memory();
  list->ints = memset(items, 0, (size_t)list->count * sizeof *items);
  return NULL;
}

tn_error *tni_convert_tensors(tni_frame *frame, tn_value *value, tni_conversion *convert) {
  tn_value original = *value;
  tn_tensors tensors = tni_tensors_in(&original);
  if (original.tag == TN_TAG_TENSORS)
    TNI_TRY(tni_frame_list(frame, TN_TAG_TENSORS, tensors.count, value));
  for (int32_t i = 0; i < tensors.count; i++) {
    if (!tensors.data[i]) continue;
    tn_tensor **converted = tni_tensor_slot(value, i);
    TNI_TRY(convert(tensors.data[i], converted));
    TNI_TRY(tni_frame_hold(frame, tn_value_tensor(*converted)));
  }
  return NULL;
}

/* In a list, a float that is not known is this NaN, which no arithmetic gives. */
#define UNKNOWN_FLOAT INT64_C(0x7FF8000000756E6B)

static double float_item(tn_value number) {
  return number.count ? (tn_value){.integer = UNKNOWN_FLOAT}.real : tni_real_part(number);
}

static tn_value value_of_float_item(double item) {
  tn_value value = tn_value_float(item);
  return value.integer == UNKNOWN_FLOAT ? tni_unknown_like(tn_value_float(1)) : value;
}

tn_value tni_list_item(tn_value list, int64_t index) {
  return list.tag == TN_TAG_INTS     ? tni_size_value(list.ints[index])
         : list.tag == TN_TAG_FLOATS ? value_of_float_item(list.floats[index])
                                     : tn_value_tensor(list.tensors[index]);
}

/* Strings are names, and beside them none is an axis without one. */
static tn_error *make_names(tni_frame *frame, const tn_value *items, int32_t count,
                            tn_value *list) {
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, count, list));
  int64_t *handles = (int64_t *)list->ints;
  for (int32_t i = 0; i < count; i++) {
    handles[i] = items[i].integer;
    if (items[i].tag != TN_TAG_INT) TNI_TRY(tni_handle_named(tni_as_string(items[i]), &handles[i]));
  }
  return NULL;
}

tn_error *tni_make_list(tni_frame *frame, const tn_value *items, int32_t count, tn_value *list) {
  tni_types types = 0;
  for (int32_t i = 0; i < count; i++)
    types |= (tni_types)(1 << items[i].tag);
  if (types & TNI_TYPE_STRING && !(types & ~(TNI_TYPE_STRING | TNI_TYPE_INT | TNI_TYPE_NONE)))
    return make_names(frame, items, count, list);
  tn_tag tag = !(types & ~(TNI_TYPE_BOOL | TNI_TYPE_INT))                    ? TN_TAG_INTS
               : !(types & ~(TNI_TYPE_BOOL | TNI_TYPE_INT | TNI_TYPE_FLOAT)) ? TN_TAG_FLOATS
                                                                             : TN_TAG_TENSORS;
  if (tag == TN_TAG_TENSORS && types & ~(TNI_TYPE_TENSOR | TNI_TYPE_NONE))
    return tni_fail(TN_ERROR_ARGUMENT, "a list cannot hold %s", tni_types_phrase(types).text);
  TNI_TRY(tni_frame_list(frame, tag, count, list));
  /* Lists of tensors compare by identity. */
  if (tag == TN_TAG_TENSORS) frame->traits &= ~(uint32_t)TNI_BY_SIGNATURE;
  for (int32_t i = 0; i < count; i++) {
    if (tag == TN_TAG_INTS)
      ((int64_t *)list->ints)[i] = tni_as_int_value(items[i]).integer;
    else if (tag == TN_TAG_FLOATS)
      ((double *)list->floats)[i] = float_item(items[i]);
    else
      ((tn_tensor **)list->tensors)[i] = tni_as_tensor(items[i]);
  }
  return NULL;
}

tn_error *tni_item_or_unknown(const tn_tensor *tensor, tn_value *item) {
  if (tni_device_of(tensor) != &tni_meta_device || tni_sizes_differ(tensor->numel, 1))
    return tni_read_item(tensor, item);
  *item = tni_unknown_like(tni_cast_scalar(tn_value_int(1), tensor->spec.dtype));
  return NULL;
}

tn_error *tni_refuse_condition(tn_value value) {
  return tni_fail(TN_ERROR_ARGUMENT, "a condition must be a bool here, got %s",
                  tni_types_phrase((tni_types)(1 << value.tag)).text);
}

void tni_print_value(tni_text *text, tn_value value) {
  switch (value.tag) {
  case TN_TAG_NONE: tni_text_add(text, "none"); break;
  case TN_TAG_TENSOR: tni_text_add(text, "%s", tni_describe(value.tensor).text); break;
  case TN_TAG_BOOL: tni_text_add(text, "%s", value.integer ? "true" : "false"); break;
  case TN_TAG_INT:
    if (tni_is_symbolic(value))
      tni_size_print(text, value.integer);
    else if (tni_is_handle(value.integer))
      tni_text_add(text, "%s", tni_handle_text(value.integer));
    else
      tni_text_add(text, "%" PRId64, value.integer);
    break;
  case TN_TAG_FLOAT: tni_text_add_float(text, value.real); break;
  case TN_TAG_COMPLEX: tni_text_add(text, "%g%+gj", value.parts[0], value.parts[1]); break;
  case TN_TAG_STRING: tni_text_add(text, "%s", value.string); break;
  case TN_TAG_DTYPE: tni_text_add(text, "%s", tn_dtype_name(tni_as_dtype(value))); break;
  case TN_TAG_GENERATOR: tni_text_add(text, "a generator"); break;
  default:
    tni_text_add(text, "[");
    for (int32_t i = 0; i < value.count && tni_text_is_whole(text); i++) {
      if (i) tni_text_add(text, ", ");
      tni_print_value(text, tni_list_item(value, i));
    }
    tni_text_add(text, "]");
  }
}
