/* How several tensors of indices, and masks, select elements of a tensor together. */
#ifndef TENON_SHAPE_SUBSCRIPT_H
#define TENON_SHAPE_SUBSCRIPT_H

#include "shape/rules.h"

/* One for each axis, and as many masks without axes. */
enum { TNI_MOST_INDICES = 2 * TN_MAX_RANK };

typedef struct tni_subscript {
  int32_t first_axes[TNI_MOST_INDICES]; /* where in the input each index applies */
  tni_axes indexed;                     /* the axes of the input that the indices cover */
  tni_spec common;                      /* what the indices broadcast to */
  tni_spec selected;                    /* the other axes of the input, with `common` among them */
  int32_t place;                        /* the axis of `selected` at which `common` starts */
} tni_subscript;

/* As in PyTorch, a uint8 index is a mask too. */
static inline bool tni_is_mask(const tn_tensor *index) {
  return index->spec.dtype == TN_BOOL || index->spec.dtype == TN_UINT8;
}

/* `dims` is a list or none. A mask is a vector with the length that `counts` has in its place, or
 * an unknown one if that is NULL. */
tn_error *tni_plan_subscript(tni_subscript *plan, const tn_tensor *input, tn_tensors indices,
                             tn_value dims, const int64_t *counts);

/* Fails unless `values` broadcasts to the selected elements. */
tn_error *tni_check_written_sizes(const tni_subscript *plan, const tn_tensor *values);

#endif
