/* The language's built-in functions. */
#include "dispatch/naming.h"
#include "graph/node.h"
#include "shape/promote.h"
#include "shape/views.h"
#include "tensor/overlap.h"

static tn_value fact(tni_builtin code, const tn_tensor *tensor) {
  tn_value value;
  if (tni_plain_fact(code, tensor, &value)) return value;
  if (code == TNI_BUILTIN_layout) return tn_value_string(tn_tensor_layout(tensor));
  return tni_size_value(
      tni_size_divide(tensor->storage->bytes, tni_element_bytes(tensor->spec.dtype)));
}

static tn_dtype result_type(const tn_value *operands, int32_t count) {
  tni_promotion promotion = {0};
  for (int32_t i = 0; i < count; i++)
    tni_promotion_add(&promotion, &operands[i]);
  return tni_promotion_result(&promotion);
}

static tn_dtype dtype_of(const tn_value *value) {
  return value->tag == TN_TAG_TENSOR  ? value->tensor->spec.dtype
         : value->tag == TN_TAG_DTYPE ? tni_as_dtype(*value)
                                      : result_type(value, 1);
}

static tn_error *accumulate(tni_frame *frame, tni_builtin code, tn_value list, tn_value *value) {
  TNI_TRY(tni_frame_charge(frame, list.count));
  bool multiplies = code == TNI_BUILTIN_product;
  tni_size total = multiplies;
  for (int32_t i = 0; i < list.count; i++)
    total = multiplies ? tni_size_multiply(total, list.ints[i]) : tni_size_add(total, list.ints[i]);
  *value = tni_size_value(total);
  if (total != TNI_SIZE_INVALID) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "the %s of %s overflows", tni_builtins[code].name,
                  tni_sizes_phrase(tni_as_ints(list)).text);
}

static tn_error *starts(tni_frame *frame, tn_value lengths, tn_value *list) {
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, lengths.count, list));
  tni_size start = 0;
  for (int32_t i = 0; i < lengths.count; i++) {
    ((int64_t *)list->ints)[i] = start;
    start = tni_size_add(start, lengths.ints[i]);
  }
  return NULL;
}

static tn_error *range(tni_frame *frame, tn_value first, tn_value end, tn_value *list) {
  tni_size count = tni_size_subtract(end.integer, first.integer);
  if (count == TNI_SIZE_INVALID) count = end.integer > first.integer ? INT64_MAX : 0;
  if (!tni_is_number(count) || tni_is_symbolic(first))
    return tni_fail(TN_ERROR_SHAPE,
                    "the number of results or of steps would be %s, which must be known",
                    tni_size_phrase(count).text);
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, count, list));
  for (int32_t i = 0; i < list->count; i++)
    ((int64_t *)list->ints)[i] = first.integer + i;
  return NULL;
}

static tn_error *check_ndim(int64_t ndim, int64_t most) {
  if (ndim < 0)
    return tni_fail(TN_ERROR_VALUE, "a number of axes must be known, and not negative, got %s",
                    tni_size_phrase(ndim).text);
  return ndim > most ? tni_check_rank(ndim) : NULL;
}

static tn_error *resolve_axis(const tn_value *operands, tn_value *value) {
  int32_t axis;
  TNI_TRY(check_ndim(operands[1].integer, INT32_MAX));
  TNI_TRY(tni_resolve_axis(operands[0].integer, (int32_t)operands[1].integer, &axis));
  *value = tn_value_int(axis);
  return NULL;
}

static tn_error *resolve_axes(tni_frame *frame, const tn_value *operands, tn_value *list) {
  tni_axes axes;
  TNI_TRY(check_ndim(operands[1].integer, TN_MAX_RANK));
  TNI_TRY(tni_reduced_axes(operands[0], (int32_t)operands[1].integer, &axes));
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, __builtin_popcount(axes), list));
  for (int32_t i = 0; axes; i++, axes &= axes - 1)
    ((int64_t *)list->ints)[i] = __builtin_ctz(axes);
  return NULL;
}

TNI_APART tn_error *broadcast_sizes(tni_frame *frame, const tn_value *operands, tn_value *list) {
  tni_spec sizes;
  tni_spec other;
  TNI_TRY(tni_spec_of_sizes(&sizes, TN_NO_DTYPE, tni_as_ints(operands[0])));
  TNI_TRY(tni_spec_of_sizes(&other, TN_NO_DTYPE, tni_as_ints(operands[1])));
  tn_error *reason = tni_broadcast_into(&sizes, &other);
  if (reason) {
    tn_error *error =
        tni_fail(TN_ERROR_SHAPE, "cannot broadcast sizes %s with %s: %s",
                 tni_sizes_phrase(tni_as_ints(operands[0])).text,
                 tni_sizes_phrase(tni_as_ints(operands[1])).text, tn_error_message(reason));
    tn_error_release(reason);
    return error;
  }
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, sizes.rank, list));
  for (int32_t axis = 0; axis < sizes.rank; axis++)
    ((int64_t *)list->ints)[axis] = sizes.sizes[axis];
  return NULL;
}

static tn_error *dense_strides(tni_frame *frame, const tn_tensor *tensor, tn_value *list) {
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, tensor->spec.rank, list));
  tni_dense_strides(tensor, (int64_t *)list->ints);
  return NULL;
}

static tn_error *truncate_number(tn_value number, tn_value *value) {
  if (number.count) {
    *value = number.tag <= TN_TAG_INT ? tni_as_int_value(number) : tni_size_value(TNI_SIZE_UNKNOWN);
    return NULL;
  }
  if (!tni_scalar_fits(number, TN_INT64))
    return tni_fail(TN_ERROR_VALUE, "%g does not fit in an integer", number.real);
  *value = number.tag == TN_TAG_INT ? number : tn_value_int(0);
  tni_store_scalar(&value->integer, TN_INT64, number);
  return NULL;
}

static tn_value cast_number(tn_value number, tn_dtype dtype) {
  if (number.count && number.tag == TN_TAG_INT && dtype == TN_INT64) return number;
  tn_value cast = tni_cast_scalar(tni_stand_in(number), dtype);
  return number.count ? tni_unknown_like(cast) : cast;
}

static bool is_given(const tni_frame *frame, const tn_tensor *grad) {
  for (int32_t i = 0; i < TNI_MAX_RESULTS; i++)
    if (frame->absent_grads >> i & 1 && frame->grads[i].tensor == grad) return false;
  return true;
}

TNI_APART tn_error *check_misfit(tni_builtin code, tni_types types, const tn_value *operand) {
  if (tni_is_list(*operand) && !operand->count && types & TNI_TYPE_LIST) return NULL;
  return tni_fail(TN_ERROR_ARGUMENT, "%s needs %s, got %s", tni_builtins[code].name,
                  tni_types_phrase(types).text,
                  tni_types_phrase((tni_types)(1 << operand->tag)).text);
}

TNI_INLINE tn_error *check_operands(tni_builtin code, const tn_value *operands, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    tni_types types = i ? tni_builtins[code].rest : tni_builtins[code].first;
    if (!(types >> operands[i].tag & 1)) TNI_TRY(check_misfit(code, types, &operands[i]));
  }
  return NULL;
}

tn_error *tni_host_builtin(tni_frame *frame, tni_builtin code, const tn_value *operands,
                           int32_t count, tn_value *value) {
  if (code == TNI_BUILTIN_recording) {
    *value = tn_value_bool(frame->context->grad);
    return NULL;
  }
  TNI_TRY(check_operands(code, operands, count));
  const tn_value *first = &operands[0];
  const tn_value *last = &operands[count - 1];
  switch (code) {
  case TNI_BUILTIN_product:
  case TNI_BUILTIN_total: return accumulate(frame, code, *first, value);
  case TNI_BUILTIN_starts: return starts(frame, *first, value);
  case TNI_BUILTIN_range: return range(frame, count > 1 ? *first : tn_value_int(0), *last, value);
  case TNI_BUILTIN_axis: return resolve_axis(operands, value);
  case TNI_BUILTIN_axes: return resolve_axes(frame, operands, value);
  case TNI_BUILTIN_broadcast_sizes: return broadcast_sizes(frame, operands, value);
  case TNI_BUILTIN_names: return tni_list_names(frame, &first->tensor->spec, value);
  case TNI_BUILTIN_broadcast_names: return tni_broadcast_names(frame, operands, count, value);
  case TNI_BUILTIN_dense_strides: return dense_strides(frame, first->tensor, value);
  case TNI_BUILTIN_int: return truncate_number(*first, value);
  case TNI_BUILTIN_item:
    *value = *first;
    return first->tag == TN_TAG_TENSOR ? tni_item_or_unknown(first->tensor, value) : NULL;
  case TNI_BUILTIN_float: *value = tni_as_float_value(*first); break;
  case TNI_BUILTIN_cast: *value = cast_number(*first, dtype_of(last)); break;
  case TNI_BUILTIN_may_repeat:
    TNI_TRY(tni_check_rank(first->count));
    *value = tn_value_bool(first->count != last->count ||
                           tni_may_repeat(tni_as_ints(*first), last->ints));
    break;
  case TNI_BUILTIN_tracked:
    *value = tn_value_bool(frame->context->grad && tni_is_tracked(first->tensor));
    break;
  case TNI_BUILTIN_given: *value = tn_value_bool(is_given(frame, first->tensor)); break;
  case TNI_BUILTIN_len: *value = tn_value_int(first->count); break;
  case TNI_BUILTIN_result_type:
    for (int32_t i = 0; i < count; i++)
      TNI_TRY(tni_frame_charge(frame, operands[i].count));
    *value = tn_value_dtype(result_type(operands, count));
    break;
  case TNI_BUILTIN_promote_types:
    *value = tn_value_dtype(tn_dtype_promote(dtype_of(first), dtype_of(last)));
    break;
  case TNI_BUILTIN_real_dtype: *value = tn_value_dtype(tni_real_dtype(dtype_of(first))); break;
  case TNI_BUILTIN_can_cast:
    *value = tn_value_bool(tni_can_store(dtype_of(first), dtype_of(last)));
    break;
  case TNI_BUILTIN_must_copy:
    *value = tn_value_bool(tni_reshape_must_copy(first->tensor, tni_as_ints(*last)));
    break;
  case TNI_BUILTIN_fits:
    *value = tn_value_bool(first->count || tni_scalar_fits(*first, dtype_of(last)));
    break;
  default:
    *value = tni_builtins[code].is_fact ? fact(code, first->tensor)
                                        : tni_dtype_fact(code, dtype_of(first));
  }
  return NULL;
}
