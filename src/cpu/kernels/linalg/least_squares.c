/* Least squares. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "cpu/kernels/linalg/elimination.h"
#include "cpu/kernels/linalg/householder.h"
#include "cpu/kernels/linalg/lapack.h"
#include "generated/natives.h"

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

static double frobenius_norm_of_upper(const tni_panel *triangle) {
  double squares = 0;
  for (int32_t row = 0; row < triangle->rows; row++)
    for (int32_t column = row; column < triangle->columns; column++) {
      double element = creal(tni_panel_get(triangle, row, column));
      squares += element * element;
    }
  return sqrt(squares);
}

/* Whether gelsy would surely find full rank, so that its pivoting can be spared. Its estimate of
 * the condition number is at most the true one, and that is at most the one in Frobenius's norm. */
static bool has_full_rank(const tni_panel *triangle, double rcond, tni_scratch *scratch) {
  tni_panel room = tni_scratch_panel(scratch, triangle->rows, triangle->rows, triangle->dtype);
  if (!room.data) return false;
  tni_panel inverse = tni_transposed(&room);
  tni_set_identity(&inverse);
  if (substitute(triangle, &inverse)) return false;
  double rounding = triangle->dtype == TN_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
  double condition = frobenius_norm_of_upper(triangle) * frobenius_norm_of_upper(&inverse);
  return condition * rcond < 0.5 && condition * rounding < 0.01;
}

static tni_outcome solve(tni_panel matrix, tni_least_squares *problem, const tni_panel *solution,
                         tni_scratch *scratch) {
  if (matrix.rows >= matrix.columns && tni_is_tame(&matrix) && tni_is_tame(&problem->sides)) {
    tni_outcome outcome = make_triangular(&matrix, &problem->sides, scratch);
    if (outcome) return outcome;
    if (problem->driver == TNI_GELS ||
        (problem->driver == TNI_GELSY && has_full_rank(&matrix, problem->rcond, scratch))) {
      problem->rank = matrix.columns;
      tni_copy_panel(solution, &problem->sides);
      return substitute(&matrix, solution);
    }
  }
  tni_outcome outcome = tni_lapack_least_squares(&matrix, problem, scratch);
  tni_copy_panel(solution, &problem->sides);
  return outcome;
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
  tni_outcome outcome = solve(matrix, &problem, solution, scratch);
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
