/* The factorisation of indefinite symmetric matrices by Bunch and Kaufman, and solving with it. */
#include <stdlib.h>

#include "cpu/kernels/linalg/lapack.h"
#include "generated/natives.h"

static tni_outcome factor(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  const tni_panel *pivots = &operands[1], *matrix = &operands[2];
  tni_panel factors = tni_room_for(&operands[0], scratch);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_copy_panel(&factors, matrix);
  tni_clear_above_diagonal(&factors);
  /* With a NaN on the diagonal, LAPACK may exchange rows that the matrix does not have. */
  if (!tni_panel_is_finite(&factors)) return TNI_NOT_FINITE;
  tni_outcome outcome =
      tni_lapack_ldl(&factors, (int32_t *)pivots->data, *(const bool *)options, scratch);
  tni_deliver(&operands[0], &factors);
  return outcome;
}

tn_error *tni_cpu_ldl_factors(tn_tensor *const *results, const tn_tensor *input, bool hermitian,
                              bool check, bool with_info) {
  return tni_run_batch(&(tni_batch){
      .task = factor,
      .options = &hermitian,
      .operands = {{results[0], 2}, {results[1], 1}, {input, 2}},
      .products = tni_reduction_products(input),
      .breakdown = check ? "is singular: its factorisation has a zero pivot at step" : NULL,
      .info = with_info ? results[2] : NULL});
}

/* A block of two rows has the same negative pivot for each. No pivot is a row that has been
 * passed. */
static bool are_blocks(const tni_panel *pivots) {
  bool in_block = false;
  for (int32_t step = 0; step < pivots->rows; step++) {
    int32_t pivot = tni_pivot_at(pivots, step);
    if (pivot > pivots->rows || pivot < -pivots->rows || abs(pivot) <= step) return false;
    if (in_block && pivot != tni_pivot_at(pivots, step - 1)) return false;
    in_block = pivot < 0 && !in_block;
  }
  return !in_block;
}

static tni_outcome solve(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  if (!are_blocks(&operands[2])) return TNI_BAD_PIVOTS;
  tni_panel factors = tni_scratch_copy(scratch, &operands[1]);
  tni_panel pivots = tni_scratch_copy(scratch, &operands[2]);
  tni_panel sides = tni_scratch_copy(scratch, &operands[3]);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_outcome outcome = tni_lapack_ldl_solve(&factors, (int32_t *)pivots.data, &sides,
                                             *(const bool *)options, scratch);
  tni_copy_panel(&operands[0], &sides);
  return outcome;
}

tn_error *tni_cpu_ldl_solution(tn_tensor *const *results, const tn_tensor *factors,
                               const tn_tensor *pivots, const tn_tensor *sides, bool hermitian) {
  if (results[0]->numel == 0) return NULL;
  double size = tni_side(sides, -2);
  return tni_run_batch(
      &(tni_batch){.task = solve,
                   .options = &hermitian,
                   .operands = {{results[0], 2}, {factors, 2}, {pivots, 1}, {sides, 2}},
                   .products = 4 * size * size * (tni_side(sides, -1) + 4)});
}
