/* The k best elements of each line, in the order that a stable sort would give them.
 *
 * Most elements are ruled out in vectors. The line is divided into at least 2k groups; k elements
 * are as good as the k-th best of the groups' bests, so nothing worse is needed, and on most inputs
 * under 1.4k pass. Every dtype is rounded to float32 for this, which can only let more through.
 * Those that pass are judged by their exact keys. */
#include "cpu/cast.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/sorting/items.h"
#include "cpu/kernels/sorting/rows.h"
#include "cpu/kernels/sorting/select.h"
#include "cpu/kernels/sorting/sieve.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum {
  PIECE = 4096, /* a line is scored in pieces, each with groups of its own */
  FEW_GROUPS = 128,
  FEW_CANDIDATES = 64,
  SIEVE_COST = 2,
};

typedef struct contest {
  tni_rows rows;
  int64_t k, pieces, groups; /* of one piece; none if there is no sieve */
  char *values;
  uint64_t *indices;
} contest;

typedef struct scoring {
  const tni_sequence *sequence;
  int64_t groups;
  float *bests;
} scoring;

/* `count` elements from `first` on, in `room` unless they are float32 already. */
static const float *as_floats(const tni_sequence *sequence, int64_t first, int64_t count,
                              float *room) {
  int64_t bytes = tni_element_bytes(sequence->dtype);
  const char *from = sequence->elements + first * bytes;
  if (sequence->dtype == TN_FLOAT32) return (const float *)from;
  tni_cast_between(TN_FLOAT32, sequence->dtype)((char *)room, sizeof *room, from, bytes, count);
  return room;
}

static void score_pieces(void *context, int64_t begin, int64_t end) {
  const scoring *job = context;
  const tni_sieve *sieve = TNI_FOR_ISA(tni_sieve_loops);
  float room[PIECE];
  for (int64_t piece = begin; piece < end; piece++) {
    int64_t count = tni_part_size(job->sequence->length, piece * PIECE, PIECE);
    sieve->score_groups(job->bests + piece * job->groups, job->groups,
                        as_floats(job->sequence, piece * PIECE, count, room), count,
                        job->sequence->descending);
  }
}

static float find_threshold(const float *bests, int64_t groups, int64_t k, uint64_t *scratch) {
  if (groups <= FEW_GROUPS) return TNI_FOR_ISA(tni_sieve_loops)->kth_best(bests, groups, k);
  tni_load_keys(scratch, &(tni_sequence){(const char *)bests, groups, TN_FLOAT32, true}, 0, groups);
  uint64_t key = tni_select_key(scratch, scratch + groups, groups, k - 1).key;
  int64_t at = 0;
  while (scratch[at] != key)
    at++;
  return bests[at];
}

/* Stores the ascending positions of at least the k best, and counts them. `positions` and `spare`
 * are each as long as the line, and there are at most half as many groups. */
static int64_t find_candidates(const contest *job, const tni_sequence *sequence,
                               uint64_t *positions, uint64_t *spare) {
  const tni_sieve *sieve = TNI_FOR_ISA(tni_sieve_loops);
  int64_t all_groups = job->pieces * job->groups, found = 0;
  scoring scores = {sequence, job->groups, (float *)(spare + job->groups)};
  tni_parallel_for(job->pieces, SIEVE_COST * PIECE, score_pieces, &scores);
  float threshold = find_threshold(scores.bests, all_groups, job->k, positions);
  float room[PIECE];
  for (int64_t piece = 0; piece < job->pieces; piece++) {
    const float *bests = scores.bests + piece * job->groups;
    if (job->pieces > 1 && !sieve->sift(spare, 0, bests, job->groups, threshold, true)) continue;
    int64_t first = piece * PIECE, count = tni_part_size(sequence->length, first, PIECE);
    found += sieve->sift(positions + found, first, as_floats(sequence, first, count, room), count,
                         threshold, sequence->descending);
  }
  return found;
}

/* Keeps, in order, the k of `count` positions that have the least keys. */
static void keep_best(uint64_t *positions, const uint64_t *keys, uint64_t *spare, int64_t count,
                      int64_t k) {
  tni_selected last = tni_select_key(keys, spare, count, k - 1);
  for (int64_t i = 0, kept = 0; kept < k; i++) {
    positions[kept] = positions[i];
    kept += keys[i] < last.key;
    if (keys[i] == last.key) kept += last.earlier_ties-- >= 0;
  }
}

static void store_first(void *context, int64_t first, int64_t rows, const uint64_t *orders) {
  const contest *job = context;
  int64_t k = job->k, length = job->rows.first.length;
  uint64_t *indices = job->indices + first * k;
  for (int64_t row = 0; row < rows; row++)
    for (int64_t i = 0; i < k; i++)
      indices[row * k + i] = orders[row * length + i];
  tni_gather_rows(job->values, &job->rows, first, rows, indices, k);
}

/* The scratch space is three times as long as the row. */
static bool judge_row(void *context, int64_t row, uint64_t *positions) {
  const contest *job = context;
  tni_sequence sequence = tni_nth_sequence(&job->rows.first, row);
  uint64_t *keys = positions + sequence.length;
  int64_t count = sequence.length;
  if (job->groups) count = find_candidates(job, &sequence, positions, keys);
  for (int64_t i = 0; !job->groups && i < count; i++)
    positions[i] = (uint64_t)i;
  if (count > FEW_CANDIDATES && count > job->k + job->k / 2) {
    tni_load_keys_at(keys, &sequence, count < sequence.length ? positions : NULL, count);
    keep_best(positions, keys, keys + count, count, job->k);
    count = job->k;
  }
  tni_sort_positions(&sequence, positions, keys, count);
  store_first(context, row, 1, positions);
  return true;
}

static bool find_best(contest *job) {
  int64_t length = job->rows.first.length;
  bool in_lanes = tni_sorts_in_lanes(&job->rows);
  if (in_lanes ? length <= 32 + 6 * job->k : length <= 2 * job->k)
    return tni_sort_rows(&job->rows, NULL, store_first, job);
  job->pieces = tni_parts_covering(length, PIECE);
  int64_t whole_pieces = length < PIECE ? 1 : length / PIECE;
  job->groups = tni_parts_covering(2 * job->k, whole_pieces * TNI_GROUP_UNIT) * TNI_GROUP_UNIT;
  if (2 * job->pieces * job->groups > length) job->groups = 0;
  int64_t cost = SIEVE_COST * length + 4 * TNI_SORT_COST * job->k;
  if (length > TNI_GRAIN && cost < 2 * SIEVE_COST * length)
    cost = tni_cost_across_rows(job->rows.count, cost);
  return tni_each_with_scratch(job->rows.count, cost, 3 * length, judge_row, job);
}

tn_error *tni_cpu_topk(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                       bool largest) {
  if (results[0]->numel == 0) return NULL;
  tni_stage stage = {0};
  contest job = {.rows = tni_stage_rows(&stage, input, dim, largest),
                 .k = tni_lines_along(&results[0]->spec, dim).length};
  job.values = tni_stage_result_rows(&stage, results[0], dim, input->spec.dtype);
  job.indices = tni_stage_result_rows(&stage, results[1], dim, TN_INT64);
  return tni_finish_rows(&stage, !stage.error && find_best(&job));
}
