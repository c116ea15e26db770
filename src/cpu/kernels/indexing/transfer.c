#include "cpu/kernels/indexing/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cpu/copy.h"
#include "cpu/kernels/indexing/row_loop.h"
#include "cpu/kernels/lines.h"
#include "cpu/threads.h"

typedef struct job {
  const tni_transfer *transfer;
  atomic_bool failed;
  /* Threads share out one axis of the walk in blocks; -1 if none can be. */
  int32_t shared_axis;
  int64_t block;
} job;

/* Removes the innermost axis from `walk`, and gives its size and steps. */
static int64_t take_axis(tni_walk *walk, int64_t *steps) {
  int64_t size = walk->sizes[0];
  for (int array = 0; array < TNI_TRANSFER_ARRAYS; array++)
    steps[array] = walk->steps[array][0];
  walk->count /= size;
  walk->sizes[0] = 1;
  tni_walk_merge(walk);
  return size;
}

/* A row with one index and no gaps moves whole, and as one element if it is as short as one. */
static tni_row_loop *choose_loop(tni_action action, tni_walk *walk) {
  tn_dtype dtype = walk->dtypes[TNI_PLAIN];
  if (dtype != walk->dtypes[TNI_INDEXED])
    return dtype == TN_FLOAT32 ? TNI_FOR_ISA(tni_float_rows)->add_f32_to_f64
                               : TNI_FOR_OTHER_DTYPE(tni_float_rows)->add_c64_to_c128;
  int64_t bytes = tni_element_bytes(dtype);
  if (action > TNI_WRITE || walk->steps[TNI_INDEX][0] != 0 || walk->steps[TNI_PLAIN][0] != bytes ||
      walk->steps[TNI_INDEXED][0] != bytes)
    return tni_row_loop_for(action, dtype);
  tni_row_loop *as_element = tni_move_loop(action, walk->sizes[0] * bytes);
  if (!as_element) return tni_run_loop(action);
  int64_t steps[TNI_TRANSFER_ARRAYS];
  take_axis(walk, steps);
  return as_element;
}

/* Rows that share a page go to one thread, if that leaves runs enough for every lot. */
static int lot_shift_for(const tni_transfer *transfer) {
  enum { PAGE_BYTES = 4096, ENOUGH_RUNS = 16 * TNI_LOTS };
  int shift = 0;
  while (transfer->axis_size >> shift >= 2 * ENOUGH_RUNS &&
         llabs(transfer->axis_step) < PAGE_BYTES >> shift)
    shift++;
  return shift;
}

static bool run_rows(const tni_transfer *transfer, tni_walk *walk, uint32_t other_lots) {
  tni_walk_merge(walk);
  tni_row_loop *loop = choose_loop(transfer->action, walk);
  tni_rows rows = {
      .axis_size = transfer->axis_size, .axis_step = transfer->axis_step, .other_lots = other_lots};
  if (other_lots) rows.lot_shift = lot_shift_for(transfer);
  rows.length = take_axis(walk, rows.steps);
  rows.count = take_axis(walk, rows.row_steps);
  tni_cursor cursor;
  tni_cursor_seek(&cursor, walk, NULL, 0);
  for (int64_t done = 0; done < walk->count; done++) {
    for (int array = 0; array < TNI_TRANSFER_ARRAYS; array++)
      rows.data[array] = cursor.data[array];
    if (!loop(&rows)) return false;
    tni_cursor_advance(&cursor, walk, 1);
  }
  return true;
}

static void run_blocks(void *context, int64_t begin, int64_t end) {
  job *job = context;
  tni_walk walk = job->transfer->walk;
  int32_t axis = job->shared_axis;
  if (axis >= 0) {
    int64_t first = begin * job->block;
    int64_t size = tni_part_size(walk.sizes[axis], first, (end - begin) * job->block);
    for (int array = 0; array < TNI_TRANSFER_ARRAYS; array++)
      walk.data[array] += first * walk.steps[array][axis];
    walk.count = walk.count / walk.sizes[axis] * size;
    walk.sizes[axis] = size;
  }
  if (!run_rows(job->transfer, &walk, 0)) job->failed = true;
}

static void run_lots(void *context, int64_t begin, int64_t end) {
  job *job = context;
  tni_walk walk = job->transfer->walk;
  uint32_t others = ((1U << TNI_LOTS) - (1U << end)) | ((1U << begin) - 1);
  if (!run_rows(job->transfer, &walk, others)) job->failed = true;
}

/* Whether there are many rows that each have one index, and are long enough to be worth dealing
 * out by it. Cutting each row instead leaves threads short runs, which prefetch into each other. */
static bool suits_lots(const tni_transfer *transfer) {
  enum { SHORTEST_BYTES = 128, MANY_ROWS = 4 * TNI_LOTS };
  const tni_walk *walk = &transfer->walk;
  return walk->steps[TNI_INDEX][0] == 0 && walk->count / walk->sizes[0] >= MANY_ROWS &&
         transfer->axis_size >= MANY_ROWS &&
         walk->sizes[0] * tni_element_bytes(walk->dtypes[TNI_PLAIN]) >= SHORTEST_BYTES;
}

/* Writes collide only along axes that do not move through the indexed array, so one thread takes
 * all of those, in order, or all that have one index. The innermost axis is shared in blocks of
 * several cache lines. */
bool tni_run_transfer(tni_transfer *transfer) {
  enum { INNER_BLOCK_BYTES = 256, ENOUGH_BLOCKS = 16 };
  tni_walk *walk = &transfer->walk;
  if (walk->count == 0) return true;
  tni_walk_merge(walk);
  bool may_collide = transfer->action != TNI_READ && !transfer->distinct;
  job job = {.transfer = transfer, .shared_axis = -1};
  int64_t blocks = 1;
  for (int32_t axis = walk->rank - 1; axis >= 0 && blocks < ENOUGH_BLOCKS; axis--) {
    int64_t block = axis ? 1 : INNER_BLOCK_BYTES / tni_element_bytes(walk->dtypes[TNI_PLAIN]);
    int64_t count = tni_parts_covering(walk->sizes[axis], block);
    if (count <= blocks || (may_collide && walk->steps[TNI_INDEXED][axis] == 0)) continue;
    job.shared_axis = axis;
    job.block = block;
    blocks = count;
  }
  if (may_collide && job.shared_axis <= 0 && suits_lots(transfer))
    tni_parallel_for(TNI_LOTS, walk->count / TNI_LOTS, run_lots, &job);
  else
    tni_parallel_for(blocks, walk->count / blocks, run_blocks, &job);
  return !job.failed;
}

/* A view of `tensor` in which each broadcast axis has one element. */
static tni_view without_repeats(const tn_tensor *tensor) {
  tni_view view = tni_view_of(tensor);
  for (int32_t axis = 0; axis < view.spec.rank; axis++)
    if (view.strides[axis] == 0 && view.spec.sizes[axis] > 1) view.spec.sizes[axis] = 1;
  return view;
}

typedef struct range_check {
  tni_walk walk;
  int64_t least, size;
  atomic_bool failed;
} range_check;

/* A sign bit is set in `index - least` or in `most - index` just if the index is out of range. */
static bool all_inside(const int64_t *indices, int64_t count, uint64_t least, uint64_t most) {
  uint64_t signs = 0;
#pragma omp simd reduction(| : signs)
  for (int64_t i = 0; i < count; i++)
    signs |= ((uint64_t)indices[i] - least) | (most - (uint64_t)indices[i]);
  return signs >> 63 == 0;
}

static const int64_t *find_outside(const range_check *check, int64_t begin, int64_t end) {
  const tni_walk *walk = &check->walk;
  tni_cursor cursor;
  tni_cursor_seek(&cursor, walk, NULL, begin);
  while (begin < end) {
    int64_t count = tni_part_size(end, begin, tni_cursor_row_left(&cursor, walk));
    bool cleared = walk->steps[0][0] == sizeof(int64_t) &&
                   all_inside((const int64_t *)cursor.data[0], count, (uint64_t)check->least,
                              (uint64_t)check->size - 1);
    for (int64_t i = 0; !cleared && i < count; i++) {
      const int64_t *index = (const int64_t *)(cursor.data[0] + i * walk->steps[0][0]);
      if (*index < check->least || *index >= check->size) return index;
    }
    tni_cursor_advance(&cursor, walk, count);
    begin += count;
  }
  return NULL;
}

static void check_part(void *context, int64_t begin, int64_t end) {
  range_check *check = context;
  if (find_outside(check, begin, end)) check->failed = true;
}

const int64_t *tni_first_outside(const tn_tensor *index, int64_t least, int64_t size) {
  range_check check;
  check.least = least;
  check.size = size;
  atomic_init(&check.failed, false);
  tni_view distinct = without_repeats(index);
  tni_walk_start(&check.walk, tni_spec_sizes(&distinct.spec));
  tni_walk_add(&check.walk, index, NULL);
  tni_walk_merge(&check.walk);
  tni_parallel_for(check.walk.count, 1, check_part, &check);
  return check.failed ? find_outside(&check, 0, check.walk.count) : NULL;
}

tn_error *tni_bad_index(int64_t index, const char *name, const tn_tensor *indexed, int32_t axis) {
  return tni_fail(TN_ERROR_INDEX,
                  "index %" PRId64 " is out of range for axis %d of %s %s, of size %" PRId64, index,
                  axis, name, tni_describe(indexed).text,
                  indexed->spec.rank ? indexed->spec.sizes[axis] : 1);
}

tn_error *tni_converted(const tn_tensor *source, tn_dtype dtype, tn_tensor **converted) {
  if (source->spec.dtype == dtype) {
    *converted = tn_keep((tn_tensor *)source);
    return NULL;
  }
  tni_view view = without_repeats(source);
  tn_tensor *distinct;
  TNI_TRY(tni_tensor_over(source->storage, &view, &distinct));
  tn_tensor *dense = NULL;
  tn_error *error = tni_contiguous_as(distinct, dtype, &dense);
  tn_release(distinct);
  if (error) return error;
  view = tni_view_of(dense);
  for (int32_t axis = 0; axis < view.spec.rank; axis++) {
    if (view.spec.sizes[axis] != source->spec.sizes[axis]) view.strides[axis] = 0;
    view.spec.sizes[axis] = source->spec.sizes[axis];
  }
  error = tni_tensor_over(dense->storage, &view, converted);
  tn_release(dense);
  return error;
}

typedef struct passage {
  tni_mover *move;
  const void *context;
  const tni_spec *walked;
} passage;

/* Converts just the elements that the indices reach. */
static tn_error *copy_reached(const passage *way, tn_tensor *to, const tn_tensor *from) {
  tni_spec spec = *way->walked;
  spec.dtype = from->spec.dtype;
  tn_tensor *reached, *converted = NULL;
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &spec, NULL, &reached));
  tn_error *error = way->move(way->context, TNI_READ, from, reached);
  if (!error) error = tni_converted(reached, to->spec.dtype, &converted);
  if (!error) error = way->move(way->context, TNI_WRITE, to, converted);
  tn_release(reached);
  tn_release(converted);
  return error;
}

/* The rest of the wide copy is never touched, so the time does not depend on the target's size. */
static tn_error *combine_few(const passage *way, tni_action action, tn_tensor *target,
                             const tn_tensor *terms) {
  tni_spec spec = target->spec;
  spec.dtype = terms->spec.dtype;
  tn_tensor *wide;
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &spec, NULL, &wide));
  tn_error *error = copy_reached(way, wide, target);
  if (!error) error = way->move(way->context, action, wide, terms);
  if (!error) error = copy_reached(way, target, wide);
  tn_release(wide);
  return error;
}

static tn_error *combine_all(const passage *way, tni_action action, tn_tensor *target,
                             const tn_tensor *terms, tn_dtype dtype) {
  tn_tensor *totals;
  TNI_TRY(tni_converted(target, dtype, &totals));
  tn_error *error = way->move(way->context, action, totals, terms);
  if (!error && totals != target) tni_copy_elements(target, totals);
  tn_release(totals);
  return error;
}

tn_error *tni_write_through(tni_mover *move, const void *context, tni_action action,
                            tn_tensor *target, const tn_tensor *plain, const tni_spec *walked) {
  /* With LONG_SUM terms for each total, a wide copy of the totals costs next to nothing. With FEW
   * totals for each term, it costs more than four more transfers do. */
  enum { LONG_SUM = 128, FEW = 16 };
  int64_t count = tni_spec_numel(walked);
  tn_dtype dtype = target->spec.dtype;
  bool widens = action > TNI_WRITE && (dtype == TN_FLOAT16 || dtype == TN_BFLOAT16);
  if (widens) dtype = TN_FLOAT32;
  tn_tensor *terms;
  TNI_TRY(tni_converted(plain, dtype, &terms));
  if (action == TNI_ADD && tni_is_inexact(dtype) && count / LONG_SUM >= target->numel)
    dtype = tn_dtype_promote(dtype, TN_FLOAT64);
  passage way = {move, context, walked};
  tn_error *error = widens && count < target->numel / FEW
                        ? combine_few(&way, action, target, terms)
                        : combine_all(&way, action, target, terms, dtype);
  tn_release(terms);
  return error;
}
