/* The native scans. */
#include "generated/natives.h"
#include "gpu/kernels/sorting.h"
#include "gpu/kernels/tuple_scan.h"

typedef struct operands {
  tn_tensor *const *results;
  const tn_tensor *input, *factors;
  bool largest, transposed;
} operands;

static tn_error *scan_along(const operands *job, int64_t dim, tni_tuple_scan scan) {
  if (job->input->numel == 0) return NULL;
  scan.lines = tni_lines_along(&job->input->spec, dim);
  scan.operands = job;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(job->results[0]));
  tni_plan_tuple_scan(&plan, &scan);
  return tni_plan_close(&plan);
}

static void start_extremes(tni_plan *plan, const void *context) {
  const operands *job = context;
  tni_plan_keyed_kernel(plan, "running_extremes.scan_tuples", job->input->spec.dtype,
                        tni_extreme_first(job->largest));
  tni_plan_input(plan, "input", TNI_AS_BITS, tni_array_of(job->input));
  tni_plan_output(plan, "extremes", TNI_AS_BITS, tni_array_of(job->results[0]));
  tni_plan_output(plan, "indices", TNI_AS_INDEX, tni_array_of(job->results[1]));
}

tn_error *tni_gpu_running_extremes(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                                   bool largest) {
  return scan_along(&(operands){results, input, .largest = largest}, dim,
                    (tni_tuple_scan){.fields = 2, TN_INT64, start_extremes});
}

static void start_log_sums(tni_plan *plan, const void *context) {
  const operands *job = context;
  tni_plan_kernel(plan, "log_sums.scan_tuples", job->input->spec.dtype);
  tni_plan_input(plan, "terms", TNI_AS_REAL, tni_array_of(job->input));
  tni_plan_output(plan, "sums", TNI_AS_REAL, tni_array_of(job->results[0]));
}

tn_error *tni_gpu_logcumsumexp(tn_tensor *const *results, const tn_tensor *input, int64_t dim) {
  tn_dtype dtype = tni_port_dtype(TNI_AS_REAL, input->spec.dtype);
  return scan_along(&(operands){results, .input = input}, dim,
                    (tni_tuple_scan){.fields = 2, dtype, start_log_sums});
}

static tn_dtype solving_dtype(const operands *job) {
  bool is_wide = job->input->spec.dtype == TN_FLOAT64 || job->factors->spec.dtype == TN_FLOAT64;
  return is_wide ? TN_FLOAT64 : TN_FLOAT32;
}

static void start_recurrence(tni_plan *plan, const void *context) {
  const operands *job = context;
  tni_plan_kernel(plan, "recurrence.scan_tuples", solving_dtype(job));
  tni_plan_input(plan, "terms", TNI_AS_REAL, tni_array_of(job->input));
  tni_plan_input(plan, "factors", TNI_AS_REAL, tni_array_of(job->factors));
  tni_plan_output(plan, "solution", TNI_AS_REAL, tni_array_of(job->results[0]));
  tni_plan_number(plan, "transposed", TNI_AS_BOOL, tn_value_bool(job->transposed));
}

tn_error *tni_gpu_recurrence(tn_tensor *const *results, const tn_tensor *terms,
                             const tn_tensor *factors, int64_t dim, bool transposed) {
  operands job = {results, terms, factors, .transposed = transposed};
  return scan_along(&job, dim,
                    (tni_tuple_scan){.fields = 3, solving_dtype(&job), start_recurrence});
}
