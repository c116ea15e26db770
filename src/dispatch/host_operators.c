/* The language's operators on numbers, sizes, strings and lists. They mean what Python's do. */
#include <complex.h>
#include <inttypes.h>
#include <string.h>
#include <tenon/infer.h>

#include "cpu/formulas.h"
#include "dispatch/frame.h"

static bool is_whole(tn_value value) {
  return value.tag == TN_TAG_INT || value.tag == TN_TAG_BOOL;
}

static bool is_real(tn_value value) {
  return is_whole(value) || value.tag == TN_TAG_FLOAT;
}

static bool is_expression(tn_value value) {
  return value.tag == TN_TAG_INT && value.count;
}

/* `doubt` is zero, TNI_ASSUMED or TNI_OPEN. */
static tn_value truth(bool holds, int32_t doubt) {
  return (tn_value){TN_TAG_BOOL, doubt, {.integer = holds}};
}

static int32_t doubt_of_reals(tn_value a, tn_value b) {
  return a.count || b.count ? TNI_OPEN : 0;
}

/* For lists of one length. */
static bool are_same_numbers(tn_value a, tn_value b) {
  if (a.tag != TN_TAG_INTS || b.tag != TN_TAG_INTS) return false;
  for (int32_t i = 0; i < a.count; i++)
    if (a.ints[i] != b.ints[i] || !tni_is_number(a.ints[i])) return false;
  return true;
}

static tn_value are_equal(tn_value a, tn_value b) {
  if (is_whole(a) && is_whole(b)) {
    if (!is_expression(a) && !is_expression(b))
      return truth(a.integer == b.integer, a.count | b.count);
    uint32_t orders = tn_size_compare(a.integer, b.integer);
    if (a.integer == TNI_SIZE_UNKNOWN || b.integer == TNI_SIZE_UNKNOWN)
      return truth(a.integer == b.integer, TNI_OPEN);
    return truth(a.integer == b.integer || orders == TN_MAY_BE_EQUAL,
                 orders & TN_MAY_BE_EQUAL && orders != TN_MAY_BE_EQUAL);
  }
  if (tni_is_scalar(a) && tni_is_scalar(b))
    return truth(tni_real_part(a) == tni_real_part(b) &&
                     tni_imaginary_part(a) == tni_imaginary_part(b),
                 doubt_of_reals(a, b));
  if (tni_is_list(a) && tni_is_list(b)) {
    if (a.count != b.count || are_same_numbers(a, b)) return truth(a.count == b.count, false);
    tn_value all = truth(true, false);
    for (int32_t i = 0; i < a.count && (all.integer || all.count); i++) {
      tn_value same = are_equal(tni_list_item(a, i), tni_list_item(b, i));
      all = same.integer || same.count ? truth(all.integer && same.integer, all.count | same.count)
                                       : same;
    }
    return all;
  }
  if (a.tag != b.tag) return truth(false, false);
  if (a.tag == TN_TAG_STRING)
    return truth(a.string == b.string || strcmp(a.string, b.string) == 0, false);
  return truth(a.tag == TN_TAG_NONE || a.integer == b.integer, false);
}

static tn_value size_is_less(tni_size a, tni_size b, bool or_equal) {
  uint32_t orders = tn_size_compare(a, b);
  uint32_t wanted = TN_MAY_BE_LESS | (or_equal ? TN_MAY_BE_EQUAL : 0);
  if (!(orders & wanted) || !(orders & ~wanted)) return truth(orders & wanted, 0);
  return truth(a != TNI_SIZE_UNKNOWN && tni_size_sign(tni_size_subtract(b, a)) > 0, TNI_OPEN);
}

static tn_value is_less(tn_value a, tn_value b, bool or_equal) {
  if (is_whole(a) && is_whole(b) && (is_expression(a) || is_expression(b)))
    return size_is_less(a.integer, b.integer, or_equal);
  if (is_whole(a) && is_whole(b))
    return truth(or_equal ? a.integer <= b.integer : a.integer < b.integer, false);
  double x = tni_as_float_value(a).real;
  double y = tni_as_float_value(b).real;
  return truth(or_equal ? x <= y : x < y, doubt_of_reals(a, b));
}

static tni_size size_arithmetic(tni_operator code, tni_size a, tni_size b) {
  switch (code) {
  case TNI_ADD: return tni_size_add(a, b);
  case TNI_SUBTRACT: return tni_size_subtract(a, b);
  case TNI_MULTIPLY: return tni_size_multiply(a, b);
  case TNI_FLOOR_DIVIDE: return tni_size_divide(a, b);
  default: return tni_size_subtract(a, tni_size_multiply(tni_size_divide(a, b), b));
  }
}

/* Returns whether the result fits. */
static bool integer_arithmetic(tni_operator code, int64_t a, int64_t b, int64_t *result) {
  if (code == TNI_ADD) return !__builtin_add_overflow(a, b, result);
  if (code == TNI_SUBTRACT) return !__builtin_sub_overflow(a, b, result);
  if (code == TNI_MULTIPLY) return !__builtin_mul_overflow(a, b, result);
  if (b == -1) return !__builtin_mul_overflow(a, code == TNI_REMAINDER ? 0 : -1, result);
  bool behind = a % b != 0 && (a < 0) != (b < 0);
  *result = code == TNI_REMAINDER ? a % b + (behind ? b : 0) : a / b - behind;
  return true;
}

static tn_error *whole_arithmetic(tni_operator code, tn_value a, tn_value b, tn_value *value) {
  if (code >= TNI_FLOOR_DIVIDE && b.integer == 0) return tni_division_by_zero();
  bool fits;
  if (is_expression(a) || is_expression(b)) {
    *value = tni_size_value(size_arithmetic(code, a.integer, b.integer));
    fits = value->integer != TNI_SIZE_INVALID;
  } else {
    *value = tn_value_int(0);
    fits = integer_arithmetic(code, a.integer, b.integer, &value->integer);
  }
  if (fits) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "%" PRId64 " %s %" PRId64 " overflows", a.integer,
                  tni_operator_symbols[code], b.integer);
}

static double real_arithmetic(tni_operator code, double a, double b) {
  switch (code) {
  case TNI_ADD: return a + b;
  case TNI_SUBTRACT: return a - b;
  case TNI_MULTIPLY: return a * b;
  case TNI_DIVIDE: return a / b;
  case TNI_FLOOR_DIVIDE: return floor(a / b);
  default: return a - floor(a / b) * b;
  }
}

static double complex as_complex(tn_value value) {
  double complex number;
  memcpy(&number, (double[]){tni_real_part(value), tni_imaginary_part(value)}, sizeof number);
  return number;
}

static tn_value complex_arithmetic(tni_operator code, double complex a, double complex b) {
  double complex z = code == TNI_ADD        ? a + b
                     : code == TNI_SUBTRACT ? a - b
                     : code == TNI_MULTIPLY ? a * b
                                            : a / b;
  return tn_value_complex(creal(z), cimag(z));
}

static tn_error *join_lists(tni_frame *frame, tn_value a, tn_value b, int64_t times,
                            tn_value *joined) {
  int64_t each = (int64_t)a.count + b.count;
  if (times < 0 || each == 0) times = 0;
  int64_t count = times > INT32_MAX ? times : each * times;
  if (count && a.tag == TN_TAG_INTS && b.tag == TN_TAG_INTS) {
    TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, count, joined));
    for (int64_t *at = (int64_t *)joined->ints; times-- > 0; at += each) {
      if (a.count) memcpy(at, a.ints, (size_t)a.count * sizeof *at);
      if (b.count) memcpy(at + a.count, b.ints, (size_t)b.count * sizeof *at);
    }
    return NULL;
  }
  tn_value *items;
  TNI_TRY(tni_frame_values(frame, count, &items));
  for (int64_t i = 0; i < count; i++)
    items[i] =
        i % each < a.count ? tni_list_item(a, i % each) : tni_list_item(b, i % each - a.count);
  return tni_make_list(frame, items, (int32_t)count, joined);
}

static int64_t slice_end(tn_value end, int64_t count, int64_t otherwise) {
  if (end.tag == TN_TAG_NONE) return otherwise;
  int64_t at = end.integer < 0 ? end.integer + count : end.integer;
  return at < 0 ? 0 : at > count ? count : at;
}

static tn_value slice_list(tn_value list, tn_value from, tn_value to) {
  int64_t first = slice_end(from, list.count, 0);
  int64_t end = slice_end(to, list.count, list.count);
  if (end <= first) return tn_value_ints(list.ints, 0);
  if (list.tag == TN_TAG_TENSORS)
    list.tensors += first;
  else
    list.ints += first;
  list.count = (int32_t)(end - first);
  return list;
}

static tn_error *misfit(tni_operator code, tn_value a, tn_value b) {
  return tni_fail(TN_ERROR_ARGUMENT, "'%s' does not apply to %s and %s", tni_operator_symbols[code],
                  tni_types_phrase((tni_types)(1 << a.tag)).text,
                  tni_types_phrase((tni_types)(1 << b.tag)).text);
}

static tn_error *list_operator(tni_frame *frame, tni_operator code, const tn_value *operands,
                               tn_value *value) {
  tn_value list = operands[0];
  tn_value other = operands[1];
  if (code == TNI_ADD && tni_is_list(other)) return join_lists(frame, list, other, 1, value);
  if (code == TNI_SLICE) {
    for (const tn_value *end = operands + 1; end < operands + 3; end++)
      if (!is_whole(*end) && end->tag != TN_TAG_NONE) return misfit(code, list, *end);
    *value = slice_list(list, other, operands[2]);
    return NULL;
  }
  if (is_expression(other))
    return tni_fail(TN_ERROR_SHAPE, "a number of results or of axes depends on the size %s",
                    tni_size_phrase(other.integer).text);
  if (!is_whole(other)) return misfit(code, list, other);
  if (code == TNI_MULTIPLY)
    return join_lists(frame, list, tn_value_ints(NULL, 0), other.integer, value);
  if (code != TNI_INDEX) return misfit(code, list, other);
  if (other.integer < -list.count || other.integer >= list.count)
    return tni_fail(TN_ERROR_INDEX, "there is no position %" PRId64 " among %d", other.integer,
                    list.count);
  *value = tni_list_item(list, other.integer < 0 ? other.integer + list.count : other.integer);
  return NULL;
}

static tn_value negate(tn_value number) {
  return number.tag == TN_TAG_FLOAT ? tn_value_float(-number.real)
                                    : tn_value_complex(-number.parts[0], -number.parts[1]);
}

static tn_error *arithmetic(tni_operator code, tn_value a, tn_value b, tn_value *value) {
  if (code == TNI_NEGATE && is_whole(a))
    return whole_arithmetic(TNI_SUBTRACT, tn_value_int(0), a, value);
  if (code > TNI_NEGATE || !tni_is_scalar(a) || !tni_is_scalar(b)) return misfit(code, a, b);
  if (is_whole(a) && is_whole(b) && code != TNI_DIVIDE)
    return whole_arithmetic(code, tni_as_int_value(a), tni_as_int_value(b), value);
  a = tni_stand_in(a);
  b = tni_stand_in(b);
  if (code == TNI_NEGATE)
    *value = negate(a);
  else if (is_real(a) && is_real(b))
    *value = tn_value_float(real_arithmetic(code, tni_real_part(a), tni_real_part(b)));
  else if (code <= TNI_DIVIDE)
    *value = complex_arithmetic(code, as_complex(a), as_complex(b));
  else
    return misfit(code, a, b);
  value->count = a.count || b.count; /* it stands for a float that is not known */
  return NULL;
}

tn_error *tni_host_operator(tni_frame *frame, tni_operator code, const tn_value *operands,
                            tn_value *value) {
  tn_value a = operands[0];
  tn_value b = operands[code == TNI_NEGATE || code == TNI_NOT ? 0 : 1];
  if (code <= TNI_IN && tni_is_list(b)) TNI_TRY(tni_frame_charge(frame, b.count));
  if (code == TNI_EQUAL || code == TNI_NOT_EQUAL) {
    *value = are_equal(a, b);
    value->integer ^= code == TNI_NOT_EQUAL;
  } else if (code >= TNI_LESS && code <= TNI_GREATER_EQUAL) {
    if (!is_real(a) || !is_real(b)) return misfit(code, a, b);
    bool or_equal = code == TNI_LESS_EQUAL || code == TNI_GREATER_EQUAL;
    *value = code <= TNI_LESS_EQUAL ? is_less(a, b, or_equal) : is_less(b, a, or_equal);
  } else if (code == TNI_IN) {
    if (!tni_is_list(b)) return misfit(code, a, b);
    *value = truth(false, false);
    for (int32_t i = 0; i < b.count && !value->integer; i++) {
      tn_value same = are_equal(a, tni_list_item(b, i));
      *value = same.integer ? same : truth(false, value->count | same.count);
    }
  } else {
    return tni_is_list(a) ? list_operator(frame, code, operands, value)
                          : arithmetic(code, a, b, value);
  }
  return NULL;
}
