/* Whether writing to a tensor could disturb itself or another. */
#ifndef TENON_TENSOR_OVERLAP_H
#define TENON_TENSOR_OVERLAP_H

#include "tensor/tensor.h"

/* Whether an axis of several elements has stride zero, as after expand. */
bool tni_repeats_elements(const tn_tensor *tensor);

/* False only if the two certainly share no memory. Borrowed memory is compared by address. */
bool tni_may_overlap(const tn_tensor *a, const tn_tensor *b);

/* Whether each position of the two is the same element of memory. */
bool tni_same_elements(const tn_tensor *a, const tn_tensor *b);

#endif
