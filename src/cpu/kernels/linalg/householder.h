/* Householder's reflections on one matrix. Real ones go in blocks through Tenon's own product,
 * which is several times as fast as LAPACK on such thin shapes; LAPACK has the rest. */
#ifndef TENON_CPU_KERNELS_LINALG_HOUSEHOLDER_H
#define TENON_CPU_KERNELS_LINALG_HOUSEHOLDER_H

#include "cpu/kernels/linalg/batch.h"

/* Whether the matrix is real, not small, and so far from overflow and underflow that the loops of
 * columns.h need not scale it. Its rows or its columns are contiguous. */
bool tni_is_tame(const tni_panel *matrix);

/* Leaves R in `matrix`, with the vectors of the reflections below it, and their `scales`. It is
 * stored as lapack.h asks. */
tni_outcome tni_factor_qr(const tni_panel *matrix, void *scales, tni_scratch *scratch);

/* One for each column of `vectors`, which has any strides, and is read below its diagonal. Their
 * product is Q. */
typedef struct tni_reflections {
  tni_panel vectors;
  const void *scales;
} tni_reflections;

/* These take a `target` whose rows or columns are contiguous. The first multiplies it from the left
 * by Q or its `adjoint`, and the second sets it to the leading columns of Q. */
tni_outcome tni_reflect(const tni_reflections *q, bool adjoint, const tni_panel *target,
                        tni_scratch *scratch);
tni_outcome tni_expand_q(const tni_reflections *q, const tni_panel *target, tni_scratch *scratch);

#endif
