/* The factors of a sum of products, which are tensors with labelled axes, and their contraction. */
#ifndef TENON_DISPATCH_BODIES_FACTOR_H
#define TENON_DISPATCH_BODIES_FACTOR_H

#include "dispatch/bodies/equation.h"
#include "dispatch/body.h"

typedef struct tni_factor {
  tn_value value;
  tni_subscripts axes;
} tni_factor;

/* Gives `factor` the result of a call, and frees its earlier value if the body made that. */
static inline void tni_replace_value(tni_body *body, tni_factor *factor, tn_value value) {
  tn_value earlier = factor->value;
  factor->value = value;
  tni_body_drop(body, earlier);
}

/* The first axis that has `label`, or -1. */
int32_t tni_axis_labelled(const tni_subscripts *axes, int32_t label);

/* Those of `axes` that have one of `labels`, in their order. */
tni_subscripts tni_subscripts_among(const tni_subscripts *axes, tni_labels labels);

/* Puts the axes of `factor` in the order that `order` has them, among any others. */
void tni_reorder_factor(tni_body *body, tni_factor *factor, const tni_subscripts *order);

/* Makes `first` the product of the two, summed over the labels that are not `kept`, which both must
 * have. `second` is used up. The product lies in memory as near to `wanted` as costs nothing, if
 * that is given. `sizes` is by label, and no factor repeats a label or broadcasts along one. */
void tni_contract_factors(tni_body *body, const tni_size *sizes, tni_factor *first,
                          tni_factor *second, tni_labels kept, const tni_subscripts *wanted);

#endif
