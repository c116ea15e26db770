/* Groups equal rows of a matrix, after sorting them or where they are neighbours. The rows start as
 * one run, and each column in turn splits the runs that are left. NaN equals nothing. */
#include <string.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/sorting/items.h"
#include "cpu/kernels/sorting/rows.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum { BLOCK = 512, PIECES = 64, SHORTEST_PIECE = 4096, PASS_COST = 6 };

typedef struct groups {
  int64_t *firsts, *labels, *sizes; /* the last two may be NULL */
} groups;

typedef struct grouping {
  int64_t rows, runs;
  uint64_t *order; /* NULL if the rows keep their places */
  uint64_t *spare;
  uint8_t *starts; /* whether a run starts at each place */
  /* Threads share out pieces of the places. */
  int64_t piece_length, runs_before[PIECES];
  const tni_sequence *first_column;
  groups found;
} grouping;

/* Starts a run wherever `column` changes between the places `begin` and `end`. */
static void split_run(const grouping *job, const tni_sequence *column, int64_t begin, int64_t end) {
  bool has_nan = tni_is_inexact(column->dtype);
  uint64_t nan = tni_greatest_key(column->dtype), keys[BLOCK + 1];
  for (int64_t first = begin; first + 1 < end; first += BLOCK) {
    int64_t count = tni_part_size(end, first, BLOCK + 1);
    uint8_t *starts = job->starts + first;
    if (job->order)
      tni_load_keys_at(keys, column, job->order + first, count);
    else
      tni_load_keys(keys, column, first, count);
#pragma GCC unroll 4
    for (int64_t i = 1; i < count; i++)
      starts[i] = keys[i] != keys[i - 1];
    for (int64_t i = 1; has_nan && i < count; i++)
      if (keys[i] == nan) starts[i] = true;
  }
}

static void split_runs(grouping *job, const tni_sequence *column) {
  for (int64_t begin = 0, end; begin < job->rows; begin = end) {
    for (end = begin + 1; end < job->rows && !job->starts[end];)
      end++;
    if (job->order) tni_sort_positions(column, job->order + begin, job->spare, end - begin);
    split_run(job, column, begin, end);
  }
}

static void for_each_piece(grouping *job, tni_range_task *task) {
  tni_parallel_for(tni_parts_covering(job->rows, job->piece_length), PASS_COST * job->piece_length,
                   task, job);
}

static int64_t piece_end(const grouping *job, int64_t piece) {
  int64_t start = piece * job->piece_length;
  return start + tni_part_size(job->rows, start, job->piece_length);
}

static void split_pieces(void *context, int64_t begin, int64_t end) {
  const grouping *job = context;
  split_run(job, job->first_column, begin ? begin * job->piece_length - 1 : 0,
            piece_end(job, end - 1));
}

/* A bit for each of up to 64 places from `first` on, and before `stop`, at which a run starts. */
static uint64_t start_bits(const grouping *job, int64_t first, int64_t stop) {
  uint64_t words[8] = {0}, bits = 0;
  if (stop - first >= 64)
    memcpy(words, job->starts + first, sizeof words);
  else
    memcpy(words, job->starts + first, (size_t)(stop - first));
#pragma GCC unroll 8
  for (int i = 0; i < 8; i++)
    bits |= words[i] * UINT64_C(0x0102040810204080) >> 56 << 8 * i; /* bit 8k goes to 56 + k */
  return bits;
}

/* Leaves in `runs_before` those that start within each piece. */
static void count_pieces(void *context, int64_t begin, int64_t end) {
  grouping *job = context;
  for (int64_t piece = begin; piece < end; piece++) {
    int64_t runs = 0, stop = piece_end(job, piece);
    for (int64_t at = piece * job->piece_length; at < stop; at += 64)
      runs += __builtin_popcountll(start_bits(job, at, stop));
    job->runs_before[piece] = runs;
  }
}

static void count_runs(grouping *job) {
  for_each_piece(job, count_pieces);
  job->runs = 0;
  for (int64_t piece = 0; piece * job->piece_length < job->rows; piece++) {
    int64_t own = job->runs_before[piece];
    job->runs_before[piece] = job->runs;
    job->runs += own;
  }
}

static bool find_runs(grouping *job, const tni_rows *columns) {
  if (job->order && !tni_sort_rows(&(tni_rows){columns->first, 1}, job->order, NULL, NULL))
    return false;
  job->piece_length = tni_parts_covering(job->rows, PIECES * SHORTEST_PIECE) * SHORTEST_PIECE;
  job->first_column = &columns->first;
  job->starts[0] = 1;
  for_each_piece(job, split_pieces);
  count_runs(job);
  for (int64_t index = 1; index < columns->count && job->runs < job->rows; index++) {
    tni_sequence column = tni_nth_sequence(&columns->first, index);
    split_runs(job, &column);
    count_runs(job);
  }
  return true;
}

static int64_t *elements_if_wanted(const tn_tensor *result) {
  return result->numel ? (int64_t *)tni_data(result) : NULL;
}

static tn_error *make_room(tn_tensor *const *results, int64_t count, bool sized, groups *room) {
  TNI_TRY(tni_settle_sizes(results[0], TN_INTS(count)));
  if (sized) TNI_TRY(tni_settle_sizes(results[2], TN_INTS(count)));
  *room = (groups){(int64_t *)tni_data(results[0]), elements_if_wanted(results[1]),
                   elements_if_wanted(results[2])};
  return NULL;
}

/* Stores the place at which each run starts, and the run of each row. */
static void describe_pieces(void *context, int64_t begin, int64_t end) {
  const grouping *job = context;
  const uint8_t *starts = job->starts;
  int64_t first = begin * job->piece_length, stop = piece_end(job, end - 1);
  int64_t *next = job->found.firsts + job->runs_before[begin];
  for (int64_t at = first; at < stop; at += 64)
    for (uint64_t bits = start_bits(job, at, stop); bits; bits &= bits - 1)
      *next++ = at + __builtin_ctzll(bits);
  for (int64_t at = first, run = job->runs_before[begin] - 1; job->found.labels && at < stop; at++)
    job->found.labels[job->order ? (int64_t)job->order[at] : at] = run += starts[at];
}

static void describe_runs(grouping job) {
  groups found = job.found;
  for_each_piece(&job, describe_pieces);
  for (int64_t run = 0; found.sizes && run < job.runs; run++)
    found.sizes[run] = (run + 1 < job.runs ? found.firsts[run + 1] : job.rows) - found.firsts[run];
  for (int64_t run = 0; job.order && run < job.runs; run++)
    found.firsts[run] = (int64_t)job.order[found.firsts[run]];
}

static tn_error *group_by_runs(tn_tensor *const *results, tni_stage *stage, const tni_rows *columns,
                               bool sort, bool sized) {
  grouping job = {.rows = columns->first.length};
  job.starts = tni_stage_scratch(stage, job.rows, TN_UINT8);
  if (sort) job.order = tni_stage_scratch(stage, job.rows, TN_INT64);
  if (sort && columns->count > 1) job.spare = tni_stage_scratch(stage, job.rows, TN_INT64);
  if (stage->error || !find_runs(&job, columns)) return tni_finish_rows(stage, false);
  if (!(stage->error = make_room(results, job.runs, sized, &job.found))) describe_runs(job);
  return tni_stage_finish(stage);
}

/* Whether the keys span no more values than there are elements, and none is NaN. */
static bool has_few_keys(const tni_sequence *column, tni_key_range *range) {
  uint64_t keys[BLOCK];
  *range = (tni_key_range){UINT64_MAX, 0};
  for (int64_t first = 0; first < column->length; first += BLOCK) {
    int64_t count = tni_part_size(column->length, first, BLOCK);
    tni_load_keys(keys, column, first, count);
    *range = tni_join_ranges(*range, tni_range_of(keys, count));
    if (range->greatest - range->least >= (uint64_t)column->length) return false;
  }
  return !tni_is_inexact(column->dtype) || range->greatest != tni_greatest_key(column->dtype);
}

typedef struct slot {
  int64_t first, size; /* `size` ends as the label */
} slot;

static void fill_slots(slot *slots, const tni_sequence *column, uint64_t least) {
  uint64_t keys[BLOCK];
  for (int64_t first = (column->length - 1) / BLOCK * BLOCK; first >= 0; first -= BLOCK) {
    int64_t count = tni_part_size(column->length, first, BLOCK);
    tni_load_keys(keys, column, first, count);
    for (int64_t i = count - 1; i >= 0; i--) {
      slot *own = &slots[keys[i] - least];
      own->first = first + i;
      own->size++;
    }
  }
}

static void describe_slots(slot *slots, int64_t count, const tni_sequence *column, uint64_t least,
                           groups found) {
  for (int64_t i = 0, label = 0; i < count; i++) {
    if (!slots[i].size) continue;
    found.firsts[label] = slots[i].first;
    if (found.sizes) found.sizes[label] = slots[i].size;
    slots[i].size = label++;
  }
  uint64_t keys[BLOCK];
  for (int64_t first = 0; found.labels && first < column->length; first += BLOCK) {
    int64_t size = tni_part_size(column->length, first, BLOCK);
    tni_load_keys(keys, column, first, size);
    for (int64_t i = 0; i < size; i++)
      found.labels[first + i] = slots[keys[i] - least].size;
  }
}

/* Labels and masks take few values. They need no sorting, just a slot for each key. */
static tn_error *group_by_slots(tn_tensor *const *results, tni_stage *stage,
                                const tni_sequence *column, tni_key_range range, bool sized) {
  int64_t count = (int64_t)(range.greatest - range.least) + 1, used = 0;
  slot *slots = tni_stage_scratch(stage, 2 * count, TN_INT64);
  if (stage->error) return tni_stage_finish(stage);
  memset(slots, 0, (size_t)count * sizeof *slots);
  fill_slots(slots, column, range.least);
  for (int64_t i = 0; i < count; i++)
    used += slots[i].size != 0;
  groups found;
  if (!(stage->error = make_room(results, used, sized, &found)))
    describe_slots(slots, count, column, range.least, found);
  return tni_stage_finish(stage);
}

tn_error *tni_cpu_group_rows(tn_tensor *const *results, const tn_tensor *matrix, bool sort,
                             bool sized) {
  if (matrix->numel == 0) return make_room(results, 0, sized, &(groups){0});
  tni_stage stage = {0};
  tni_rows columns = tni_stage_rows(&stage, matrix, 0, false);
  tni_key_range range;
  if (!stage.error && sort && columns.count == 1 && has_few_keys(&columns.first, &range))
    return group_by_slots(results, &stage, &columns.first, range, sized);
  return group_by_runs(results, &stage, &columns, sort, sized);
}
