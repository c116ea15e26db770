/* Max pooling, with sliding or adaptive windows. */
#include <math.h>

#include "cpu/kernels/pooling/maxima.h"
#include "cpu/threads.h"
#include "generated/natives.h"

/* What the vector code does not take is done one element at a time, in int64 or float64. */
typedef union number {
  int64_t integer;
  double real;
} number;

typedef struct plain_job {
  tni_strips strips;
  const tni_images *images;
  bool is_integer;
  number lowest;
  const number *input;
  number *values;
  int64_t *indices;
} plain_job;

static bool beats(const plain_job *job, number a, number b) {
  return job->is_integer ? a.integer > b.integer : a.real > b.real || isnan(a.real);
}

/* The pixel of the maximum, or -1 if dilation steps over the whole input. `image` points at the
 * channel. */
static int64_t find_maximum(const plain_job *job, const number *image, const tni_strip *strip) {
  const tni_windows *axes = job->strips.axes;
  const tni_window *deep = &axes[TNI_DEPTH].at[strip->depth];
  const tni_window *high = &axes[TNI_HEIGHT].at[strip->height];
  const tni_window *wide = &axes[TNI_WIDTH].at[strip->begin];
  int64_t inner = job->images->inner;
  int64_t best = -1;
  for (int64_t d = 0; d < deep->count; d++)
    for (int64_t h = 0; h < high->count; h++) {
      int64_t row = (deep->first + d * axes[TNI_DEPTH].dilation) * axes[TNI_HEIGHT].from +
                    high->first + h * axes[TNI_HEIGHT].dilation;
      for (int64_t w = 0; w < wide->count; w++) {
        int64_t pixel = row * axes[TNI_WIDTH].from + tni_strip_shift(axes, strip) + wide->first +
                        w * axes[TNI_WIDTH].dilation;
        if (best < 0 || beats(job, image[pixel * inner], image[best * inner])) best = pixel;
      }
    }
  return best;
}

static void pool_plainly(void *context, int64_t begin, int64_t end) {
  const plain_job *job = context;
  int64_t inner = job->images->inner;
  tni_strip strip = tni_strip_at(&job->strips, begin);
  for (; begin < end; begin++, tni_next_strip(&job->strips, &strip)) {
    const number *image = job->input + strip.image * tni_pixel_count(job->images->from) * inner;
    for (int64_t channel = 0; channel < inner; channel++) {
      int64_t best = find_maximum(job, image + channel, &strip);
      int64_t at = strip.pixel * inner + channel;
      job->values[at] = best < 0 ? job->lowest : image[best * inner + channel];
      if (job->indices) job->indices[at] = best;
    }
  }
}

static void run_plainly(tni_images *images, const tni_windows *axes, const tn_tensor *input,
                        tn_tensor *values, int64_t *indices) {
  tn_dtype dtype = input->spec.dtype;
  plain_job job = {.images = images, .is_integer = !tni_is_inexact(dtype), .indices = indices};
  if (!job.is_integer)
    job.lowest.real = -INFINITY;
  else if (dtype != TN_UINT8)
    job.lowest.integer = INT64_MIN >> (64 - 8 * tni_element_bytes(dtype));
  job.input = tni_images_input(images, input, job.is_integer ? TN_INT64 : TN_FLOAT64);
  job.values = tni_images_result(images, values, job.is_integer ? TN_INT64 : TN_FLOAT64);
  tni_cut_strips(&job.strips, axes, images->outer, 1);
  int64_t cost = 8 * images->inner * (tni_most_rows(axes) * axes[TNI_WIDTH].widest + 4);
  if (!images->stage.error) tni_parallel_for(job.strips.count, cost, pool_plainly, &job);
}

/* Integers of up to 32 bits are exact in a floating dtype. */
static void run_in_vectors(tni_images *images, const tni_windows *axes, const tn_tensor *input,
                           tn_tensor *values, int64_t *indices) {
  tn_dtype dtype =
      input->spec.dtype == TN_INT32 ? TN_FLOAT64 : tni_working_float(input->spec.dtype);
  const void *from = tni_images_input(images, input, dtype);
  void *to = tni_images_result(images, values, dtype);
  tni_maxima_kernel *kernel =
      dtype == TN_FLOAT64 ? TNI_FOR_ISA(tni_window_maxima_f64) : TNI_FOR_ISA(tni_window_maxima_f32);
  if (!images->stage.error) kernel(images, axes, from, to, indices);
}

/* With `indexed`, there is a second result. */
tn_error *tni_cpu_max_pool(tn_tensor *const *results, const tn_tensor *input, int64_t rank,
                           tn_ints kernel, tn_ints stride, tn_ints padding, tn_ints dilation,
                           bool indexed) {
  if (results[0]->numel == 0) return NULL;
  tni_images images = tni_images_between(input, results[0], (int32_t)rank);
  int64_t pixels = tni_pixel_count(images.from);
  if (kernel.count == 0 && tni_pixel_count(images.to) == 1) { /* one window, of one long row */
    images.from[TNI_DEPTH] = images.from[TNI_HEIGHT] = 1;
    images.from[TNI_WIDTH] = pixels;
  }
  tni_sliding sliding = {kernel, stride, padding, dilation, false};
  tni_windows axes[TNI_IMAGE_AXES];
  bool vectors = input->spec.dtype != TN_INT64 && pixels <= TNI_MOST_MAXIMA_PIXELS;
  for (int32_t axis = 0; axis < TNI_IMAGE_AXES; axis++) {
    if (!tni_slide_windows(&images, &axes[axis], &sliding, axis, images.from[axis],
                           images.to[axis]))
      return tni_images_finish(&images);
    vectors &= axes[axis].narrowest > 0;
  }
  int64_t *indices = indexed ? tni_images_result(&images, results[1], TN_INT64) : NULL;
  (vectors ? run_in_vectors : run_plainly)(&images, axes, input, results[0], indices);
  return tni_images_finish(&images);
}
