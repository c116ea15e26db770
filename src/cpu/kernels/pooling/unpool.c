/* Moving elements between pooled images and the pixels that their indices name: unpooling, and the
 * gradients of it and of max pooling. An index of -1, from a window that held no pixel, names none.
 */
#include <inttypes.h>
#include <string.h>

#include "cpu/copy.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/pooling/images.h"
#include "cpu/threads.h"
#include "generated/natives.h"

#define INLINE static inline __attribute__((always_inline))

enum { CHANNEL_GROUP = 16 }; /* a cache line's worth, so that threads seldom share one */

typedef enum action { PUT, ADD, TAKE } action;

typedef struct job {
  action action;
  bool doubles;
  int64_t inner, groups;
  int64_t pooled_pixels, whole_pixels;
  const int64_t *indices;
  char *pooled, *whole;
} job;

INLINE void move_element(action action, size_t bytes, char *pooled, char *whole) {
  if (action == PUT)
    memcpy(whole, pooled, bytes);
  else if (action == TAKE)
    memcpy(pooled, whole, bytes);
  else if (bytes == sizeof(double))
    *(double *)whole += *(double *)pooled;
  else
    *(float *)whole += *(float *)pooled;
}

/* Does `count` channels of one image, to which the pointers are already moved. */
INLINE void move_channels(action action, size_t bytes, const int64_t *indices, char *pooled,
                          char *whole, const job *job, int64_t inner, int64_t count) {
  int64_t pixels = job->pooled_pixels;
  uint64_t limit = (uint64_t)job->whole_pixels;
  for (int64_t at = 0; at < pixels * inner; at += inner)
    for (int64_t channel = 0; channel < count; channel++) {
      int64_t index = indices[at + channel];
      if ((uint64_t)index < limit)
        move_element(action, bytes, pooled + (size_t)(at + channel) * bytes,
                     whole + (size_t)(index * inner + channel) * bytes);
    }
}

static void clear_channels(char *image, int64_t pixels, size_t pixel_bytes, size_t bytes) {
  if (bytes == pixel_bytes) memset(image, 0, (size_t)pixels * bytes);
  for (int64_t pixel = 0; bytes != pixel_bytes && pixel < pixels; pixel++)
    memset(image + (size_t)pixel * pixel_bytes, 0, bytes);
}

INLINE void move_image(const job *job, action action, size_t bytes, int64_t image, int64_t first,
                       int64_t count) {
  int64_t inner = job->inner;
  int64_t start = image * job->pooled_pixels * inner + first;
  char *pooled = job->pooled + (size_t)start * bytes;
  char *whole = job->whole + (size_t)(image * job->whole_pixels * inner + first) * bytes;
  clear_channels(action == TAKE ? pooled : whole,
                 action == TAKE ? job->pooled_pixels : job->whole_pixels, (size_t)inner * bytes,
                 (size_t)count * bytes);
  if (inner == 1)
    move_channels(action, bytes, job->indices + start, pooled, whole, job, 1, 1);
  else
    move_channels(action, bytes, job->indices + start, pooled, whole, job, inner, count);
}

/* An item is a group of the channels of one image. Each element's terms are added in one order,
 * however the channels are shared out. */
INLINE void move_groups(const job *job, action action, size_t bytes, int64_t begin, int64_t end) {
  for (int64_t groups; begin < end; begin += groups) {
    int64_t group = begin % job->groups;
    groups = tni_part_size(job->groups, group, end - begin);
    int64_t first = group * CHANNEL_GROUP;
    move_image(job, action, bytes, begin / job->groups, first,
               tni_part_size(job->inner, first, groups * CHANNEL_GROUP));
  }
}

INLINE void move_by_size(const job *job, action action, int64_t begin, int64_t end) {
  if (job->doubles)
    move_groups(job, action, sizeof(double), begin, end);
  else
    move_groups(job, action, sizeof(float), begin, end);
}

static void move(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  switch (job->action) {
  case PUT: move_by_size(job, PUT, begin, end); break;
  case ADD: move_by_size(job, ADD, begin, end); break;
  case TAKE: move_by_size(job, TAKE, begin, end); break;
  }
}

static tn_error *check_indices(const int64_t *indices, int64_t count, int64_t pixels) {
  for (int64_t at = 0; at < count; at++)
    if ((uint64_t)indices[at] >= (uint64_t)pixels)
      return tni_fail(TN_ERROR_INDEX,
                      "index %" PRId64 " is out of range for an output of %" PRId64 " pixels",
                      indices[at], pixels);
  return NULL;
}

/* Only the indices of PUT come from the user. The others have passed through it or max pooling, and
 * if shared memory has changed them since, the loops skip those that are out of range. */
static tn_error *run(action action, tn_tensor *result, const tn_tensor *input,
                     const tn_tensor *indices, int64_t rank) {
  if (result->numel == 0 && input->numel != 0 && action == PUT)
    return tni_fail(TN_ERROR_INDEX, "every index is out of range for an output of 0 pixels");
  if (result->numel == 0 || input->numel == 0) {
    tni_fill_elements(result, tn_value_int(0));
    return NULL;
  }
  tni_images images = tni_images_between(input, result, (int32_t)rank);
  tn_dtype dtype = tni_working_float(result->spec.dtype);
  job job = {action, dtype == TN_FLOAT64, images.inner,
             .groups = tni_parts_covering(images.inner, CHANNEL_GROUP)};
  job.pooled_pixels = tni_pixel_count(action == TAKE ? images.to : images.from);
  job.whole_pixels = tni_pixel_count(action == TAKE ? images.from : images.to);
  job.indices = tni_images_input(&images, indices, TN_INT64);
  *(action == TAKE ? &job.whole : &job.pooled) = (char *)tni_images_input(&images, input, dtype);
  *(action == TAKE ? &job.pooled : &job.whole) = tni_images_result(&images, result, dtype);
  if (!images.stage.error && action == PUT)
    images.stage.error = check_indices(job.indices, indices->numel, job.whole_pixels);
  int64_t cost = (8 * job.pooled_pixels + job.whole_pixels) * job.inner / job.groups;
  if (!images.stage.error) tni_parallel_for(images.outer * job.groups, cost, move, &job);
  return tni_images_finish(&images);
}

tn_error *tni_cpu_unpool(tn_tensor *const *results, const tn_tensor *input,
                         const tn_tensor *indices, int64_t rank, bool accumulate) {
  return run(accumulate ? ADD : PUT, results[0], input, indices, rank);
}

/* The indices say all that the windows do. */
tn_error *tni_cpu_spread_maxima(tn_tensor *const *results, const tn_tensor *input,
                                const tn_tensor *indices, int64_t rank, tn_ints kernel,
                                tn_ints stride, tn_ints padding, tn_ints dilation) {
  (void)kernel, (void)stride, (void)padding, (void)dilation;
  return run(ADD, results[0], input, indices, rank);
}

tn_error *tni_cpu_repool(tn_tensor *const *results, const tn_tensor *input,
                         const tn_tensor *indices, int64_t rank) {
  return run(TAKE, results[0], input, indices, rank);
}
