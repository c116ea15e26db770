/* Depthwise convolution, with a channel in each lane. The work is cut into stretches of a line,
 * each of which stays in the first-level cache while the taps pass over it one by one. A response
 * is instead summed in registers, a few places at a time, unless its kernel is very tall. */
#include <string.h>

#include "cpu/kernels/convolution/convolution.h"
#include "cpu/kernels/lines.h"
#include "cpu/math/vector.h"
#include "cpu/threads.h"

enum { STRETCH_BYTES = 12 * 1024, SHORTEST_STRETCH = 16, PLACES_AT_ONCE = 4, USUAL_TAPS = 3 };

/* What one tap does in a stretch: `count` places, `stride` positions of the image apart. */
typedef struct sweep {
  char *data[TNI_ROLE_COUNT];
  int64_t count, stride, channels;
} sweep;

typedef void sweep_task(tni_role wanted, const sweep *sweep);

/* The part of the kernel that meets the image at some places of a line. Steps count elements. */
typedef struct window {
  const char *image_lines[TNI_MOST_KERNEL_LINES], *weight_lines[TNI_MOST_KERNEL_LINES];
  int64_t line_count, first_tap, taps;
  int64_t first_new_line; /* that the line of places before did not meet */
  int64_t
      offset; /* in a line of the image, of where the first of those taps meets the first place */
  int64_t channels, tap_step, place_step;
  const char *bias;
  char *response;
  double low, high;
} window;

/* The sums of a run, a line of taps and a pixel fill sixteen registers. */
enum { RUN = 8, MOST_RUN_TAPS = 7 };

/* Fetching ahead only costs time for a small image, which is near already, and for wide pixels,
 * whose next run would push this one out of the first-level cache. */
enum { LARGE_IMAGE_BYTES = 1 << 20, WIDE_PIXEL_BYTES = 1024, CACHE_LINE = 64 };

typedef struct run {
  int64_t place, places, channels;
  int64_t first_pixel, end_pixel; /* those in the image, of all that it meets */
  int64_t offset;                 /* of the first of them, in a line of the image */
  bool fetches;                   /* what the next run will be the first to touch */
} run;

#define UNROLLED _Pragma("GCC unroll 24")

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/convolution/depthwise.inc"
#include "cpu/kernels/convolution/depthwise_runs.inc"
#undef T

#define T f64
#include "cpu/kernels/convolution/depthwise.inc"
#include "cpu/kernels/convolution/depthwise_runs.inc"

/* Stretches are of the image if that is wanted, and otherwise of the response. */
typedef struct plan {
  const tni_convolution *job;
  sweep_task *sweep;
  bool of_image;
  int64_t sizes[TNI_PATCH_AXES];
  int64_t length, stretches; /* of a line */
  int64_t bytes;             /* of the channels at one position */
} plan;

/* A position of the image, and a place, at which a tap brings the two together. */
typedef struct meeting {
  int64_t position, place;
} meeting;

/* Whether `tap` has a meeting at `at` along `axis`. If so, appends it to that of the outer axes. */
static bool meet(const plan *plan, int32_t axis, int64_t tap, int64_t at, meeting *outer) {
  const tni_patch_axis *along = &plan->job->patches.axes[axis];
  int64_t first = plan->of_image ? at : 0, end = plan->of_image ? at + 1 : along->image;
  tni_place_range range = tni_places_meeting(along, tap, first, end);
  int64_t place = plan->of_image ? range.begin : at;
  if (place < range.begin || place >= range.end) return false;
  *outer = (meeting){outer->position * along->image + (place * along->stride + range.offset),
                     outer->place * along->places + place};
  return true;
}

/* Passes one line of the kernel over the stretch from `first` up to `end`. */
static void sweep_line(const plan *plan, meeting line, char *taps, int64_t first, int64_t end) {
  const tni_convolution *job = plan->job;
  const tni_patch_axis *width = &job->patches.axes[2];
  for (int64_t tap = 0; tap < width->kernel; tap++) {
    tni_place_range range = plan->of_image ? tni_places_meeting(width, tap, first, end)
                                           : tni_places_meeting(width, tap, 0, width->image);
    if (!plan->of_image && range.begin < first) range.begin = first;
    if (!plan->of_image && range.end > end) range.end = end;
    if (range.begin >= range.end) continue;
    int64_t position = line.position * width->image + (range.begin * width->stride + range.offset);
    int64_t place = line.place * width->places + range.begin, count = range.end - range.begin;
    plan->sweep(job->wanted,
                &(sweep){{job->data[TNI_IMAGE] + position * plan->bytes, taps + tap * plan->bytes,
                          job->data[TNI_RESPONSE] + place * plan->bytes},
                         count,
                         count > 1 ? width->stride : 1,
                         job->groups});
  }
}

static void start_stretch(const plan *plan, int64_t position, int64_t count) {
  const tni_convolution *job = plan->job;
  char *to = job->data[job->wanted] + position * plan->bytes;
  if (!job->bias) memset(to, 0, (size_t)(count * plan->bytes));
  for (int64_t i = 0; job->bias && i < count; i++)
    memcpy(to + i * plan->bytes, job->bias, (size_t)plan->bytes);
}

static bool do_stretches(const void *context, int64_t begin, int64_t end, char *weight) {
  const plan *plan = context;
  const tni_patch_axis *axes = plan->job->patches.axes;
  for (int64_t item = begin; item < end; item++) {
    int64_t line = item / plan->stretches, first = item % plan->stretches * plan->length;
    int64_t count = tni_part_size(plan->sizes[2], first, plan->length);
    int64_t plane = line / plan->sizes[1], sample = plane / plan->sizes[0];
    if (plan->job->wanted != TNI_WEIGHT) start_stretch(plan, line * plan->sizes[2] + first, count);
    for (int64_t depth = 0; depth < axes[0].kernel; depth++) {
      meeting in_plane = {sample, sample};
      if (!meet(plan, 0, depth, plane % plan->sizes[0], &in_plane)) continue;
      for (int64_t height = 0; height < axes[1].kernel; height++) {
        meeting in_line = in_plane;
        char *taps = weight + (depth * axes[1].kernel + height) * axes[2].kernel * plan->bytes;
        if (meet(plan, 1, height, line % plan->sizes[1], &in_line))
          sweep_line(plan, in_line, taps, first, first + count);
      }
    }
  }
  return true;
}

static void find_lines(const plan *plan, int64_t line, window *window) {
  const tni_patch_axis *axes = plan->job->patches.axes;
  int64_t plane = line / plan->sizes[1], sample = plane / plan->sizes[0];
  window->line_count = 0;
  for (int64_t depth = 0; depth < axes[0].kernel; depth++) {
    meeting in_plane = {sample, sample};
    if (!meet(plan, 0, depth, plane % plan->sizes[0], &in_plane)) continue;
    for (int64_t height = 0; height < axes[1].kernel; height++) {
      meeting in_line = in_plane;
      if (!meet(plan, 1, height, line % plan->sizes[1], &in_line)) continue;
      int64_t tap = (depth * axes[1].kernel + height) * axes[2].kernel;
      window->weight_lines[window->line_count] = plan->job->data[TNI_WEIGHT] + tap * plan->bytes;
      window->image_lines[window->line_count++] =
          plan->job->data[TNI_IMAGE] + in_line.position * axes[2].image * plan->bytes;
    }
  }
}

/* For a place near an end of its line. */
static void trim_taps(const tni_patch_axis *width, int64_t place, window *window) {
  int64_t start = place * width->stride - width->padding;
  int64_t first = start < 0 ? tni_parts_covering(-start, width->dilation) : 0;
  int64_t end =
      start < width->image ? tni_parts_covering(width->image - start, width->dilation) : 0;
  if (end > width->kernel) end = width->kernel;
  window->taps = end > first ? end - first : 0;
  window->first_tap = window->taps ? first : 0;
  window->offset = window->taps ? (start + first * width->dilation) * window->channels : 0;
}

/* The last full window of a stretch may overlap the one before, and then stores the same again. */
static void gather_stretches(void *context, int64_t begin, int64_t end) {
  const plan *plan = context;
  const tni_convolution *job = plan->job;
  const tni_patch_axis *width = &job->patches.axes[2];
  int64_t inner_begin = tni_places_meeting(width, 0, 0, width->image).begin;
  int64_t inner_end = tni_places_meeting(width, width->kernel - 1, 0, width->image).end;
  window window = {.channels = job->groups, .bias = job->bias, .low = job->low, .high = job->high};
  window.tap_step = width->dilation < width->image ? width->dilation * job->groups : 0;
  window.place_step = width->stride < width->image ? width->stride * job->groups : 0;
  for (int64_t item = begin; item < end; item++) {
    int64_t line = item / plan->stretches, first = item % plan->stretches * plan->length;
    int64_t stop = first + tni_part_size(plan->sizes[2], first, plan->length);
    int64_t low = first > inner_begin ? first : inner_begin;
    int64_t high = stop < inner_end ? stop : inner_end;
    find_lines(plan, line, &window);
    window.first_new_line = window.line_count - job->patches.axes[1].stride;
    for (int64_t place = first; place < stop;) {
      bool is_full = place >= low && place < high && high - low >= PLACES_AT_ONCE;
      if (is_full && place > high - PLACES_AT_ONCE) place = high - PLACES_AT_ONCE;
      if (is_full) {
        window.first_tap = 0;
        window.taps = width->kernel;
        window.offset = (place * width->stride - width->padding) * job->groups;
      } else {
        trim_taps(width, place, &window);
      }
      window.response = job->data[TNI_RESPONSE] + (line * width->places + place) * plan->bytes;
      (job->dtype == TN_FLOAT64 ? f64_gather : f32_gather)(&window, is_full);
      place += is_full ? PLACES_AT_ONCE : 1;
    }
  }
}

static bool suits_runs(const tni_patch_axis *width) {
  return (width->kernel == 3 || width->kernel == 5 || width->kernel == MOST_RUN_TAPS) &&
         width->stride <= 2 && width->dilation == 1 && width->padding <= width->kernel / 2;
}

static void slide_stretches(void *context, int64_t begin, int64_t end) {
  const plan *plan = context;
  const tni_convolution *job = plan->job;
  const tni_patch_axis *width = &job->patches.axes[2];
  bool fetches = job->batch * job->patches.image * plan->bytes >= LARGE_IMAGE_BYTES &&
                 plan->bytes < WIDE_PIXEL_BYTES;
  window window = {.bias = job->bias, .low = job->low, .high = job->high};
  for (int64_t item = begin; item < end; item++) {
    int64_t line = item / plan->stretches, first = item % plan->stretches * plan->length;
    int64_t stop = first + tni_part_size(plan->sizes[2], first, plan->length);
    find_lines(plan, line, &window);
    window.first_new_line = window.line_count - job->patches.axes[1].stride;
    window.response = job->data[TNI_RESPONSE] + line * width->places * plan->bytes;
    run all = {first, stop - first, job->groups, .fetches = fetches};
    (job->dtype == TN_FLOAT64 ? f64_slide : f32_slide)(&window, &all, width);
  }
}

static void fill_stretches(void *context, int64_t begin, int64_t end) {
  const plan *plan = context;
  do_stretches(plan, begin, end, plan->job->data[TNI_WEIGHT]);
}

bool TNI_PER_ISA(tni_convolve_depthwise)(const tni_convolution *job) {
  plan plan = {.job = job,
               .sweep = job->dtype == TN_FLOAT64 ? f64_sweep : f32_sweep,
               .of_image = job->wanted == TNI_IMAGE,
               .bytes = job->groups * tni_element_bytes(job->dtype)};
  for (int32_t axis = 0; axis < TNI_PATCH_AXES; axis++)
    plan.sizes[axis] =
        plan.of_image ? job->patches.axes[axis].image : job->patches.axes[axis].places;
  plan.stretches = tni_parts_covering(plan.sizes[2], STRETCH_BYTES / plan.bytes + SHORTEST_STRETCH);
  plan.length = tni_parts_covering(plan.sizes[2], plan.stretches * RUN) * RUN;
  plan.stretches = tni_parts_covering(plan.sizes[2], plan.length);
  int64_t count = job->batch * plan.sizes[0] * plan.sizes[1] * plan.stretches;
  double cost = tni_convolution_products(job) / (double)count;
  if (job->wanted == TNI_WEIGHT) return tni_sum_weight(job, count, cost, do_stretches, &plan);
  tni_range_task *task = !tni_gathers_depthwise(job)         ? fill_stretches
                         : suits_runs(&job->patches.axes[2]) ? slide_stretches
                                                             : gather_stretches;
  tni_parallel_for(count, cost < TNI_GRAIN ? 1 + (int64_t)cost : TNI_GRAIN, task, &plan);
  return true;
}

bool TNI_PER_ISA(tni_clamp_response)(const tni_convolution *job) {
  tni_parallel_for(job->batch * job->groups * job->filters * job->patches.places, 1,
                   job->dtype == TN_FLOAT64 ? f64_clamp_elements : f32_clamp_elements, (void *)job);
  return true;
}
