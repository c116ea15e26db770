/* Sequences and the identity matrix. The CPU computes an element in double precision, and so do
 * these, with integers, since a GPU may have no such numbers. */
#include "cpu/kernels/creation.h"

#include "generated/natives.h"
#include "gpu/plan.h"
#include "tensor/scalar.h"

/* Elements before `early` count up from `start`, and the others back from `end`. */
typedef struct sequence {
  double start, end, step;
  int64_t early;
} sequence;

static void add_double(tni_plan *plan, const char *digits, const char *exponent, double number) {
  int power;
  tni_plan_number(plan, digits, TNI_AS_I64,
                  tn_value_int((int64_t)ldexp(frexp(number, &power), 53)));
  tni_plan_number(plan, exponent, TNI_AS_I32, tn_value_int(power - 53));
}

static tn_error *fill(tni_plan *plan, const tn_tensor *result, sequence terms) {
  if (result->numel == 1) terms = (sequence){terms.start, .early = 1};
  if (!isfinite(terms.start) || !isfinite(terms.end) || !isfinite(terms.step)) {
    tni_plan_take(plan, tni_fail(TN_ERROR_DEVICE,
                                 "start, end and the step between them must be finite on %s",
                                 plan->device->name));
    return tni_plan_close(plan);
  }
  add_double(plan, "start_digits", "start_exponent", terms.start);
  add_double(plan, "end_digits", "end_exponent", terms.end);
  add_double(plan, "step_digits", "step_exponent", terms.step);
  tni_plan_index(plan, "early", terms.early);
  tni_plan_output(plan, "output", TNI_AS_VALUE, tni_array_of(result));
  tni_plan_for_items(plan, result->numel);
  return tni_plan_close(plan);
}

static tn_error *fill_spaced(tni_plan *plan, const tn_tensor *result, tn_value start,
                             tn_value end) {
  tn_dtype dtype = result->spec.dtype;
  if (result->numel == 0 || !tni_plan_take(plan, tni_read_end_point("start", &start, dtype)) ||
      !tni_plan_take(plan, tni_read_end_point("end", &end, dtype)))
    return tni_plan_close(plan);
  double first = tni_real_part(start), last = tni_real_part(end);
  return fill(
      plan, result,
      (sequence){first, last, tni_even_step(first, last, result->numel), result->numel / 2});
}

tn_error *tni_gpu_arange(tn_tensor *const *results, tn_value start, tn_value step) {
  const tn_tensor *result = results[0];
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(result));
  if (result->numel && tni_is_inexact(result->spec.dtype)) {
    tni_plan_kernel(&plan, "creation.space_reals", result->spec.dtype);
    return fill(&plan, result,
                (sequence){tni_real_part(start), 0, tni_real_part(step), result->numel});
  }
  tni_plan_kernel(&plan, "creation.count_integers", TN_INT64);
  tni_plan_number(&plan, "first", TNI_AS_I64, start);
  tni_plan_number(&plan, "step", TNI_AS_I64, step);
  tni_plan_output(&plan, "output", TNI_AS_I64, tni_array_of(result));
  tni_plan_for_items(&plan, result->numel);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_linspace(tn_tensor *const *results, tn_value start, tn_value end) {
  tn_dtype dtype = results[0]->spec.dtype;
  bool is_whole = !tni_is_inexact(dtype);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_kernel(&plan, is_whole ? "creation.space_integers" : "creation.space_reals",
                  is_whole ? TN_INT64 : dtype);
  return fill_spaced(&plan, results[0], start, end);
}

tn_error *tni_gpu_logspace(tn_tensor *const *results, tn_value start, tn_value end, double base) {
  const tni_device *device = tni_device_of(results[0]);
  tn_dtype dtype = results[0]->spec.dtype;
  /* A power that is a last digit short would truncate to the wrong integer. */
  if (!tni_is_inexact(dtype))
    return tni_fail(TN_ERROR_DEVICE, "dtype must be floating on %s, got %s", device->name,
                    tn_dtype_name(dtype));
  bool is_special = !isfinite(base) || base == 0;
  tni_plan plan;
  tni_plan_open(&plan, device);
  tni_plan_kernel(&plan, "creation.space_powers", dtype);
  tni_plan_real(&plan, "base", base);
  tni_plan_number(&plan, "is_special", TNI_AS_BOOL, tn_value_bool(is_special));
  tni_plan_number(&plan, "is_exact", TNI_AS_BOOL,
                  tn_value_bool(dtype == TN_FLOAT64 || (float)base == base));
  add_double(&plan, "log_digits", "log_exponent", is_special ? 0 : log(fabs(base)));
  return fill_spaced(&plan, results[0], start, end);
}

tn_error *tni_gpu_eye(tn_tensor *const *results) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_kernel(&plan, "creation.eye", TN_INT32);
  tni_plan_divisor(&plan, "columns", results[0]->spec.sizes[1]);
  tni_plan_output(&plan, "output", TNI_AS_BOOL, tni_array_of(results[0]));
  tni_plan_for_items(&plan, results[0]->numel);
  return tni_plan_close(&plan);
}
