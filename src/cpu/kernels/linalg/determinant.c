/* Determinants and cofactors, from an LU factorisation. */
#include <math.h>

#include "cpu/kernels/linalg/elimination.h"
#include "generated/natives.h"

/* `fraction` times two to the `exponent`: a product that cannot overflow or underflow on the way.
 */
typedef struct scaled {
  double complex fraction;
  int64_t exponent;
} scaled;

static inline double size_of(double complex number) {
  double real = fabs(creal(number)), imaginary = fabs(cimag(number));
  return real > imaginary ? real : imaginary;
}

static inline double complex shifted(double complex number, int64_t exponent) {
  if (exponent == 0) return number;
  return tni_complex_of(scalbln(creal(number), exponent), scalbln(cimag(number), exponent));
}

static inline bool is_tame(double size) {
  return size > 0x1p-256 && size < 0x1p256;
}

/* Moves what is extreme about `number` into `exponent`. */
static inline double complex tamed(double complex number, int64_t *exponent) {
  double size = size_of(number);
  if (is_tame(size) || size == 0 || !isfinite(size)) return number;
  *exponent += ilogb(size);
  return shifted(number, -ilogb(size));
}

/* Real numbers multiply as such, or an infinity would meet an imaginary zero. */
static inline scaled times(scaled product, double complex factor) {
  factor = tamed(factor, &product.exponent);
  bool is_real = cimag(factor) == 0 && cimag(product.fraction) == 0;
  product.fraction = is_real ? creal(product.fraction) * creal(factor) : product.fraction * factor;
  product.fraction = tamed(product.fraction, &product.exponent);
  return product;
}

static double sign_of_exchanges(const tni_panel *pivots) {
  bool odd = false;
  for (int32_t step = 0; step < pivots->rows; step++)
    odd ^= tni_pivot_at(pivots, step) != step + 1;
  return odd ? -1 : 1;
}

static scaled determinant_of(const tni_panel *factors, const tni_panel *pivots) {
  double plain = sign_of_exchanges(pivots);
  int32_t step = 0;
  for (; step < factors->rows && !tni_panel_is_complex(factors); step++) {
    double next = plain * creal(tni_panel_get(factors, step, step));
    if (!is_tame(fabs(next))) break;
    plain = next;
  }
  scaled product = {plain, 0};
  for (; step < factors->rows; step++)
    product = times(product, tni_panel_get(factors, step, step));
  return product;
}

static tni_outcome determinant(const tni_panel *operands, const void *options,
                               tni_scratch *scratch) {
  (void)options, (void)scratch;
  scaled product = determinant_of(&operands[1], &operands[2]);
  tni_panel_set(&operands[0], 0, 0, shifted(product.fraction, product.exponent));
  return 0;
}

tn_error *tni_cpu_determinant(tn_tensor *const *results, const tn_tensor *factors,
                              const tn_tensor *pivots) {
  return tni_run_batch(&(tni_batch){.task = determinant,
                                    .operands = {{results[0], 0}, {factors, 2}, {pivots, 1}},
                                    .products = 64 * tni_side(factors, -1)});
}

static tni_outcome log_determinant(const tni_panel *operands, const void *options,
                                   tni_scratch *scratch) {
  (void)options, (void)scratch;
  scaled product = determinant_of(&operands[2], &operands[3]);
  double real = creal(product.fraction);
  bool is_real = cimag(product.fraction) == 0;
  double size = is_real ? fabs(real) : cabs(product.fraction);
  tni_panel_set(&operands[0], 0, 0, is_real ? (real > 0) - (real < 0) : product.fraction / size);
  tni_panel_set(&operands[1], 0, 0, log(size) + (double)product.exponent * M_LN2);
  return 0;
}

tn_error *tni_cpu_log_determinant(tn_tensor *const *results, const tn_tensor *factors,
                                  const tn_tensor *pivots) {
  return tni_run_batch(
      &(tni_batch){.task = log_determinant,
                   .operands = {{results[0], 0}, {results[1], 0}, {factors, 2}, {pivots, 1}},
                   .products = 64 * tni_side(factors, -1)});
}

/* Writes column `last` of the adjugate of the upper triangle U as that row of `cofactors`, times
 * `sign`, and without dividing. Its element `first` is the product of the pivots outside `first` to
 * `last`, times the signed minor that the rows and columns between them leave, which obeys back
 * substitution with the pivots multiplied out. */
static void expand_by_minors(const tni_panel *cofactors, const tni_panel *upper, int32_t last,
                             double sign, double complex *minors) {
  minors[last] = 1;
  for (int32_t first = last - 1; first >= 0; first--) {
    double complex sum = 0;
    for (int32_t k = last; k > first; k--)
      sum = sum * tni_panel_get(upper, k, k) - tni_panel_get(upper, first, k) * minors[k];
    minors[first] = sum;
  }
  scaled outside = {sign, 0};
  for (int32_t k = last + 1; k < upper->rows; k++)
    outside = times(outside, tni_panel_get(upper, k, k));
  for (int32_t first = 0; first <= last; first++) {
    scaled element = times(outside, outside.fraction == 0 ? 0 : minors[first]);
    tni_panel_set(cofactors, last, first, shifted(element.fraction, element.exponent));
    outside = times(outside, tni_panel_get(upper, first, first));
  }
}

static void multiply_by(const tni_panel *panel, scaled factor) {
  double complex plain = shifted(factor.fraction, factor.exponent);
  if (cimag(plain) == 0 && isnormal(creal(plain))) {
    tni_scale_panel(panel, creal(plain));
    return;
  }
  for (int32_t row = 0; row < panel->rows; row++)
    for (int32_t column = 0; column < panel->columns; column++) {
      scaled element = times(factor, tni_panel_get(panel, row, column));
      tni_panel_set(panel, row, column, shifted(element.fraction, element.exponent));
    }
}

/* The determinant times the transposed inverse, which is accurate however small a pivot is. Fails
 * if the inverse is out of range. */
static bool cofactors_by_inverse(const tni_panel *result, const tni_panel *factors,
                                 const tni_panel *pivots) {
  scaled product = determinant_of(factors, pivots);
  if (product.fraction == 0) return false;
  tni_panel transposed = tni_transposed(factors);
  tni_set_identity(result);
  tni_solve_triangle(&(tni_triangle){transposed, .upper = false, .unit = false}, result);
  tni_solve_triangle(&(tni_triangle){transposed, .upper = true, .unit = true}, result);
  if (isfinite(size_of(product.fraction)) && !tni_panel_is_finite(result)) return false;
  multiply_by(result, product);
  return true;
}

static tni_outcome cofactors(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  const tni_panel *result = &operands[0], *pivots = &operands[2];
  tni_panel factors = tni_readable_triangles(&operands[1], scratch);
  double complex *minors = tni_scratch_take(scratch, factors.rows, TN_COMPLEX128);
  if (!minors) return TNI_NO_MEMORY;
  if (!cofactors_by_inverse(result, &factors, pivots)) {
    double sign = sign_of_exchanges(pivots);
    tni_clear_panel(result);
    /* The columns before the last zero pivot have it as a factor. */
    for (int32_t last = factors.rows - 1; last >= 0; last--) {
      expand_by_minors(result, &factors, last, sign, minors);
      if (tni_panel_get(&factors, last, last) == 0) break;
    }
    tni_solve_triangle(&(tni_triangle){tni_transposed(&factors), .upper = true, .unit = true},
                       result);
  }
  tni_exchange_rows(result, pivots, true);
  return 0;
}

tn_error *tni_cpu_cofactors(tn_tensor *const *results, const tn_tensor *factors,
                            const tn_tensor *pivots) {
  if (results[0]->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){.task = cofactors,
                                    .operands = {{results[0], 2}, {factors, 2}, {pivots, 1}},
                                    .products = tni_reduction_products(factors)});
}
