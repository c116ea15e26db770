/* The QR factorisation, and least squares. */
#include <string.h>

#include "cpu/kernels/linalg/elimination.h"
#include "cpu/kernels/linalg/householder.h"
#include "cpu/kernels/linalg/lapack.h"
#include "cpu/kernels/linalg/small_qr.h"
#include "generated/natives.h"

static tni_outcome reflect(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  tni_copy_panel(&operands[0], &operands[2]);
  return tni_factor_qr(&operands[0], operands[1].data, scratch);
}

tn_error *tni_cpu_reflectors(tn_tensor *const *results, const tn_tensor *input) {
  return tni_run_batch(&(tni_batch){.task = reflect,
                                    .operands = {{results[0], 2}, {results[1], 1}, {input, 2}},
                                    .products = 2 * tni_reduction_products(input)});
}

static tni_reflections reflections_of(const tni_panel *vectors, const tni_panel *scales,
                                      tni_scratch *scratch) {
  return (tni_reflections){tni_corner(vectors, vectors->rows, scales->rows),
                           tni_scratch_copy(scratch, scales).data};
}

static tni_outcome expand(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  tni_reflections q = reflections_of(&operands[1], &operands[2], scratch);
  return scratch->exhausted ? TNI_NO_MEMORY : tni_expand_q(&q, &operands[0], scratch);
}

tn_error *tni_cpu_householder_product(tn_tensor *const *results, const tn_tensor *input,
                                      const tn_tensor *scales) {
  if (results[0]->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){.task = expand,
                                    .operands = {{results[0], 2}, {input, 2}, {scales, 1}},
                                    .products = 2 * tni_reduction_products(input)});
}

static tni_outcome apply(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  tni_reflections q = reflections_of(&operands[1], &operands[2], scratch);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_copy_panel(&operands[0], &operands[3]);
  return tni_reflect(&q, *(const bool *)options, &operands[0], scratch);
}

tn_error *tni_cpu_reflected(tn_tensor *const *results, const tn_tensor *input,
                            const tn_tensor *scales, const tn_tensor *other, bool adjoint) {
  if (results[0]->numel == 0) return NULL;
  double columns = tni_side(other, -1) + 8;
  return tni_run_batch(
      &(tni_batch){.task = apply,
                   .options = &adjoint,
                   .operands = {{results[0], 2}, {input, 2}, {scales, 1}, {other, 2}},
                   .products = 2 * tni_side(input, -2) * tni_side(scales, -1) * columns});
}

static tni_outcome factor(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  const tni_panel *r = &operands[0], *q = &operands[1], *matrix = &operands[2];
  if (tni_small_qr(q, r, matrix)) return 0;
  int32_t count = tni_shorter_side(matrix);
  tni_panel factors = tni_scratch_copy(scratch, matrix);
  void *scales = tni_scratch_take(scratch, count, matrix->dtype);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_outcome outcome = tni_factor_qr(&factors, scales, scratch);
  if (outcome) return outcome;
  tni_copy_upper_triangle(r, &factors);
  tni_reflections reflections = {tni_corner(&factors, factors.rows, count), scales};
  return q->data ? tni_expand_q(&reflections, q, scratch) : 0;
}

tn_error *tni_cpu_qr(tn_tensor *const *results, const tn_tensor *input) {
  const tn_tensor *q = results[0]->numel ? results[0] : NULL;
  if (!q && results[1]->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){.task = factor,
                                    .operands = {{results[1], 2}, {q, 2}, {input, 2}},
                                    .products = 4 * tni_reduction_products(input)});
}

/* Turns a tall problem into a square one with the same solution, whose matrix is a triangle. */
static tni_outcome make_triangular(tni_panel *matrix, tni_panel *sides, tni_scratch *scratch) {
  int32_t side = matrix->columns;
  void *scales = tni_scratch_take(scratch, side, matrix->dtype);
  if (!scales) return TNI_NO_MEMORY;
  tni_outcome outcome = tni_factor_qr(matrix, scales, scratch);
  if (!outcome) outcome = tni_reflect(&(tni_reflections){*matrix, scales}, true, sides, scratch);
  matrix->rows = sides->rows = side;
  tni_panel transposed = tni_transposed(matrix);
  tni_clear_above_diagonal(&transposed);
  return outcome;
}

static tni_outcome substitute(const tni_panel *triangle, const tni_panel *solution) {
  for (int32_t step = 0; step < triangle->rows; step++)
    if (tni_panel_get(triangle, step, step) == 0) return step + 1;
  tni_solve_triangle(&(tni_triangle){*triangle, .upper = true}, solution);
  return 0;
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
  bool is_plain = problem.driver == TNI_GELS;
  bool shortens = matrix.columns <= (is_plain ? matrix.rows : matrix.rows / 4 * 3) &&
                  tni_is_tame(&matrix) && tni_is_tame(&given);
  tni_outcome outcome = shortens ? make_triangular(&matrix, &problem.sides, scratch) : 0;
  if (!outcome && !(shortens && is_plain))
    outcome = tni_lapack_least_squares(&matrix, &problem, scratch);
  tni_copy_panel(solution, &problem.sides);
  *(int64_t *)rank->data = problem.rank;
  return !outcome && shortens && is_plain ? substitute(&matrix, solution) : outcome;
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
