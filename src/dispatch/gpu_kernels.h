/* Running a native entry's kernel where a GPU is involved. */
#ifndef TENON_DISPATCH_GPU_KERNELS_H
#define TENON_DISPATCH_GPU_KERNELS_H

#include "dispatch/call.h"

/* Runs the call's own kernel for GPUs on the evaluated `values`. If it has none, or that refuses
 * with TN_ERROR_DEVICE, the CPU's runs on copies where the user has allowed it. */
tn_error *tni_run_gpu_kernel(tni_call *call, const tni_device *gpu, tn_value *values,
                             tn_tensor *const *outputs);

/* For work that only the CPU can do: counts it if that is allowed, and else refuses it. */
tn_error *tni_fall_back(const tni_device *gpu);

#endif
