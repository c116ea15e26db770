/* Filtering rows of logits, and drawing from them. Every filter comes down to the worst token that
 * it keeps. Weights are summed as integers, so that their running sums are exact and ascend. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "generated/natives.h"
#include "gpu/kernels/sorting.h"
#include "gpu/kernels/tuple_scan.h"
#include "tensor/generator.h"

typedef struct field {
  tni_array logits, peaks, sums;
  tni_array worst_logits, worst_tokens; /* of equal logits, the earlier is the better */
  int64_t rows, tokens;
  double temperature;
} field;

static void check_peaks(tni_plan *plan, const field *field) {
  tni_array refused = tni_plan_rows(plan, TN_INT32, 1, field->rows);
  tni_plan_kernel(plan, "sampling.check_peak", field->logits.dtype);
  tni_plan_input(plan, "peaks", TNI_AS_REAL, field->peaks);
  tni_plan_output(plan, "refused", TNI_AS_BOOL, refused);
  tni_plan_fault(plan);
  tni_plan_for_items(plan, field->rows);
  if (tni_plan_await_fault(plan) < 0) return;
  int64_t row = tni_plan_await_first(plan, refused);
  double peak = tni_plan_await_element(plan, field->peaks, row).real;
  tni_plan_take(plan, tni_fail(TN_ERROR_VALUE, "row %" PRId64 " of logits holds %s", row,
                               isnan(peak) ? "NaN"
                               : peak > 0  ? "+inf"
                                           : "nothing but -inf, so no token can be chosen"));
}

static void start_on_field(tni_plan *plan, const char *kernel, const field *field) {
  tni_plan_kernel(plan, kernel, field->logits.dtype);
  tni_plan_input(plan, "logits", TNI_AS_REAL, field->logits);
  tni_plan_input(plan, "worst_logits", TNI_AS_REAL, field->worst_logits);
  tni_plan_input(plan, "worst_tokens", TNI_AS_INDEX, field->worst_tokens);
  tni_plan_divisor(plan, "tokens", field->tokens);
}

static void start_summing(tni_plan *plan, const void *context) {
  const field *field = context;
  bool is_wide = field->logits.dtype == TN_FLOAT64;
  start_on_field(plan, "sampling.scan_tuples", field);
  tni_plan_input(plan, "peaks", TNI_AS_REAL, field->peaks);
  tni_plan_output(plan, "sums", TNI_AS_I64, field->sums);
  /* A rate of 0 or infinity would make NaN of a logit of -inf, or of the peak. */
  tni_plan_real(
      plan, "rate",
      fmin(fmax(1 / field->temperature, is_wide ? DBL_MIN : FLT_MIN), is_wide ? DBL_MAX : FLT_MAX));
  tni_plan_real(plan, "peak_weight", ldexp(1, 61 - ilogb((double)field->tokens)));
}

static void sum_weights(tni_plan *plan, field *field) {
  if (!field->sums.storage) field->sums = tni_plan_rows(plan, TN_INT64, field->rows, field->tokens);
  tni_plan_tuple_scan(
      plan, &(tni_tuple_scan){{field->rows, field->tokens, 1}, 1, TN_INT64, start_summing, field});
}

static void search_sums(tni_plan *plan, const field *field, tni_array places) {
  tni_plan_input(plan, "sums", TNI_AS_I64, field->sums);
  tni_plan_output(plan, "places", TNI_AS_INDEX, places);
  tni_plan_index(plan, "tokens", field->tokens);
  tni_plan_for_items(plan, field->rows);
}

static void keep_nucleus(tni_plan *plan, field *whole, double top_p) {
  field sorted = *whole;
  sorted.logits = tni_plan_rows(plan, whole->logits.dtype, whole->rows, whole->tokens);
  tni_array order = tni_plan_rows(plan, TN_INT64, whole->rows, whole->tokens);
  tni_array places = tni_plan_rows(plan, TN_INT64, whole->rows, 1);
  tni_plan_sort(plan, whole->logits, true, &sorted.logits, order);
  sum_weights(plan, &sorted);
  tni_plan_kernel(plan, "sampling.end_nucleus", TN_INT64);
  tni_plan_number(plan, "share", TNI_AS_I64, tn_value_int((int64_t)ldexp(top_p, 63)));
  search_sums(plan, &sorted, places);
  whole->sums = sorted.sums;
  whole->worst_logits = tni_plan_rows(plan, whole->logits.dtype, whole->rows, 1);
  whole->worst_tokens = tni_plan_rows(plan, TN_INT64, whole->rows, 1);
  tni_plan_pick(plan, whole->worst_logits, sorted.logits, places);
  tni_plan_pick(plan, whole->worst_tokens, order, places);
}

static field filter(tni_plan *plan, const tn_tensor *logits, const tn_tensor *floors,
                    double temperature, double top_p) {
  field field = {tni_array_of(logits), .temperature = temperature};
  field.tokens = tni_row_length(&field.logits);
  field.rows = logits->numel / field.tokens;
  field.peaks = tni_plan_rows(plan, field.logits.dtype, field.rows, 1);
  tni_array best =
      tni_plan_scratch(plan, TN_INT64, (tn_ints){logits->spec.sizes, logits->spec.rank - 1});
  tni_plan_extremes(plan, best, field.logits, true);
  tni_plan_pick(plan, field.peaks, field.logits, best);
  check_peaks(plan, &field);
  field.worst_logits = temperature == 0 ? field.peaks : tni_array_or(floors, -INFINITY);
  field.worst_tokens = temperature == 0 ? best : tni_array_of_value(tn_value_int(field.tokens));
  if (temperature > 0 && top_p < 1) keep_nucleus(plan, &field, top_p);
  return field;
}

tn_error *tni_gpu_dropped_tokens(tn_tensor *const *results, const tn_tensor *logits,
                                 const tn_tensor *floors, double temperature, double top_p) {
  if (logits->numel == 0) return NULL;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  field field = filter(&plan, logits, floors, temperature, top_p);
  start_on_field(&plan, "sampling.flag_dropped", &field);
  tni_plan_output(&plan, "dropped", TNI_AS_BOOL, tni_array_of(results[0]));
  tni_plan_for_items(&plan, logits->numel);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_drawn_tokens(tn_tensor *const *results, const tn_tensor *logits,
                               const tn_tensor *floors, double temperature, double top_p,
                               tn_generator *generator) {
  if (logits->numel == 0) return NULL;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  field field = filter(&plan, logits, floors, temperature, top_p);
  if (temperature == 0) {
    tni_plan_copy(&plan, tni_array_of(results[0]), field.worst_tokens);
  } else if (!plan.error) {
    tni_random_blocks blocks = tni_generator_reserve(generator, (uint64_t)field.rows);
    sum_weights(&plan, &field);
    tni_plan_kernel(&plan, "sampling.draw_token", TN_INT64);
    tni_plan_number(&plan, "seed", TNI_AS_I64, tn_value_int((int64_t)blocks.seed));
    tni_plan_number(&plan, "first_block", TNI_AS_I64, tn_value_int((int64_t)blocks.first));
    search_sums(&plan, &field, tni_array_of(results[0]));
  }
  return tni_plan_close(&plan);
}
