/* Cholesky's factorisation, and solving with a triangle. */
#include "cpu/kernels/linalg/elimination.h"
#include "generated/natives.h"

static tni_outcome factor(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)scratch;
  bool upper = *(const bool *)options;
  if (!upper) return tni_factor_cholesky(&operands[0], &operands[1]);
  tni_panel lower = tni_transposed(&operands[0]), matrix = tni_transposed(&operands[1]);
  return tni_factor_cholesky(&lower, &matrix);
}

tn_error *tni_cpu_cholesky(tn_tensor *const *results, const tn_tensor *input, bool upper,
                           bool check) {
  const char *breakdown = "is not positive-definite, or not finite, in its leading minor of order";
  return tni_run_batch(&(tni_batch){.task = factor,
                                    .options = &upper,
                                    .operands = {{results[0], 2}, {input, 2}},
                                    .products = tni_reduction_products(input) / 4,
                                    .breakdown = check ? breakdown : NULL,
                                    .info = results[1]});
}

typedef struct solving {
  bool upper, unit, check;
} solving;

static tni_outcome solve(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  const solving *how = options;
  const tni_panel *solution = &operands[0], *matrix = &operands[1], *sides = &operands[2];
  for (int32_t row = 0; row < matrix->rows && how->check; row++)
    if (tni_panel_get(matrix, row, row) == 0) return row + 1;
  tni_triangle triangle = {tni_readable_triangles(matrix, scratch), how->upper, how->unit};
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_copy_panel(solution, sides);
  tni_solve_triangle(&triangle, solution);
  return 0;
}

tn_error *tni_cpu_substitution(tn_tensor *const *results, const tn_tensor *matrix,
                               const tn_tensor *sides, bool upper, bool unit, bool check) {
  if (results[0]->numel == 0) return NULL;
  double size = tni_side(sides, -2);
  return tni_run_batch(&(tni_batch){.task = solve,
                                    .options = &(solving){upper, unit, check},
                                    .operands = {{results[0], 2}, {matrix, 2}, {sides, 2}},
                                    .products = size * size * (tni_side(sides, -1) + 4) / 2,
                                    .breakdown = "is singular: it has a zero at diagonal element"});
}
