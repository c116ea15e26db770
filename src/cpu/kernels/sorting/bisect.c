/* Where values belong in sorted sequences. Searches advance several at a time and without branches,
 * so that their loads overlap. */
#include <inttypes.h>

#include "cpu/cast.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/sorting/rows.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum { TOGETHER = 8, BLOCK = 512, STEP_COST = 4 };

static inline void bisect_together(uint64_t *keys, int count, const uint64_t *sorted,
                                   int64_t length, bool right) {
  const uint64_t *lows[TOGETHER];
  uint64_t bounds[TOGETHER]; /* what comes before a key is less than this, unless it wrapped */
#pragma GCC unroll 8
  for (int i = 0; i < count; i++) {
    lows[i] = sorted;
    bounds[i] = keys[i] + right;
  }
  for (int64_t left = length, half; (half = left / 2); left -= half) {
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
      lows[i] += half & -(int64_t)(lows[i][half] < bounds[i]);
  }
#pragma GCC unroll 8
  for (int i = 0; i < count; i++)
    keys[i] = (uint64_t)(bounds[i] < keys[i] ? length : lows[i] - sorted + (*lows[i] < bounds[i]));
}

/* Replaces each of `count` keys with the number of `sorted` keys that are less than it, or with
 * `right`, not greater. There is at least one of those. */
static void bisect_keys(uint64_t *keys, int64_t count, const uint64_t *sorted, int64_t length,
                        bool right) {
  int64_t done = 0;
  for (; done + TOGETHER <= count; done += TOGETHER)
    bisect_together(keys + done, TOGETHER, sorted, length, right);
  for (; done < count; done++)
    bisect_together(keys + done, 1, sorted, length, right);
}

typedef struct search {
  tni_sequence sorted, values; /* the first row of each */
  int64_t rows, blocks;        /* of one row of values */
  const uint64_t *sorter;      /* may be NULL */
  uint64_t *sorted_keys;       /* NULL if there are too few values to be worth making them all */
  bool right;
  tn_tensor *result;
} search;

static const uint64_t *sorter_of(const search *job, int64_t row) {
  return job->sorter ? job->sorter + row * job->sorted.length : NULL;
}

static void load_sorted_keys(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  for (int64_t row = begin; row < end; row++) {
    tni_sequence sorted = tni_nth_sequence(&job->sorted, row);
    tni_load_keys_at(job->sorted_keys + row * sorted.length, &sorted, sorter_of(job, row),
                     sorted.length);
  }
}

/* As bisect_keys, but it makes only the keys that it looks at. */
static void bisect_elements(const search *job, int64_t row, uint64_t *keys, int64_t count) {
  tni_sequence sorted = tni_nth_sequence(&job->sorted, row);
  const uint64_t *sorter = sorter_of(job, row);
  uint64_t lows[BLOCK], places[BLOCK], probes[BLOCK];
  for (int64_t i = 0; i < count; i++)
    lows[i] = 0;
  for (uint64_t left = (uint64_t)sorted.length + 1, half; (half = left / 2); left -= half) {
    for (int64_t i = 0; i < count; i++)
      places[i] = sorter ? sorter[lows[i] + half - 1] : lows[i] + half - 1;
    tni_load_keys_at(probes, &sorted, places, count);
    for (int64_t i = 0; i < count; i++)
      lows[i] += half & -(uint64_t)(job->right ? probes[i] <= keys[i] : probes[i] < keys[i]);
  }
  for (int64_t i = 0; i < count; i++)
    keys[i] = lows[i];
}

static void search_blocks(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  tn_dtype dtype = job->result->spec.dtype;
  int64_t bytes = tni_element_bytes(dtype), length = job->sorted.length;
  tni_cast_loop *store = tni_cast_between(dtype, TN_INT64);
  uint64_t keys[BLOCK];
  for (int64_t item = begin; item < end; item++) {
    int64_t row = item / job->blocks, within = item % job->blocks * BLOCK;
    int64_t count = tni_part_size(job->values.length, within, BLOCK);
    int64_t first = row * job->values.length + within;
    tni_load_keys(keys, &job->values, first, count);
    if (job->sorted_keys)
      bisect_keys(keys, count, job->sorted_keys + row * length, length, job->right);
    else
      bisect_elements(job, row, keys, count);
    store(tni_data(job->result) + first * bytes, bytes, (char *)keys, sizeof *keys, count);
  }
}

static tn_error *check_sorter(const search *job) {
  for (int64_t i = 0; job->sorter && i < job->rows * job->sorted.length; i++)
    if (job->sorter[i] >= (uint64_t)job->sorted.length)
      return tni_fail(TN_ERROR_INDEX, "sorter index %" PRId64 " is out of range for size %" PRId64,
                      (int64_t)job->sorter[i], job->sorted.length);
  return NULL;
}

tn_error *tni_cpu_bisect(tn_tensor *const *results, const tn_tensor *sorted,
                         const tn_tensor *values, const tn_tensor *sorter, bool right) {
  if (values->numel == 0) return NULL;
  tn_dtype dtype = sorted->spec.dtype;
  int64_t length = sorted->spec.sizes[sorted->spec.rank - 1];
  tni_stage stage = {0};
  search job = {.rows = length ? sorted->numel / length : 1, .right = right, .result = results[0]};
  job.sorted = (tni_sequence){tni_stage_input(&stage, sorted, dtype), length, dtype, false};
  job.values = (tni_sequence){tni_stage_input(&stage, values, dtype), values->numel / job.rows,
                              dtype, false};
  job.blocks = tni_parts_covering(job.values.length, BLOCK);
  job.sorter = tni_stage_input(&stage, sorter, TN_INT64);
  int steps = tni_bit_width((uint64_t)length);
  if (length && job.values.length >= length / 4)
    job.sorted_keys = tni_stage_scratch(&stage, sorted->numel, TN_INT64);
  if (!stage.error) stage.error = check_sorter(&job);
  if (stage.error) return tni_stage_finish(&stage);
  if (job.sorted_keys) tni_parallel_for(job.rows, STEP_COST * length, load_sorted_keys, &job);
  int64_t cost = STEP_COST * (steps + 1) * tni_part_size(job.values.length, 0, BLOCK);
  tni_parallel_for(job.rows * job.blocks, cost, search_blocks, &job);
  return tni_stage_finish(&stage);
}
