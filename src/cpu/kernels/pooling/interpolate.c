/* Interpolation, and its transpose. */
#include <string.h>

#include "cpu/kernels/pooling/bytes.h"
#include "cpu/kernels/pooling/filters.h"
#include "cpu/kernels/pooling/separable.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum { STRIP_BYTES = 1 << 16 };

typedef struct copy_job {
  tni_strips strips;
  int64_t pixel_bytes, image_bytes;
  const char *input;
  char *result;
} copy_job;

static inline __attribute__((always_inline)) void
copy_pixels_of(size_t bytes, char *to, const char *row, const tni_window *windows, int64_t count) {
#pragma GCC unroll 4
  for (int64_t at = 0; at < count; at++)
    memcpy(to + (size_t)at * bytes, row + (size_t)windows[at].first * bytes, bytes);
}

static void copy_pixels(int64_t bytes, char *to, const char *row, const tni_window *windows,
                        int64_t count) {
  switch (bytes) {
  case 1: copy_pixels_of(1, to, row, windows, count); break;
  case 2: copy_pixels_of(2, to, row, windows, count); break;
  case 3: copy_pixels_of(3, to, row, windows, count); break;
  case 4: copy_pixels_of(4, to, row, windows, count); break;
  case 8: copy_pixels_of(8, to, row, windows, count); break;
  case 12: copy_pixels_of(12, to, row, windows, count); break;
  default: copy_pixels_of((size_t)bytes, to, row, windows, count);
  }
}

static void copy_nearest(void *context, int64_t begin, int64_t end) {
  const copy_job *job = context;
  const tni_windows *axes = job->strips.axes;
  const char *previous = NULL;
  tni_strip strip = tni_strip_at(&job->strips, begin);
  for (; begin < end; begin++, tni_next_strip(&job->strips, &strip)) {
    int64_t start = 0;
    tni_list_rows(axes, &strip, &start);
    const char *row = job->input + strip.image * job->image_bytes + start * job->pixel_bytes;
    char *to = job->result + strip.pixel * job->pixel_bytes;
    int64_t count = strip.end - strip.begin;
    if (job->strips.per_row == 1 && previous && row == previous)
      memcpy(to, to - count * job->pixel_bytes, (size_t)(count * job->pixel_bytes));
    else
      copy_pixels(job->pixel_bytes, to, row, axes[TNI_WIDTH].at + strip.begin, count);
    previous = row;
  }
}

static void run_nearest(tni_images *images, const tni_windows *axes, const tn_tensor *input,
                        tn_tensor *result) {
  tn_dtype dtype = result->spec.dtype;
  copy_job job = {.pixel_bytes = images->inner * tni_element_bytes(dtype)};
  job.image_bytes = job.pixel_bytes * tni_pixel_count(images->from);
  job.input = tni_images_input(images, input, dtype);
  job.result = tni_images_result(images, result, dtype);
  tni_cut_strips(&job.strips, axes, images->outer,
                 tni_parts_covering(STRIP_BYTES, job.pixel_bytes));
  int64_t cost = 32 + job.strips.length * (2 + job.pixel_bytes / 4);
  if (!images->stage.error) tni_parallel_for(job.strips.count, cost, copy_nearest, &job);
}

tn_error *tni_cpu_resample(tn_tensor *const *results, const tn_tensor *input, bool transposed,
                           const char *mode, tn_floats scales, bool align_corners, bool antialias) {
  tn_tensor *result = results[0];
  if (result->numel == 0) return NULL;
  tni_images images = tni_images_between(input, result, input->spec.rank - 2);
  tni_filter filter = tni_filter_named(mode, align_corners, antialias, result->spec.dtype);
  tni_windows axes[TNI_IMAGE_AXES];
  if (!tni_filter_images(&images, axes, &filter, scales, transposed))
    return tni_images_finish(&images);
  if (filter.kind < TNI_LINEAR && !transposed) {
    run_nearest(&images, axes, input, result);
  } else if (filter.dtype == TN_UINT8) {
    const uint8_t *bytes = tni_images_input(&images, input, TN_UINT8);
    uint8_t *resized = tni_images_result(&images, result, TN_UINT8);
    if (!images.stage.error) TNI_FOR_ISA(tni_resample_bytes)(&images, axes, bytes, resized);
  } else {
    tni_apply_separable(&images, axes, transposed, input, result);
  }
  return tni_images_finish(&images);
}
