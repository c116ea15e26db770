/* The LU factorisation, and solving with it. */
#include "cpu/kernels/linalg/elimination.h"
#include "generated/natives.h"

static tni_outcome factor(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  const tni_panel *factors = &operands[0], *pivots = &operands[1], *matrix = &operands[2];
  bool check = *(const bool *)options;
  if (check && !tni_panel_is_finite(matrix)) return TNI_NOT_FINITE;
  return tni_factor_lu(factors, (int32_t *)pivots->data, matrix, scratch);
}

tn_error *tni_cpu_lu_factors(tn_tensor *const *results, const tn_tensor *input, bool check) {
  return tni_run_batch(&(tni_batch){
      .task = factor,
      .options = &check,
      .operands = {{results[0], 2}, {results[1], 1}, {input, 2}},
      .products = tni_reduction_products(input) / 2,
      .breakdown = check ? "is singular: its factorisation has a zero pivot at step" : NULL,
      .info = results[2]});
}

static bool are_rows(const tni_panel *pivots, int32_t rows) {
  for (int32_t step = 0; step < pivots->rows; step++)
    if (tni_pivot_at(pivots, step) < 1 || tni_pivot_at(pivots, step) > rows) return false;
  return true;
}

static tni_outcome solve(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  const tni_panel *solution = &operands[0], *pivots = &operands[2], *sides = &operands[3];
  bool transposed = *(const bool *)options;
  if (!are_rows(pivots, solution->rows)) return TNI_BAD_PIVOTS;
  tni_panel factors = tni_readable_triangles(&operands[1], scratch);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  if (transposed) factors = tni_transposed(&factors);
  tni_copy_panel(solution, sides);
  if (!transposed) tni_exchange_rows(solution, pivots, false);
  tni_solve_triangle(&(tni_triangle){factors, .upper = false, .unit = !transposed}, solution);
  tni_solve_triangle(&(tni_triangle){factors, .upper = true, .unit = transposed}, solution);
  if (transposed) tni_exchange_rows(solution, pivots, true);
  return 0;
}

tn_error *tni_cpu_lu_solution(tn_tensor *const *results, const tn_tensor *factors,
                              const tn_tensor *pivots, const tn_tensor *sides, bool transposed) {
  if (results[0]->numel == 0) return NULL;
  double size = tni_side(sides, -2);
  return tni_run_batch(
      &(tni_batch){.task = solve,
                   .options = &transposed,
                   .operands = {{results[0], 2}, {factors, 2}, {pivots, 1}, {sides, 2}},
                   .products = size * size * (tni_side(sides, -1) + 4)});
}

static tni_outcome order_rows(const tni_panel *operands, const void *options,
                              tni_scratch *scratch) {
  (void)options, (void)scratch;
  const tni_panel *order = &operands[0], *pivots = &operands[1];
  if (!are_rows(pivots, order->rows)) return TNI_BAD_PIVOTS;
  for (int32_t row = 0; row < order->rows; row++)
    ((int64_t *)order->data)[row] = row;
  tni_exchange_rows(order, pivots, false);
  return 0;
}

tn_error *tni_cpu_row_order(tn_tensor *const *results, const tn_tensor *pivots) {
  return tni_run_batch(&(tni_batch){.task = order_rows,
                                    .operands = {{results[0], 1}, {pivots, 1}},
                                    .products = 8 * tni_side(results[0], -1)});
}
