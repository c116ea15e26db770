/* What each position along one axis of a result reads from that axis of the input. Pooling and
 * interpolation differ only in these tables, and in how they combine what they read. */
#ifndef TENON_CPU_KERNELS_POOLING_WINDOWS_H
#define TENON_CPU_KERNELS_POOLING_WINDOWS_H

#include <stdatomic.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/pooling/images.h"

/* `count` taps, all inside the input. There may be none. */
typedef struct tni_window {
  int64_t first, count;
  const double *weights; /* NULL if all are 1. A tap of weight 0 is as good as not read */
  double divisor;        /* of the sum; 1 if there are weights */
} tni_window;

/* Without dilation, neither end of a window is before that of the window before it. */
typedef struct tni_windows {
  int64_t from, to; /* the sizes of the input and the result */
  int64_t dilation;
  int64_t narrowest, widest;
  tni_window *at;
  /* A long sliding axis lists only its ends, and one `period` of windows between them, which is the
   * second. That then comes `repeats` more times, each `pitch` positions further along the input.
   */
  int64_t listed, period, repeats, pitch;
} tni_windows;

/* A sliding window, with an item in each list for each axis that the images have. An empty `kernel`
 * asks for the adaptive windows that cover the input evenly, and an empty `dilation` for none. */
typedef struct tni_sliding {
  tn_ints kernel, stride, padding, dilation;
  bool padding_counts; /* towards a window's divisor */
} tni_sliding;

/* These return false, with the failure in `images`, if there is no memory. */

/* Leaves the windows themselves unset; tni_measure_windows follows once they are. */
bool tni_new_windows(tni_images *images, tni_windows *windows, int64_t from, int64_t to);
void tni_measure_windows(tni_windows *windows);

bool tni_slide_windows(tni_images *images, tni_windows *windows, const tni_sliding *sliding,
                       int32_t axis, int64_t from, int64_t to);

/* Turns the linear map into its transpose, in which every divisor is 1. */
bool tni_transpose_windows(tni_images *images, tni_windows *windows);

/* A kernel's work is cut into strips: at most `length` neighbouring pixels of one row of the
 * result. Strips are numbered in the order of memory, and depend on the sizes alone. */
typedef struct tni_strips {
  const tni_windows *axes;
  int64_t length, per_period, per_row, count;
  atomic_bool lacked_memory; /* in a thread */
} tni_strips;

typedef struct tni_strip {
  int64_t image, depth, height;
  int64_t begin, end; /* among the listed windows of the width */
  int64_t repeats;    /* that come before it, and so move its windows */
  int64_t pixel;      /* the first, counted through all images */
} tni_strip;

/* No strip crosses from one period into the next. */
static inline void tni_cut_strips(tni_strips *strips, const tni_windows *axes, int64_t images,
                                  int64_t length) {
  const tni_windows *across = &axes[TNI_WIDTH];
  int64_t rest = across->listed - 2 * across->period;
  strips->axes = axes;
  strips->length = length < rest ? length : rest;
  strips->per_period = tni_parts_covering(across->period, strips->length);
  strips->per_row =
      strips->per_period * (across->repeats + 2) + tni_parts_covering(rest, strips->length);
  strips->count = images * axes[TNI_DEPTH].to * axes[TNI_HEIGHT].to * strips->per_row;
}

static inline int64_t tni_strip_end(const tni_strips *strips, int64_t begin) {
  const tni_windows *across = &strips->axes[TNI_WIDTH];
  int64_t period = across->period;
  int64_t limit = begin >= 2 * period ? across->listed : begin >= period ? 2 * period : period;
  return begin + tni_part_size(limit, begin, strips->length);
}

static inline tni_strip tni_strip_at(const tni_strips *strips, int64_t number) {
  const tni_windows *axes = strips->axes, *across = &axes[TNI_WIDTH];
  int64_t row = number / strips->per_row, within = number % strips->per_row;
  int64_t slice = row / axes[TNI_HEIGHT].to;
  int64_t periods =
      across->period ? tni_part_size(within / strips->per_period, 0, across->repeats + 2) : 0;
  int64_t column =
      periods * across->period + (within - periods * strips->per_period) * strips->length;
  int64_t repeats = periods ? tni_part_size(periods - 1, 0, across->repeats) : 0;
  int64_t begin = column - repeats * across->period;
  return (tni_strip){.image = slice / axes[TNI_DEPTH].to,
                     .depth = slice % axes[TNI_DEPTH].to,
                     .height = row % axes[TNI_HEIGHT].to,
                     .begin = begin,
                     .end = tni_strip_end(strips, begin),
                     .repeats = repeats,
                     .pixel = row * across->to + column};
}

static inline void tni_next_strip(const tni_strips *strips, tni_strip *strip) {
  const tni_windows *axes = strips->axes, *across = &axes[TNI_WIDTH];
  strip->pixel += strip->end - strip->begin;
  strip->begin = strip->end < across->listed ? strip->end : 0;
  if (strip->begin == 0) {
    strip->repeats = 0;
  } else if (strip->begin == 2 * across->period && strip->repeats < across->repeats) {
    strip->begin = across->period;
    strip->repeats++;
  }
  strip->end = tni_strip_end(strips, strip->begin);
  if (strip->begin > 0 || ++strip->height < axes[TNI_HEIGHT].to) return;
  strip->height = 0;
  if (++strip->depth < axes[TNI_DEPTH].to) return;
  strip->depth = 0;
  strip->image++;
}

/* How much further along the input the windows of `strip` are than they are listed. */
static inline int64_t tni_strip_shift(const tni_windows *axes, const tni_strip *strip) {
  return strip->repeats * axes[TNI_WIDTH].pitch;
}

/* The most rows of the input that a strip reads. */
static inline int64_t tni_most_rows(const tni_windows *axes) {
  return axes[TNI_DEPTH].widest * axes[TNI_HEIGHT].widest;
}

/* Lists where the rows that `strip` reads start, in pixels of their image and with its shift, and
 * counts them. */
static inline int64_t tni_list_rows(const tni_windows *axes, const tni_strip *strip,
                                    int64_t *starts) {
  tni_window deep = axes[TNI_DEPTH].at[strip->depth];
  tni_window high = axes[TNI_HEIGHT].at[strip->height];
  int64_t count = 0;
  for (int64_t d = 0; d < deep.count; d++) {
    int64_t top = (deep.first + d * axes[TNI_DEPTH].dilation) * axes[TNI_HEIGHT].from + high.first;
    for (int64_t h = 0; h < high.count; h++)
      starts[count++] = (top + h * axes[TNI_HEIGHT].dilation) * axes[TNI_WIDTH].from +
                        tni_strip_shift(axes, strip);
  }
  return count;
}

static inline double tni_weight_of(const tni_window *window, int64_t tap) {
  return window->weights ? window->weights[tap] : 1;
}

#endif
