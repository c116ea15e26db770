/* Max pooling in vectors. Taps are visited in row-major order, which settles ties. The lanes go to
 * the channels if there are many, to neighbouring results if windows are narrow, and else to the
 * taps of one window. */
#include "cpu/kernels/pooling/maxima.h"

#include <string.h>

#include "cpu/kernels/pooling/picks.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum {
  STRIP_PIXELS = 1024, /* a multiple of any register's lanes */
  WIDEST_PLANNED = 16  /* taps; past this, lanes across one window are faster */
};

typedef struct job {
  tni_strips strips;
  int64_t inner, image_length, input_length; /* in elements */
  const void *input;
  void *values;
  int64_t *indices;
  reach reach;
  const void *blocks; /* the plan, if there is one */
} job;

/* One strip, and the rows that it reads. */
typedef struct task {
  tni_strip strip;
  int64_t *rows, row_count;
  int64_t limit; /* of the results that this thread may write, in elements */
} task;

static bool is_worth_planning(const tni_windows *across, int64_t inner, int64_t lanes) {
  return inner < lanes && across->widest <= WIDEST_PLANNED &&
         across->widest <= 8 * across->to * inner && across->from * inner <= LONGEST_PICKED_ROW;
}

/* How far `count` windows lie after the `count` before them, if that is all that differs; else -1.
 */
static int64_t shift_from_previous(const tni_window *windows, int64_t count) {
  const tni_window *previous = windows - count;
  int64_t shift = windows->first - previous->first;
  for (int64_t at = 0; at < count; at++)
    if (windows[at].count != previous[at].count || windows[at].first - previous[at].first != shift)
      return -1;
  return shift;
}

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/pooling/picks.inc"

#include "cpu/kernels/pooling/maxima.inc"
#undef T

#define T f64
#include "cpu/kernels/pooling/picks.inc"

#include "cpu/kernels/pooling/maxima.inc"
