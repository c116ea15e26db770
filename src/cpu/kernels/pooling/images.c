#include "cpu/kernels/pooling/images.h"

#include "tensor/cache.h"

enum { HEADER_BYTES = 64 }; /* keeps what follows aligned */

typedef struct tni_image_block {
  struct tni_image_block *next;
  size_t bytes;
} block;

/* The channels of images without a batch axis are never last. */
static bool has_channels_last(const tn_tensor *tensor, int32_t axes) {
  return tensor->spec.rank == axes + 2 && tensor->spec.sizes[1] > 1 && tensor->strides[1] == 1;
}

tni_images tni_images_between(const tn_tensor *input, const tn_tensor *result, int32_t axes) {
  tni_images images = {.first_axis = TNI_IMAGE_AXES - axes};
  for (int32_t axis = 0; axis < TNI_IMAGE_AXES; axis++) {
    int32_t own = result->spec.rank - TNI_IMAGE_AXES + axis;
    images.from[axis] = axis < images.first_axis ? 1 : input->spec.sizes[own];
    images.to[axis] = axis < images.first_axis ? 1 : result->spec.sizes[own];
  }
  /* A result of one pixel is in both layouts. */
  bool last = has_channels_last(tni_pixel_count(images.to) == 1 ? input : result, axes);
  images.inner = last ? result->spec.sizes[1] : 1;
  images.outer = result->numel / tni_pixel_count(images.to) / images.inner;
  return images;
}

const void *tni_images_input(tni_images *images, const tn_tensor *input, tn_dtype dtype) {
  return images->inner > 1 ? tni_stage_input_rows(&images->stage, input, 1, dtype)
                           : tni_stage_input(&images->stage, input, dtype);
}

void *tni_images_result(tni_images *images, tn_tensor *result, tn_dtype dtype) {
  return images->inner > 1 ? tni_stage_result_rows(&images->stage, result, 1, dtype)
                           : tni_stage_result(&images->stage, result, dtype);
}

void tni_images_lack_memory(tni_images *images) {
  if (!images->stage.error) images->stage.error = tni_out_of_memory();
}

void *tni_images_take(tni_images *images, int64_t count, int64_t item_bytes) {
  tni_size bytes = tni_size_add(tni_size_multiply(count, item_bytes), HEADER_BYTES);
  block *taken = bytes > 0 && !images->stage.error ? tni_cache_take((size_t)bytes) : NULL;
  if (!taken) {
    tni_images_lack_memory(images);
    return NULL;
  }
  *taken = (block){images->blocks, (size_t)bytes};
  images->blocks = taken;
  return (char *)taken + HEADER_BYTES;
}

tn_error *tni_images_finish(tni_images *images) {
  tn_error *error = tni_stage_finish(&images->stage);
  for (block *taken = images->blocks, *next; taken; taken = next) {
    next = taken->next;
    tni_cache_give(taken, taken->bytes);
  }
  return error;
}
