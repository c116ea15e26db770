#include "gpu/kernels/attention/blocks.h"

#include "generated/natives.h"
#include "gpu/kernels/lines/sweep.h"
#include "gpu/kernels/products.h"

enum {
  MOST_SCORES = 1 << 25, /* in a block, unless it would have under FEWEST_QUERIES */
  FEWEST_QUERIES = 32,
  MOST_CAUSAL_QUERIES = 256 /* since a block skips only the keys that none of its queries sees */
};

typedef tni_blocked_attention job;

typedef struct span {
  int64_t first, count;
} span;

typedef struct block {
  span queries, keys;
} block;

/* `back` is 1 for the last axis. */
static int64_t size_of(const tni_array *array, int32_t back) {
  return back <= array->rank ? array->sizes[array->rank - back] : 1;
}

static tni_array rows_of(tni_array array, span rows) {
  return tni_narrowed(array, array.rank - 2, rows.first, rows.count);
}

static tni_array transposed(tni_array array) {
  return tni_axis_moved(array, -1, -2);
}

/* A contiguous matrix for each head, at the start of `room`. */
static tni_array matrices_in(tni_array room, const job *job, int64_t rows, int64_t columns) {
  room.rank = job->output.rank;
  for (int64_t axis = room.rank - 1, stride = 1; axis >= 0; stride *= room.sizes[axis--]) {
    int64_t back = room.rank - axis;
    room.sizes[axis] = back == 1 ? columns : back == 2 ? rows : job->output.sizes[axis];
    room.strides[axis] = stride;
  }
  return room;
}

static tni_array new_matrices(tni_plan *plan, const job *job, int64_t rows, int64_t columns) {
  tni_array shape = matrices_in(job->output, job, rows, columns);
  return matrices_in(tni_plan_scratch(plan, job->dtype, (tn_ints){shape.sizes, shape.rank}), job,
                     rows, columns);
}

static bool is_grouped(const job *job, const tni_array *array) {
  return size_of(array, 3) != 1 && size_of(array, 3) != size_of(&job->output, 3);
}

/* Splits the last axis of heads into `groups` runs. */
static tni_array in_groups(tni_plan *plan, tni_array array, int64_t groups) {
  if (array.rank == TN_MAX_RANK) {
    tni_plan_take(plan, tni_fail(TN_ERROR_DEVICE, "on %s, grouped heads may have at most %d axes",
                                 plan->device->name, TN_MAX_RANK - 1));
    return array;
  }
  int32_t heads = array.rank++ - 3;
  array.sizes[heads + 3] = array.sizes[heads] / groups;
  array.strides[heads + 3] = array.strides[heads];
  array.strides[heads] *= array.sizes[heads] / groups;
  array.sizes[heads] = groups;
  return tni_axis_moved(array, -1, -3);
}

/* Whether it has a contiguous matrix of its own for each head, which a library can multiply. */
static bool is_plain(const job *job, const tni_array *array) {
  tni_array plain = matrices_in(*array, job, size_of(array, 2), size_of(array, 1));
  bool fits = array->dtype == job->dtype && array->rank == plain.rank;
  for (int32_t axis = 0; fits && axis < plain.rank; axis++)
    fits = array->sizes[axis] == plain.sizes[axis] &&
           (plain.sizes[axis] == 1 || array->strides[axis] == plain.strides[axis]);
  return fits;
}

static tni_array plain_room_for(tni_plan *plan, const job *job, tni_array array) {
  return is_plain(job, &array) ? array
                               : new_matrices(plan, job, size_of(&array, 2), size_of(&array, 1));
}

static tni_array made_plain(tni_plan *plan, const job *job, tni_array array) {
  tni_array plain = plain_room_for(plan, job, array);
  int64_t groups = size_of(&array, 3);
  if (is_grouped(job, &array))
    tni_plan_copy(plan, in_groups(plan, plain, groups), in_groups(plan, array, groups));
  else if (plain.storage != array.storage)
    tni_plan_copy(plan, plain, array);
  return plain;
}

/* Stores in `sums` the `addend` plus the sums of `terms` along the axes where it broadcasts. */
static void add_up(tni_plan *plan, tni_array sums, tni_array addend, tni_array terms) {
  uint32_t axes = 0;
  for (int32_t axis = 0; axis < terms.rank; axis++)
    axes |= (uint32_t)(size_of(&sums, terms.rank - axis) == 1) << axis;
  tni_sweep sweep = tni_sweep_over(terms, axes);
  do {
    tni_plan_kernel(plan, "shared_sums.add_up", terms.dtype);
    tni_plan_input(plan, "terms", TNI_AS_REAL, tni_swept(&sweep, terms));
    tni_plan_input(plan, "addend", TNI_AS_REAL, addend);
    tni_plan_output(plan, "sums", TNI_AS_REAL, sums);
  } while (tni_plan_sweep(plan, &sweep, TNI_WRITES_LINES));
}

/* From a plain room to the array that it was for, summed over the heads that share a matrix. */
static void deliver(tni_plan *plan, const job *job, tni_array array, tni_array plain) {
  int64_t groups = size_of(&array, 3);
  if (plan->error || plain.storage == array.storage) return;
  if (is_grouped(job, &array))
    add_up(plan, in_groups(plan, array, groups), tni_array_or(NULL, 0),
           in_groups(plan, plain, groups));
  else if (tni_array_numel(&array) != tni_array_numel(&plain))
    add_up(plan, array, tni_array_or(NULL, 0), plain);
  else
    tni_plan_copy(plan, tni_expanded(array, (tn_ints){plain.sizes, plain.rank}), plain);
}

static void make_operands_plain(tni_plan *plan, job *job) {
  job->query = made_plain(plan, job, job->query);
  job->key = made_plain(plan, job, job->key);
  job->value = made_plain(plan, job, job->value);
}

static int64_t queries_in_a_block(const job *job) {
  tni_array one_each = matrices_in(job->output, job, 1, size_of(&job->key, 2));
  int64_t each = tni_array_numel(&one_each), all = size_of(&job->query, 2);
  int64_t count = each ? MOST_SCORES / each / FEWEST_QUERIES * FEWEST_QUERIES : all;
  if (count < FEWEST_QUERIES) count = FEWEST_QUERIES;
  if (job->causal && count > MOST_CAUSAL_QUERIES) count = MOST_CAUSAL_QUERIES;
  return count < all ? count : all;
}

static tni_array room_for_scores(tni_plan *plan, const job *job) {
  return new_matrices(plan, job, queries_in_a_block(job), size_of(&job->key, 2));
}

/* From all zeros, it goes through the blocks. */
static bool next_block(const tni_plan *plan, const job *job, block *block) {
  int64_t first = block->queries.first + block->queries.count, most = queries_in_a_block(job);
  int64_t left = size_of(&job->query, 2) - first, end = size_of(&job->key, 2);
  block->queries = (span){first, left < most ? left : most};
  int64_t own = job->past + first;
  int64_t begin = job->window && own >= job->window ? own + 1 - job->window : 0;
  if (job->causal && own + block->queries.count < end) end = own + block->queries.count;
  block->keys = (span){begin, end - begin};
  return left > 0 && !plan->error;
}

/* The part of a mask, or of its gradient, that `block` has. */
static tni_array part_of_mask(tni_array mask, block block) {
  if (size_of(&mask, 2) > 1) mask = rows_of(mask, block.queries);
  if (size_of(&mask, 1) > 1)
    mask = tni_narrowed(mask, mask.rank - 1, block.keys.first, block.keys.count);
  return mask;
}

/* The product of each of the block's rows of `left` with each of its rows of `right`. */
static tni_array pair_rows(tni_plan *plan, const job *job, block block, tni_array room,
                           tni_array left, tni_array right, double scale) {
  tni_array pairs = matrices_in(room, job, block.queries.count, block.keys.count);
  tni_plan_product(plan, &(tni_product){pairs, rows_of(left, block.queries),
                                        transposed(rows_of(right, block.keys)),
                                        .alpha = tn_value_float(scale)});
  return pairs;
}

static void give_dropout(tni_plan *plan, const tn_tensor *seed, double probability, int64_t keys) {
  double limit = probability * 0x1p32;
  tni_plan_input(plan, "seed", TNI_AS_I64,
                 seed ? tni_array_of(seed) : tni_array_of_value(tn_value_int(0)));
  tni_plan_number(plan, "limit", TNI_AS_I64,
                  tn_value_int(limit < 0x1p32 ? (int64_t)limit : UINT32_MAX));
  tni_plan_divisor(plan, "keys", keys);
}

/* `statistics` has an item for each query. */
static tni_array part_of_statistics(tni_array statistics, block block) {
  return tni_narrowed(statistics, statistics.rank - 1, block.queries.first, block.queries.count);
}

static void start_scores_kernel(tni_plan *plan, const char *kernel, const job *job, block block,
                                const tni_sweep *sweep, tni_array scores) {
  int64_t all = size_of(&job->key, 2);
  tni_plan_kernel(plan, kernel, job->dtype);
  tni_plan_updated(plan, "scores", TNI_AS_REAL, tni_swept(sweep, scores));
  tni_plan_input(plan, "mask", TNI_AS_REAL, tni_swept(sweep, part_of_mask(job->mask, block)));
  tni_plan_flag(plan, "MASK_IS_BOOL", job->mask.dtype == TN_BOOL);
  tni_plan_divisor(plan, "queries", block.queries.count);
  tni_plan_index(plan, "first_query", block.queries.first);
  tni_plan_index(plan, "diagonal",
                 job->causal ? job->past + block.queries.first - block.keys.first : all);
  tni_plan_index(plan, "window", job->window && job->window < all ? job->window : 0);
  tni_plan_flag(plan, "DROPS", job->seed);
  tni_plan_real(plan, "boost", job->dropout_p < 1 ? 1 / (1 - job->dropout_p) : 0);
  give_dropout(plan, job->seed, job->dropout_p, all);
}

static tni_sweep along_keys(tni_array scores) {
  return tni_sweep_over(scores, tni_axes_between(scores.rank - 1, scores.rank));
}

void tni_plan_blocked_attention(tni_plan *plan, job job) {
  make_operands_plain(plan, &job);
  tni_array output = plain_room_for(plan, &job, job.output), room = room_for_scores(plan, &job);
  if (!job.peaks.storage)
    job.peaks = job.totals =
        tni_axis_moved(new_matrices(plan, &job, size_of(&job.query, 2), 1), -1, 0);
  for (block block = {0}; next_block(plan, &job, &block);) {
    tni_array scores = pair_rows(plan, &job, block, room, job.query, job.key, job.scale);
    tni_sweep sweep = along_keys(scores);
    do {
      start_scores_kernel(plan, "weights.weigh", &job, block, &sweep, scores);
      tni_plan_output(plan, "peaks", TNI_AS_REAL, part_of_statistics(job.peaks, block));
      tni_plan_output(plan, "totals", TNI_AS_REAL, part_of_statistics(job.totals, block));
    } while (tni_plan_sweep(plan, &sweep, TNI_WRITES_ELEMENTS));
    tni_plan_product(plan, &(tni_product){rows_of(output, block.queries), scores,
                                          .right = rows_of(job.value, block.keys)});
  }
  deliver(plan, &job, job.output, output);
}

static job job_of(const tn_tensor *query, const tn_tensor *key, const tn_tensor *value,
                  const tn_tensor *mask, const tn_tensor *output, const tn_tensor *peaks,
                  const tn_tensor *totals, bool causal, double scale, double dropout_p,
                  const tn_tensor *seed) {
  return (job){tni_real_of(query->spec.dtype),
               tni_array_of(query),
               tni_array_of(key),
               tni_array_of(value),
               tni_array_of(output),
               tni_array_or(mask, 0),
               tni_array_of(peaks),
               tni_array_of(totals),
               scale,
               causal,
               .seed = seed,
               .dropout_p = dropout_p};
}

tn_error *tni_gpu_attention(tn_tensor *const *results, const tn_tensor *query, const tn_tensor *key,
                            const tn_tensor *value, const tn_tensor *mask, bool causal,
                            double scale, double dropout_p, const tn_tensor *seed) {
  if (results[1]->numel == 0) return NULL;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_blocked_attention(&plan, job_of(query, key, value, mask, results[0], results[1],
                                           results[2], causal, scale, dropout_p, seed));
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_attention_dropped(tn_tensor *const *results, const tn_tensor *seed,
                                    double dropout_p) {
  tni_array flags = tni_array_of(results[0]);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_kernel(&plan, "weights.flag_dropped", TN_FLOAT32);
  give_dropout(&plan, seed, dropout_p, size_of(&flags, 1));
  tni_plan_divisor(&plan, "queries", size_of(&flags, 2));
  tni_plan_output(&plan, "flags", TNI_AS_BOOL, flags);
  tni_plan_for_items(&plan, results[0]->numel);
  return tni_plan_close(&plan);
}

/* Going backward. */

typedef struct retracing {
  tni_array upstream;
  tni_array weights, slopes; /* of a block: after dropout, and the gradients of the scores */
} retracing;

static retracing start_retracing(tni_plan *plan, job *job, const tn_tensor *upstream) {
  make_operands_plain(plan, job);
  tni_array plain = made_plain(plan, job, tni_array_of(upstream));
  tni_array weights = room_for_scores(plan, job);
  return (retracing){plain, weights, room_for_scores(plan, job)};
}

static void retrace(tni_plan *plan, const job *job, block block, retracing *state) {
  state->weights = pair_rows(plan, job, block, state->weights, job->query, job->key, job->scale);
  state->slopes = pair_rows(plan, job, block, state->slopes, state->upstream, job->value, 1);
  tni_sweep sweep = along_keys(state->weights);
  do {
    start_scores_kernel(plan, "slopes.differentiate", job, block, &sweep, state->weights);
    tni_plan_updated(plan, "slopes", TNI_AS_REAL, tni_swept(&sweep, state->slopes));
    tni_plan_input(plan, "peaks", TNI_AS_REAL, part_of_statistics(job->peaks, block));
    tni_plan_input(plan, "totals", TNI_AS_REAL, part_of_statistics(job->totals, block));
  } while (tni_plan_sweep(plan, &sweep, TNI_WRITES_ELEMENTS));
}

static tni_array cleared(tni_plan *plan, tni_array array) {
  tni_plan_copy(plan, array, tni_array_or(NULL, 0));
  return array;
}

static void add_to_keys(tni_plan *plan, block block, tni_array sums, tni_array factors,
                        tni_array rows, double scale) {
  sums = rows_of(sums, block.keys);
  tni_plan_product(plan, &(tni_product){sums, transposed(factors), rows_of(rows, block.queries),
                                        &sums, .alpha = tn_value_float(scale)});
}

static void find_gradients(tni_plan *plan, job *job, const tn_tensor *upstream,
                           tn_tensor *const *results) {
  retracing state = start_retracing(plan, job, upstream);
  tni_array of_query = plain_room_for(plan, job, tni_array_of(results[0]));
  tni_array of_key = cleared(plan, plain_room_for(plan, job, tni_array_of(results[1])));
  tni_array of_value = cleared(plan, plain_room_for(plan, job, tni_array_of(results[2])));
  for (block block = {0}; next_block(plan, job, &block);) {
    retrace(plan, job, block, &state);
    tni_plan_product(plan, &(tni_product){rows_of(of_query, block.queries), state.slopes,
                                          rows_of(job->key, block.keys),
                                          .alpha = tn_value_float(job->scale)});
    add_to_keys(plan, block, of_key, state.slopes, job->query, job->scale);
    add_to_keys(plan, block, of_value, state.weights, state.upstream, 1);
  }
  deliver(plan, job, tni_array_of(results[0]), of_query);
  deliver(plan, job, tni_array_of(results[1]), of_key);
  deliver(plan, job, tni_array_of(results[2]), of_value);
}

tn_error *tni_gpu_attention_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                     const tn_tensor *query, const tn_tensor *key,
                                     const tn_tensor *value, const tn_tensor *mask,
                                     const tn_tensor *output, const tn_tensor *peaks,
                                     const tn_tensor *totals, bool causal, double scale,
                                     double dropout_p, const tn_tensor *seed) {
  job job = job_of(query, key, value, mask, output, peaks, totals, causal, scale, dropout_p, seed);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (output->numel && value->numel)
    find_gradients(&plan, &job, upstream, results);
  else
    for (int i = 0; i < 3; i++)
      cleared(&plan, tni_array_of(results[i]));
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_attention_mask_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                          const tn_tensor *query, const tn_tensor *key,
                                          const tn_tensor *value, const tn_tensor *mask,
                                          const tn_tensor *output, const tn_tensor *peaks,
                                          const tn_tensor *totals, bool causal, double scale,
                                          double dropout_p, const tn_tensor *seed) {
  job job = job_of(query, key, value, mask, output, peaks, totals, causal, scale, dropout_p, seed);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_array of_mask = cleared(&plan, tni_array_of(results[0]));
  if (output->numel == 0 || value->numel == 0) return tni_plan_close(&plan);
  retracing state = start_retracing(&plan, &job, upstream);
  for (block block = {0}; next_block(&plan, &job, &block);) {
    retrace(&plan, &job, block, &state);
    add_up(&plan, part_of_mask(of_mask, block), part_of_mask(of_mask, block), state.slopes);
  }
  return tni_plan_close(&plan);
}
