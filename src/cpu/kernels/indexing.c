/* Reads and writes through a tensor of indices.
 *
 * All of them walk the positions of a `plain` tensor. At each, `index` replaces the coordinate on
 * one axis, which gives an element of the `indexed` tensor. A vector of indices is one that is
 * broadcast over the other axes, and whole rows then move at once. */
#include <inttypes.h>
#include <string.h>

#include "cpu/copy.h"
#include "cpu/threads.h"
#include "cpu/walk.h"
#include "generated/natives.h"
#include "shape/rules.h"

enum { PLAIN, INDEXED, INDEX, ARRAYS };

/* Steps are in bytes. */
typedef struct row {
  char *data[ARRAYS];
  int64_t steps[ARRAYS];
  int64_t count;
  int64_t axis_size, axis_step; /* of the indexed axis */
} row;

static inline bool is_outside(int64_t index, int64_t size) {
  return (uint64_t)index >= (uint64_t)size;
}

/* Whether a row has one index throughout, and no gaps between its elements. */
static inline bool is_run(const row *at, int64_t bytes) {
  return at->steps[INDEX] == 0 && at->steps[PLAIN] == bytes && at->steps[INDEXED] == bytes;
}

/* Stops at an index that is out of range, and returns false. */
typedef bool row_loop(const row *given);

typedef void element_action(void *plain, void *indexed);

#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED bool act_on_each(row at, element_action *act) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < at.count; i++) {
    int64_t index = *(int64_t *)(at.data[INDEX] + i * at.steps[INDEX]);
    if (is_outside(index, at.axis_size)) return false;
    act(at.data[PLAIN] + i * at.steps[PLAIN],
        at.data[INDEXED] + i * at.steps[INDEXED] + index * at.axis_step);
  }
  return true;
}

SPECIALISED bool act_on_row(row at, int64_t bytes, element_action *act) {
  if (at.steps[INDEX] == sizeof(int64_t) && at.steps[PLAIN] == bytes && at.steps[INDEXED] == 0 &&
      at.axis_step == bytes)
    return act_on_each(at, act); /* the same loop, but compiled with these steps known */
  if (!is_run(&at, bytes)) return act_on_each(at, act);
  int64_t index = *(int64_t *)at.data[INDEX];
  if (is_outside(index, at.axis_size)) return false;
  char *plain = at.data[PLAIN];
  char *indexed = at.data[INDEXED] + index * at.axis_step;
#ifndef __clang__ /* which vectorises unasked, and warns where it is asked in vain */
#pragma omp simd
#endif
  for (int64_t i = 0; i < at.count; i++)
    act(plain + i * bytes, indexed + i * bytes);
  return true;
}

/* Defines a row_loop that runs `statement` on `*plain` and `*indexed`. */
#define ROW_LOOP(name, type, statement)                                                            \
  SPECIALISED void name##_element(void *plain_bytes, void *indexed_bytes) {                        \
    typedef type element;                                                                          \
    element *plain = plain_bytes;                                                                  \
    element *indexed = indexed_bytes;                                                              \
    statement;                                                                                     \
  }                                                                                                \
  static bool name(const row *at) {                                                                \
    return act_on_row(*at, sizeof(type), name##_element);                                          \
  }

/* Moves go by the element's size alone, and assume no alignment: complex numbers have less. */
#define MOVES(bytes)                                                                               \
  typedef struct bytes_##bytes {                                                                   \
    char content[bytes];                                                                           \
  } bytes_##bytes;                                                                                 \
  ROW_LOOP(read_##bytes, bytes_##bytes, *plain = *indexed)                                         \
  ROW_LOOP(write_##bytes, bytes_##bytes, *indexed = *plain)
MOVES(1)
MOVES(2)
MOVES(4)
MOVES(8)
MOVES(16)

/* Integers are unsigned, so that they wrap; `wide` keeps small ones from becoming signed ints. */
#define ARITHMETIC(name, type, wide)                                                               \
  ROW_LOOP(add_##name, type, *indexed = (type)((wide)(*indexed) + *plain))                         \
  ROW_LOOP(multiply_##name, type, *indexed = (type)((wide)(*indexed) * *plain))
ROW_LOOP(add_logical, uint8_t, *indexed = *indexed || *plain)
ROW_LOOP(multiply_logical, uint8_t, *indexed = *indexed && *plain)
ARITHMETIC(u8, uint8_t, uint32_t)
ARITHMETIC(u16, uint16_t, uint32_t)
ARITHMETIC(u32, uint32_t, uint32_t)
ARITHMETIC(u64, uint64_t, uint64_t)
ARITHMETIC(f32, float, float)
ARITHMETIC(f64, double, double)
ARITHMETIC(c64, float _Complex, float _Complex)
ARITHMETIC(c128, double _Complex, double _Complex)

typedef enum action { READ, WRITE, ADD, MULTIPLY, ACTIONS } action;

#define LOOPS(bytes, name)                                                                         \
  { read_##bytes, write_##bytes, add_##name, multiply_##name }
static row_loop *const loops[TNI_DTYPE_END][ACTIONS] = {
    [TN_BOOL] = LOOPS(1, logical),    [TN_UINT8] = LOOPS(1, u8),
    [TN_INT8] = LOOPS(1, u8),         [TN_INT16] = LOOPS(2, u16),
    [TN_INT32] = LOOPS(4, u32),       [TN_INT64] = LOOPS(8, u64),
    [TN_FLOAT16] = {read_2, write_2}, [TN_BFLOAT16] = {read_2, write_2},
    [TN_FLOAT32] = LOOPS(4, f32),     [TN_FLOAT64] = LOOPS(8, f64),
    [TN_COMPLEX64] = LOOPS(8, c64),   [TN_COMPLEX128] = LOOPS(16, c128),
};

typedef struct job {
  tni_walk walk;
  action action;
  tn_dtype dtype;
  int64_t axis_size, axis_step;
  atomic_bool failed;
  /* Threads share out one axis of the walk in blocks; -1 if none can be. */
  int32_t shared_axis;
  int64_t block;
} job;

static bool read_run(const row *at) {
  int64_t index = *(int64_t *)at->data[INDEX];
  if (is_outside(index, at->axis_size)) return false;
  memcpy(at->data[PLAIN], at->data[INDEXED] + index * at->axis_step,
         (size_t)(at->count * at->steps[PLAIN]));
  return true;
}

static row row_of(const job *job, const tni_walk *walk) {
  row at = {.count = walk->sizes[0], .axis_size = job->axis_size, .axis_step = job->axis_step};
  for (int array = 0; array < ARRAYS; array++)
    at.steps[array] = walk->steps[array][0];
  return at;
}

/* Leaves a walk that visits the starts of the rows. */
static void drop_innermost_axis(tni_walk *walk) {
  walk->count /= walk->sizes[0];
  walk->sizes[0] = 1;
  tni_walk_merge(walk);
}

/* Runs are read by memcpy, or as single elements if they are as short as one. */
static row_loop *choose_loop(const job *job, tni_walk *walk) {
  static row_loop *const reads[] = {[2] = read_2, [4] = read_4, [8] = read_8, [16] = read_16};
  row at = row_of(job, walk);
  if (job->action != READ || !is_run(&at, tni_element_bytes(job->dtype)))
    return loops[job->dtype][job->action];
  int64_t bytes = at.count * at.steps[PLAIN];
  if (bytes > 16 || !reads[bytes]) return read_run;
  drop_innermost_axis(walk);
  return reads[bytes];
}

static bool run_rows(const job *job, tni_walk *walk) {
  tni_walk_merge(walk);
  row_loop *loop = choose_loop(job, walk);
  row at = row_of(job, walk);
  drop_innermost_axis(walk);
  tni_cursor cursor;
  tni_cursor_seek(&cursor, walk, NULL, 0);
  for (int64_t done = 0; done < walk->count; done += walk->sizes[0]) {
    for (int64_t i = 0; i < walk->sizes[0]; i++) {
      for (int array = 0; array < ARRAYS; array++)
        at.data[array] = cursor.data[array] + i * walk->steps[array][0];
      if (!loop(&at)) return false;
    }
    tni_cursor_advance(&cursor, walk, walk->sizes[0]);
  }
  return true;
}

static void run_blocks(void *context, int64_t begin, int64_t end) {
  job *job = context;
  tni_walk walk = job->walk;
  int32_t axis = job->shared_axis;
  if (axis >= 0) {
    int64_t first = begin * job->block;
    int64_t size =
        (end * job->block < walk.sizes[axis] ? end * job->block : walk.sizes[axis]) - first;
    for (int array = 0; array < ARRAYS; array++)
      walk.data[array] += first * walk.steps[array][axis];
    walk.count = walk.count / walk.sizes[axis] * size;
    walk.sizes[axis] = size;
  }
  if (!run_rows(job, &walk)) job->failed = true;
}

/* Writes collide only along the indexed axis, so one thread takes all of that, in order. The
 * innermost axis is shared in blocks of several cache lines. */
static void run_job(job *job, int32_t indexed_axis) {
  enum { INNER_BLOCK_BYTES = 256, ENOUGH_BLOCKS = 16 };
  int64_t bytes = tni_element_bytes(job->dtype);
  int64_t blocks = 1;
  job->shared_axis = -1;
  for (int32_t axis = job->walk.rank - 1; axis >= 0 && blocks < ENOUGH_BLOCKS; axis--) {
    int64_t block = axis == 0 ? INNER_BLOCK_BYTES / bytes : 1;
    int64_t count = (job->walk.sizes[axis] + block - 1) / block;
    if (count <= blocks || (axis == indexed_axis && job->action != READ)) continue;
    job->shared_axis = axis;
    job->block = block;
    blocks = count;
  }
  tni_parallel_for(blocks, job->walk.count / blocks, run_blocks, job);
}

typedef struct range_check {
  tni_walk walk;
  int64_t size;
  atomic_bool failed;
} range_check;

/* A sign bit is set in an index or in `size - 1 - index` just if the index is out of range. */
static bool all_inside(const int64_t *indices, int64_t count, int64_t size) {
  uint64_t signs = 0;
#pragma omp simd reduction(| : signs)
  for (int64_t i = 0; i < count; i++)
    signs |= (uint64_t)indices[i] | ((uint64_t)size - 1 - (uint64_t)indices[i]);
  return signs >> 63 == 0;
}

static const int64_t *first_outside(const range_check *check, int64_t begin, int64_t end) {
  const tni_walk *walk = &check->walk;
  tni_cursor cursor;
  tni_cursor_seek(&cursor, walk, NULL, begin);
  while (begin < end) {
    int64_t count = tni_cursor_row_left(&cursor, walk);
    if (count > end - begin) count = end - begin;
    bool cleared = walk->steps[0][0] == sizeof(int64_t) &&
                   all_inside((const int64_t *)cursor.data[0], count, check->size);
    for (int64_t i = 0; !cleared && i < count; i++) {
      const int64_t *index = (const int64_t *)(cursor.data[0] + i * walk->steps[0][0]);
      if (is_outside(*index, check->size)) return index;
    }
    tni_cursor_advance(&cursor, walk, count);
    begin += count;
  }
  return NULL;
}

static void check_part(void *context, int64_t begin, int64_t end) {
  range_check *check = context;
  if (first_outside(check, begin, end)) check->failed = true;
}

static tn_error *check_range(const tn_tensor *index, const tn_tensor *indexed, int32_t axis) {
  int64_t distinct[TN_MAX_RANK];
  for (int32_t i = 0; i < index->spec.rank; i++)
    distinct[i] = index->strides[i] == 0 ? 1 : index->spec.sizes[i];
  range_check check;
  check.size = indexed->spec.rank ? indexed->spec.sizes[axis] : 1;
  atomic_init(&check.failed, false);
  tni_walk_start(&check.walk, (tn_ints){distinct, index->spec.rank});
  tni_walk_add(&check.walk, index, NULL);
  tni_walk_merge(&check.walk);
  tni_parallel_for(check.walk.count, 1, check_part, &check);
  if (!check.failed) return NULL;
  return tni_fail(
      TN_ERROR_INDEX, "index %" PRId64 " is out of range for axis %d of input %s, of size %" PRId64,
      *first_outside(&check, 0, check.walk.count), axis, tni_describe(indexed).text, check.size);
}

typedef struct request {
  action action;
  bool by_vector; /* the index runs along `axis` alone; otherwise it gives the sizes to walk */
  int32_t axis;
  const tn_tensor *index; /* of int64 */
} request;

/* Adds an array that is read from the corner of `tensor`, whatever the sizes of the walk. */
static void add_corner(tni_walk *walk, const tn_tensor *tensor) {
  int64_t *steps = walk->steps[walk->arrays];
  tni_walk_add(walk, NULL, tni_data(tensor));
  for (int32_t axis = 0; axis < tensor->spec.rank; axis++)
    steps[walk->rank - 1 - axis] = tensor->strides[axis] * tni_element_bytes(tensor->spec.dtype);
}

/* False if an index is out of range. */
static bool run_request(const request *request, const tn_tensor *indexed, const tn_tensor *plain) {
  const tn_tensor *index = request->index;
  job job;
  job.action = request->action;
  job.dtype = indexed->spec.dtype;
  tni_walk *walk = &job.walk;
  tni_walk_start(walk, tni_spec_sizes(request->by_vector ? &plain->spec : &index->spec));
  int32_t axis = walk->rank - 1 - request->axis;
  add_corner(walk, plain);
  add_corner(walk, indexed);
  job.axis_size = indexed->spec.rank ? indexed->spec.sizes[request->axis] : 1;
  job.axis_step = walk->steps[INDEXED][axis];
  walk->steps[INDEXED][axis] = 0;
  if (request->by_vector) {
    tni_walk_add(walk, NULL, tni_data(index));
    if (index->spec.rank) walk->steps[INDEX][axis] = index->strides[0] * (int64_t)sizeof(int64_t);
  } else {
    add_corner(walk, index);
  }
  atomic_init(&job.failed, false);
  run_job(&job, axis);
  return !job.failed;
}

/* The 16-bit floating dtypes accumulate in float32, and are rounded once. */
static tn_error *run_widened(const request *request, tn_tensor *indexed, const tn_tensor *plain) {
  tn_tensor *total = NULL;
  tn_tensor *terms = NULL;
  tn_error *error = tni_contiguous_as(indexed, TN_FLOAT32, &total);
  if (!error) error = tni_contiguous_as(plain, TN_FLOAT32, &terms);
  if (!error) {
    run_request(request, total, terms);
    tni_copy_elements(indexed, total);
  }
  tn_release(total);
  tn_release(terms);
  return error;
}

/* A read goes from `source` at the indices to `target`, and any other action the other way. */
static tn_error *transfer(action action, bool by_vector, tn_tensor *target, const tn_tensor *source,
                          int64_t dim, const tn_tensor *index) {
  if (index->numel == 0) return NULL;
  const tn_tensor *indexed = action == READ ? source : target;
  const tn_tensor *plain = action == READ ? target : source;
  request request = {.action = action, .by_vector = by_vector, .index = index};
  TNI_TRY(tni_resolve_axis(dim, indexed->spec.rank, &request.axis));
  tn_tensor *widened = NULL;
  if (index->spec.dtype != TN_INT64) {
    TNI_TRY(tni_contiguous_as(index, TN_INT64, &widened));
    request.index = widened;
  }
  /* A read finds a bad index as it goes. A write looks first, so as to leave nothing half done. */
  bool done = action == READ && plain->numel > 0 && run_request(&request, indexed, plain);
  tn_error *error = done ? NULL : check_range(request.index, indexed, request.axis);
  if (!error && action != READ && plain->numel > 0) {
    if (loops[indexed->spec.dtype][action])
      run_request(&request, indexed, plain);
    else
      error = run_widened(&request, target, plain);
  }
  tn_release(widened);
  return error;
}

tn_error *tni_cpu_index_select(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                               const tn_tensor *index) {
  return transfer(READ, true, results[0], input, dim, index);
}

tn_error *tni_cpu_index_add(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                            const tn_tensor *source) {
  return transfer(ADD, true, results[0], source, dim, index);
}

tn_error *tni_cpu_gather(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                         const tn_tensor *index) {
  return transfer(READ, false, results[0], input, dim, index);
}

tn_error *tni_cpu_scatter(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                          const tn_tensor *src) {
  return transfer(WRITE, false, results[0], src, dim, index);
}

tn_error *tni_cpu_scatter_add(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                              const tn_tensor *src) {
  return transfer(ADD, false, results[0], src, dim, index);
}

tn_error *tni_cpu_scatter_multiply(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                                   const tn_tensor *src) {
  return transfer(MULTIPLY, false, results[0], src, dim, index);
}
