#include "cpu/kernels/linalg/blocked_lu.h"

#include "cpu/kernels/linalg/columns.h"
#include "cpu/kernels/linalg/elimination.h"
#include "cpu/kernels/linalg/product.h"

enum { NARROW = 16 };

typedef struct elimination {
  tni_panel matrix; /* stored by rows, which are then quick to exchange */
  tni_panel room;   /* padded, for NARROW columns and one more */
  int32_t *pivots;
  tni_outcome breakdown;
} elimination;

static void eliminate_narrow(elimination *job, int32_t first, int32_t count) {
  tni_panel rest = tni_rest(&job->matrix, first, first), room = tni_rest(&job->room, first, 0);
  tni_panel place = tni_corner(&rest, rest.rows, count), copy = tni_corner(&room, rest.rows, count);
  int32_t *pivots = job->pivots + first;
  tni_copy_panel(&copy, &place);
  int32_t breakdown =
      tni_column_loops_for(copy.dtype)->eliminate(&copy, pivots, tni_panel_at(&room, 0, NARROW));
  if (breakdown && !job->breakdown) job->breakdown = first + breakdown;
  for (int32_t step = 0; step < count; step++) {
    tni_swap_rows(&job->matrix, first + step, first + pivots[step]);
    pivots[step] += first + 1;
  }
  tni_copy_panel(&place, &copy);
}

/* Does the steps from `first` up to `middle` to the columns from there up to `end`. */
static bool pass_on(const tni_panel *matrix, int32_t first, int32_t middle, int32_t end) {
  tni_panel part = tni_corner(matrix, matrix->rows, end);
  part = tni_rest(&part, first, first);
  int32_t count = middle - first;
  tni_panel upper = tni_rest(&part, 0, count), lower = tni_rest(&part, count, 0);
  upper.rows = lower.columns = count;
  tni_solve_triangle(&(tni_triangle){tni_corner(&part, count, count), .unit = true}, &upper);
  tni_panel rest = tni_rest(&part, count, count);
  return rest.rows == 0 || tni_multiply_panels(&rest, &lower, &upper, -1);
}

static bool eliminate(elimination *job, int32_t first, int32_t end) {
  if (end - first <= NARROW) {
    eliminate_narrow(job, first, end - first);
    return true;
  }
  int32_t middle = first + ((end - first) / NARROW + 1) / 2 * NARROW;
  return eliminate(job, first, middle) && pass_on(&job->matrix, first, middle, end) &&
         eliminate(job, middle, end);
}

tni_outcome tni_blocked_lu(const tni_panel *factors, int32_t *pivots, const tni_panel *matrix,
                           tni_scratch *scratch) {
  tni_panel rows = tni_scratch_padded(scratch, matrix->columns, matrix->rows, matrix->dtype);
  tni_panel room = tni_scratch_padded(scratch, matrix->rows, NARROW + 1, matrix->dtype);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  elimination job = {tni_transposed(&rows), room, pivots, 0};
  int32_t steps = tni_shorter_side(matrix);
  tni_copy_panel(&job.matrix, matrix);
  if (!eliminate(&job, 0, steps)) return TNI_NO_MEMORY;
  if (steps < matrix->columns) pass_on(&job.matrix, 0, steps, matrix->columns);
  tni_copy_panel(factors, &job.matrix);
  return job.breakdown;
}
