/* The small integer tensors that steer the kernels of a cache are checked on the host, by the CPU's
 * code. So each costs a wait, which an int in its place does not. */
#ifndef TENON_GPU_KERNELS_ATTENTION_STEERING_H
#define TENON_GPU_KERNELS_ATTENTION_STEERING_H

#include "gpu/plan.h"
#include "tensor/transfer.h"

/* A reference to a copy on the host. It is NULL if `tensor` is, or if the plan has failed. */
static inline tn_tensor *tni_fetched(tni_plan *plan, const tn_tensor *tensor) {
  tn_tensor *host = NULL;
  if (tensor && !plan->error) tni_plan_take(plan, tni_tensor_off_gpu(tensor, &host));
  return host;
}

static inline tni_array tni_uploaded(tni_plan *plan, const int64_t *numbers, int64_t count) {
  tni_array array = tni_plan_scratch(plan, TN_INT64, (tn_ints){&count, 1});
  if (!plan->error)
    tni_plan_take(plan, plan->device->write(plan->device, array.storage->memory, 0, numbers,
                                            (size_t)count * sizeof *numbers));
  return array;
}

#endif
