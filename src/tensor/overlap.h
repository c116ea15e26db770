/* Whether writing to a tensor could disturb itself or another. */
#ifndef TENON_TENSOR_OVERLAP_H
#define TENON_TENSOR_OVERLAP_H

#include "tensor/tensor.h"

/* False only if no two positions of such a view are one element. That is sure when each stride is
 * more than the reach of the smaller ones, as in every view that as_strided had no part in. */
bool tni_may_repeat(tn_ints sizes, const int64_t *strides);

static inline bool tni_may_repeat_elements(const tn_tensor *tensor) {
  return !tensor->contiguous && tni_may_repeat(tni_spec_sizes(&tensor->spec), tensor->strides);
}

/* Settles the question, in time proportional to the elements if need be. */
tn_error *tni_repeats_elements(const tn_tensor *tensor, bool *repeats);

/* False only if the two certainly share no memory. Borrowed memory is compared by address. */
bool tni_may_overlap(const tn_tensor *a, const tn_tensor *b);

/* Whether each position of the two is the same element of memory. */
bool tni_same_elements(const tn_tensor *a, const tn_tensor *b);

#endif
