/* A contiguous tensor seen as lines of elements along one axis. */
#ifndef TENON_CPU_KERNELS_LINES_H
#define TENON_CPU_KERNELS_LINES_H

#include "tensor/spec.h"

/* The sizes [outer, length, inner]. Lines are rows if `inner` is 1, and else columns. */
typedef struct tni_lines {
  int64_t outer, length, inner;
} tni_lines;

/* A shape rule has checked `dim`, and the tensor is not empty. */
static inline tni_lines tni_lines_along(const tni_spec *spec, int64_t dim) {
  tni_lines lines = {1, 1, 1};
  int64_t chosen = dim < 0 ? dim + spec->rank : dim;
  for (int32_t axis = 0; axis < spec->rank; axis++)
    *(axis < chosen    ? &lines.outer
      : axis == chosen ? &lines.length
                       : &lines.inner) *= spec->sizes[axis];
  return lines;
}

/* The offset of the first element of a line, with lines numbered in row-major order. */
static inline int64_t tni_line_start(tni_lines lines, int64_t line) {
  if (lines.inner == 1) return line * lines.length;
  return line / lines.inner * lines.length * lines.inner + line % lines.inner;
}

/* How many parts of at most `size` cover `count`. */
static inline int64_t tni_parts_covering(int64_t count, int64_t size) {
  return (count + size - 1) / size;
}

/* How much of such a part there is, if it starts at `start`. */
static inline int64_t tni_part_size(int64_t count, int64_t start, int64_t size) {
  return count - start < size ? count - start : size;
}

/* Into how many strips threads may cut rows of `bytes` that they write. A core reads ahead into its
 * neighbour's strip, and on two Zen 3 cores, strips of 2 KB take four times as long as one thread.
 */
static inline int64_t tni_strips_across(int64_t bytes) {
  enum { NARROWEST_STRIP = 16 << 10 };
  return bytes < NARROWEST_STRIP ? 1 : bytes / NARROWEST_STRIP;
}

#endif
