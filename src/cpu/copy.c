#include "cpu/copy.h"

#include <stdlib.h>

#include "cpu/cast.h"
#include "cpu/threads.h"
#include "cpu/walk.h"
#include "generated/natives.h"
#include "tensor/layout.h"

/* The side of a square that stays in the first cache. */
enum { TILE = 32 };

/* A call to copy a row costs about as much as a short row's elements one by one. A run of cells
 * stays in the first cache while it is passed over. */
enum { SHORT_ROW = 8, LONG_RUN = 32, LARGEST_CELL = 64, RUN_ELEMENTS = 4096 };

/* The arrays are the destination and the source. */
typedef struct job {
  tni_walk walk, plane;
  tni_cast_loop *cast;
  int64_t in_cell[LARGEST_CELL][2]; /* the offset of each position, where the plane is a cell */
} job;

static void copy_rows(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  const tni_walk *walk = &job->walk;
  const int64_t *to = walk->steps[0];
  const int64_t *from = walk->steps[1];
  while (begin < end) {
    tni_cursor cursor;
    tni_cursor_seek(&cursor, walk, NULL, begin);
    int64_t count = tni_cursor_row_left(&cursor, walk);
    if (count > end - begin) count = end - begin;
    job->cast(cursor.data[0], to[0], cursor.data[1], from[0], count);
    begin += count;
    if (cursor.index[0] > 0 || begin == end) continue;
    /* The whole rows that follow in this plane need no cursor. */
    for (int64_t row = 1; cursor.index[1] + row < walk->sizes[1] && count <= end - begin; row++) {
      job->cast(cursor.data[0] + row * to[1], to[0], cursor.data[1] + row * from[1], from[0],
                count);
      begin += count;
    }
  }
}

/* An item is a cell. Each position of a run of cells is one strided copy. */
static void copy_cells(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  const tni_walk *walk = &job->walk;
  int64_t longest = RUN_ELEMENTS / job->plane.count;
  tni_cursor cursor;
  tni_cursor_seek(&cursor, walk, NULL, begin);
  for (int64_t count; begin < end; begin += count) {
    count = tni_cursor_row_left(&cursor, walk);
    if (count > end - begin) count = end - begin;
    if (count > longest) count = longest;
    for (int64_t i = 0; i < job->plane.count; i++)
      job->cast(cursor.data[0] + job->in_cell[i][0], walk->steps[0][0],
                cursor.data[1] + job->in_cell[i][1], walk->steps[1][0], count);
    tni_cursor_advance(&cursor, walk, count);
  }
}

/* Where rows are short and an axis not far outside them is long, makes the axes within that one a
 * cell, so that the copies run along it. Returns whether it did. */
static bool split_off_cells(job *job) {
  tni_walk *walk = &job->walk;
  bool gathers = walk->steps[1][0] != walk->steps[0][0];
  if (walk->rank == 1 || walk->sizes[0] > (gathers ? 2 * SHORT_ROW : SHORT_ROW)) return false;
  int32_t axis = 1;
  int64_t cell = walk->sizes[0];
  while (axis + 1 < walk->rank && walk->sizes[axis] < LONG_RUN &&
         cell * walk->sizes[axis] <= LARGEST_CELL)
    cell *= walk->sizes[axis++];
  if (walk->sizes[axis] < 2 * walk->sizes[0] || walk->sizes[axis] < SHORT_ROW) return false;
  tni_walk_split(walk, (1u << axis) - 1, &job->plane);
  tni_cursor cursor;
  tni_cursor_seek(&cursor, &job->plane, NULL, 0);
  for (int64_t i = 0; i < cell; i++) {
    for (int32_t array = 0; array < 2; array++)
      job->in_cell[i][array] = cursor.data[array] - job->plane.data[array];
    tni_cursor_advance(&cursor, &job->plane, 1);
  }
  return true;
}

static int64_t band_count(const tni_walk *plane) {
  return (plane->sizes[1] + TILE - 1) / TILE;
}

/* Rows that are a power of two apart compete for a few sets of the cache, so a tile is read whole,
 * in the source's own order, before any of it is written. */
static void copy_tile(const job *job, char *to, const char *from, int64_t rows, int64_t columns) {
  _Alignas(64) char tile[TILE * TILE * sizeof(tni_element)];
  const int64_t *to_steps = job->plane.steps[0];
  const int64_t *from_steps = job->plane.steps[1];
  tn_dtype dtype = job->plane.dtypes[1];
  int64_t bytes = tni_element_bytes(dtype);
  tni_cast_loop *read = tni_cast_between(dtype, dtype);
  for (int64_t column = 0; column < columns; column++)
    read(tile + column * TILE * bytes, bytes, from + column * from_steps[0], from_steps[1], rows);
  for (int64_t row = 0; row < rows; row++)
    job->cast(to + row * to_steps[1], to_steps[0], tile + row * bytes, TILE * bytes, columns);
}

/* An item is a band of rows of one plane. */
static void copy_tiles(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  const int64_t *sizes = job->plane.sizes;
  const int64_t *to = job->plane.steps[0];
  const int64_t *from = job->plane.steps[1];
  for (int64_t item = begin; item < end; item++) {
    tni_cursor corner;
    tni_cursor_seek(&corner, &job->walk, NULL, item / band_count(&job->plane));
    int64_t top = item % band_count(&job->plane) * TILE;
    for (int64_t left = 0; left < sizes[0]; left += TILE)
      copy_tile(job, corner.data[0] + top * to[1] + left * to[0],
                corner.data[1] + top * from[1] + left * from[0],
                sizes[1] - top < TILE ? sizes[1] - top : TILE,
                sizes[0] - left < TILE ? sizes[0] - left : TILE);
  }
}

static void copy_walk(job *job) {
  tni_walk *walk = &job->walk;
  if (walk->count == 0) return;
  job->cast = tni_cast_between(walk->dtypes[0], walk->dtypes[1]);
  tni_walk_sort(walk);
  tni_walk_merge(walk);
  if (split_off_cells(job)) {
    tni_parallel_for(walk->count, 2 * job->plane.count, copy_cells, job);
    return;
  }
  const int64_t *from = walk->steps[1];
  int32_t nearest = 0;
  for (int32_t axis = 1; axis < walk->rank; axis++)
    if (from[axis] != 0 && llabs(from[axis]) < llabs(from[nearest])) nearest = axis;
  if (nearest == 0 || walk->sizes[0] <= TILE) {
    tni_parallel_for(walk->count, 1, copy_rows, job);
    return;
  }
  tni_walk_split(walk, 1u | 1u << nearest, &job->plane);
  tni_parallel_for(walk->count * band_count(&job->plane), job->plane.sizes[0] * TILE * 4,
                   copy_tiles, job);
}

static void copy_value(tn_tensor *to, const tn_value *from) {
  job job;
  tni_element number;
  tni_walk_start(&job.walk, tni_spec_sizes(&to->spec));
  tni_walk_add(&job.walk, to, NULL);
  tni_walk_add_value(&job.walk, from, to->spec.dtype, &number);
  copy_walk(&job);
}

void tni_copy_elements(tn_tensor *to, const tn_tensor *from) {
  tn_value source = tn_value_tensor((tn_tensor *)from);
  copy_value(to, &source);
}

void tni_fill_elements(tn_tensor *to, tn_value scalar) {
  copy_value(to, &scalar);
}

void tni_copy_into_part(tn_tensor *to, int64_t offset, const tn_tensor *from) {
  if (from->numel == 0) return;
  job job;
  tni_walk_start(&job.walk, tni_spec_sizes(&from->spec));
  tni_walk_add(&job.walk, to, NULL);
  tni_walk_add(&job.walk, from, NULL);
  job.walk.data[0] += offset * tni_element_bytes(to->spec.dtype);
  copy_walk(&job);
}

tn_error *tni_contiguous_as(const tn_tensor *source, tn_dtype dtype, tn_tensor **dense) {
  TNI_TRY(tni_check_strided(source, "the tensor"));
  if (source->contiguous && source->spec.dtype == dtype) {
    *dense = tn_keep((tn_tensor *)source);
    return NULL;
  }
  tni_spec spec = source->spec;
  spec.dtype = dtype;
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &spec, NULL, dense));
  tni_copy_elements(*dense, source);
  return NULL;
}

tn_error *tni_cpu_copy(tn_tensor *const *results, const tn_tensor *source) {
  tni_copy_elements(results[0], source);
  return NULL;
}

tn_error *tni_cpu_fill(tn_tensor *const *results, tn_value scalar) {
  tni_fill_elements(results[0], scalar);
  return NULL;
}
