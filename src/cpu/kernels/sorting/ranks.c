/* The elements at given ranks of each line: kthvalue, the medians and quantiles. Among equal
 * elements, the one chosen is the one that a stable sort would put there. */
#include <inttypes.h>

#include "cpu/copy.h"
#include "cpu/kernels/sorting/rows.h"
#include "cpu/kernels/sorting/select.h"
#include "generated/natives.h"

enum { LONGEST_TO_SORT = 256, MOST_RANKS_TO_SELECT = 4, SELECT_COST = 16 };

typedef enum rank_rule { GIVEN, MEDIAN, MEDIAN_OF_NUMBERS } rank_rule;

typedef struct ranking {
  tni_rows rows;
  rank_rule rule;
  const int64_t *ranks; /* those of each row start `step` after those of the last */
  int64_t step, count;
  char *values; /* may be NULL */
  uint64_t *indices;
} ranking;

/* The median of a line with NaN is the first NaN, unless those are left out. */
static int64_t rank_for(const ranking *job, int64_t row, int64_t which, int64_t nans) {
  if (job->rule == GIVEN) return job->ranks[row * job->step + which];
  int64_t numbers = job->rows.first.length - nans;
  return job->rule == MEDIAN && nans ? numbers : (numbers - 1) / 2;
}

static bool counts_nans(const ranking *job) {
  return job->rule != GIVEN && tni_is_inexact(job->rows.first.dtype);
}

static int64_t trailing_nans(tni_sequence sequence, const uint64_t *order) {
  int64_t nans = 0;
  for (uint64_t key; nans < sequence.length; nans++) {
    tni_load_keys_at(&key, &sequence, &order[sequence.length - 1 - nans], 1);
    if (key != tni_greatest_key(sequence.dtype)) break;
  }
  return nans;
}

static void store_values(const ranking *job, int64_t first, int64_t rows) {
  const uint64_t *indices = job->indices + first * job->count;
  if (job->values) tni_gather_rows(job->values, &job->rows, first, rows, indices, job->count);
}

static void pick_from_orders(void *context, int64_t first, int64_t rows, const uint64_t *orders) {
  const ranking *job = context;
  for (int64_t row = first; row < first + rows; row++, orders += job->rows.first.length) {
    tni_sequence sequence = tni_nth_sequence(&job->rows.first, row);
    int64_t nans = counts_nans(job) ? trailing_nans(sequence, orders) : 0;
    for (int64_t which = 0; which < job->count; which++)
      job->indices[row * job->count + which] = orders[rank_for(job, row, which, nans)];
  }
  store_values(job, first, rows);
}

static uint64_t position_of(const uint64_t *keys, tni_selected selected) {
  uint64_t at = 0;
  while (keys[at] != selected.key || selected.earlier_ties-- > 0)
    at++;
  return at;
}

/* The scratch space is the keys, and as much again. */
static bool select_in_row(void *context, int64_t row, uint64_t *keys) {
  const ranking *job = context;
  tni_sequence sequence = tni_nth_sequence(&job->rows.first, row);
  int64_t length = sequence.length, nans = 0;
  tni_load_keys(keys, &sequence, 0, length);
  if (counts_nans(job)) {
    uint64_t nan = tni_greatest_key(sequence.dtype);
    for (int64_t i = 0; i < length; i++)
      nans += keys[i] == nan;
  }
  uint64_t *indices = job->indices + row * job->count;
  for (int64_t which = 0; which < job->count; which++) {
    int64_t rank = rank_for(job, row, which, nans);
    indices[which] = position_of(keys, tni_select_key(keys, keys + length, length, rank));
  }
  store_values(job, row, 1);
  return true;
}

static bool find_ranks(ranking *job) {
  int64_t length = job->rows.first.length;
  if (job->count > MOST_RANKS_TO_SELECT ||
      (length <= LONGEST_TO_SORT * job->count && tni_sorts_in_lanes(&job->rows)))
    return tni_sort_rows(&job->rows, NULL, pick_from_orders, job);
  return tni_each_with_scratch(job->rows.count, SELECT_COST * length * job->count, 2 * length,
                               select_in_row, job);
}

static tn_error *find_one_rank(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                               rank_rule rule, int64_t rank) {
  if (input->numel == 0) return NULL;
  tni_stage stage = {0};
  ranking job = {.rows = tni_stage_rows(&stage, input, dim, false),
                 .rule = rule,
                 .ranks = &rank,
                 .count = 1,
                 .values = tni_data(results[0]),
                 .indices = (uint64_t *)tni_data(results[1])};
  return tni_finish_rows(&stage, !stage.error && find_ranks(&job));
}

tn_error *tni_cpu_kthvalue(tn_tensor *const *results, const tn_tensor *input, int64_t k,
                           int64_t dim) {
  return find_one_rank(results, input, dim, GIVEN, k - 1);
}

tn_error *tni_cpu_median(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                         bool skip_nan) {
  return find_one_rank(results, input, dim, skip_nan ? MEDIAN_OF_NUMBERS : MEDIAN, 0);
}

static tn_error *check_ranks(const int64_t *ranks, int64_t count, int64_t length) {
  for (int64_t i = 0; i < count; i++)
    if (ranks[i] < 0 || ranks[i] >= length)
      return tni_fail(TN_ERROR_INDEX, "rank %" PRId64 " is out of range for size %" PRId64,
                      ranks[i], length);
  return NULL;
}

tn_error *tni_cpu_indices_at_ranks(tn_tensor *const *results, const tn_tensor *input,
                                   const tn_tensor *ranks) {
  if (input->numel == 0 || ranks->numel == 0) return NULL;
  tni_stage stage = {0};
  ranking job = {.rows = tni_stage_rows(&stage, input, -1, false),
                 .rule = GIVEN,
                 .indices = (uint64_t *)tni_data(results[0])};
  job.ranks = tni_stage_input(&stage, ranks, TN_INT64);
  job.step = job.count = ranks->numel / job.rows.count;
  if (!stage.error) stage.error = check_ranks(job.ranks, ranks->numel, job.rows.first.length);
  return tni_finish_rows(&stage, !stage.error && find_ranks(&job));
}

tn_error *tni_cpu_checked_fractions(tn_tensor *const *results, const tn_tensor *q) {
  tni_stage stage = {0};
  const double *fractions = tni_stage_input(&stage, q, TN_FLOAT64);
  for (int64_t i = 0; !stage.error && i < q->numel; i++)
    if (!(fractions[i] >= 0 && fractions[i] <= 1))
      stage.error = tni_fail(TN_ERROR_VALUE, "q must be from 0 to 1, got %g", fractions[i]);
  if (!stage.error) tni_copy_elements(results[0], q);
  return tni_stage_finish(&stage);
}
