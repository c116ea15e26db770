/* Max and average pooling, and their gradients. Each element of a result comes from one window of
 * the input; for a gradient, that is the windows which cover the element. */
#include <math.h>

#include "generated/natives.h"
#include "gpu/plan.h"

/* In the order of pooling.wgsl. */
typedef enum action { MAXIMUM, AVERAGE, SPREAD_MAXIMUM, SPREAD_AVERAGE } action;

/* A window of more taps than these is shared by a warp, and by a whole group. */
enum { MOST_FOR_THREAD = 128, MOST_FOR_WARP = 4096, WARP = 32 };

/* An empty `kernel` means adaptive windows, and an empty `dilation` none. */
typedef struct job {
  action action;
  const tn_tensor *input, *result;
  const tn_tensor *indices; /* written by MAXIMUM if they are wanted, and read by SPREAD_MAXIMUM */
  int32_t rank;
  tn_ints kernel, stride, padding, dilation;
  bool padding_counts;
  int64_t divisor;
} job;

static int64_t setting_of(tn_ints settings, int32_t axis, int64_t otherwise) {
  return axis >= 0 && settings.count ? settings.data[axis] : otherwise;
}

typedef struct axis {
  int64_t from, to, kernel, stride, padding, dilation;
  double span; /* of a sliding window */
} axis;

/* Of three, whose first have one element if the images lack them. */
static axis axis_of(const job *job, int32_t i) {
  int32_t own = i - 3 + job->rank, whole = job->input->spec.rank - 3 + i;
  axis axis = {.from = own < 0 ? 1 : job->input->spec.sizes[whole],
               .to = own < 0 ? 1 : job->result->spec.sizes[whole],
               .kernel = setting_of(job->kernel, own, 1),
               .stride = setting_of(job->stride, own, 1),
               .padding = setting_of(job->padding, own, 0),
               .dilation = setting_of(job->dilation, own, 1)};
  axis.span = (double)(axis.kernel - 1) * (double)axis.dilation + 1;
  return axis;
}

static void give_axis(tni_plan *plan, const job *job, int32_t i) {
  static const char *const names[3][7] = {
      {"from_z", "to_z", "kernel_z", "stride_z", "padding_z", "dilation_z", "reach_z"},
      {"from_y", "to_y", "kernel_y", "stride_y", "padding_y", "dilation_y", "reach_y"},
      {"from_x", "to_x", "kernel_x", "stride_x", "padding_x", "dilation_x", "reach_x"}};
  axis axis = axis_of(job, i);
  double from = (double)axis.from, to = (double)axis.to;
  double reach = job->kernel.count ? fmax(from, to) + axis.span + (double)axis.stride : from * to;
  tni_plan_divisor(plan, names[i][0], axis.from);
  tni_plan_divisor(plan, names[i][1], axis.to);
  tni_plan_index(plan, names[i][2], axis.kernel);
  tni_plan_divisor(plan, names[i][3], axis.stride);
  tni_plan_index(plan, names[i][4], axis.padding);
  tni_plan_divisor(plan, names[i][5], axis.dilation);
  tni_plan_index(plan, names[i][6], (int64_t)fmin(reach, 0x1p62)); /* which an index must hold */
}

/* The threads that share a window. */
static int64_t team_for(const job *job) {
  double taps = 1;
  for (int32_t i = 0; i < 3; i++) {
    axis axis = axis_of(job, i);
    double along = !job->kernel.count             ? (double)axis.from / (double)axis.to
                   : job->action < SPREAD_MAXIMUM ? (double)axis.kernel
                                                  : axis.span / (double)axis.stride;
    taps *= fmin(ceil(along), (double)axis.from);
  }
  return taps <= MOST_FOR_THREAD ? 1 : taps <= MOST_FOR_WARP ? WARP : TNI_GROUP_LANES;
}

static tn_value lowest_of(tn_dtype dtype) {
  if (tni_is_inexact(dtype)) return tn_value_float(-INFINITY);
  return tn_value_int(dtype == TN_UINT8 ? 0 : INT64_MIN >> (64 - 8 * tni_element_bytes(dtype)));
}

static tni_array in_order(const tn_tensor *tensor, bool channels_last) {
  return channels_last ? tni_axis_moved(tni_array_of(tensor), 1, -1) : tni_array_of(tensor);
}

static void plan_windows(tni_plan *plan, const job *job) {
  const tn_tensor *input = job->input, *result = job->result;
  bool channels_last = input->spec.rank == job->rank + 2 && input->strides[1] == 1;
  int64_t team = team_for(job);
  tni_plan_kernel(plan, team > 1 ? "pooling.by_teams" : "pooling.by_threads", result->spec.dtype);
  for (int32_t i = 0; i < 3; i++)
    give_axis(plan, job, i);
  tni_plan_input(plan, "input", TNI_AS_VALUE, in_order(input, channels_last));
  tni_plan_output(plan, "result", TNI_AS_VALUE, in_order(result, channels_last));
  if (job->indices)
    tni_plan_updated(plan, "indices", TNI_AS_INDEX, in_order(job->indices, channels_last));
  else
    tni_plan_text(plan, "fn load_indices(i: index) -> index { return 0; }\n"
                        "fn store_indices(i: index, x: index) {}\n");
  tni_plan_constant(plan, "ACTION", (int32_t)job->action);
  tni_plan_flag(plan, "ADAPTS", !job->kernel.count);
  tni_plan_flag(plan, "IS_DEEP", job->rank == 3);
  tni_plan_divisor(plan, "inner", channels_last ? input->spec.sizes[1] : 1);
  tni_plan_number(plan, "lowest", TNI_AS_VALUE, lowest_of(result->spec.dtype));
  tni_plan_number(plan, "divisor", TNI_AS_VALUE, tn_value_int(job->divisor));
  tni_plan_number(plan, "padding_counts", TNI_AS_BOOL, tn_value_bool(job->padding_counts));
  tni_plan_divisor(plan, "team", team);
  tni_plan_index(plan, "results", result->numel);
  if (team > 1)
    tni_plan_for_groups(plan, tni_groups_covering(result->numel, TNI_GROUP_LANES / team));
  else
    tni_plan_for_items(plan, result->numel);
}

static tn_error *pool(job job) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(job.result));
  if (job.input->numel && job.result->numel)
    plan_windows(&plan, &job);
  else
    tni_plan_copy(&plan, tni_array_of(job.result), tni_array_or(NULL, 0));
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_max_pool(tn_tensor *const *results, const tn_tensor *input, int64_t rank,
                           tn_ints kernel, tn_ints stride, tn_ints padding, tn_ints dilation,
                           bool indexed) {
  return pool((job){MAXIMUM, input, results[0], indexed ? results[1] : NULL, (int32_t)rank, kernel,
                    stride, padding, dilation, false, 0});
}

tn_error *tni_gpu_spread_maxima(tn_tensor *const *results, const tn_tensor *input,
                                const tn_tensor *indices, int64_t rank, tn_ints kernel,
                                tn_ints stride, tn_ints padding, tn_ints dilation) {
  return pool((job){SPREAD_MAXIMUM, input, results[0], indices, (int32_t)rank, kernel, stride,
                    padding, dilation, false, 0});
}

tn_error *tni_gpu_average_pool(tn_tensor *const *results, const tn_tensor *input, int64_t rank,
                               bool transposed, tn_ints kernel, tn_ints stride, tn_ints padding,
                               bool padding_counts, int64_t divisor) {
  return pool((job){transposed ? SPREAD_AVERAGE : AVERAGE, input, results[0], NULL, (int32_t)rank,
                    kernel, stride, padding, (tn_ints){0}, padding_counts, divisor});
}
