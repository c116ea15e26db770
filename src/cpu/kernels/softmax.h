/* What softmax.c asks of the vector code in softmax.simd.c. */
#ifndef TENON_CPU_KERNELS_SOFTMAX_H
#define TENON_CPU_KERNELS_SOFTMAX_H

#include "cpu/kernels/lines.h"
#include "cpu/tuning.h"

/* All four sum a term over each line, and then combine each element with that sum. */
typedef enum tni_softmax_form {
  TNI_SOFTMAX,
  TNI_LOG_SOFTMAX,
  TNI_SOFTMAX_BACKWARD,
  TNI_LOG_SOFTMAX_BACKWARD
} tni_softmax_form;

/* Terms that a lane adds up before its sum moves to double precision, and so the rows of a band. */
enum { TNI_SOFTMAX_RUN = 64 };

/* Columns go in groups of this many, a multiple of any vector's lanes. */
enum { TNI_SOFTMAX_TILE = 32 };

typedef struct tni_softmax_job {
  tni_softmax_form form;
  tni_lines lines;
  const void *input;    /* going backward, the forward result */
  const void *upstream; /* its gradient; going forward, `input` again */
  void *result;
  /* If threads are to share out bands of rows and not columns, room for two numbers for each column
   * of each band, in whole groups. Else NULL. The results are the same. */
  void *band_room;
} tni_softmax_job;

/* The largest element of a row, and the sum of the exponentials of all of them less that. */
typedef struct tni_softmax_sum {
  double peak, sum;
} tni_softmax_sum;

typedef struct tni_softmax_loops {
  void (*run)(tni_softmax_job *job);
  tni_softmax_sum (*sum_row)(const void *row, int64_t length);
  /* Stores the softmax of a row, times `factor`. */
  void (*scale_row)(void *result, const void *row, int64_t length, tni_softmax_sum of_row,
                    double factor);
} tni_softmax_loops;
TNI_DECLARE_PER_ISA(const tni_softmax_loops, tni_softmax_f32);
TNI_DECLARE_PER_ISA(const tni_softmax_loops, tni_softmax_f64);

static inline const tni_softmax_loops *tni_softmax_loops_for(tn_dtype dtype) {
  return dtype == TN_FLOAT64 ? TNI_FOR_OTHER_DTYPE(tni_softmax_f64) : TNI_FOR_ISA(tni_softmax_f32);
}

#endif
