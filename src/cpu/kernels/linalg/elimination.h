/* Gaussian elimination and substitution on one matrix. A library takes longer to enter than a small
 * matrix takes to finish, so those have loops of their own, which compute in double precision. */
#ifndef TENON_CPU_KERNELS_LINALG_ELIMINATION_H
#define TENON_CPU_KERNELS_LINALG_ELIMINATION_H

#include "cpu/kernels/linalg/batch.h"

/* Fills `factors`, which is stored by columns, as LAPACK's getrf would. */
tni_outcome tni_factor_lu(const tni_panel *factors, int32_t *pivots, const tni_panel *matrix,
                          tni_scratch *scratch);

/* Fills `lower`, which is dense, with the Cholesky factor of the lower triangle of `matrix`. A
 * diagonal element that is not finite is a breakdown too. */
tni_outcome tni_factor_cholesky(const tni_panel *lower, const tni_panel *matrix);

typedef struct tni_triangle {
  tni_panel panel;
  bool upper;
  bool unit; /* the diagonal is taken to be ones */
} tni_triangle;

/* `matrix`, or a copy of it if `tni_solve_triangle` cannot take its strides. */
tni_panel tni_readable_triangles(const tni_panel *matrix, tni_scratch *scratch);

/* Overwrites `sides`, whose rows are contiguous, with X such that `triangle` X = `sides`.
 */
void tni_solve_triangle(const tni_triangle *triangle, const tni_panel *sides);

/* Applies LAPACK's row exchanges to `sides`, or undoes them. */
void tni_exchange_rows(const tni_panel *sides, const tni_panel *pivots, bool undo);

#endif
