#include "cpu/kernels/linalg/condensed.h"

#include "cpu/kernels/linalg/columns.h"
#include "cpu/kernels/linalg/householder.h"
#include "cpu/kernels/linalg/lapack.h"

static bool prepare(tni_condensing *job, const tni_panel *matrix, void *values,
                    tni_scratch *scratch) {
  /* A row is read a group of columns at a time, which may reach past the last. */
  tni_panel room = tni_scratch_padded(scratch, matrix->rows + TNI_COLUMN_GROUP,
                                      TNI_CONDENSING_VECTORS, matrix->dtype);
  tni_panel lists = tni_scratch_panel(scratch, matrix->columns, 3, matrix->dtype);
  if (scratch->exhausted) return false;
  tni_clear_panel(&room);
  *job = (tni_condensing){.matrix = *matrix,
                          .room = room,
                          .diagonal = values,
                          .beside = tni_panel_at(&lists, 0, 0),
                          .scales = tni_panel_at(&lists, 0, 1),
                          .scales_across = tni_panel_at(&lists, 0, 2)};
  return true;
}

/* Applies reflections that start one row below the diagonal of the square `stored`. */
static tni_outcome reflect_below(const tni_panel *stored, const void *scales,
                                 const tni_panel *target, tni_scratch *scratch) {
  tni_reflections q = {tni_rest(stored, 1, 0), scales};
  q.vectors.columns--;
  tni_panel rest = tni_rest(target, 1, 0);
  return tni_reflect(&q, false, &rest, scratch);
}

tni_outcome tni_condensed_eigh(const tni_panel *matrix, void *values, const tni_panel *vectors,
                               tni_scratch *scratch) {
  tni_condensing job;
  if (!prepare(&job, matrix, values, scratch)) return TNI_NO_MEMORY;
  tni_column_loops_for(matrix->dtype)->tridiagonalise(&job);
  tni_diagonals diagonals = {matrix->dtype, matrix->columns, values, job.beside};
  tni_outcome outcome = tni_lapack_tridiagonal_eigh(&diagonals, vectors, scratch);
  if (outcome || !vectors->data) return outcome;
  return reflect_below(matrix, job.scales, vectors, scratch);
}

static tni_outcome bidiagonal_svd(const tni_panel *matrix, const tni_panel *left, void *values,
                                  const tni_panel *right, tni_scratch *scratch) {
  int32_t side = matrix->columns;
  tni_condensing job;
  if (!prepare(&job, matrix, values, scratch)) return TNI_NO_MEMORY;
  tni_panel inner_left = {0}, inner_right = {0};
  if (left->data) {
    job.across = tni_scratch_panel(scratch, side, side, matrix->dtype);
    inner_left = tni_scratch_panel(scratch, side, side, matrix->dtype);
    inner_right = tni_scratch_panel(scratch, side, side, matrix->dtype);
    if (scratch->exhausted) return TNI_NO_MEMORY;
    tni_clear_panel(&job.across);
  }
  tni_column_loops_for(matrix->dtype)->bidiagonalise(&job);
  tni_diagonals diagonals = {matrix->dtype, side, values, job.beside};
  tni_outcome outcome = tni_lapack_bidiagonal_svd(&diagonals, &inner_left, &inner_right, scratch);
  if (outcome || !left->data) return outcome;
  tni_panel corner = tni_corner(left, side, side), columns = tni_transposed(&inner_right);
  tni_set_identity(left);
  tni_copy_panel(&corner, &inner_left);
  tni_copy_panel(right, &columns);
  outcome = tni_reflect(&(tni_reflections){*matrix, job.scales}, false, left, scratch);
  return outcome ? outcome : reflect_below(&job.across, job.scales_across, right, scratch);
}

tni_outcome tni_condensed_svd(const tni_panel *matrix, const tni_panel *left, void *values,
                              const tni_panel *right, tni_scratch *scratch) {
  int32_t side = matrix->columns;
  if (matrix->rows / 2 < side) return bidiagonal_svd(matrix, left, values, right, scratch);
  /* A tall matrix has the values of its triangle R, which is quicker to reach. */
  void *scales = tni_scratch_take(scratch, side, matrix->dtype);
  tni_panel triangle = tni_scratch_padded(scratch, side, side, matrix->dtype);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_outcome outcome = tni_factor_qr(matrix, scales, scratch);
  if (outcome) return outcome;
  tni_copy_upper_triangle(&triangle, matrix);
  tni_panel corner = tni_corner(left, side, side);
  if (left->data) tni_set_identity(left);
  outcome = bidiagonal_svd(&triangle, &corner, values, right, scratch);
  if (outcome || !left->data) return outcome;
  return tni_reflect(&(tni_reflections){*matrix, scales}, false, left, scratch);
}
