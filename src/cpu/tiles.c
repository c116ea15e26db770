#include "cpu/tiles.h"

#include <stdlib.h>

#include "cpu/cast.h"
#include "cpu/transpose.h"

/* Lines that are a multiple of this apart share a few sets of the first cache. */
enum { CONFLICT_BYTES = 1024 };

enum { SHORTEST_ROW = 8, ROUND = 32 /* elements, a multiple of any loop's lanes */ };

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static bool is_closer(const int64_t *steps, int32_t axis, int32_t other) {
  return steps[axis] != 0 && llabs(steps[axis]) < llabs(steps[other]);
}

/* The axis along which the first input that lies across the rows is closest, or 0. */
static int32_t crossing_axis(const tni_walk *walk, int32_t outputs) {
  int32_t closest = 0;
  for (int32_t array = outputs; array < walk->arrays && closest == 0; array++)
    for (int32_t axis = 1; axis < walk->rank; axis++)
      if (is_closer(walk->steps[array], axis, closest)) closest = axis;
  return closest;
}

/* Where the plane is too small one way, a tile grows the other way. */
static void size_tiles(tni_tiling *tiling, int64_t elements, int64_t rows) {
  const int64_t *sizes = tiling->plane.sizes;
  rows = least(least(rows, elements / ROUND), sizes[1]);
  tiling->columns = least(elements / rows & -ROUND, sizes[0]);
  int64_t most = elements / tiling->columns;
  tiling->rows = least(most - most % rows, sizes[1]);
  tiling->across = (sizes[0] + tiling->columns - 1) / tiling->columns;
  tiling->down = (sizes[1] + tiling->rows - 1) / tiling->rows;
  tiling->count = tiling->stack.count * tiling->across * tiling->down;
}

bool tni_plan_tiles(tni_tiling *tiling, const tni_walk *walk, int32_t outputs, int64_t depth) {
  int32_t axis = crossing_axis(walk, outputs);
  if (walk->sizes[0] < SHORTEST_ROW || walk->count == 0) return false;
  int64_t total = 0;
  int64_t narrowest = sizeof(tni_element);
  tiling->crossing = 0;
  for (int32_t array = outputs; array < walk->arrays; array++) {
    if (!is_closer(walk->steps[array], axis, 0)) continue;
    tiling->crossing |= 1u << array;
    total += tni_element_bytes(walk->dtypes[array]);
    narrowest = least(narrowest, tni_element_bytes(walk->dtypes[array]));
  }
  if (total == 0) return false;
  tni_walk_copy(&tiling->stack, walk);
  tni_walk_split(&tiling->stack, 1u | 1u << axis, &tiling->plane);
  size_tiles(tiling, TNI_TILE_BYTES / total, depth / narrowest);
  return true;
}

void tni_find_tile(const tni_tiling *tiling, int64_t number, tni_walk *tile) {
  const tni_walk *plane = &tiling->plane;
  int64_t band = number / tiling->across;
  int64_t left = number % tiling->across * tiling->columns;
  int64_t top = band % tiling->down * tiling->rows;
  tni_cursor corner;
  tni_cursor_seek(&corner, &tiling->stack, NULL, band / tiling->down);
  tni_walk_copy(tile, plane);
  tile->sizes[0] = least(tiling->columns, plane->sizes[0] - left);
  tile->sizes[1] = least(tiling->rows, plane->sizes[1] - top);
  tile->count = tile->sizes[0] * tile->sizes[1];
  for (int32_t array = 0; array < plane->arrays; array++)
    tile->data[array] =
        corner.data[array] + left * plane->steps[array][0] + top * plane->steps[array][1];
}

void tni_turn_tile(tni_walk *tile, int32_t array, char *to, int64_t step) {
  _Alignas(64) char gathered[TNI_TILE_BYTES];
  int64_t *steps = tile->steps[array];
  int64_t columns = tile->sizes[0], rows = tile->sizes[1];
  int64_t bytes = tni_element_bytes(tile->dtypes[array]);
  tni_transposer *transpose = tni_transposer_of(bytes);
  if (steps[1] == bytes && steps[0] % CONFLICT_BYTES != 0) {
    transpose(to, step, tile->data[array], steps[0], rows, columns);
  } else {
    tni_plane_copy_of(tile->dtypes[array])(gathered, (int64_t[]){bytes, rows * bytes},
                                           tile->data[array], (int64_t[]){steps[1], steps[0]}, rows,
                                           columns);
    transpose(to, step, gathered, rows * bytes, rows, columns);
  }
  tile->data[array] = to;
  steps[0] = bytes;
  steps[1] = step;
}
