/* The shapes of lists of positions: those in a triangle, and the ways to choose several. */
#include <inttypes.h>

#include "generated/natives.h"
#include "shape/rules.h"

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

/* How many positions are on or below the diagonal `offset`. */
static tni_size lower_count(int64_t rows, int64_t columns, int64_t offset) {
  if (offset <= -rows || columns == 0) return 0;
  if (offset < 0) rows += offset;
  int64_t first = offset < 0 ? 1 : least(offset, columns - 1) + 1;
  /* Each of `growing` rows is one longer than the last, and the rest are full. */
  int64_t growing = least(rows, columns - first);
  tni_size steps = growing % 2 ? tni_size_multiply(growing, (growing - 1) / 2)
                               : tni_size_multiply(growing / 2, growing - 1);
  return tni_size_add(tni_size_add(tni_size_multiply(growing, first), steps),
                      tni_size_multiply(rows - growing, columns));
}

/* 1 + 2 + ... + `side` */
static tni_size triangle_of(tni_size side) {
  side = tni_size_max(side, 0);
  return tni_size_divide(tni_size_multiply(side, tni_size_add(side, 1)), 2);
}

/* The triangle under the diagonal, less what lies above the first row or past the last column. */
static tni_size symbolic_lower_count(tni_size rows, tni_size columns, int64_t offset) {
  tni_size last = tni_size_add(rows, offset);
  tni_size wide = tni_size_subtract(triangle_of(last), triangle_of(offset));
  tni_size past = tni_size_subtract(triangle_of(tni_size_subtract(last, columns)),
                                    triangle_of(tni_size_subtract(offset, columns)));
  return tni_size_subtract(wide, past);
}

tn_error *tni_shape_triangle_indices(tni_spec *results, int64_t row, int64_t col, int64_t offset,
                                     bool upper, tn_dtype dtype) {
  if (tni_is_negative(row) || tni_is_negative(col))
    return tni_fail(TN_ERROR_VALUE, "row and col must not be negative, got %s and %s",
                    tni_size_phrase(row).text, tni_size_phrase(col).text);
  if (dtype != TN_INT64 && dtype != TN_INT32)
    return tni_fail(TN_ERROR_DTYPE, "dtype must be int32 or int64, got %s", tn_dtype_name(dtype));
  if (dtype == TN_INT32 && (row > INT32_MAX || col > INT32_MAX))
    return tni_fail(TN_ERROR_VALUE, "row and col must fit in int32, got %s and %s",
                    tni_size_phrase(row).text, tni_size_phrase(col).text);
  int64_t mirrored = offset == INT64_MIN ? INT64_MAX : -offset;
  tni_size (*count_of)(int64_t, int64_t, int64_t) =
      tni_is_number(row) && tni_is_number(col) ? lower_count : symbolic_lower_count;
  tni_size count = upper ? count_of(col, row, mirrored) : count_of(row, col, offset);
  if (count == TNI_SIZE_INVALID)
    return tni_fail(TN_ERROR_VALUE, "row %" PRId64 " and col %" PRId64 " give too many positions",
                    row, col);
  return tni_spec_of_sizes(results, dtype, (tn_ints){(const int64_t[]){2, count}, 2});
}

/* The ways to choose `chosen` of `chosen + left` things. It is invalid a little before it would
 * overflow, where the list could not be stored anyway. */
static tni_size binomial(int64_t chosen, int64_t left) {
  int64_t fewer = least(chosen, left);
  int64_t more = fewer == chosen ? left : chosen;
  tni_size ways = 1;
  for (int64_t i = 1; i <= fewer; i++) {
    ways = tni_size_multiply(ways, tni_size_add(more, i));
    if (ways == TNI_SIZE_INVALID) break;
    ways /= i;
  }
  return ways;
}

/* size * (size + step) * ... over `length` factorial; unknown once that is too long to follow. */
static tni_size symbolic_binomial(tni_size size, int64_t length, int64_t step) {
  tni_size product = 1;
  tni_size orders = 1;
  for (int64_t i = 0; i < length; i++) {
    product = tni_size_multiply(product, tni_size_add(size, step * i));
    if (product == TNI_SIZE_UNKNOWN || product == TNI_SIZE_INVALID) return TNI_SIZE_UNKNOWN;
    orders = tni_size_multiply(orders, i + 1);
  }
  return tni_size_divide(product, orders);
}

tn_error *tni_shape_combination_indices(tni_spec *results, int64_t size, int64_t length,
                                        bool with_replacement) {
  tni_size count;
  if (tni_is_number(size)) {
    int64_t left = with_replacement ? size - 1 : size - length;
    count = left < 0 ? 0 : binomial(length, left);
  } else {
    count = symbolic_binomial(size, length, with_replacement ? 1 : -1);
  }
  if (count == TNI_SIZE_INVALID)
    return tni_fail(TN_ERROR_VALUE, "there are too many ways to choose %" PRId64 " of %" PRId64,
                    length, size);
  return tni_spec_of_sizes(results, TN_INT64, (tn_ints){(const int64_t[]){count, length}, 2});
}
