#include "cpu/walk.h"

#include <stdlib.h>

void tni_walk_start(tni_walk *walk, tn_ints sizes) {
  walk->rank = sizes.count ? sizes.count : 1;
  walk->arrays = 0;
  walk->count = walk->sizes[0] = 1;
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    walk->sizes[axis] = sizes.data[sizes.count - 1 - axis];
    walk->count *= walk->sizes[axis];
  }
}

void tni_walk_add(tni_walk *walk, const tn_tensor *tensor, void *element) {
  int32_t array = walk->arrays++;
  walk->data[array] = tensor ? tni_data(tensor) : element;
  walk->dtypes[array] = tensor ? tensor->spec.dtype : TN_NO_DTYPE;
  int64_t bytes = tni_element_bytes(walk->dtypes[array]);
  for (int32_t axis = 0; axis < walk->rank; axis++) {
    int32_t own = tensor ? tensor->spec.rank - 1 - axis : -1;
    bool moves = own >= 0 && tensor->spec.sizes[own] > 1 && tensor->numel > 0;
    walk->steps[array][axis] = moves ? tensor->strides[own] * bytes : 0;
  }
}

void tni_walk_add_value(tni_walk *walk, const tn_value *value, tn_dtype dtype, tni_element *room) {
  bool is_tensor = value->tag == TN_TAG_TENSOR;
  tni_walk_add(walk, is_tensor ? value->tensor : NULL, room);
  if (is_tensor) return;
  tni_store_scalar(room, dtype, *value);
  walk->dtypes[walk->arrays - 1] = dtype;
}

static void copy_axis(tni_walk *to, int32_t to_axis, const tni_walk *from, int32_t from_axis) {
  to->sizes[to_axis] = from->sizes[from_axis];
  for (int32_t array = 0; array < from->arrays; array++)
    to->steps[array][to_axis] = from->steps[array][from_axis];
}

static void copy_arrays(tni_walk *to, const tni_walk *from) {
  to->arrays = from->arrays;
  for (int32_t array = 0; array < from->arrays; array++) {
    to->data[array] = from->data[array];
    to->dtypes[array] = from->dtypes[array];
  }
}

void tni_walk_copy(tni_walk *to, const tni_walk *from) {
  to->rank = from->rank;
  to->count = from->count;
  copy_arrays(to, from);
  for (int32_t axis = 0; axis < from->rank; axis++)
    copy_axis(to, axis, from, axis);
}

static void swap(int64_t *a, int64_t *b) {
  int64_t first = *a;
  *a = *b;
  *b = first;
}

/* The first array that moves along both axes decides. */
static bool belongs_inside(const tni_walk *walk, int32_t axis, int32_t other) {
  for (int32_t array = 0; array < walk->arrays; array++) {
    int64_t step = llabs(walk->steps[array][axis]);
    int64_t other_step = llabs(walk->steps[array][other]);
    if (step && other_step && step != other_step) return step < other_step;
  }
  return false;
}

void tni_walk_sort(tni_walk *walk) {
  tni_walk_merge(walk);
  for (int32_t next = 1; next < walk->rank; next++) {
    for (int32_t axis = next; axis > 0 && belongs_inside(walk, axis, axis - 1); axis--) {
      swap(&walk->sizes[axis], &walk->sizes[axis - 1]);
      for (int32_t array = 0; array < walk->arrays; array++)
        swap(&walk->steps[array][axis], &walk->steps[array][axis - 1]);
    }
  }
}

static bool continues(const tni_walk *walk, int32_t inner, int32_t outer) {
  for (int32_t array = 0; array < walk->arrays; array++)
    if (walk->steps[array][outer] != walk->steps[array][inner] * walk->sizes[inner]) return false;
  return true;
}

void tni_walk_merge(tni_walk *walk) {
  int32_t last = 0;
  for (int32_t axis = 1; axis < walk->rank; axis++) {
    if (walk->sizes[axis] == 1) continue;
    if (walk->sizes[last] == 1)
      copy_axis(walk, last, walk, axis);
    else if (continues(walk, last, axis))
      walk->sizes[last] *= walk->sizes[axis];
    else
      copy_axis(walk, ++last, walk, axis);
  }
  walk->rank = last + 1;
}

static void settle(tni_walk *walk, int32_t rank) {
  walk->rank = rank ? rank : 1;
  for (int32_t array = 0; array < walk->arrays && !rank; array++)
    walk->steps[array][0] = 0;
  if (!rank) walk->sizes[0] = 1;
  walk->count = 1;
  for (int32_t axis = 0; axis < rank; axis++)
    walk->count *= walk->sizes[axis];
}

void tni_walk_split(tni_walk *walk, uint32_t chosen, tni_walk *part) {
  copy_arrays(part, walk);
  int32_t taken = 0;
  int32_t left = 0;
  for (int32_t axis = 0; axis < walk->rank; axis++) {
    if (chosen >> axis & 1)
      copy_axis(part, taken++, walk, axis);
    else
      copy_axis(walk, left++, walk, axis);
  }
  settle(part, taken);
  settle(walk, left);
}

void tni_cursor_seek(tni_cursor *cursor, const tni_walk *walk, char *const *origin,
                     int64_t position) {
  for (int32_t array = 0; array < walk->arrays; array++)
    cursor->data[array] = origin ? origin[array] : walk->data[array];
  for (int32_t axis = 0; axis < walk->rank; axis++) {
    int64_t index = position;
    if (position >= walk->sizes[axis]) index = position % walk->sizes[axis];
    position = position == index ? 0 : position / walk->sizes[axis];
    cursor->index[axis] = index;
    for (int32_t array = 0; array < walk->arrays; array++)
      cursor->data[array] += index * walk->steps[array][axis];
  }
}

void tni_cursor_advance(tni_cursor *cursor, const tni_walk *walk, int64_t count) {
  for (int32_t axis = 0; axis < walk->rank; axis++, count = 1) {
    bool wraps = cursor->index[axis] + count == walk->sizes[axis];
    int64_t moved = wraps ? -cursor->index[axis] : count;
    cursor->index[axis] += moved;
    for (int32_t array = 0; array < walk->arrays; array++)
      cursor->data[array] += moved * walk->steps[array][axis];
    if (!wraps) return;
  }
}
