/* Runs one task on each matrix of a batch: it broadcasts, spreads the matrices over threads, lends
 * scratch memory, and reports the first matrix that fails by its position. */
#ifndef TENON_CPU_KERNELS_LINALG_BATCH_H
#define TENON_CPU_KERNELS_LINALG_BATCH_H

#include "cpu/kernels/linalg/panel.h"
#include "tensor/tensor.h"

/* What became of one matrix: zero, the step at which a factorisation broke down, counted from 1 as
 * in LAPACK's `info`, or one of the failures below. */
typedef int32_t tni_outcome;

enum {
  TNI_NO_MEMORY = -1000, /* LAPACK's own negative values name an argument */
  TNI_TOO_LARGE,
  TNI_NOT_FINITE,
  TNI_NOT_CONVERGED,
  TNI_BAD_PIVOTS,
};

enum { TNI_MOST_BUFFERS = 14, TNI_MOST_OPERANDS = 6 };

/* One thread's memory. A task asks for the same buffers for each matrix, so only the first matrix
 * allocates. A step gives back what it took by restoring `taken`. */
typedef struct tni_scratch {
  bool exhausted; /* a request has failed, and gave NULL */
  int taken;
  void *buffers[TNI_MOST_BUFFERS];
  size_t bytes[TNI_MOST_BUFFERS];
  int64_t workspace[3]; /* LAPACK's answers to a query, */
  int32_t queried_rows; /* which hold for the matrices of a batch that have this many rows */
} tni_scratch;

void *tni_scratch_take(tni_scratch *scratch, int64_t count, tn_dtype dtype);

/* An uninitialised matrix, column by column as LAPACK has it. A complex one has a column to spare,
 * for the reason that lapack.h gives. */
tni_panel tni_scratch_panel(tni_scratch *scratch, int32_t rows, int32_t columns, tn_dtype dtype);

/* The same, holding the elements of `source`. */
tni_panel tni_scratch_copy(tni_scratch *scratch, const tni_panel *source);

/* Where LAPACK can work out `result`: in place, or else in scratch memory, from which
 * `tni_deliver` then copies it. */
tni_panel tni_room_for(const tni_panel *result, tni_scratch *scratch);

static inline void tni_deliver(const tni_panel *result, const tni_panel *room) {
  if (room->data != result->data) tni_copy_panel(result, room);
}

/* An uninitialised matrix for the loops of columns.h. Its columns start at cache lines, which do
 * not crowd a set, and are followed by zeros up to the next; and a group of columns of zeros
 * follows the last. */
tni_panel tni_scratch_padded(tni_scratch *scratch, int32_t rows, int32_t columns, tn_dtype dtype);

/* `operands` are in the order of the batch's, and may be empty. */
typedef tni_outcome tni_matrix_task(const tni_panel *operands, const void *options,
                                    tni_scratch *scratch);

typedef struct tni_batch {
  tni_matrix_task *task;
  const void *options;

  /* The last `axes` of a tensor are what a task sees. The others broadcast to those of the first
   * operand. A tensor that is NULL gives a panel without data. */
  struct {
    const tn_tensor *tensor;
    int32_t axes;
  } operands[TNI_MOST_OPERANDS];

  double products; /* roughly, the multiplications that one matrix takes */

  /* The words that lead up to the step of a breakdown, such as "is singular: it has no pivot at
   * step"; NULL if that is no error. */
  const char *breakdown;

  tn_tensor *info; /* NULL, or a contiguous int32 tensor for the outcomes */
} tni_batch;

tn_error *tni_run_batch(const tni_batch *batch);

/* The first matrix of `tensor`, or with fewer `axes` its first vector or number. */
tni_panel tni_panel_of(const tn_tensor *tensor, int32_t axes);

/* The size of an axis, counted from the end as -1, for an estimate of work. */
static inline double tni_side(const tn_tensor *tensor, int32_t axis) {
  return (double)tensor->spec.sizes[tensor->spec.rank + axis];
}

/* The multiplications that it takes to reduce each matrix of `tensor` to a triangle, roughly. */
static inline double tni_reduction_products(const tn_tensor *tensor) {
  double rows = tni_side(tensor, -2), columns = tni_side(tensor, -1);
  return rows * columns * ((rows < columns ? rows : columns) + 8);
}

#endif
