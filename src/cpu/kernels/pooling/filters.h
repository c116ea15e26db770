/* The windows and weights of interpolation. */
#ifndef TENON_CPU_KERNELS_POOLING_FILTERS_H
#define TENON_CPU_KERNELS_POOLING_FILTERS_H

#include "cpu/kernels/pooling/windows.h"

typedef enum tni_filter_kind {
  TNI_NEAREST,
  TNI_NEAREST_EXACT,
  TNI_LINEAR,
  TNI_CUBIC,
  TNI_TABLED_CUBIC, /* TensorFlow's and MindSpore's */
  TNI_LANCZOS
} tni_filter_kind;

typedef struct tni_filter {
  tni_filter_kind kind;
  bool align_corners, antialias;
  tn_dtype dtype;  /* of the images */
  bool asymmetric; /* the first pixels of the two images meet, and not their edges */
} tni_filter;

tni_filter tni_filter_named(const char *mode, bool align_corners, bool antialias, tn_dtype dtype);

/* The windows of each axis, from the result back to the input if `transposed`. Without `scales`,
 * the sizes give the ratios. Returns false, with the failure in `images`, if there is no memory. */
bool tni_filter_images(tni_images *images, tni_windows *axes, const tni_filter *filter,
                       tn_floats scales, bool transposed);

#endif
