/* Copies between tensors in host memory, for native kernels to build on. */
#ifndef TENON_CPU_COPY_H
#define TENON_CPU_COPY_H

#include "tensor/tensor.h"

/* Copies `from`, broadcast and cast, into `to`. The two must not overlap. */
void tni_copy_elements(tn_tensor *to, const tn_tensor *from);

/* The same into a part of `to`: the view of its storage with the sizes of `from`, the strides of
 * `to`, and a first element `offset` elements after that of `to`. */
void tni_copy_into_part(tn_tensor *to, int64_t offset, const tn_tensor *from);

void tni_fill_elements(tn_tensor *to, tn_value scalar);

/* A contiguous tensor of `dtype` with the elements of `source`, which the caller releases. It is
 * `source` itself where that already is one. */
tn_error *tni_contiguous_as(const tn_tensor *source, tn_dtype dtype, tn_tensor **dense);

#endif
