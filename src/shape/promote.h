/* PyTorch's type promotion. Tensors with axes, tensors without, and plain numbers form three tiers,
 * and a lower tier counts only if its category is higher than that of the tiers above. */
#ifndef TENON_SHAPE_PROMOTE_H
#define TENON_SHAPE_PROMOTE_H

#include "tensor/tensor.h"

/* All zeros is a promotion of nothing yet. */
typedef struct tni_promotion {
  tn_dtype with_axes, without_axes, numbers;
} tni_promotion;

static inline void tni_widen_tier(tn_dtype *tier, tn_dtype dtype) {
  *tier = *tier == TN_NO_DTYPE || *tier == dtype ? dtype : tn_dtype_promote(*tier, dtype);
}

static inline void tni_promotion_add_tensor(tni_promotion *promotion, const tn_tensor *tensor) {
  if (tensor->spec.rank)
    tni_widen_tier(&promotion->with_axes, tensor->spec.dtype);
  else
    tni_widen_tier(&promotion->without_axes, tensor->spec.dtype);
}

/* Takes in a tensor, a list of tensors or a number, and passes over anything else. */
static inline void tni_promotion_add(tni_promotion *promotion, const tn_value *value) {
  static const uint8_t of_numbers[] = {TN_BOOL, TN_INT64, TN_FLOAT32, TN_COMPLEX64};
  if (value->tag == TN_TAG_TENSOR)
    tni_promotion_add_tensor(promotion, value->tensor);
  else if (value->tag >= TN_TAG_BOOL && value->tag <= TN_TAG_COMPLEX)
    tni_widen_tier(&promotion->numbers, (tn_dtype)of_numbers[value->tag - TN_TAG_BOOL]);
  else if (value->tag == TN_TAG_TENSORS)
    for (int32_t i = 0; i < value->count; i++)
      tni_promotion_add_tensor(promotion, value->tensors[i]);
}

/* Takes in all that `other` has. */
static inline void tni_promotion_join(tni_promotion *promotion, const tni_promotion *other) {
  if (other->with_axes) tni_widen_tier(&promotion->with_axes, other->with_axes);
  if (other->without_axes) tni_widen_tier(&promotion->without_axes, other->without_axes);
  if (other->numbers) tni_widen_tier(&promotion->numbers, other->numbers);
}

static inline tn_dtype tni_combine_tiers(tn_dtype higher, tn_dtype lower) {
  if (lower == TN_NO_DTYPE) return higher;
  if (higher == TN_NO_DTYPE) return lower;
  if (tni_category_of(lower) <= tni_category_of(higher)) return higher;
  /* A complex number makes a floating tensor complex, at the tensor's own precision. */
  if (tni_category_of(higher) == TNI_FLOATING) return tn_dtype_promote(higher, TN_COMPLEX64);
  return lower;
}

static inline tn_dtype tni_promotion_result(const tni_promotion *promotion) {
  return tni_combine_tiers(promotion->with_axes,
                           tni_combine_tiers(promotion->without_axes, promotion->numbers));
}

#endif
