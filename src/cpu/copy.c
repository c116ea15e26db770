#include "cpu/copy.h"

#include "cpu/cast.h"
#include "cpu/streaming.h"
#include "cpu/threads.h"
#include "cpu/tiles.h"
#include "generated/natives.h"
#include "tensor/layout.h"

enum { TILE_DEPTH = 256 /* bytes */ };

/* A call to copy a row costs about as much as a short row's elements one by one. A run of cells
 * stays in the first cache while it is passed over. */
enum { SHORT_ROW = 8, LONG_RUN = 32, LARGEST_CELL = 64, RUN_ELEMENTS = 4096 };

/* The arrays are the destination and the source. */
typedef struct job {
  tni_walk walk, plane;
  tni_tiling tiling;
  tni_cast_loop *cast;
  int64_t in_cell[LARGEST_CELL][2]; /* the offset of each position, where the plane is a cell */
} job;

/* Copies `rows` rows of one plane, each of `length` elements. */
static void copy_plane(const job *job, char *const *data, int64_t length, int64_t rows) {
  const tni_walk *walk = &job->walk;
  const int64_t *to = walk->steps[0], *from = walk->steps[1];
  if (rows == 1) {
    job->cast(data[0], to[0], data[1], from[0], length);
  } else if (walk->dtypes[0] == walk->dtypes[1] && job->cast != tni_stream) {
    tni_plane_copy_of(walk->dtypes[0])(data[0], to, data[1], from, length, rows);
  } else {
    for (int64_t row = 0; row < rows; row++)
      job->cast(data[0] + row * to[1], to[0], data[1] + row * from[1], from[0], length);
  }
}

static void copy_rows(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  const tni_walk *walk = &job->walk;
  for (tni_span span; begin < end; begin += span.length * span.rows) {
    tni_cursor cursor;
    tni_cursor_seek(&cursor, walk, NULL, begin);
    span = tni_cursor_span(&cursor, walk, end - begin);
    copy_plane(job, cursor.data, span.length, span.rows);
  }
  if (job->cast == tni_stream) tni_finish_streaming();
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

static void copy_tiles(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  _Alignas(64) char turned[TNI_TILE_BYTES];
  int64_t bytes = tni_element_bytes(job->walk.dtypes[1]);
  bool is_direct = job->walk.dtypes[0] == job->walk.dtypes[1] && job->walk.steps[0][0] == bytes &&
                   job->cast != tni_stream;
  for (int64_t number = begin; number < end; number++) {
    tni_walk tile;
    tni_find_tile(&job->tiling, number, &tile);
    const int64_t *to = tile.steps[0];
    int64_t row_bytes = tile.sizes[0] * bytes;
    tni_turn_tile(&tile, 1, is_direct ? tile.data[0] : turned, is_direct ? to[1] : row_bytes);
    for (int64_t row = 0; row < tile.sizes[1] && !is_direct; row++)
      job->cast(tile.data[0] + row * to[1], to[0], turned + row * row_bytes, bytes, tile.sizes[0]);
  }
  if (job->cast == tni_stream) tni_finish_streaming();
}

static void copy_walk(job *job) {
  tni_walk *walk = &job->walk;
  if (walk->count == 0) return;
  tni_walk_sort(walk);
  tni_walk_merge(walk);
  bool tiles = tni_plan_tiles(&job->tiling, walk, 1, TILE_DEPTH);
  bool streams = walk->dtypes[0] == walk->dtypes[1] &&
                 (tiles || walk->steps[1][0] == walk->steps[0][0]) && tni_should_stream(walk, 0);
  job->cast = streams ? tni_stream : tni_cast_between(walk->dtypes[0], walk->dtypes[1]);
  if (tiles)
    tni_parallel_for(job->tiling.count, 2 * walk->count / job->tiling.count, copy_tiles, job);
  else if (split_off_cells(job))
    tni_parallel_for(walk->count, 2 * job->plane.count, copy_cells, job);
  else
    tni_parallel_for(walk->count, 1, copy_rows, job);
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
