/* Tensors on the meta device that stand for others. */
#ifndef TENON_TENSOR_META_H
#define TENON_TENSOR_META_H

#include "tensor/tensor.h"

/* An untracked tensor with the spec and strides of `source`, over a storage of its own on the meta
 * device that counts for no bytes. */
tn_error *tni_meta_twin(const tn_tensor *source, tn_tensor **twin);

#endif
