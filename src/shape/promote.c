#include "shape/promote.h"

static void widen(tn_dtype *tier, tn_dtype dtype) {
  *tier = *tier == TN_NO_DTYPE || *tier == dtype ? dtype : tn_dtype_promote(*tier, dtype);
}

static void add_tensor(tni_promotion *promotion, const tn_tensor *tensor) {
  widen(tensor->spec.rank ? &promotion->with_axes : &promotion->without_axes, tensor->spec.dtype);
}

void tni_promotion_add(tni_promotion *promotion, const tn_value *value) {
  switch (value->tag) {
  case TN_TAG_TENSOR: add_tensor(promotion, value->tensor); break;
  case TN_TAG_TENSORS:
    for (int32_t i = 0; i < value->count; i++)
      add_tensor(promotion, value->tensors[i]);
    break;
  case TN_TAG_BOOL: widen(&promotion->numbers, TN_BOOL); break;
  case TN_TAG_INT: widen(&promotion->numbers, TN_INT64); break;
  case TN_TAG_FLOAT: widen(&promotion->numbers, TN_FLOAT32); break;
  case TN_TAG_COMPLEX: widen(&promotion->numbers, TN_COMPLEX64); break;
  default: break;
  }
}

void tni_promotion_join(tni_promotion *promotion, const tni_promotion *other) {
  if (other->with_axes) widen(&promotion->with_axes, other->with_axes);
  if (other->without_axes) widen(&promotion->without_axes, other->without_axes);
  if (other->numbers) widen(&promotion->numbers, other->numbers);
}

static tn_dtype combine_tiers(tn_dtype higher, tn_dtype lower) {
  if (higher == TN_NO_DTYPE) return lower;
  if (tni_category_of(lower) <= tni_category_of(higher)) return higher;
  /* A complex number makes a floating tensor complex, at the tensor's own precision. */
  if (tni_category_of(higher) == TNI_FLOATING) return tn_dtype_promote(higher, TN_COMPLEX64);
  return lower;
}

tn_dtype tni_promotion_result(const tni_promotion *promotion) {
  return combine_tiers(promotion->with_axes,
                       combine_tiers(promotion->without_axes, promotion->numbers));
}
