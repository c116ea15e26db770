/* Convolution of narrow groups, a whole plane at a time, with neighbouring places in the lanes.
 *
 * A channel of the image is padded and split into one grid for each phase of the stride. The places
 * are laid on a grid of the same sizes, which leaves unused cells after each line. A tap then meets
 * one grid at one shift, whatever the place, so the loops know nothing of lines or edges. */
#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "cpu/kernels/convolution/convolution.h"
#include "cpu/kernels/convolution/shifted_sums.h"
#include "cpu/kernels/lines.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

typedef struct plan {
  const tni_convolution *job;
  const tni_shifted_loops *loops;
  int64_t bytes; /* of an element */
  /* Copies between grids and tensors are matrices of patches. */
  tni_patches phases_of_image, grid_of_response, response_of_grid;
  int64_t phases, cells;
  int64_t margin; /* the largest shift; the last place is this far from the end of a grid */
  int64_t pitch;  /* from one grid to the next, with zeros between them */
  tni_shifted_term *terms;
  int64_t *first_terms; /* where the terms of each phase start, if the image is wanted */
  atomic_bool out_of_memory;
} plan;

static int64_t cells_along(const tni_patch_axis *axis) {
  return axis->places + (axis->kernel - 1) * axis->dilation / axis->stride;
}

bool tni_suits_planes(const tni_convolution *job) {
  double cells = 1, phases = 1;
  for (int32_t axis = 0; axis < TNI_PATCH_AXES; axis++) {
    cells *= (double)cells_along(&job->patches.axes[axis]);
    phases *= (double)job->patches.axes[axis].stride;
  }
  return job->patches.kernel > 1 && phases <= (double)job->patches.kernel &&
         cells <= 4 * (double)job->patches.places;
}

/* Planning. */

static void plan_grids(plan *plan) {
  tni_patch_axis split[TNI_PATCH_AXES], spread[TNI_PATCH_AXES], cropped[TNI_PATCH_AXES];
  for (int32_t i = 0; i < TNI_PATCH_AXES; i++) {
    const tni_patch_axis *axis = &plan->job->patches.axes[i];
    int64_t cells = cells_along(axis);
    split[i] = (tni_patch_axis){axis->image, axis->stride, cells, axis->stride, axis->padding, 1};
    spread[i] = (tni_patch_axis){axis->places, 1, cells, 1, 0, 1};
    cropped[i] = (tni_patch_axis){cells, 1, axis->places, 1, 0, 1};
    plan->margin = plan->margin * cells + (cells - axis->places);
  }
  plan->phases_of_image = tni_patches_along(split, TNI_PATCH_AXES);
  plan->grid_of_response = tni_patches_along(spread, TNI_PATCH_AXES);
  plan->response_of_grid = tni_patches_along(cropped, TNI_PATCH_AXES);
  plan->phases = plan->phases_of_image.kernel;
  plan->cells = plan->phases_of_image.places;
  plan->pitch =
      (tni_parts_covering(plan->cells + plan->margin, TNI_SHIFTED_STEP) + 1) * TNI_SHIFTED_STEP;
}

/* The phase that `tap` meets, and in `*shift` how far ahead of the place. */
static int64_t locate_tap(const plan *plan, int64_t tap, int64_t *shift) {
  int64_t phase = 0, phases = 1, cells = 1;
  *shift = 0;
  for (int32_t i = TNI_PATCH_AXES - 1; i >= 0; i--) {
    const tni_patch_axis *axis = &plan->job->patches.axes[i];
    int64_t offset = tap % axis->kernel * axis->dilation;
    phase += offset % axis->stride * phases;
    *shift += offset / axis->stride * cells;
    phases *= axis->stride;
    cells *= cells_along(axis);
    tap /= axis->kernel;
  }
  return phase;
}

/* The terms of one filter, which shift the grids of the image. */
static void list_terms_by_filter(plan *plan) {
  int64_t taps = plan->job->patches.kernel;
  for (int64_t tap = 0; tap < taps; tap++) {
    int64_t shift, phase = locate_tap(plan, tap, &shift);
    for (int64_t channel = 0; channel < plan->job->channels; channel++)
      plan->terms[channel * taps + tap] = (tni_shifted_term){
          channel * taps + tap, (channel * plan->phases + phase) * plan->pitch + shift};
  }
}

/* The terms of one channel, which shift the grids of the response, sorted by phase. */
static void list_terms_by_phase(plan *plan) {
  const tni_convolution *job = plan->job;
  int64_t taps = job->patches.kernel, shift, *next = plan->first_terms + 1;
  for (int64_t tap = 0; tap < taps; tap++)
    next[locate_tap(plan, tap, &shift) + 1] += job->filters;
  for (int64_t phase = 1; phase < plan->phases; phase++)
    next[phase] += next[phase - 1];
  for (int64_t tap = 0; tap < taps; tap++) {
    int64_t phase = locate_tap(plan, tap, &shift);
    for (int64_t filter = 0; filter < job->filters; filter++)
      plan->terms[next[phase]++] =
          (tni_shifted_term){filter * job->channels * taps + tap, filter * plan->pitch - shift};
  }
}

/* One group of one sample. */

typedef struct group {
  char *image, *weight, *response;
  int64_t index;
  char *image_grids, *response_grids;
} group;

static tni_patch_block grids(const plan *plan, const tni_patches *patches, char *planes,
                             int64_t count, char *matrix) {
  return (tni_patch_block){.patches = patches,
                           .dtype = plan->job->dtype,
                           .image = planes,
                           .rows = count * patches->kernel,
                           .columns = patches->places,
                           .matrix = matrix,
                           .row_stride = plan->pitch};
}

static void gather(const plan *plan, const tni_patches *patches, char *planes, int64_t count,
                   char *matrix) {
  tni_patch_block block = grids(plan, patches, planes, count, matrix);
  tni_gather_patches(&block);
}

/* The sum for one filter, which is at `grid`. */
static tni_shifted_sum sum_of_filter(const plan *plan, const group *at, int64_t filter,
                                     char *grid) {
  const tni_convolution *job = plan->job;
  int64_t count = job->channels * job->patches.kernel;
  return (tni_shifted_sum){
      .terms = plan->terms,
      .count = count,
      .length = plan->cells - plan->margin,
      .weights = at->weight + filter * count * plan->bytes,
      .sum = grid,
      .shifted = at->image_grids,
      .bias = job->bias ? job->bias + (at->index * job->filters + filter) * plan->bytes : NULL};
}

static void compute_response_or_weight(const plan *plan, const group *at) {
  const tni_convolution *job = plan->job;
  gather(plan, &plan->phases_of_image, at->image, job->channels, at->image_grids);
  for (int64_t filter = 0; filter < job->filters; filter++) {
    char *response = at->response + filter * job->patches.places * plan->bytes;
    tni_shifted_sum sum = sum_of_filter(plan, at, filter, at->response_grids);
    if (job->wanted == TNI_RESPONSE) {
      plan->loops->combine(&sum);
      gather(plan, &plan->response_of_grid, at->response_grids, 1, response);
    } else {
      gather(plan, &plan->grid_of_response, response, 1, at->response_grids);
      plan->loops->correlate(&sum);
    }
  }
}

static void compute_image(const plan *plan, const group *at) {
  const tni_convolution *job = plan->job;
  gather(plan, &plan->grid_of_response, at->response, job->filters, at->response_grids);
  for (int64_t channel = 0; channel < job->channels; channel++) {
    for (int64_t phase = 0; phase < plan->phases; phase++) {
      const int64_t *first = plan->first_terms + phase;
      plan->loops->combine(&(tni_shifted_sum){
          plan->terms + first[0], first[1] - first[0], plan->cells,
          at->weight + channel * job->patches.kernel * plan->bytes,
          at->image_grids + phase * plan->pitch * plan->bytes, at->response_grids, NULL});
    }
    char *image = at->image + channel * job->patches.image * plan->bytes;
    tni_start_with_bias(job, image, at->index * job->channels + channel, job->patches.image);
    tni_patch_block block = grids(plan, &plan->phases_of_image, image, 1, at->image_grids);
    tni_scatter_patches(&block);
  }
}

/* An item is a group of a sample. */
static bool compute_groups(const void *context, int64_t begin, int64_t end, char *weight) {
  const plan *plan = context;
  const tni_convolution *job = plan->job;
  bool transposed = job->wanted == TNI_IMAGE;
  int64_t of_image = plan->phases * (transposed ? 1 : job->channels) * plan->pitch;
  int64_t of_response = (transposed ? job->filters : 1) * plan->pitch;
  size_t bytes = (size_t)((of_image + of_response) * plan->bytes);
  char *scratch = tni_cache_take(bytes);
  if (!scratch) return false;
  memset(scratch, 0, bytes);
  int64_t weights = job->filters * job->channels * job->patches.kernel;
  for (int64_t item = begin; item < end; item++) {
    group at = {job->data[TNI_IMAGE] + item * job->channels * job->patches.image * plan->bytes,
                weight + item % job->groups * weights * plan->bytes,
                job->data[TNI_RESPONSE] + item * job->filters * job->patches.places * plan->bytes,
                item % job->groups,
                scratch,
                scratch + of_image * plan->bytes};
    (transposed ? compute_image : compute_response_or_weight)(plan, &at);
  }
  tni_cache_give(scratch, bytes);
  return true;
}

static void fill_groups(void *context, int64_t begin, int64_t end) {
  plan *plan = context;
  if (!compute_groups(plan, begin, end, plan->job->data[TNI_WEIGHT])) plan->out_of_memory = true;
}

static bool run(plan *plan) {
  const tni_convolution *job = plan->job;
  (job->wanted == TNI_IMAGE ? list_terms_by_phase : list_terms_by_filter)(plan);
  int64_t count = job->batch * job->groups;
  double cost = tni_convolution_products(job) / (double)count / 2 + 4 * (double)plan->pitch;
  if (job->wanted == TNI_WEIGHT) return tni_sum_weight(job, count, cost, compute_groups, plan);
  tni_parallel_for(count, cost < TNI_GRAIN ? (int64_t)cost : TNI_GRAIN, fill_groups, plan);
  return !plan->out_of_memory;
}

static bool weight_is_finite(const tni_convolution *job) {
  const char *weight = job->data[TNI_WEIGHT];
  bool finite = true;
  for (int64_t i = 0; i < job->groups * job->filters * job->channels * job->patches.kernel; i++)
    finite &= job->dtype == TN_FLOAT64 ? __builtin_isfinite(((const double *)weight)[i])
                                       : __builtin_isfinite(((const float *)weight)[i]);
  return finite;
}

bool tni_convolve_by_planes(const tni_convolution *job) {
  plan plan = {.job = job, .bytes = tni_element_bytes(job->dtype)};
  plan.loops =
      job->dtype == TN_FLOAT64 ? TNI_FOR_ISA(tni_shifted_f64) : TNI_FOR_ISA(tni_shifted_f32);
  plan_grids(&plan);
  int64_t count = job->patches.kernel * (job->wanted == TNI_IMAGE ? job->filters : job->channels);
  plan.terms = tni_allocate_zeroed((size_t)count, sizeof *plan.terms);
  plan.first_terms = tni_allocate_zeroed((size_t)plan.phases + 2, sizeof *plan.first_terms);
  bool done = plan.terms && plan.first_terms && run(&plan);
  tni_free(plan.terms);
  tni_free(plan.first_terms);
  /* The zeros in the unused cells of the response have been multiplied too. That can do harm only
   * by turning an infinity or NaN into more of them, in which case the weight has one. */
  bool spoilt = done && job->wanted != TNI_RESPONSE && !weight_is_finite(job);
  return spoilt ? tni_convolve_by_products(job) : done;
}
