#include "dispatch/conversions.h"

#include "dispatch/call.h"
#include "generated/entries.h"
#include "shape/promote.h"
#include "tensor/layout.h"
#include "tensor/transfer.h"

static tn_error *read_ints(tni_frame *frame, const tni_param *param, tn_value *value) {
  const tn_tensor *tensor = value->tensor;
  tn_dtype dtype = tensor->spec.dtype;
  if (tensor->spec.rank > 1 || (tni_category_of(dtype) != TNI_INTEGER && tensor->numel))
    return tni_fail(TN_ERROR_ARGUMENT, "%s must be ints, or a vector of integers, got %s",
                    param->name, tni_describe(tensor).text);
  bool has_data = tni_device_of(tensor) != &tni_meta_device;
  if (!tni_is_number(tensor->numel))
    return tni_fail(TN_ERROR_DEVICE, "%s must have a known length, got %s on %s", param->name,
                    tni_describe(tensor).text, tni_device_of(tensor)->name);
  if (tni_device_of(tensor)->gpu) {
    TNI_TRY(tni_convert_tensors(frame, value, tni_tensor_off_gpu));
    tensor = value->tensor;
  }
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, tensor->numel, value));
  int64_t step = tensor->spec.rank ? tensor->strides[0] * tni_element_bytes(dtype) : 0;
  for (int32_t i = 0; i < value->count; i++)
    ((int64_t *)value->ints)[i] =
        has_data ? tni_load_scalar(tni_data(tensor) + i * step, dtype).integer : TNI_SIZE_UNKNOWN;
  return NULL;
}

tn_error *tni_read_tensor_argument(tni_frame *frame, const tni_param *param, tn_value *value) {
  const tn_tensor *tensor = value->tensor;
  TNI_TRY(tni_check_strided(tensor, param->name));
  frame->traits &= ~(uint32_t)TNI_BY_SIGNATURE;
  if (param->types & TNI_TYPE_INTS) return read_ints(frame, param, value);
  if (tni_sizes_differ(tensor->numel, 1))
    return tni_fail(TN_ERROR_ARGUMENT, "%s must be a number, or a tensor of one element, got %s",
                    param->name, tni_describe(tensor).text);
  return tni_item_or_unknown(tensor, value);
}

static bool is_idle(int64_t item) {
  return item == 0 || item == 1;
}

tn_error *tni_make_pair(tni_frame *frame, const tni_param *param, tn_value *value) {
  tn_value given = *value;
  bool has_leading = given.count == 4 && is_idle(given.ints[0]) && is_idle(given.ints[1]);
  if (given.count != 1 && given.count != 2 && !has_leading) {
    tni_phrase shown;
    tni_text text = tni_text_in(shown.text, sizeof shown.text);
    tni_print_value(&text, given);
    return tni_fail(TN_ERROR_VALUE,
                    "%s must be an int, two, or four of which the first two are 0 or 1, got %s",
                    param->name, shown.text);
  }
  frame->traits &= ~(uint32_t)TNI_BY_SIGNATURE;
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, 2, value));
  ((int64_t *)value->ints)[0] = given.ints[has_leading ? 2 : 0];
  ((int64_t *)value->ints)[1] = given.ints[given.count - 1];
  return NULL;
}

/* Unlike in PyTorch's promotion, a tensor without axes counts in full. */
static tn_dtype common_dtype(const tni_frame *frame, uint8_t group) {
  tni_promotion promotion = {0};
  for (int32_t i = 0; i < frame->entry->param_count; i++) {
    const tn_value *arg = &frame->args[i];
    if (frame->entry->params[i].dtype_group != group) continue;
    if (arg->tag == TN_TAG_TENSOR)
      tni_widen_tier(&promotion.with_axes, arg->tensor->spec.dtype);
    else
      tni_promotion_add(&promotion, arg);
  }
  return tni_promotion_result(&promotion);
}

static tn_error *bring_to(tni_frame *frame, const tni_param *param, tn_value *arg, tn_dtype dtype) {
  tn_tensor *converted;
  if (param->flags & TNI_WRITTEN)
    return tni_fail(TN_ERROR_DTYPE, "%s is written to, so it cannot be promoted from %s to %s",
                    param->name, tn_dtype_name(arg->tensor->spec.dtype), tn_dtype_name(dtype));
  if (arg->tag == TN_TAG_TENSOR)
    TNI_TRY(tni_apply(frame->context, &tni_entry_to, TNI_VALUES(*arg, tn_value_dtype(dtype)),
                      &converted));
  else
    TNI_TRY(
        tni_scalar_tensor(arg->count || frame->context->infers ? &tni_meta_device : &tni_cpu_device,
                          tni_stand_in(*arg), dtype, &converted));
  *arg = tn_value_tensor(converted);
  return tni_frame_hold(frame, *arg);
}

tn_error *tni_unify_dtypes(tni_frame *frame) {
  const tni_entry *entry = frame->entry;
  for (uint8_t group = entry->dtype_groups; group; group--) {
    tn_dtype dtype = common_dtype(frame, group);
    for (int32_t i = 0; i < entry->param_count; i++) {
      tn_value *arg = &frame->args[i];
      bool is_ready = arg->tag == TN_TAG_NONE ||
                      (arg->tag == TN_TAG_TENSOR && arg->tensor->spec.dtype == dtype);
      if (entry->params[i].dtype_group == group && !is_ready)
        TNI_TRY(bring_to(frame, &entry->params[i], arg, dtype));
    }
  }
  return NULL;
}
