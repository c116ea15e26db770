/* The QR factorisation, and least squares. */
#include <string.h>

#include "cpu/kernels/linalg/lapack.h"
#include "cpu/kernels/linalg/small_qr.h"
#include "generated/natives.h"

static tni_outcome reflect(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  if (!tni_panel_is_finite(&operands[2])) return TNI_NOT_FINITE;
  tni_copy_panel(&operands[0], &operands[2]);
  return tni_lapack_qr(&operands[0], operands[1].data, scratch);
}

tn_error *tni_cpu_reflectors(tn_tensor *const *results, const tn_tensor *input) {
  return tni_run_batch(&(tni_batch){.task = reflect,
                                    .operands = {{results[0], 2}, {results[1], 1}, {input, 2}},
                                    .products = 2 * tni_reduction_products(input)});
}

static tni_outcome expand(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  tni_panel scales = tni_scratch_copy(scratch, &operands[2]);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_copy_panel(&operands[0], &operands[1]);
  return tni_lapack_expand_q(&operands[0], scales.rows, scales.data, scratch);
}

tn_error *tni_cpu_householder_product(tn_tensor *const *results, const tn_tensor *input,
                                      const tn_tensor *scales) {
  if (results[0]->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){.task = expand,
                                    .operands = {{results[0], 2}, {input, 2}, {scales, 1}},
                                    .products = 2 * tni_reduction_products(input)});
}

static tni_outcome factor(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  const tni_panel *r = &operands[0], *q = &operands[1], *matrix = &operands[2];
  if (tni_small_qr(q, r, matrix)) return 0;
  if (!tni_panel_is_finite(matrix)) return TNI_NOT_FINITE;
  int32_t count = tni_shorter_side(matrix);
  int32_t width = q->columns > matrix->columns ? q->columns : matrix->columns;
  tni_panel room = tni_scratch_panel(scratch, matrix->rows, width, matrix->dtype);
  void *scales = tni_scratch_take(scratch, count, matrix->dtype);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_panel factors = tni_corner(&room, matrix->rows, matrix->columns);
  tni_copy_panel(&factors, matrix);
  tni_outcome outcome = tni_lapack_qr(&factors, scales, scratch);
  if (outcome) return outcome;
  tni_panel transposed = tni_transposed(r);
  tni_copy_panel(r, &factors);
  tni_clear_above_diagonal(&transposed);
  if (!q->data) return 0;
  tni_panel columns = tni_corner(&room, q->rows, q->columns);
  outcome = tni_lapack_expand_q(&columns, count, scales, scratch);
  tni_copy_panel(q, &columns);
  return outcome;
}

tn_error *tni_cpu_qr(tn_tensor *const *results, const tn_tensor *input) {
  const tn_tensor *q = results[0]->numel ? results[0] : NULL;
  if (!q && results[1]->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){.task = factor,
                                    .operands = {{results[1], 2}, {q, 2}, {input, 2}},
                                    .products = 4 * tni_reduction_products(input)});
}

static tni_outcome fit(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  const tni_panel *solution = &operands[0], *rank = &operands[1], *values = &operands[2];
  const tni_panel *sides = &operands[4];
  tni_least_squares problem = *(const tni_least_squares *)options;
  tni_panel matrix = tni_scratch_copy(scratch, &operands[3]);
  problem.sides = tni_scratch_panel(scratch, tni_longer_side(&matrix),
                                    sides->columns ? sides->columns : 1, matrix.dtype);
  problem.values = values->data;
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_panel given = tni_corner(&problem.sides, sides->rows, sides->columns);
  tni_clear_panel(&problem.sides);
  tni_clear_panel(values);
  tni_copy_panel(&given, sides);
  tni_outcome outcome = tni_lapack_least_squares(&matrix, &problem, scratch);
  tni_copy_panel(solution, &problem.sides);
  *(int64_t *)rank->data = problem.rank;
  return outcome;
}

tn_error *tni_cpu_least_squares(tn_tensor *const *results, const tn_tensor *input,
                                const tn_tensor *sides, double rcond, const char *driver) {
  tni_least_squares problem = {.rcond = rcond};
  problem.driver = strcmp(driver, "gels") == 0    ? TNI_GELS
                   : strcmp(driver, "gelsy") == 0 ? TNI_GELSY
                   : strcmp(driver, "gelsd") == 0 ? TNI_GELSD
                                                  : TNI_GELSS;
  return tni_run_batch(&(tni_batch){
      .task = fit,
      .options = &problem,
      .operands = {{results[0], 2}, {results[1], 0}, {results[2], 1}, {input, 2}, {sides, 2}},
      .products = 8 * tni_reduction_products(input) +
                  tni_side(input, -2) * tni_side(input, -1) * tni_side(sides, -1),
      .breakdown = "lacks the full rank that gels needs: it has a zero pivot at step"});
}
