#include "cpu/pointwise_walk.h"

#include <string.h>

#include "cpu/feed.h"
#include "cpu/streaming.h"
#include "cpu/threads.h"
#include "cpu/tiles.h"

enum {
  PIECE = 64 /* elements; threads meet at a cache line's edge */,
  TILE_DEPTH = 64 /* bytes */
};

/* Shorter rows cost less when the feed gathers them than when each is a call of the loop. */
enum { SHORTEST_ROW = 128, SHORTEST_RAGGED_ROW = 256 };

_Static_assert(TNI_MAX_ARRAYS >= TNI_MAX_RESULTS + TNI_MAX_OPERANDS, "a walk holds a formula");

typedef struct job {
  tni_runner runner;
  tni_feed_plan plan;
  tni_tiling tiling;
  tn_dtype stored;   /* of the arrays of plain rows, if the loop itself converts them */
  bool feeds_stored; /* whether the feed's blocks are of that dtype too */
  atomic_bool fault;
} job;

/* The dtype in which the loop takes an array that moves along a plain row. */
static tn_dtype plain_dtype(const job *job, int32_t array) {
  tn_dtype dtype = tni_feed_dtype(&job->plan, array);
  if (dtype == TN_BOOL || !job->stored) return dtype;
  return dtype == TN_FLOAT64 ? TN_FLOAT32 : job->stored;
}

/* Whether the loop can take the rows where they lie, so that the feed has nothing to do. */
static bool has_plain_rows(const job *job, const tni_walk *walk) {
  int64_t shortest = walk->sizes[0] & (job->plan.lanes - 1) ? SHORTEST_RAGGED_ROW : SHORTEST_ROW;
  if (walk->sizes[0] < (walk->rank > 1 ? shortest : job->plan.lanes)) return false;
  for (int32_t array = 0; array < walk->arrays; array++) {
    tn_dtype dtype = plain_dtype(job, array);
    int64_t step = walk->steps[array][0];
    if (step == 0 ? array < job->plan.outputs
                  : walk->dtypes[array] != dtype || step != tni_element_bytes(dtype))
      return false;
  }
  return true;
}

/* The last round of a ragged row goes over part of the one before it. It is computed first and
 * written last, since the outputs may be the operands. */
static bool run_ragged_row(const job *job, const tni_walk *walk, char *const *data,
                           uint32_t repeated, int64_t length) {
  _Alignas(64) char rounds[TNI_MAX_RESULTS][TNI_ROUND_BYTES];
  char *last[TNI_MAX_ARRAYS];
  int64_t lanes = job->plan.lanes, start = length - lanes;
  for (int32_t array = 0; array < walk->arrays; array++)
    last[array] =
        array < job->plan.outputs ? rounds[array] : data[array] + start * walk->steps[array][0];
  bool fault = tni_run_loop(&job->runner, last, repeated, lanes);
  fault |= tni_run_loop(&job->runner, data, repeated, length & -lanes);
  for (int32_t array = 0; array < job->plan.outputs; array++) {
    int64_t bytes = walk->steps[array][0];
    memcpy(data[array] + start * bytes, rounds[array], (size_t)(lanes * bytes));
  }
  return fault;
}

/* Runs plain rows of at least a round, of which the first starts at `starts`. */
static void run_rows(job *job, const tni_walk *walk, char *const *starts, tni_span span) {
  _Alignas(64) char rounds[TNI_MAX_OPERANDS][TNI_ROUND_BYTES];
  char *data[TNI_MAX_ARRAYS];
  int64_t moves[TNI_MAX_ARRAYS];
  int32_t outputs = job->plan.outputs, axis = span.rows > 1;
  uint32_t repeated = 0, changing = 0, stored = (uint32_t)job->stored << TNI_STORED_SHIFT;
  for (int32_t array = 0; array < walk->arrays; array++) {
    bool repeats = walk->steps[array][0] == 0;
    data[array] = repeats ? rounds[array - outputs] : starts[array];
    moves[array] = repeats ? 0 : walk->steps[array][axis];
    if (repeats) repeated |= 1u << (array - outputs);
    if (repeats && walk->steps[array][axis] != 0) changing |= 1u << (array - outputs);
  }
  bool fault = false;
  for (int64_t row = 0; row < span.rows; row++) {
    for (int32_t array = 0; array < walk->arrays && row > 0; array++)
      data[array] += moves[array];
    for (uint32_t rest = row ? changing : repeated; rest; rest &= rest - 1) {
      int32_t array = outputs + __builtin_ctz(rest);
      tn_dtype dtype = tni_feed_dtype(&job->plan, array);
      tni_cast_loop *cast = tni_cast_between(dtype, walk->dtypes[array]);
      cast(data[array], tni_element_bytes(dtype), starts[array] + row * walk->steps[array][axis], 0,
           job->plan.lanes);
    }
    fault |= span.length & (job->plan.lanes - 1)
                 ? run_ragged_row(job, walk, data, repeated | stored, span.length)
                 : tni_run_loop(&job->runner, data, repeated | stored, span.length);
  }
  if (fault) job->fault = true;
}

static void feed_loop(job *job, const tni_feed_plan *plan, int64_t begin, int64_t end) {
  uint32_t stored = job->feeds_stored ? (uint32_t)job->stored << TNI_STORED_SHIFT : 0;
  tni_feed feed;
  tni_feed_start(&feed, plan);
  tni_feed_seek(&feed, NULL, begin);
  while (feed.position < end) {
    int64_t count = tni_feed_extent(&feed, end - feed.position);
    int64_t padded = tni_feed_load(&feed, count);
    if (tni_run_loop(&job->runner, feed.data, feed.repeated | stored, padded)) job->fault = true;
    tni_feed_store(&feed, count);
    tni_feed_advance(&feed, count);
  }
}

static void run_range(job *job, const tni_feed_plan *plan, int64_t begin, int64_t end) {
  const tni_walk *walk = plan->walk;
  if (plan->may_stream || job->feeds_stored || !has_plain_rows(job, walk)) {
    feed_loop(job, plan, begin, end);
    return;
  }
  for (tni_span span; begin < end; begin += span.length * span.rows) {
    tni_cursor cursor;
    tni_cursor_seek(&cursor, walk, NULL, begin);
    span = tni_cursor_span(&cursor, walk, end - begin);
    if (span.length < plan->lanes)
      feed_loop(job, plan, begin, begin + span.length);
    else
      run_rows(job, walk, cursor.data, span);
  }
}

static void run_pieces(void *context, int64_t begin, int64_t end) {
  job *job = context;
  int64_t count = job->plan.walk->count;
  run_range(job, &job->plan, begin * PIECE, end * PIECE < count ? end * PIECE : count);
  if (job->plan.may_stream) tni_finish_streaming();
}

static void run_tiles(void *context, int64_t begin, int64_t end) {
  job *job = context;
  _Alignas(64) char turned[TNI_TILE_BYTES];
  tni_walk tile;
  tni_feed_plan plan = job->plan;
  plan.walk = &tile;
  plan.may_stream = false;
  for (int64_t number = begin; number < end; number++) {
    tni_find_tile(&job->tiling, number, &tile);
    char *room = turned;
    /* The widest elements come first, so that all are aligned. */
    for (int64_t bytes = sizeof(tni_element); bytes > 0; bytes /= 2) {
      for (uint32_t rest = job->tiling.crossing; rest; rest &= rest - 1) {
        int32_t array = __builtin_ctz(rest);
        if (tni_element_bytes(tile.dtypes[array]) != bytes) continue;
        tni_turn_tile(&tile, array, room, tile.sizes[0] * bytes);
        room += tile.count * bytes;
      }
    }
    tni_walk_merge(&tile);
    run_range(job, &plan, 0, tile.count);
  }
}

/* The first dtype among the arrays that a compiled loop of `type` can convert, if any. */
static tn_dtype find_stored(const tni_walk *walk, tni_compute type) {
  for (int32_t array = 0; array < walk->arrays; array++) {
    tn_dtype dtype = walk->dtypes[array];
    bool converts = tni_compute_type(dtype) == type && dtype != tni_compute_dtype(type);
    if (converts && walk->steps[array][0] != 0) return dtype;
  }
  return TN_NO_DTYPE;
}

/* Whether every operand holds only what the narrow integer `stored` can. */
static bool fits_stored(const job *job, const tni_bound_kernel *formula) {
  const tni_walk *walk = job->plan.walk;
  for (int32_t array = job->plan.outputs; array < walk->arrays; array++) {
    const tn_value *operand = &formula->operands[array - job->plan.outputs];
    if (walk->dtypes[array] == job->stored || walk->dtypes[array] == TN_BOOL) continue;
    if (operand->tag == TN_TAG_TENSOR && operand->tensor->numel != 1) return false;
    int32_t value, kept;
    tni_element narrow;
    tni_cast_between(TN_INT32, walk->dtypes[array])((char *)&value, 4, walk->data[array], 0, 1);
    tni_store_scalar(&narrow, job->stored, tn_value_int(value));
    tni_cast_between(TN_INT32, job->stored)((char *)&kept, 4, (char *)&narrow, 0, 1);
    if (kept != value) return false;
  }
  return true;
}

/* Whether blocks of complex64 would lose nothing. Those of complex128 take twice as long to fill,
 * but only they can hold an operand that is repeated. */
static bool can_feed_complex64(const job *job) {
  const tni_walk *walk = job->plan.walk;
  for (int32_t array = 0; array < walk->arrays; array++) {
    tn_dtype dtype = walk->dtypes[array];
    if (walk->steps[array][0] == 0 || (dtype != TN_COMPLEX64 && dtype != TN_FLOAT32)) return false;
  }
  return job->stored == TN_COMPLEX64 && job->plan.output_dtype == TN_COMPLEX128;
}

tn_error *tni_walk_pointwise(const tni_bound_kernel *formula, tni_runner runner,
                             tn_tensor *const *outputs) {
  const tni_kernel *kernel = formula->kernel;
  tn_dtype dtype = tni_compute_dtype(formula->type);
  tni_element numbers[TNI_MAX_OPERANDS];
  tni_walk walk;
  int32_t first = 0;
  while (!outputs[first])
    first++;
  tni_walk_start(&walk, tni_spec_sizes(&outputs[first]->spec));
  for (int32_t i = 0; i < kernel->output_count; i++)
    if (outputs[i])
      tni_walk_add(&walk, outputs[i], NULL);
    else
      runner.skipped |= 1u << i;
  if (runner.skipped) /* a compiled loop gives every output */
    runner = (tni_runner){NULL, kernel->scripts[formula->type], runner.skipped};
  int32_t written = walk.arrays;
  for (int32_t i = 0; i < kernel->operand_count; i++)
    tni_walk_add_value(&walk, &formula->operands[i], dtype, &numbers[i]);
  tni_walk_sort(&walk);
  tni_walk_merge(&walk);
  job job;
  job.runner = runner;
  job.plan = (tni_feed_plan){&walk,
                             written,
                             formula->produced,
                             dtype,
                             kernel->masks,
                             tni_lanes(formula->type),
                             .may_repeat = true,
                             .may_stream = walk.dtypes[0] == formula->produced &&
                                           tni_should_stream(&walk, 0)};
  job.stored = runner.loop ? find_stored(&walk, formula->type) : TN_NO_DTYPE;
  if (job.stored && formula->type == TNI_I32 && !fits_stored(&job, formula))
    job.stored = TN_NO_DTYPE;
  bool in_tiles = tni_plan_tiles(&job.tiling, &walk, written, TILE_DEPTH);
  job.feeds_stored = !in_tiles && can_feed_complex64(&job) && !has_plain_rows(&job, &walk);
  if (job.feeds_stored) job.plan.input_dtype = job.plan.output_dtype = TN_COMPLEX64;
  atomic_init(&job.fault, false);
  if (in_tiles)
    tni_parallel_for(job.tiling.count, (1 + kernel->cost) * (walk.count / job.tiling.count),
                     run_tiles, &job);
  else
    tni_parallel_for((walk.count + PIECE - 1) / PIECE, (int64_t)PIECE * kernel->cost, run_pieces,
                     &job);
  return job.fault ? tni_division_by_zero() : NULL;
}
