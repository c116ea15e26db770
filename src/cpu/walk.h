/* The one iterator: walks several strided arrays of the same sizes together, a row at a time. */
#ifndef TENON_CPU_WALK_H
#define TENON_CPU_WALK_H

#include "tensor/scalar.h"

enum { TNI_MAX_ARRAYS = 24 }; /* the outputs and operands of a formula */

/* Axis 0 is the innermost, and there is always one. Steps are in bytes. */
typedef struct tni_walk {
  int32_t rank;
  int32_t arrays;
  int64_t count; /* of elements */
  int64_t sizes[TN_MAX_RANK];
  char *data[TNI_MAX_ARRAYS];
  tn_dtype dtypes[TNI_MAX_ARRAYS];
  int64_t steps[TNI_MAX_ARRAYS][TN_MAX_RANK];
} tni_walk;

/* Starts a walk over `sizes` in row-major order, with no arrays yet. */
void tni_walk_start(tni_walk *walk, tn_ints sizes);

/* Adds a tensor in host memory that broadcasts to the sizes, or one element if `tensor` is NULL. */
void tni_walk_add(tni_walk *walk, const tn_tensor *tensor, void *element);

/* Adds a tensor, or a number, which it stores in `room` as `dtype`. */
void tni_walk_add_value(tni_walk *walk, const tn_value *value, tn_dtype dtype, tni_element *room);

/* Quicker than an assignment, since it leaves out the axes and arrays that are not in use. */
void tni_walk_copy(tni_walk *to, const tni_walk *from);

/* Reorders the axes so that the arrays, the first above all, are visited in the order of memory. */
void tni_walk_sort(tni_walk *walk);

/* Drops axes of size 1, and merges those that every array crosses as one. Keeps the order. */
void tni_walk_merge(tni_walk *walk);

/* Splits off the axes in `chosen` (bit 0 is the innermost) as a walk of their own. */
void tni_walk_split(tni_walk *walk, uint32_t chosen, tni_walk *part);

/* A position in a walk. */
typedef struct tni_cursor {
  int64_t index[TN_MAX_RANK];
  char *data[TNI_MAX_ARRAYS];
} tni_cursor;

/* `position` is less than the walk's count. `origin` replaces the walk's data, unless NULL. */
void tni_cursor_seek(tni_cursor *cursor, const tni_walk *walk, char *const *origin,
                     int64_t position);

static inline int64_t tni_cursor_row_left(const tni_cursor *cursor, const tni_walk *walk) {
  return walk->sizes[0] - cursor->index[0];
}

typedef struct tni_span {
  int64_t length, rows;
} tni_span;

/* The most of the next `limit` elements, at least one, that are part of a row or whole rows of one
 * plane. */
static inline tni_span tni_cursor_span(const tni_cursor *cursor, const tni_walk *walk,
                                       int64_t limit) {
  int64_t length = tni_cursor_row_left(cursor, walk);
  if (limit <= length) return (tni_span){limit, 1};
  int64_t rows = cursor->index[0] > 0 ? 1 : walk->sizes[1] - cursor->index[1];
  return (tni_span){length, rows * length > limit ? limit / length : rows};
}

/* Moves on by `count` elements, at most to the end of the row, which is the start of the next. */
void tni_cursor_advance(tni_cursor *cursor, const tni_walk *walk, int64_t count);

#endif
