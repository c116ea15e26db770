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

/* `scale` is the factor that the caller gave, or 0 for the ratio of the sizes. Returns false, with
 * the failure in `images`, if there is no memory. */
bool tni_filter_windows(tni_images *images, tni_windows *windows, const tni_filter *filter,
                        int64_t from, int64_t to, double scale);

#endif
