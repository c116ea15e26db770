#include "dispatch/bind.h"

#include <string.h>

#include "base/spelling.h"
#include "dispatch/conversions.h"
#include "dispatch/naming.h"
#include "dispatch/text_values.h"
#include "tensor/layout.h"
#include "tensor/sparse.h"

static bool is_lone_number(const tn_tensor *tensor) {
  return tensor->spec.rank == 0 && !tni_is_tracked(tensor);
}

static bool accepts_tag(tni_types types, tn_tag tag, bool loosely) {
  if (types >> tag & 1) return true;
  if (tag == TN_TAG_BOOL && loosely) tag = TN_TAG_INT;
  if (tag == TN_TAG_INT && types & (TNI_TYPE_INT | TNI_TYPE_INTS)) return true;
  if (tag == TN_TAG_INT || tag == TN_TAG_FLOAT) return types & (TNI_TYPE_FLOAT | TNI_TYPE_FLOATS);
  return tag == TN_TAG_INTS && types & TNI_TYPE_FLOATS;
}

bool tni_accepts(const tni_param *param, const tn_value *value, bool loosely) {
  if (accepts_tag(param->types, (tn_tag)value->tag, loosely)) return true;
  if (loosely && param->flags & TNI_FROM_TEXT && tni_may_be_text(param, value)) return true;
  if (value->tag == TN_TAG_STRING) return loosely && param->flags & (TNI_IS_DIM | TNI_IS_NAME);
  if (tni_is_list(*value)) return value->count == 0 && param->types & TNI_TYPE_LIST;
  if (value->tag != TN_TAG_TENSOR || !loosely) return false;
  if (param->flags & TNI_FROM_TENSOR) return true;
  if (!is_lone_number(value->tensor)) return false;
  /* A bool tensor is no index or size, though it is a number. */
  return accepts_tag(param->types, TN_TAG_BOOL + tni_category_of(value->tensor->spec.dtype),
                     param->types & TNI_TYPE_FLOAT);
}

static tni_phrase value_phrase(tn_value value) {
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  const char *quote = value.tag == TN_TAG_STRING ? "\"" : "";
  tni_text_add(&text, "%s", quote);
  tni_print_value(&text, value);
  tni_text_add(&text, "%s", quote);
  return phrase;
}

static tni_phrase choices_phrase(const tni_param *param) {
  tni_phrase allowed;
  tni_text text = tni_text_in(allowed.text, sizeof allowed.text);
  for (int32_t i = 0; i < param->choice_count; i++)
    tni_text_add(&text, "%s\"%s\"",
                 !i                            ? ""
                 : i + 1 < param->choice_count ? ", "
                                               : " or ",
                 param->choices[i]);
  return allowed;
}

tn_error *tni_refuse_argument(const tni_param *param, tn_value value) {
  tni_phrase wanted = tni_types_phrase(param->types);
  if (param->choice_count && !(param->types & ~(TNI_TYPE_STRING | TNI_TYPE_NONE)))
    wanted = choices_phrase(param);
  return tni_fail(TN_ERROR_ARGUMENT, "%s must be %s, got %s", param->name,
                  !(param->flags & TNI_IS_NAME)  ? wanted.text
                  : param->types & TNI_TYPE_INTS ? "a list of names"
                                                 : "a name",
                  value_phrase(value).text);
}

static tn_error *check_items(const tni_param *param, const tn_value *value) {
  if (value->tag != TN_TAG_INTS || param->flags & TNI_IS_NAME) return NULL;
  for (int32_t i = 0; i < value->count; i++) {
    int64_t item = value->ints[i];
    if (item == TN_NO_INT ? !(param->flags & TNI_HOLDS_NONE)
                          : tni_is_handle(item) && !(param->flags & TNI_IS_DIM))
      return tni_fail(TN_ERROR_ARGUMENT, "item %d of %s must be a number, got %s", i, param->name,
                      item == TN_NO_INT ? "none" : tni_handle_text(item));
  }
  return NULL;
}

static bool holds_names(const tni_param *param, const tn_value *value) {
  if (!(param->flags & (TNI_IS_DIM | TNI_IS_NAME))) return false;
  if (param->flags & TNI_IS_NAME) return true;
  if (value->tag == TN_TAG_INT) return tni_is_handle(value->integer);
  for (int32_t i = 0; i < value->count; i++)
    if (tni_is_handle(value->ints[i])) return true;
  return false;
}

static tn_error *convert(tni_frame *frame, const tni_param *param, tn_value *value) {
  tni_types types = param->types;
  if (!tni_accepts(param, value, true)) return tni_refuse_argument(param, *value);
  if (value->tag == TN_TAG_TENSOR) TNI_TRY(tni_item_or_unknown(value->tensor, value));
  if (value->tag == TN_TAG_STRING) {
    const char *name = value->string;
    *value = tn_value_int(0);
    TNI_TRY(tni_handle_named(name, &value->integer));
  }
  if (value->tag == TN_TAG_BOOL && !(types & TNI_TYPE_BOOL)) *value = tni_as_int_value(*value);
  if (types >> value->tag & 1) return NULL;
  tn_value given = *value;
  if (!tni_is_list(given) && types & TNI_TYPE_FLOAT &&
      !(given.tag == TN_TAG_INT && types & TNI_TYPE_INTS)) {
    *value = tni_as_float_value(given);
    return NULL;
  }
  int32_t count = tni_is_list(given) ? given.count : 1;
  tn_tag tag = types & TNI_TYPE_INTS && (given.tag == TN_TAG_INT || !count) ? TN_TAG_INTS
               : types & TNI_TYPE_FLOATS                                    ? TN_TAG_FLOATS
                                                                            : TN_TAG_TENSORS;
  TNI_TRY(tni_frame_list(frame, tag, count, value));
  for (int32_t i = 0; i < count; i++) {
    tn_value item = tni_is_list(given) ? tni_list_item(given, i) : given;
    if (tag == TN_TAG_INTS)
      ((int64_t *)value->ints)[i] = item.integer;
    else if (item.count)
      return tni_fail(TN_ERROR_VALUE, "%s must be known, got %s", param->name,
                      item.tag == TN_TAG_INT ? value_phrase(given).text : "a float that is not");
    else
      ((double *)value->floats)[i] = tni_real_part(item);
  }
  return NULL;
}

static tn_error *check_choice(const tni_param *param, tn_value *value) {
  for (int32_t i = 0; i < param->choice_count; i++) {
    const char *choice = param->choices[i];
    if (choice == value->string || strcmp(choice, value->string) == 0) return NULL;
    if (!(param->flags & TNI_CASELESS) || !tni_same_letters(choice, value->string)) continue;
    value->string = choice;
    return NULL;
  }
  return tni_fail(TN_ERROR_VALUE, "%s must be %s, got %s", param->name, choices_phrase(param).text,
                  value_phrase(*value).text);
}

/* Whether the user's call is on tensors that all have data, and asks for no device. */
static bool is_on_data(const tni_frame *frame) {
  int8_t role = frame->entry->roles.device;
  if (frame->context->infers || frame->context->depth != 1 ||
      (role != TNI_NO_PARAM && frame->args[role].tag != TN_TAG_NONE))
    return false;
  bool found = false;
  for (int32_t i = 0; i < frame->entry->param_count; i++) {
    tn_tensors tensors = tni_tensors_in(&frame->args[i]);
    for (int32_t item = 0; item < tensors.count; item++) {
      if (tensors.data[item] && tni_device_of(tensors.data[item]) == &tni_meta_device) return false;
      found = true;
    }
  }
  return found;
}

/* Rules accept what a symbol leaves open, so none may reach them with data. The optional bounds of
 * a slice are let through, since the lowest integers are a usual way to write an open end. */
static tn_error *check_size_parameter(const tni_frame *frame, const tni_param *param,
                                      tn_value *value) {
  bool symbolic = false;
  if (value->tag == TN_TAG_INT) {
    *value = tni_size_value(value->integer);
    symbolic = value->count && !(param->types & TNI_TYPE_NONE);
  }
  for (int32_t i = 0; value->tag == TN_TAG_INTS && i < value->count; i++)
    symbolic |= !tni_is_number(value->ints[i]) && value->ints[i] != TN_NO_INT;
  if (!symbolic || !is_on_data(frame)) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "%s overflows, or is symbolic outside the meta device: %s",
                  param->name, value_phrase(*value).text);
}

/* The most negative integers stand for symbolic sizes, which only some parameters take. */
static tn_error *check_sizes(const tni_frame *frame, const tni_param *param, tn_value *value) {
  bool symbolic = tni_is_symbolic(*value) && !(param->types & TNI_TYPE_FLOAT);
  if (param->flags & TNI_IS_NAME) return NULL;
  if (param->flags & TNI_IS_SIZE) return check_size_parameter(frame, param, value);
  for (int32_t i = 0; value->tag == TN_TAG_INTS && i < value->count; i++)
    symbolic |= !tni_is_number(value->ints[i]);
  if (!symbolic) return NULL;
  return tni_fail(TN_ERROR_VALUE, "%s must be known and in range, got %s", param->name,
                  value_phrase(*value).text);
}

static tn_error *check_tensors(const tni_param *param, const tn_value *value, bool *is_sparse) {
  tn_tensors tensors = tni_tensors_in(value);
  for (int32_t i = 0; i < tensors.count; i++) {
    const tn_tensor *tensor = tensors.data[i];
    if (!tensor)
      return tni_fail(TN_ERROR_ARGUMENT, "item %d of %s must be a tensor, got none", i,
                      param->name);
    if (tni_is_sparse(tensor))
      *is_sparse |= !(param->layouts >> tensor->layout & 1);
    else
      TNI_TRY(tni_check_layout(tensor, param->layouts, param->name));
    if (param->flags & TNI_IS_MASK && tensor->spec.dtype != TN_BOOL)
      return tni_fail(TN_ERROR_DTYPE, "%s must be a bool tensor, got %s", param->name,
                      tni_describe(tensor).text);
  }
  return NULL;
}

static inline uint32_t traits_of(const tn_tensor *tensor) {
  return TNI_BY_SIGNATURE | (tni_device_of(tensor) == &tni_cpu_device ? TNI_ON_CPU : 0) |
         (tni_is_tracked(tensor) ? 0 : TNI_UNTRACKED);
}

static void note_traits(tni_frame *frame, tn_tensors tensors) {
  for (int32_t i = 0; i < tensors.count; i++)
    frame->traits &= traits_of(tensors.data[i]);
}

static inline bool is_numbered_device(const tni_param *param, const tn_value *value) {
  return param->flags & TNI_IS_DEVICE && strchr(value->string, ':');
}

/* So that the table can compare devices by their names. */
static tn_error *drop_device_number(tn_value *value) {
  const tni_device *device;
  TNI_TRY(tni_device_named(value->string, &device));
  value->string = device->name;
  return NULL;
}

/* Sets the bit of the argument in `*with_names` if it holds any, and likewise in `*sparse`. */
TNI_APART tn_error *convert_argument(tni_frame *frame, int32_t index, bool numbers_for_tensors,
                                     uint32_t *with_names, uint32_t *sparse) {
  const tni_param *param = &frame->entry->params[index];
  tn_value *value = &frame->args[index];
  if (value->tag == TN_TAG_TENSOR && param->flags & TNI_FROM_TENSOR)
    TNI_TRY(tni_read_tensor_argument(frame, param, value));
  if (param->flags & TNI_FROM_TEXT && tni_may_be_text(param, value))
    TNI_TRY(tni_read_text_argument(frame, param, value));
  TNI_TRY(check_items(param, value));
  if (!(param->types >> value->tag & 1)) {
    if (numbers_for_tensors && param->types & TNI_TYPE_TENSOR && tni_is_scalar(*value)) return NULL;
    TNI_TRY(convert(frame, param, value));
  }
  bool is_sparse = false;
  switch (value->tag) {
  case TN_TAG_TENSOR:
  case TN_TAG_TENSORS:
    TNI_TRY(check_tensors(param, value, &is_sparse));
    if (is_sparse) *sparse |= 1u << index;
    note_traits(frame, tni_tensors_in(value));
    break;
  case TN_TAG_INT:
  case TN_TAG_INTS:
    TNI_TRY(check_sizes(frame, param, value));
    if (param->flags & TNI_IS_PAIR) TNI_TRY(tni_make_pair(frame, param, value));
    if (holds_names(param, value)) *with_names |= 1u << index;
    break;
  case TN_TAG_STRING:
    if (param->choice_count) TNI_TRY(check_choice(param, value));
    if (is_numbered_device(param, value)) TNI_TRY(drop_device_number(value));
    break;
  case TN_TAG_NONE:
    if (param->types & TNI_TYPE_GENERATOR) *value = tn_value_generator(frame->context->generator);
    break;
  default: break;
  }
  return NULL;
}

/* Sizes, names and none all lie far below this. */
static inline bool is_plain_integer(int64_t integer) {
  return integer > INT64_MIN / 2;
}

/* Whether an argument that is not a tensor has its parameter's type, and nothing to check. */
TNI_INLINE bool is_plain(const tni_param *param, const tn_value *value) {
  if (!(param->types >> value->tag & 1) || param->flags & (TNI_IS_NAME | TNI_IS_PAIR)) return false;
  if (value->tag == TN_TAG_INT) return !value->count && is_plain_integer(value->integer);
  if (value->tag == TN_TAG_NONE) return !(param->types & TNI_TYPE_GENERATOR);
  if (value->tag == TN_TAG_STRING)
    return !(param->choice_count || param->flags & TNI_FROM_TEXT ||
             is_numbered_device(param, value)) ||
           value->string == param->fallback.string;
  if (value->tag != TN_TAG_INTS)
    return !value->count &&
           (TNI_TYPE_NUMBER | TNI_TYPE_DTYPE | TNI_TYPE_GENERATOR) >> value->tag & 1;
  for (int32_t i = 0; i < value->count; i++)
    if (!is_plain_integer(value->ints[i])) return false;
  return true;
}

TNI_INLINE bool is_plain_tensor(const tni_param *param, const tn_value *value) {
  return value->tag == TN_TAG_TENSOR && param->types & TNI_TYPE_TENSOR && value->tensor &&
         value->tensor->layout == TNI_STRIDED && !param->layouts && !(param->flags & TNI_IS_MASK);
}

tn_error *tni_convert_arguments(tni_frame *frame, bool from_table, uint32_t *sparse) {
  const tni_entry *entry = frame->entry;
  const tni_param *param = entry->params;
  uint32_t with_names = 0;
  frame->traits = TNI_ON_CPU | TNI_UNTRACKED | TNI_BY_SIGNATURE;
  for (tn_value *value = frame->args, *end = value + entry->param_count; value < end;
       value++, param++) {
    if (is_plain_tensor(param, value)) {
      frame->traits &= traits_of(value->tensor);
      continue;
    }
    if (is_plain(param, value)) continue;
    bool takes_numbers = from_table && entry->cases[entry->case_count - 1].kind == TNI_POINTWISE;
    TNI_TRY(convert_argument(frame, (int32_t)(value - frame->args), takes_numbers, &with_names,
                             sparse));
    if (tni_is_scalar(*value) && value->count) frame->traits &= ~(uint32_t)TNI_ON_CPU;
  }
  for (; with_names; with_names &= with_names - 1)
    TNI_TRY(tni_resolve_names(frame, __builtin_ctz(with_names)));
  return NULL;
}

static const char *flaw_of(const tn_value *value) {
  if (value->tag < TN_TAG_NONE || value->tag > TN_TAG_TENSORS) return "has no valid tag";
  if (value->tag == TN_TAG_DTYPE && !tni_is_dtype(value->integer)) return "is not a dtype";
  if (tni_is_list(*value) && (value->count < 0 || (value->count && !value->ints)))
    return "is not a valid list";
  return NULL;
}

tn_error *tni_admit(const char *operator_name, const char *argument, tn_value *value) {
  const char *flaw = flaw_of(value);
  if (flaw) return tni_fail(TN_ERROR_ARGUMENT, "%s: %s %s", operator_name, argument, flaw);
  if (value->count && !tni_is_list(*value)) /* see tn_value_size */
    value->count = value->count == 1 && value->tag == TN_TAG_INT && !tni_is_number(value->integer);
  if (value->tag == TN_TAG_BOOL) value->integer = value->integer != 0;
  bool points =
      value->tag == TN_TAG_TENSOR || value->tag == TN_TAG_STRING || value->tag == TN_TAG_GENERATOR;
  if (points && !value->string) value->tag = TN_TAG_NONE;
  tn_tensors tensors = tni_tensors_in(value);
  for (int32_t i = 0; i < tensors.count; i++)
    TNI_TRY(tni_check_given(tensors.data[i], operator_name, argument));
  return NULL;
}
