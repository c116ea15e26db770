/* The patches that a sliding kernel meets, as a matrix: a row for each channel and tap of the
 * kernel, and a column for each sample and place at which the kernel stops. */
#ifndef TENON_CPU_KERNELS_CONVOLUTION_PATCHES_H
#define TENON_CPU_KERNELS_CONVOLUTION_PATCHES_H

#include "tensor/spec.h"

/* A geometry of fewer axes is led by axes of size 1. */
enum { TNI_PATCH_AXES = 3 };

/* At place p, tap k of the kernel meets position p * stride + k * dilation - padding of the image.
 * Beyond either end, the image is zero. */
typedef struct tni_patch_axis {
  int64_t image, kernel, places, stride, padding, dilation;
} tni_patch_axis;

typedef struct tni_patches {
  tni_patch_axis axes[TNI_PATCH_AXES];
  int64_t image, kernel, places; /* the products over the axes */
} tni_patches;

/* `axes` are the last `count`. */
tni_patches tni_patches_along(const tni_patch_axis *axes, int32_t count);

/* A list of one setting serves every axis. */
static inline int64_t tni_setting_for(tn_ints settings, int32_t axis) {
  return settings.data[settings.count == 1 ? 0 : axis];
}

/* The places from `begin` up to `end`, where place p meets position p * stride + `offset`. */
typedef struct tni_place_range {
  int64_t begin, end, offset;
} tni_place_range;

/* The places at which `tap` meets a position from `first` up to `end`. */
static inline tni_place_range tni_places_meeting(const tni_patch_axis *axis, int64_t tap,
                                                 int64_t first, int64_t end) {
  int64_t offset = tap * axis->dilation - axis->padding;
  int64_t low = first - offset, high = end - offset;
  if (axis->stride > 1) {
    low = low > 0 ? (low - 1) / axis->stride + 1 : 0;
    high = high > 0 ? (high - 1) / axis->stride + 1 : 0;
  }
  return (tni_place_range){low > 0 ? low : 0, high < axis->places ? high : axis->places, offset};
}

/* Some rows and columns of the matrix. Strides are in elements. */
typedef struct tni_patch_block {
  const tni_patches *patches;
  tn_dtype dtype;
  char *image; /* the channels of a sample are contiguous */
  int64_t sample_stride;
  int64_t first_row, rows, first_column, columns;
  char *matrix; /* the block's own first element */
  int64_t row_stride;
} tni_patch_block;

/* Fills the block from the image. */
void tni_gather_patches(const tni_patch_block *block);

/* Adds each element of the block to the position of the image that it stands for. The dtype is one
 * of tni_summing_dtype's. */
void tni_scatter_patches(const tni_patch_block *block);

/* Adds `count` adjacent elements of such a dtype to every `stride`th one of `to`. */
void tni_add_elements(tn_dtype dtype, void *to, int64_t stride, const void *from, int64_t count);

/* Narrow dtypes are summed in wider ones. For integers that gives the same low bits. */
static inline tn_dtype tni_summing_dtype(tn_dtype dtype) {
  if (dtype == TN_COMPLEX64) return TN_COMPLEX128;
  if (tni_element_bytes(dtype) >= 4) return dtype;
  return tni_is_inexact(dtype) ? TN_FLOAT32 : TN_INT32;
}

#endif
