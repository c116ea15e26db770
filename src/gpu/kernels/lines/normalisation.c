/* Layer, RMS, group, instance and batch normalisation. Each standardises sets of elements, and they
 * differ only in the axes that a set lies along and in those that the parameters do. */
#include <math.h>

#include "generated/natives.h"
#include "gpu/kernels/lines/sweep.h"

typedef struct norm {
  tni_plan plan;
  tn_dtype dtype;
  tni_array input, result;
  int64_t groups; /* into which axis 1 is split, or 0 */
  uint32_t set_axes, parameter_axes;
  bool centred, given;
  double eps;
} norm;

static void open_rows(norm *job, const tn_tensor *result, const tn_tensor *input,
                      const tn_tensor *means, bool centred, double eps) {
  tni_plan_open(&job->plan, tni_device_of(result));
  job->dtype = tni_real_of(input->spec.dtype);
  job->input = tni_array_of(input);
  job->result = tni_array_of(result);
  job->groups = 0;
  job->set_axes = job->parameter_axes = tni_axes_between(means->spec.rank, input->spec.rank);
  job->centred = centred;
  job->given = false;
  job->eps = eps;
}

static tni_array grouped(const norm *job, tni_array array) {
  if (!job->groups) return array;
  for (int32_t axis = array.rank++; axis > 1; axis--) {
    array.sizes[axis] = array.sizes[axis - 1];
    array.strides[axis] = array.strides[axis - 1];
  }
  array.sizes[1] = job->groups;
  array.sizes[2] /= job->groups;
  array.strides[1] *= array.sizes[2];
  return array;
}

/* `means` is [channels] if the samples are pooled, and else [samples, groups]. */
static void open_channels(norm *job, const tn_tensor *result, const tn_tensor *input,
                          const tn_tensor *means, bool given, double eps) {
  open_rows(job, result, input, means, true, eps);
  job->given = given;
  job->parameter_axes = tni_axes_between(1, 2);
  job->set_axes = tni_axes_between(0, input->spec.rank) & ~job->parameter_axes;
  if (means->spec.rank == 1) return;
  if (input->spec.rank == TN_MAX_RANK) {
    tni_plan_take(&job->plan, tni_fail(TN_ERROR_DEVICE, "on %s, input may have at most %d axes",
                                       job->plan.device->name, TN_MAX_RANK - 1));
    return;
  }
  job->groups = means->spec.sizes[1];
  job->input = grouped(job, job->input);
  job->result = grouped(job, job->result);
  job->parameter_axes = tni_axes_between(1, 3);
  job->set_axes = tni_axes_between(2, job->input.rank);
}

/* `array`, whose elements lie along `axes` of the input, with an axis for each of the input's. It
 * has as many axes as that, or steps evenly. */
static tni_array laid_along(const norm *job, tni_array array, uint32_t axes) {
  if (!array.storage) return array;
  tni_array laid = array;
  laid.rank = job->input.rank;
  int64_t stride = 1;
  for (int32_t axis = laid.rank, own = array.rank; axis-- > 0;) {
    laid.sizes[axis] = axes >> axis & 1 ? job->input.sizes[axis] : 1;
    if (axes >> axis & 1 && own > 0) stride = array.strides[--own];
    laid.strides[axis] = stride;
    stride *= laid.sizes[axis];
  }
  return laid;
}

static void give_parameter(norm *job, const tni_sweep *sweep, const char *name, tni_array array) {
  tni_plan_input(&job->plan, name, TNI_AS_REAL,
                 tni_swept(sweep, laid_along(job, array, job->parameter_axes)));
}

static void start_kernel(norm *job, const char *kernel, const tni_sweep *sweep,
                         const tn_tensor *weight) {
  tni_plan *plan = &job->plan;
  tni_plan_kernel(plan, kernel, job->dtype);
  tni_plan_flag(plan, "CENTRED", job->centred);
  tni_plan_flag(plan, "GIVEN", job->given);
  tni_plan_real(plan, "eps", job->eps);
  tni_plan_input(plan, "input", TNI_AS_REAL, tni_swept(sweep, job->input));
  give_parameter(job, sweep, "weight", tni_array_or(weight, 1));
  tni_plan_output(plan, "output", TNI_AS_REAL, tni_swept(sweep, job->result));
}

static tn_error *fill_both(norm *job, tn_tensor *const *results, double number) {
  tni_plan_copy(&job->plan, tni_array_of(results[1]), tni_array_or(NULL, number));
  tni_plan_copy(&job->plan, tni_array_of(results[2]), tni_array_or(NULL, number));
  return tni_plan_close(&job->plan);
}

static tn_error *normalise(norm *job, tn_tensor *const *results, const tn_tensor *weight,
                           const tn_tensor *bias) {
  if (results[0]->numel == 0)
    return job->given ? tni_plan_close(&job->plan) : fill_both(job, results, NAN);
  tni_sweep sweep = tni_sweep_over(job->result, job->set_axes);
  do {
    start_kernel(job, "normalise.normalise", &sweep, weight);
    give_parameter(job, &sweep, "bias", tni_array_or(bias, -0.0));
    tni_plan_updated(&job->plan, "means", TNI_AS_REAL, tni_array_of(results[1]));
    tni_plan_updated(&job->plan, "variances", TNI_AS_REAL, tni_array_of(results[2]));
  } while (
      tni_plan_sweep(&job->plan, &sweep, job->given ? TNI_WRITES_UNTALLIED : TNI_WRITES_ELEMENTS));
  return tni_plan_close(&job->plan);
}

/* `terms` has four numbers for each set, which standardise it. */
static void sum_for_parameters(norm *job, tn_tensor *const *results, tni_array upstream,
                               tni_array terms) {
  static const char *const names[] = {"means", "residues", "scales", "shrinkages"};
  tni_plan *plan = &job->plan;
  tni_sweep sweep = tni_sweep_over(job->result, ~job->parameter_axes);
  do {
    tni_plan_kernel(plan, "parameter_sums.add_up", job->dtype);
    tni_plan_input(plan, "input", TNI_AS_REAL, tni_swept(&sweep, job->input));
    tni_plan_input(plan, "upstream", TNI_AS_REAL, tni_swept(&sweep, upstream));
    for (int i = 0; i < 4; i++) {
      tni_array term = {terms.storage, .dtype = job->dtype, .offset = i * terms.sizes[1]};
      tni_plan_input(plan, names[i], TNI_AS_REAL,
                     tni_swept(&sweep, laid_along(job, term, ~job->set_axes)));
    }
    tni_plan_output(plan, "of_weight", TNI_AS_REAL, tni_array_of(results[1]));
    tni_plan_output(plan, "of_bias", TNI_AS_REAL, tni_array_of(results[2]));
  } while (tni_plan_sweep(plan, &sweep, TNI_WRITES_LINES));
}

/* The variances that overflowed, found again in the units of library/vast.wgsl. */
static tni_array measure_vast_sets(norm *job, const tn_tensor *means, const tn_tensor *variances) {
  tni_plan *plan = &job->plan;
  tni_array shrunk = tni_plan_scratch(plan, job->dtype, (tn_ints){&means->numel, 1});
  if (job->given) return shrunk;
  tni_sweep sweep = tni_sweep_over(job->result, job->set_axes);
  do {
    tni_plan_kernel(plan, "normalise.measure_vast", job->dtype);
    tni_plan_flag(plan, "CENTRED", job->centred);
    tni_plan_input(plan, "input", TNI_AS_REAL, tni_swept(&sweep, job->input));
    tni_plan_input(plan, "means", TNI_AS_REAL, tni_array_of(means));
    tni_plan_input(plan, "variances", TNI_AS_REAL, tni_array_of(variances));
    tni_plan_output(plan, "shrunk_variances", TNI_AS_REAL, shrunk);
  } while (tni_plan_sweep(plan, &sweep, TNI_WRITES_LINES));
  return shrunk;
}

static tn_error *differentiate(norm *job, tn_tensor *const *results, const tn_tensor *upstream,
                               const tn_tensor *weight, const tn_tensor *means,
                               const tn_tensor *variances, bool affine) {
  if (results[0]->numel == 0) return fill_both(job, results, 0);
  tni_plan *plan = &job->plan;
  bool pooled = !(job->set_axes & job->parameter_axes) && !job->groups;
  tni_array slopes = grouped(job, tni_array_of(upstream));
  tni_array terms = tni_plan_scratch(plan, job->dtype, (tn_ints){(int64_t[]){4, means->numel}, 2});
  tni_array shrunk = measure_vast_sets(job, means, variances);
  tni_sweep sweep = tni_sweep_over(job->result, job->set_axes);
  do {
    start_kernel(job, "normalise_backward.differentiate", &sweep, weight);
    tni_plan_flag(plan, "POOLED", pooled);
    tni_plan_input(plan, "upstream", TNI_AS_REAL, tni_swept(&sweep, slopes));
    tni_plan_input(plan, "means", TNI_AS_REAL, tni_array_of(means));
    tni_plan_input(plan, "variances", TNI_AS_REAL, tni_array_of(variances));
    tni_plan_input(plan, "shrunk_variances", TNI_AS_REAL, shrunk);
    tni_plan_output(plan, "terms", TNI_AS_REAL, terms);
    tni_plan_output(plan, "of_weight", TNI_AS_REAL, pooled ? tni_array_of(results[1]) : terms);
    tni_plan_output(plan, "of_bias", TNI_AS_REAL, pooled ? tni_array_of(results[2]) : terms);
  } while (tni_plan_sweep(plan, &sweep, TNI_WRITES_ELEMENTS));
  if (!affine) return fill_both(job, results, 0);
  if (!pooled) sum_for_parameters(job, results, slopes, terms);
  return tni_plan_close(plan);
}

tn_error *tni_gpu_row_norm(tn_tensor *const *results, const tn_tensor *input,
                           const tn_tensor *weight, const tn_tensor *bias, bool centred,
                           double eps) {
  norm job;
  open_rows(&job, results[0], input, results[1], centred, eps);
  return normalise(&job, results, weight, bias);
}

tn_error *tni_gpu_row_norm_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                    const tn_tensor *input, const tn_tensor *weight,
                                    const tn_tensor *means, const tn_tensor *variances,
                                    bool centred, double eps, bool affine) {
  norm job;
  open_rows(&job, results[0], input, means, centred, eps);
  return differentiate(&job, results, upstream, weight, means, variances, affine);
}

tn_error *tni_gpu_channel_norm(tn_tensor *const *results, const tn_tensor *input,
                               const tn_tensor *weight, const tn_tensor *bias,
                               const tn_tensor *running_mean, const tn_tensor *running_var,
                               bool given, double eps) {
  norm job;
  open_channels(&job, results[0], input, results[1], given, eps);
  if (given) {
    tni_plan_copy(&job.plan, tni_array_of(results[1]), tni_array_of(running_mean));
    tni_plan_copy(&job.plan, tni_array_of(results[2]), tni_array_of(running_var));
  }
  return normalise(&job, results, weight, bias);
}

tn_error *tni_gpu_channel_norm_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                        const tn_tensor *input, const tn_tensor *weight,
                                        const tn_tensor *means, const tn_tensor *variances,
                                        bool given, double eps) {
  norm job;
  open_channels(&job, results[0], input, means, given, eps);
  return differentiate(&job, results, upstream, weight, means, variances, true);
}
