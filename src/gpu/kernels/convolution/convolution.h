/* A convolution on a GPU, whichever of its three arrays is wanted. */
#ifndef TENON_GPU_KERNELS_CONVOLUTION_CONVOLUTION_H
#define TENON_GPU_KERNELS_CONVOLUTION_CONVOLUTION_H

#include "gpu/kernels/tiles.h"

/* The arrays have five axes: missing ones of space come first, with one element. None is empty. */
typedef struct tni_gpu_convolution_job {
  tni_array arrays[TNI_OFFERED_ROLES];
  tni_offered_role wanted;
  int32_t axes; /* of space, that the tensors have */
  int64_t groups, stride[3], padding[3], dilation[3];
  tni_ending ending; /* of the wanted array, with its axes */
} tni_gpu_convolution_job;

/* Returns whether the back end's library took the job. */
bool tni_plan_offer_convolution(tni_plan *plan, const tni_gpu_convolution_job *job);

static inline int64_t tni_common_divisor(int64_t a, int64_t b) {
  return b ? tni_common_divisor(b, a % b) : a;
}

#endif
