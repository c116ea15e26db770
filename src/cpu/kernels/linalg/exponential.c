/* The matrix exponential, by scaling and squaring a Taylor polynomial.
 *
 * The polynomial is evaluated as one in the fourth power, after Paterson and Stockmeyer. Its
 * remainder is bounded through the norms of the third and fourth powers, after Al-Mohy and Higham
 * (2009), which spares squarings that would only lose accuracy. */
#include <float.h>
#include <math.h>

#include "cpu/kernels/linalg/batch.h"
#include "cpu/kernels/linalg/product.h"
#include "generated/natives.h"

enum { POWERS = 4, MOST_BLOCKS = 5 };

/* The fourth power of a matrix that is smaller by this many halvings is still a normal float32. */
enum { MOST_SPARED = 24 };

/* All matrices here are dense, and stored by rows. */
static tni_panel new_matrix(const tni_panel *like, tni_scratch *scratch) {
  tni_panel by_columns = tni_scratch_panel(scratch, like->rows, like->rows, like->dtype);
  return tni_transposed(&by_columns);
}

/* A bound on the largest sum of magnitudes in a row, over `unit`; NaN if an element is. */
static double norm_of(const tni_panel *matrix, double unit) {
  double largest = 0, scale = 1 / unit;
  for (int32_t row = 0; row < matrix->rows; row++) {
    double sum = 0;
    for (int32_t column = 0; column < matrix->columns; column++) {
      double complex element = tni_panel_get(matrix, row, column);
      sum += fabs(creal(element)) * scale + fabs(cimag(element)) * scale;
    }
    if (sum > largest || isnan(sum)) largest = sum;
  }
  return largest;
}

/* Sets `sum` to the terms of the series from `first` up to the next multiple of four, without their
 * common power. */
static void add_up_block(const tni_panel *sum, const tni_panel *powers, int first) {
  double weights[POWERS], factorial = 1;
  for (int k = 2; k <= first; k++)
    factorial *= k;
  for (int k = 0; k < POWERS; factorial *= first + ++k)
    weights[k] = 1 / factorial;
  int64_t count = (int64_t)sum->rows * sum->rows * (tni_panel_is_complex(sum) ? 2 : 1);
  const void *a = powers[0].data, *b = powers[1].data, *c = powers[2].data;
  if (tni_real_dtype(sum->dtype) == TN_FLOAT32) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
      ((float *)sum->data)[i] = (float)weights[3] * ((const float *)c)[i] +
                                (float)weights[2] * ((const float *)b)[i] +
                                (float)weights[1] * ((const float *)a)[i];
  } else {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
      ((double *)sum->data)[i] = weights[3] * ((const double *)c)[i] +
                                 weights[2] * ((const double *)b)[i] +
                                 weights[1] * ((const double *)a)[i];
  }
  for (int32_t i = 0; i < sum->rows; i++)
    tni_panel_set(sum, i, i, tni_panel_get(sum, i, i) + weights[0]);
}

/* The blocks of four terms that leave a remainder below rounding, if powers grow by `rate`. */
static int blocks_for(double rate, tn_dtype dtype) {
  double negligible = (tni_real_dtype(dtype) == TN_FLOAT32 ? FLT_EPSILON : DBL_EPSILON) / 8;
  double term = 1;
  for (int degree = 1; degree < POWERS * MOST_BLOCKS; degree++) {
    term *= rate / degree;
    if (degree % POWERS == 0 && degree > POWERS && term < negligible) return degree / POWERS;
  }
  return MOST_BLOCKS;
}

/* Takes back halvings while the powers would still not grow. Returns the rate at which they do. */
static double spare_squarings(const tni_panel *powers, int *squarings) {
  double rate = fmax(cbrt(norm_of(&powers[2], 1)), sqrt(sqrt(norm_of(&powers[3], 1))));
  int spared = 0;
  for (; spared < *squarings && spared < MOST_SPARED && rate <= 0.5; spared++)
    rate *= 2;
  for (int k = 0; k < POWERS && spared; k++)
    tni_scale_panel(&powers[k], ldexp(1, spared * (k + 1)));
  *squarings -= spared;
  return rate;
}

static tni_outcome exponential(const tni_panel *operands, const void *options,
                               tni_scratch *scratch) {
  (void)options;
  const tni_panel *result = &operands[0], *input = &operands[1];
  tni_panel powers[POWERS], turns[2] = {*result, new_matrix(input, scratch)};
  for (int k = 0; k < POWERS; k++)
    powers[k] = new_matrix(input, scratch);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  /* In this unit, no sum of finite elements overflows. */
  double norm = norm_of(input, 0x1p32);
  if (!isfinite(norm)) {
    tni_clear_panel(result);
    tni_scale_panel(result, NAN);
    return 0;
  }
  int squarings = norm > 0x1p-32 ? ilogb(norm) + 33 : 0;
  tni_copy_panel(&powers[0], input);
  if (squarings) tni_scale_panel(&powers[0], ldexp(1, -squarings));
  bool done = true;
  for (int k = 1; k < POWERS && done; k++)
    done = tni_multiply_panels(&powers[k], &powers[k - 1], &powers[0], 0);
  if (!done) return TNI_NO_MEMORY;
  int block = blocks_for(spare_squarings(powers, &squarings), input->dtype) - 1;

  /* Each product goes to the other matrix, and the last one to the result. */
  int turn = (block + squarings) % 2;
  add_up_block(&turns[turn], powers, POWERS * block);
  for (; block > 0 && done; turn = !turn) {
    add_up_block(&turns[!turn], powers, POWERS * --block);
    done = tni_multiply_panels(&turns[!turn], &turns[turn], &powers[POWERS - 1], 1);
  }
  for (; squarings > 0 && done; squarings--, turn = !turn)
    done = tni_multiply_panels(&turns[!turn], &turns[turn], &turns[turn], 0);
  return done ? 0 : TNI_NO_MEMORY;
}

tn_error *tni_cpu_matrix_exp(tn_tensor *const *results, const tn_tensor *input) {
  if (input->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){.task = exponential,
                                    .operands = {{results[0], 2}, {input, 2}},
                                    .products = 10 * tni_reduction_products(input) + 4096});
}
