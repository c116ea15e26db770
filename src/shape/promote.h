/* PyTorch's type promotion. Tensors with axes, tensors without, and plain numbers form three tiers,
 * and a lower tier counts only if its category is higher than that of the tiers above. */
#ifndef TENON_SHAPE_PROMOTE_H
#define TENON_SHAPE_PROMOTE_H

#include "tensor/tensor.h"

/* All zeros is a promotion of nothing yet. */
typedef struct tni_promotion {
  tn_dtype with_axes, without_axes, numbers;
} tni_promotion;

/* Takes in a tensor, a list of tensors or a number, and passes over anything else. */
void tni_promotion_add(tni_promotion *promotion, const tn_value *value);

/* Takes in all that `other` has. */
void tni_promotion_join(tni_promotion *promotion, const tni_promotion *other);

tn_dtype tni_promotion_result(const tni_promotion *promotion);

#endif
