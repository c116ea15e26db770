/* The elements at given ranks of each line, and the most common ones, from the line's order. */
#include <inttypes.h>

#include "generated/natives.h"
#include "gpu/kernels/indexing/indices.h"
#include "gpu/kernels/sorting.h"

/* The start of the ascending order of each row, which are not empty. */
static tni_array plan_order(tni_plan *plan, tni_array rows, int64_t count) {
  int64_t length = tni_row_length(&rows);
  tni_array order = tni_plan_rows(plan, TN_INT64, tni_array_numel(&rows) / length, count);
  tni_plan_sort(plan, rows, false, NULL, order);
  return order;
}

/* Once the indices are there. */
static tn_error *finish_with_values(tni_plan *plan, tn_tensor *const *results, tni_array rows) {
  tni_plan_pick(plan, tni_array_of(results[0]), rows, tni_array_of(results[1]));
  return tni_plan_close(plan);
}

tn_error *tni_gpu_kthvalue(tn_tensor *const *results, const tn_tensor *input, int64_t k,
                           int64_t dim) {
  if (input->numel == 0) return NULL;
  tni_array rows = tni_rows_along(input, dim);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_array ranks =
      tni_expanded(tni_array_of_value(tn_value_int(k - 1)), TN_INTS(results[1]->numel));
  tni_plan_pick(&plan, tni_array_of(results[1]), plan_order(&plan, rows, k), ranks);
  return finish_with_values(&plan, results, rows);
}

tn_error *tni_gpu_median(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                         bool skip_nan) {
  if (input->numel == 0) return NULL;
  tni_array rows = tni_rows_along(input, dim);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_array order = plan_order(&plan, rows, tni_row_length(&rows));
  tni_plan_keyed_kernel(&plan, "ranks.find_median", rows.dtype, TNI_ASCENDING);
  tni_plan_input(&plan, "input", TNI_AS_BITS, rows);
  tni_plan_input(&plan, "order", TNI_AS_INDEX, order);
  tni_plan_output(&plan, "indices", TNI_AS_INDEX, tni_array_of(results[1]));
  tni_plan_index(&plan, "length", tni_row_length(&rows));
  tni_plan_number(&plan, "skips_nan", TNI_AS_BOOL, tn_value_bool(skip_nan));
  tni_plan_for_items(&plan, results[1]->numel);
  return finish_with_values(&plan, results, rows);
}

tn_error *tni_gpu_indices_at_ranks(tn_tensor *const *results, const tn_tensor *input,
                                   const tn_tensor *ranks) {
  if (input->numel == 0 || ranks->numel == 0) return NULL;
  tni_array rows = tni_array_of(input);
  int64_t length = tni_row_length(&rows), bad;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (tni_plan_find_outside(&plan, ranks, 0, length, &bad))
    tni_plan_take(&plan,
                  tni_fail(TN_ERROR_INDEX, "rank %" PRId64 " is out of range for size %" PRId64,
                           bad, length));
  tni_plan_pick(&plan, tni_array_of(results[0]), plan_order(&plan, rows, length),
                tni_array_of(ranks));
  return tni_plan_close(&plan);
}

static tni_array plan_runs(tni_plan *plan, const char *kernel, tni_array sorted) {
  int64_t length = tni_row_length(&sorted), count = tni_array_numel(&sorted);
  tni_array runs = tni_plan_rows(plan, tni_position_dtype(length), count / length, length);
  tni_plan_keyed_kernel(plan, kernel, sorted.dtype, TNI_ASCENDING);
  tni_plan_input(plan, "sorted", TNI_AS_BITS, sorted);
  tni_plan_output(plan, "runs", TNI_AS_INDEX, runs);
  tni_plan_divisor(plan, "length", length);
  tni_plan_for_items(plan, count);
  return runs;
}

tni_array tni_plan_run_starts(tni_plan *plan, tni_array sorted) {
  return plan_runs(plan, "ranks.find_run_start", sorted);
}

tn_error *tni_gpu_mode(tn_tensor *const *results, const tn_tensor *input, int64_t dim) {
  if (input->numel == 0) return NULL;
  tni_array rows = tni_rows_along(input, dim);
  int64_t count = results[1]->numel, length = tni_row_length(&rows);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_array order = plan_order(&plan, rows, length);
  tni_array sorted = tni_plan_rows(&plan, rows.dtype, count, length);
  tni_array ends = tni_plan_rows(&plan, TN_INT64, count, 1);
  tni_plan_pick(&plan, sorted, rows, order);
  tni_plan_extremes(&plan, ends, plan_runs(&plan, "ranks.count_earlier_ties", sorted), true);
  tni_plan_pick(&plan, tni_array_of(results[1]), order, ends);
  return finish_with_values(&plan, results, rows);
}

tn_error *tni_gpu_checked_fractions(tn_tensor *const *results, const tn_tensor *q) {
  if (q->numel == 0) return NULL;
  tni_array fractions = tni_array_of(q);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_copy(&plan, tni_array_of(results[0]), fractions);
  tni_array refused = tni_plan_rows(&plan, TN_INT32, 1, q->numel);
  tni_plan_kernel(&plan, "ranks.check_fraction", q->spec.dtype);
  tni_plan_input(&plan, "fractions", TNI_AS_REAL, fractions);
  tni_plan_output(&plan, "refused", TNI_AS_BOOL, refused);
  tni_plan_fault(&plan);
  tni_plan_for_items(&plan, q->numel);
  if (tni_plan_await_fault(&plan) >= 0) {
    tn_value bad = tni_plan_await_element(&plan, fractions, tni_plan_await_first(&plan, refused));
    tni_plan_take(&plan, tni_fail(TN_ERROR_VALUE, "q must be from 0 to 1, got %g",
                                  tni_cast_scalar(bad, TN_FLOAT64).real));
  }
  return tni_plan_close(&plan);
}
