/* The convolution family, as correlations of views of its arrays. */
#include "gpu/kernels/convolution/convolution.h"

#include "cpu/kernels/convolution/patches.h"
#include "generated/natives.h"
#include "gpu/kernels/convolution/correlation.h"

enum { IMAGE = TNI_OFFERED_IMAGE, WEIGHT = TNI_OFFERED_WEIGHT, RESPONSE = TNI_OFFERED_RESPONSE };
enum { SPACE = 3 }; /* the first such axis of a correlation's arrays */

typedef tni_gpu_convolution_job job;

/* [groups, the rest of `axis`, the other of the first two axes, space]. */
static tni_array grouped(tni_array array, int32_t axis, int64_t groups) {
  array = tni_axis_moved(array, axis, 0);
  array.sizes[0] /= groups;
  array.sizes[array.rank] = groups;
  array.strides[array.rank++] = array.sizes[0] * array.strides[0];
  return tni_axis_moved(array, -1, 0);
}

static tni_array swapped(tni_array array) {
  return tni_axis_moved(array, 1, 2);
}

/* Every `step`th position along `axis`, from `first`. */
static void thin_out(tni_array *array, int32_t axis, int64_t first, int64_t step) {
  int64_t rest = array->sizes[axis] - first;
  *array = tni_narrowed(*array, axis, first, rest > 0 ? tni_groups_covering(rest, step) : 0);
  if (rest > step) array->strides[axis] *= step;
}

/* Taps that are a period apart meet the same positions of the image, which are a stride apart. Each
 * such phase is a correlation of its own, so no term is wasted on a position that it misses. */
static void spread_phases(tni_plan *plan, const job *job, const tni_correlation *whole, int i) {
  if (i == 3) {
    tni_plan_correlation(plan, *whole);
    return;
  }
  int64_t stride = job->stride[i], dilation = job->dilation[i];
  int64_t common = tni_common_divisor(stride, dilation), period = stride / common;
  for (int64_t tap = 0; tap < period && tap < whole->left.sizes[SPACE + i]; tap++) {
    int64_t met = tap * dilation - job->padding[i], first = (met % stride + stride) % stride;
    if (first >= whole->ending.result.sizes[SPACE + i]) continue;
    tni_correlation phase = *whole;
    thin_out(&phase.left, SPACE + i, tap, period);
    thin_out(&phase.ending.result, SPACE + i, first, stride);
    thin_out(&phase.ending.addend, SPACE + i, first, stride);
    phase.step[i] = 1;
    phase.tap_step[i] = -dilation / common;
    phase.origin[i] = (first - met) / stride;
    spread_phases(plan, job, &phase, i + 1);
  }
}

static bool phases_cover_image(const job *job) {
  for (int i = 0; i < 3; i++)
    if (job->arrays[WEIGHT].sizes[2 + i] < job->stride[i] ||
        tni_common_divisor(job->stride[i], job->dilation[i]) > 1)
      return false;
  return true;
}

static void run_kernels(tni_plan *plan, const job *job) {
  tni_array image = grouped(job->arrays[IMAGE], 1, job->groups);
  tni_array weight = grouped(job->arrays[WEIGHT], 0, job->groups);
  tni_array response = grouped(job->arrays[RESPONSE], 1, job->groups);
  bool for_weight = job->wanted == TNI_OFFERED_WEIGHT;
  tni_correlation sum = {.ending = job->ending};
  sum.ending.result = grouped(sum.ending.result, !for_weight, job->groups);
  sum.ending.addend = grouped(sum.ending.addend, !for_weight, job->groups);
  if (job->wanted == TNI_OFFERED_IMAGE) {
    if (!phases_cover_image(job)) tni_plan_copy(plan, sum.ending.result, sum.ending.addend);
    sum.left = swapped(weight);
    sum.right = swapped(response);
    spread_phases(plan, job, &sum, 0);
    return;
  }
  sum.left = for_weight ? response : weight;
  sum.right = for_weight ? image : swapped(image);
  for (int i = 0; i < 3; i++) {
    sum.step[i] = for_weight ? job->dilation[i] : job->stride[i];
    sum.tap_step[i] = for_weight ? job->stride[i] : job->dilation[i];
    sum.origin[i] = -job->padding[i];
  }
  tni_plan_correlation(plan, sum);
}

static tni_array in_three_axes(const tn_tensor *tensor) {
  tni_array array = tni_array_of(tensor);
  while (array.rank < 5) {
    array.sizes[array.rank] = 1;
    array.strides[array.rank++] = 0;
    array = tni_axis_moved(array, -1, 2);
  }
  return array;
}

/* The settings of a call. `padding` is a list, or the word "same". */
typedef struct settings {
  tn_ints stride;
  tn_value padding;
  tn_ints dilation;
  int64_t groups;
  const tn_tensor *bias;
  const double *bounds;
} settings;

static job describe(const tn_tensor *const *tensors, tni_offered_role wanted, settings settings) {
  job job = {.wanted = wanted, .axes = tensors[WEIGHT]->spec.rank - 2, .groups = settings.groups};
  for (int role = 0; role < TNI_OFFERED_ROLES; role++)
    job.arrays[role] = in_three_axes(tensors[role]);
  for (int32_t i = 0, own = job.axes - 3; i < 3; i++, own++) {
    job.stride[i] = own < 0 ? 1 : tni_setting_for(settings.stride, own);
    job.dilation[i] = own < 0 ? 1 : tni_setting_for(settings.dilation, own);
    if (settings.padding.tag == TN_TAG_STRING)
      job.padding[i] = job.dilation[i] * (job.arrays[WEIGHT].sizes[2 + i] - 1) / 2;
    else if (own >= 0)
      job.padding[i] =
          tni_setting_for((tn_ints){settings.padding.ints, settings.padding.count}, own);
  }
  job.ending = tni_plain_ending(job.arrays[wanted]);
  job.ending.bounds = settings.bounds;
  tni_array across = tni_axis_moved(job.arrays[wanted], 1, -1);
  tni_array bias = tni_expanded(tni_array_or(settings.bias, 0), (tn_ints){across.sizes, 5});
  job.ending.addend = tni_axis_moved(bias, -1, 1);
  return job;
}

static tn_error *convolve(const tn_tensor *const *tensors, tni_offered_role wanted,
                          settings settings) {
  job job = describe(tensors, wanted, settings);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(tensors[wanted]));
  if (!tensors[IMAGE]->numel || !tensors[WEIGHT]->numel || !tensors[RESPONSE]->numel)
    tni_plan_copy(&plan, job.ending.result, job.ending.addend);
  else if (!tni_plan_offer_convolution(&plan, &job))
    run_kernels(&plan, &job);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_convolution(tn_tensor *const *results, const tn_tensor *input,
                              const tn_tensor *weight, const tn_tensor *bias, tn_ints stride,
                              tn_value padding, tn_ints dilation, int64_t groups, bool transposed) {
  const tn_tensor *tensors[] = {transposed ? results[0] : input, weight,
                                transposed ? input : results[0]};
  return convolve(tensors, transposed ? TNI_OFFERED_IMAGE : TNI_OFFERED_RESPONSE,
                  (settings){stride, padding, dilation, groups, bias, NULL});
}

tn_error *tni_gpu_unbiased_convolution(tn_tensor *const *results, const tn_tensor *input,
                                       const tn_tensor *weight, tn_ints stride, tn_value padding,
                                       tn_ints dilation, int64_t groups, bool transposed) {
  return tni_gpu_convolution(results, input, weight, NULL, stride, padding, dilation, groups,
                             transposed);
}

tn_error *tni_gpu_clamped_convolution(tn_tensor *const *results, const tn_tensor *input,
                                      const tn_tensor *weight, const tn_tensor *bias,
                                      tn_ints stride, tn_value padding, tn_ints dilation,
                                      int64_t groups, double low, double high,
                                      const tn_tensor *spread) {
  (void)spread; /* which only saves the CPU time */
  return convolve((const tn_tensor *[]){input, weight, results[0]}, TNI_OFFERED_RESPONSE,
                  (settings){stride, padding, dilation, groups, bias, (double[]){low, high}});
}

tn_error *tni_gpu_convolution_weight(tn_tensor *const *results, const tn_tensor *image,
                                     const tn_tensor *response, tn_ints stride, tn_value padding,
                                     tn_ints dilation, int64_t groups) {
  return convolve((const tn_tensor *[]){image, results[0], response}, TNI_OFFERED_WEIGHT,
                  (settings){stride, padding, dilation, groups, NULL, NULL});
}
