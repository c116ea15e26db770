/* Separable maps in vectors. Each strip of the result is made in two steps: the rows that it reads
 * are combined into one line, which stays in the first cache, and the line is then mapped along its
 * length. That step gives the lanes to the channels if there are many, to neighbouring results if
 * windows are narrow, and else to the taps of one window. */
#include "cpu/kernels/pooling/separable.h"

#include "cpu/kernels/pooling/picks.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum {
  STRIP_ELEMENTS = 4096,
  SHORTEST_STRIP = 8,  /* pixels, so that neighbouring strips do not share most of their lines */
  RUN = 32,            /* terms that a lane adds in turn; longer sums are split in halves */
  WIDEST_PLANNED = 24, /* taps; past this, lanes across one window are faster */
  FEWEST_PLANNED = 4   /* rows that repay the making of a plan */
};

typedef struct job {
  tni_strips strips;
  int64_t inner;
  const void *input;
  void *result;
  int64_t input_length, overrun;   /* the second is how far past a line's end a plan may read */
  int64_t line_length, most_terms; /* of each thread's memory */
  bool divides;
  reach reach;
  const void *blocks, *weights; /* the plan, if there is one */
} job;

static bool has_divisors(const tni_windows *axes) {
  for (int32_t axis = 0; axis < TNI_IMAGE_AXES; axis++)
    for (int64_t at = 0; at < axes[axis].listed; at++)
      if (axes[axis].at[at].divisor != 1) return true;
  return false;
}

/* How many pixels of each row the results from `begin` up to `end` read. */
static inline int64_t span_of(const tni_windows *across, int64_t begin, int64_t end) {
  return across->at[end - 1].first + across->at[end - 1].count - across->at[begin].first;
}

static int64_t longest_span(const tni_strips *strips) {
  const tni_windows *across = &strips->axes[TNI_WIDTH];
  int64_t longest = 0;
  for (int64_t begin = 0; begin < across->listed; begin = tni_strip_end(strips, begin)) {
    int64_t span = span_of(across, begin, tni_strip_end(strips, begin));
    longest = span > longest ? span : longest;
  }
  return longest;
}

static bool is_worth_planning(const tni_images *images, const tni_windows *across, int64_t lanes) {
  int64_t rows = images->outer * images->to[TNI_DEPTH] * images->to[TNI_HEIGHT];
  int64_t inner = images->inner;
  return inner < lanes && across->widest <= WIDEST_PLANNED &&
         across->widest <= 4 * across->to * inner &&
         (inner > 1 || rows + across->repeats >= FEWEST_PLANNED) &&
         across->from * inner <= LONGEST_PICKED_ROW;
}

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/pooling/picks.inc"

#include "cpu/kernels/pooling/separable.inc"
#undef T

#define T f64
#include "cpu/kernels/pooling/picks.inc"

#include "cpu/kernels/pooling/separable.inc"
