/* The shapes of tensors that are made from numbers. */
#include <inttypes.h>

#include "generated/natives.h"
#include "tensor/scalar.h"

tn_error *tni_shape_sized(tni_spec *results, tn_ints sizes, tn_dtype dtype) {
  return tni_spec_of_sizes(results, dtype, sizes);
}

static tn_error *bad_range(tn_value start, tn_value end, tn_value step, const char *reason) {
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  const tn_value numbers[] = {start, end, step};
  const char *const labels[] = {"start ", ", end ", " and step "};
  for (int i = 0; i < 3; i++) {
    tni_text_add(&text, "%s", labels[i]);
    if (numbers[i].tag <= TN_TAG_INT)
      tni_text_add(&text, "%" PRId64, numbers[i].integer);
    else
      tni_text_add_float(&text, numbers[i].real);
  }
  return tni_fail(TN_ERROR_VALUE, "%s, got %s", reason, phrase.text);
}

/* The length of a range whose step leads from its start to its end; negative if that overflows. */
static int64_t count_integers(int64_t start, int64_t end, int64_t step) {
  uint64_t span = step > 0 ? (uint64_t)end - (uint64_t)start : (uint64_t)start - (uint64_t)end;
  uint64_t stride = step > 0 ? (uint64_t)step : 0 - (uint64_t)step;
  uint64_t count = span / stride + (span % stride != 0);
  return count <= INT64_MAX ? (int64_t)count : -1;
}

static int64_t count_reals(double start, double end, double step) {
  double count = ceil(isinf(end - start) ? end / step - start / step : (end - start) / step);
  return count < 0x1p63 ? (int64_t)count : -1;
}

static tn_value truncated(tn_value number) {
  int64_t integer;
  tni_store_scalar(&integer, TN_INT64, number);
  return tn_value_int(integer);
}

static tn_error *count_range(tn_value start, tn_value end, tn_value step, tn_dtype dtype,
                             tni_size *count) {
  double from = tni_real_part(start);
  double to = tni_real_part(end);
  double by = tni_real_part(step);
  if (!isfinite(from) || !isfinite(to))
    return bad_range(start, end, step, "the ends must be finite");
  bool whole = start.tag <= TN_TAG_INT && end.tag <= TN_TAG_INT && step.tag <= TN_TAG_INT;
  bool rising = whole ? start.integer < end.integer : from < to;
  bool falling = whole ? start.integer > end.integer : from > to;
  if (!(by > 0 && !falling) && !(by < 0 && !rising))
    return bad_range(start, end, step, "step must lead from start to end");
  if (tni_category_of(dtype) == TNI_INTEGER &&
      !(tni_scalar_fits(start, TN_INT64) && tni_scalar_fits(end, TN_INT64) &&
        tni_scalar_fits(step, TN_INT64)))
    return bad_range(start, end, step, "a range of integers must fit in int64");
  /* PyTorch truncates the arguments before it counts for int64, but for no other dtype. */
  if (dtype == TN_INT64 && fabs(by) < 1)
    return bad_range(start, end, step, "step must not be zero as an int64");
  *count = whole || dtype == TN_INT64
               ? count_integers(truncated(start).integer, truncated(end).integer,
                                truncated(step).integer)
               : count_reals(from, to, by);
  return *count < 0 ? bad_range(start, end, step, "the size overflows") : NULL;
}

/* Unknown unless `number` is a size, or surely whole. */
static tni_size as_size(tn_value number) {
  if (number.tag == TN_TAG_INT) return number.integer;
  double real = tni_real_part(number);
  return !number.count && fabs(real) < 0x1p53 && real == floor(real) ? (tni_size)real
                                                                     : TNI_SIZE_UNKNOWN;
}

static tni_size count_symbolically(tni_size start, tni_size end, tni_size step) {
  tni_size last = tni_size_subtract(end, tni_size_sign(step));
  return tni_size_add(tni_size_divide(tni_size_subtract(last, start), step), 1);
}

tn_error *tni_shape_arange(tni_spec *results, tn_value start, tn_value end, tn_value step,
                           tn_dtype dtype) {
  if (start.tag == TN_TAG_COMPLEX || end.tag == TN_TAG_COMPLEX || step.tag == TN_TAG_COMPLEX)
    return tni_fail(TN_ERROR_DTYPE, "start, end and step must be real, got a complex number");
  tni_size count;
  /* Counting up to a handle would be an error if it were a number, so it can only be a size. */
  bool ends_at_handle = start.tag == TN_TAG_INT && end.tag == TN_TAG_INT &&
                        step.tag == TN_TAG_INT && !tni_is_number(end.integer) &&
                        start.integer >= 0 && step.integer > 0;
  if (start.count || end.count || step.count || ends_at_handle) {
    count = count_symbolically(as_size(start), as_size(end), as_size(step));
  } else {
    TNI_TRY(count_range(start, end, step, dtype, &count));
  }
  return tni_spec_of_sizes(results, dtype, (tn_ints){&count, 1});
}

static tn_error *check_end_point(const char *name, tn_value point, tn_dtype dtype) {
  bool is_tensor = point.tag == TN_TAG_TENSOR;
  if (is_tensor && point.tensor->spec.rank > 0)
    return tni_fail(TN_ERROR_SHAPE, "%s must have no axes, got %s", name,
                    tni_describe(point.tensor).text);
  tn_dtype own = is_tensor ? point.tensor->spec.dtype : tni_exact_dtype(point);
  if (tni_category_of(own) == TNI_COMPLEX && tni_category_of(dtype) != TNI_COMPLEX)
    return tni_fail(TN_ERROR_DTYPE, "%s is complex, so dtype must be too, got %s", name,
                    tn_dtype_name(dtype));
  return NULL;
}

tn_error *tni_shape_spaced(tni_spec *results, tn_value start, tn_value end, int64_t steps,
                           tn_dtype dtype) {
  if (tni_is_negative(steps))
    return tni_fail(TN_ERROR_VALUE, "steps must not be negative, got %" PRId64, steps);
  if (dtype == TN_BOOL && steps > 1)
    return tni_fail(TN_ERROR_DTYPE, "dtype must be numeric for more than one step, got bool");
  TNI_TRY(check_end_point("start", start, dtype));
  TNI_TRY(check_end_point("end", end, dtype));
  return tni_spec_of_sizes(results, dtype, (tn_ints){&steps, 1});
}
