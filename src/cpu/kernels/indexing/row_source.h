/* A sequence of rows of a matrix, read where they lie: those of a segment, or of a bag. */
#ifndef TENON_CPU_KERNELS_INDEXING_ROW_SOURCE_H
#define TENON_CPU_KERNELS_INDEXING_ROW_SOURCE_H

#include "cpu/kernels/indexing/row_math.h"
#include "tensor/tensor.h"

/* Work goes by blocks of columns, and within one by batches of rows. */
enum { TNI_BLOCK_BYTES = 1024 };

typedef struct tni_row_source {
  const char *data;
  int64_t row_step, column_step; /* in bytes */
  tn_dtype dtype, working;       /* as the elements are, and as they are computed */
  const int64_t *picks;          /* the row at each position, in range; NULL for every row */
  int64_t length;                /* in positions */
  int64_t skipped;               /* a row that counts as absent, or -1 */
  const void *scales;            /* a factor of the working dtype for each position, or NULL */
} tni_row_source;

/* The positions from `begin` up to `end`, and a block of columns. */
typedef struct tni_patch {
  int64_t begin, end;
  int64_t column, width;
} tni_patch;

/* A batch, and the memory for those of its rows that have to be converted. */
typedef struct tni_room {
  tni_batch batch;
  double converted[TNI_BATCH_ROWS][TNI_BLOCK_BYTES / sizeof(double)];
} tni_room;

static inline const tni_row_math *tni_row_math_for(tn_dtype working) {
  return working == TN_FLOAT64 ? TNI_FOR_ISA(tni_row_math_f64) : TNI_FOR_ISA(tni_row_math_f32);
}

static inline int64_t tni_block_width(tn_dtype working) {
  return TNI_BLOCK_BYTES / tni_element_bytes(working);
}

/* The rows of a patch of at most TNI_BATCH_ROWS positions, without those that are skipped. They
 * have the working dtype, unless they are `for_sum` and can stay bfloat16. */
const tni_batch *tni_read_batch(const tni_row_source *source, tni_patch patch, bool for_sum,
                                tni_room *room);

/* Folds a patch of any length into one row, by halves, so that long sums do not drift. */
void tni_fold_patch(const tni_row_source *source, tni_patch patch, tni_fold fold, void *to,
                    tni_room *room);

#endif
