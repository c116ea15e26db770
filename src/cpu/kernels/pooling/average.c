/* Average pooling, with sliding or adaptive windows, and its transpose. */
#include "cpu/copy.h"
#include "cpu/kernels/pooling/separable.h"
#include "cpu/threads.h"
#include "generated/natives.h"

typedef struct integer_job {
  tni_strips strips;
  const tni_images *images;
  int64_t divisor; /* 0 for those of the windows */
  const int64_t *input;
  int64_t *result;
} integer_job;

/* The sum wraps, and the quotient is truncated. `image` points at the channel. */
static int64_t average_of(const integer_job *job, const int64_t *image, const tni_window *deep,
                          const tni_window *high, const tni_window *wide) {
  const int64_t *sizes = job->images->from;
  uint64_t sum = 0;
  for (int64_t d = deep->first; d < deep->first + deep->count; d++)
    for (int64_t h = high->first; h < high->first + high->count; h++) {
      int64_t row = (d * sizes[TNI_HEIGHT] + h) * sizes[TNI_WIDTH];
      for (int64_t w = wide->first; w < wide->first + wide->count; w++)
        sum += (uint64_t)image[(row + w) * job->images->inner];
    }
  if (job->divisor) return job->divisor == -1 ? (int64_t)-sum : (int64_t)sum / job->divisor;
  return (int64_t)sum / (int64_t)deep->divisor / (int64_t)high->divisor / (int64_t)wide->divisor;
}

static void average_integers(void *context, int64_t begin, int64_t end) {
  const integer_job *job = context;
  const tni_windows *axes = job->strips.axes;
  int64_t inner = job->images->inner;
  tni_strip strip = tni_strip_at(&job->strips, begin);
  for (; begin < end; begin++, tni_next_strip(&job->strips, &strip)) {
    const int64_t *image = job->input + strip.image * tni_pixel_count(job->images->from) * inner;
    for (int64_t channel = 0; channel < inner; channel++)
      job->result[strip.pixel * inner + channel] =
          average_of(job, image + tni_strip_shift(axes, &strip) * inner + channel,
                     &axes[TNI_DEPTH].at[strip.depth], &axes[TNI_HEIGHT].at[strip.height],
                     &axes[TNI_WIDTH].at[strip.begin]);
  }
}

static void run_on_integers(tni_images *images, const tni_windows *axes, int64_t divisor,
                            const tn_tensor *input, tn_tensor *result) {
  integer_job job = {.images = images, .divisor = divisor};
  job.input = tni_images_input(images, input, TN_INT64);
  job.result = tni_images_result(images, result, TN_INT64);
  tni_cut_strips(&job.strips, axes, images->outer, 1);
  int64_t cost = 4 * images->inner * (tni_most_rows(axes) * axes[TNI_WIDTH].widest + 16);
  if (!images->stage.error) tni_parallel_for(job.strips.count, cost, average_integers, &job);
}

/* Where each image is one window, all of them together are one row of windows. */
static void join_images(tni_images *images) {
  images->from[TNI_WIDTH] = images->outer * tni_pixel_count(images->from);
  images->from[TNI_DEPTH] = images->from[TNI_HEIGHT] = 1;
  images->to[TNI_WIDTH] = images->outer;
  images->outer = 1;
  images->first_axis = TNI_WIDTH;
}

tn_error *tni_cpu_average_pool(tn_tensor *const *results, const tn_tensor *input, int64_t rank,
                               bool transposed, tn_ints kernel, tn_ints stride, tn_ints padding,
                               bool padding_counts, int64_t divisor) {
  tn_tensor *result = results[0];
  if (result->numel == 0 || input->numel == 0) {
    tni_fill_elements(result, tn_value_int(0));
    return NULL;
  }
  tni_images images = tni_images_between(input, result, (int32_t)rank);
  tni_sliding sliding = {kernel, stride, padding, .padding_counts = padding_counts};
  int64_t pixels = tni_pixel_count(images.from);
  tn_ints whole = {&pixels, 1}, none = TN_INTS(0);
  if (kernel.count == 0 && !transposed && tni_pixel_count(images.to) == 1) {
    join_images(&images);
    sliding = (tni_sliding){whole, whole, .padding = none};
  }
  const int64_t *from = transposed ? images.to : images.from;
  const int64_t *to = transposed ? images.from : images.to;
  tni_windows axes[TNI_IMAGE_AXES];
  for (int32_t axis = 0; axis < TNI_IMAGE_AXES; axis++) {
    if (!tni_slide_windows(&images, &axes[axis], &sliding, axis, from[axis], to[axis]))
      return tni_images_finish(&images);
    for (int64_t at = 0; divisor && at < axes[axis].listed; at++)
      axes[axis].at[at].divisor = axis == TNI_WIDTH ? (double)divisor : 1;
  }
  if (result->spec.dtype == TN_INT64)
    run_on_integers(&images, axes, divisor, input, result);
  else
    tni_apply_separable(&images, axes, transposed, input, result);
  return tni_images_finish(&images);
}
