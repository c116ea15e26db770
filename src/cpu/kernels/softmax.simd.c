/* Softmax in vectors. A long row is split among the lanes. Columns take one lane each, a panel of
 * neighbours at a time, so that memory is read in runs. Short lines that have too few neighbours
 * are first transposed into such a panel. */
#include "cpu/kernels/softmax.h"
#include "cpu/math/vector.h"
#include "cpu/threads.h"

enum {
  PANEL = 256,             /* columns */
  TILE = TNI_SOFTMAX_TILE, /* short lines that are transposed together */
  SHORT_LINE = 32,         /* the longest that is */
  BATCH = 8, /* rows that go through each stage together, if they are no longer than a panel */
  RUN = TNI_SOFTMAX_RUN,
  FARTHEST_AHEAD = 4096 /* elements; the next row is fetched while exponentials are taken */
};

/* What is done to a band of rows, once the stage before has been done to all of them. */
typedef enum band_stage { FIND_PEAKS, FIND_SUMS, FINISH } band_stage;

typedef struct banding {
  const tni_softmax_job *job;
  band_stage stage;
  int64_t bands, padded; /* of one matrix; its columns, in whole groups */
} banding;

static inline bool is_forward(tni_softmax_form form) {
  return form == TNI_SOFTMAX || form == TNI_LOG_SOFTMAX;
}

/* Of one element, in the units of tni_parallel_for. */
static int64_t element_cost(tni_softmax_form form) {
  return form == TNI_SOFTMAX_BACKWARD ? 2 : 6;
}

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/softmax.inc"
#undef T

#define T f64
#include "cpu/kernels/softmax.inc"
