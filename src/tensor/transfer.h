/* For code that computes on the host, but may be given tensors on a GPU. */
#ifndef TENON_TENSOR_TRANSFER_H
#define TENON_TENSOR_TRANSFER_H

#include "tensor/tensor.h"

/* A new reference to `tensor` if it is on `device`, and else an untracked copy there, with its axes
 * in the same order. One of the two devices is then a GPU. */
tn_error *tni_tensor_on(const tni_device *device, const tn_tensor *tensor, tn_tensor **moved);

/* The same on the CPU, except that a tensor on the meta device stays there. */
tn_error *tni_tensor_off_gpu(const tn_tensor *tensor, tn_tensor **moved);

/* Fails if `part`, from which a tensor of that `layout` would be made, is on a GPU. */
tn_error *tni_check_off_gpu(const tn_tensor *part, const char *layout);

/* src/gpu supplies this. */
void tni_empty_gpu_caches(void);

#endif
