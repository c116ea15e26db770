/* A linear map of images that is the product of one along each axis. */
#ifndef TENON_CPU_KERNELS_POOLING_SEPARABLE_H
#define TENON_CPU_KERNELS_POOLING_SEPARABLE_H

#include "cpu/isa.h"
#include "cpu/kernels/pooling/windows.h"

/* A failure is left in `images`. */
typedef void tni_separable_kernel(tni_images *images, const tni_windows *axes, const void *input,
                                  void *result);
TNI_DECLARE_PER_ISA(tni_separable_kernel, tni_separable_f32);
TNI_DECLARE_PER_ISA(tni_separable_kernel, tni_separable_f64);

/* Applies the map, or its transpose, to a floating `input` that is not empty. */
static inline void tni_apply_separable(tni_images *images, tni_windows *axes, bool transposed,
                                       const tn_tensor *input, tn_tensor *result) {
  for (int32_t axis = 0; transposed && axis < TNI_IMAGE_AXES; axis++)
    if (!tni_transpose_windows(images, &axes[axis])) return;
  tn_dtype dtype = tni_working_float(result->spec.dtype);
  const void *from = tni_images_input(images, input, dtype);
  void *to = tni_images_result(images, result, dtype);
  tni_separable_kernel *kernel =
      dtype == TN_FLOAT64 ? TNI_FOR_ISA(tni_separable_f64) : TNI_FOR_ISA(tni_separable_f32);
  if (!images->stage.error) kernel(images, axes, from, to);
}

#endif
