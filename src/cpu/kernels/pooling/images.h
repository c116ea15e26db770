/* Stages the tensors of a kernel that maps images to images of other sizes. Each is presented as
 * the contiguous array [outer, depth, height, width, inner], in which `inner` is the channels if
 * those come last in memory, and else 1. A failure is remembered in `stage.error`. */
#ifndef TENON_CPU_KERNELS_POOLING_IMAGES_H
#define TENON_CPU_KERNELS_POOLING_IMAGES_H

#include "cpu/kernels/staging.h"

enum { TNI_DEPTH, TNI_HEIGHT, TNI_WIDTH, TNI_IMAGE_AXES };

typedef struct tni_images {
  int64_t outer, inner;
  int64_t from[TNI_IMAGE_AXES], to[TNI_IMAGE_AXES]; /* 1 for an axis that the tensors lack */
  int32_t first_axis;                               /* that they have */
  tni_stage stage;
  struct tni_image_block *blocks;
} tni_images;

/* The last `axes` axes are those of the images. `result`, which is not empty, is row-major or
 * channels-last, and decides the layout. */
tni_images tni_images_between(const tn_tensor *input, const tn_tensor *result, int32_t axes);

/* As tni_stage_input and tni_stage_result, in that layout. */
const void *tni_images_input(tni_images *images, const tn_tensor *input, tn_dtype dtype);
void *tni_images_result(tni_images *images, tn_tensor *result, tn_dtype dtype);

/* Uninitialised memory that lasts until the finish; NULL after any failure. */
void *tni_images_take(tni_images *images, int64_t count, int64_t item_bytes);

void tni_images_lack_memory(tni_images *images);

tn_error *tni_images_finish(tni_images *images);

static inline int64_t tni_pixel_count(const int64_t *sizes) {
  return sizes[TNI_DEPTH] * sizes[TNI_HEIGHT] * sizes[TNI_WIDTH];
}

#endif
