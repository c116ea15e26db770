/* The adapter to LAPACK, over float32, float64 and the complex dtypes.
 *
 * LAPACK prints, and may exit, when it dislikes an argument, so it never sees an empty matrix, and
 * its iterations never see a value that is not finite. Matrices are stored column by column, and
 * vectors are contiguous. Each function overwrites `matrix`, and a task may call only one
 * of those that query the size of their workspace, which are the last four. Each call decides for
 * itself whether the library's threads would pay.
 *
 * OpenBLAS 0.3.21's complex gemv may read the element that would follow its vector, which for a row
 * is a column past the matrix. So complex panels must come from `tni_scratch_panel`, which leaves
 * room for that; but for LU and Cholesky's factorisation, whose vectors end before the diagonal. */
#ifndef TENON_CPU_KERNELS_LINALG_LAPACK_H
#define TENON_CPU_KERNELS_LINALG_LAPACK_H

#include "cpu/kernels/linalg/batch.h"

tni_outcome tni_lapack_lu(const tni_panel *matrix, int32_t *pivots);
tni_outcome tni_lapack_cholesky(const tni_panel *matrix, bool upper);

/* These two work on the lower triangle. The second overwrites `sides`, and puts back the factors.
 */
tni_outcome tni_lapack_ldl(const tni_panel *matrix, int32_t *pivots, bool hermitian,
                           tni_scratch *scratch);
/* This spoils `factors` and `pivots`. */
tni_outcome tni_lapack_ldl_solve(const tni_panel *factors, int32_t *pivots, const tni_panel *sides,
                                 bool hermitian, tni_scratch *scratch);

/* Leaves R, with Householder's vectors below it, and their `scales`. */
tni_outcome tni_lapack_qr(const tni_panel *matrix, void *scales, tni_scratch *scratch);

/* Turns the first `count` such vectors into the leading columns of Q. */
tni_outcome tni_lapack_expand_q(const tni_panel *matrix, int32_t count, const void *scales,
                                tni_scratch *scratch);

/* Multiplies `matrix` from the left by the Q of `vectors`, or by its `adjoint`. */
tni_outcome tni_lapack_reflect(const tni_panel *vectors, const void *scales, bool adjoint,
                               const tni_panel *matrix, tni_scratch *scratch);

/* A real matrix that is symmetric and tridiagonal, or upper bidiagonal. */
typedef struct tni_diagonals {
  tn_dtype dtype;
  int32_t side;
  void *diagonal, *beside;
} tni_diagonals;

/* These leave the values on the diagonal. The panels of vectors are square, or have no data. */
tni_outcome tni_lapack_tridiagonal_eigh(const tni_diagonals *matrix, const tni_panel *vectors,
                                        tni_scratch *scratch);
tni_outcome tni_lapack_bidiagonal_svd(const tni_diagonals *matrix, const tni_panel *left,
                                      const tni_panel *right, tni_scratch *scratch);

/* From the lower or the `upper` triangle, though both must be finite. */
tni_outcome tni_lapack_eigh(const tni_panel *matrix, bool upper, bool with_vectors, void *values,
                            tni_scratch *scratch);

/* `vectors` may have no data. For a real matrix, `values` gets all the real parts and then all the
 * imaginary ones, and a conjugate pair of vectors is its real and its imaginary part. */
tni_outcome tni_lapack_eig(const tni_panel *matrix, void *values, const tni_panel *vectors,
                           tni_scratch *scratch);

/* The sizes of `left` and `right` say whether they are full, and they may both have no data. */
tni_outcome tni_lapack_svd(const tni_panel *matrix, const tni_panel *left, void *values,
                           const tni_panel *right, tni_scratch *scratch);

typedef enum tni_lstsq_driver { TNI_GELS, TNI_GELSY, TNI_GELSD, TNI_GELSS } tni_lstsq_driver;

typedef struct tni_least_squares {
  tni_lstsq_driver driver;
  double rcond;
  tni_panel sides; /* as tall as the matrix is long, and with a column; becomes the solution */
  void *values;    /* singular, from the last two drivers */
  int32_t rank;    /* from all drivers but the first */
} tni_least_squares;

tni_outcome tni_lapack_least_squares(const tni_panel *matrix, tni_least_squares *problem,
                                     tni_scratch *scratch);

#endif
