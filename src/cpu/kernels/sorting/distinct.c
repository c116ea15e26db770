/* Groups equal rows of a matrix, after sorting them or where they are neighbours. The rows start as
 * one run, and each column in turn splits the runs that are left. NaN equals nothing. */
#include "cpu/kernels/lines.h"
#include "cpu/kernels/sorting/items.h"
#include "cpu/kernels/sorting/rows.h"
#include "generated/natives.h"

enum { BLOCK = 512 };

typedef struct grouping {
  int64_t rows, runs;
  uint64_t *order; /* NULL if the rows keep their places */
  uint64_t *spare;
  uint8_t *starts; /* whether a run starts at each place */
} grouping;

/* Starts a run wherever `column` changes between the places `begin` and `end`. */
static void split_run(grouping *job, const tni_sequence *column, int64_t begin, int64_t end) {
  bool has_nan = tni_is_inexact(column->dtype);
  uint64_t nan = tni_greatest_key(column->dtype), keys[BLOCK + 1];
  for (int64_t first = begin; first + 1 < end; first += BLOCK) {
    int64_t count = tni_part_size(end, first, BLOCK + 1), added = 0;
    uint8_t *starts = job->starts + first;
    if (job->order)
      tni_load_keys_at(keys, column, job->order + first, count);
    else
      tni_load_keys(keys, column, first, count);
    for (int64_t i = 1; i < count; i++) {
      bool differs = (keys[i] != keys[i - 1]) | (has_nan & (keys[i] == nan));
      starts[i] = differs;
      added += differs;
    }
    job->runs += added;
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

static bool find_runs(grouping *job, const tni_rows *columns) {
  if (job->order && !tni_sort_rows(&(tni_rows){columns->first, 1}, job->order, NULL, NULL))
    return false;
  job->starts[0] = job->runs = 1;
  split_run(job, &columns->first, 0, job->rows);
  for (int64_t index = 1; index < columns->count && job->runs < job->rows; index++) {
    tni_sequence column = tni_nth_sequence(&columns->first, index);
    split_runs(job, &column);
  }
  return true;
}

/* The results are the first row of each run, the run of each row, and the size of each run. */
static tn_error *describe_runs(const grouping *job, tn_tensor *const *results) {
  TNI_TRY(tni_settle_sizes(results[0], TN_INTS(job->runs)));
  TNI_TRY(tni_settle_sizes(results[2], TN_INTS(job->runs)));
  if (job->runs == 0) return NULL;
  int64_t *firsts = (int64_t *)tni_data(results[0]), *counts = (int64_t *)tni_data(results[2]);
  int64_t *labels = results[1]->numel ? (int64_t *)tni_data(results[1]) : NULL;
  for (int64_t at = job->rows - 1, run = job->runs - 1; at >= 0; at--) {
    firsts[run] = at;
    if (labels) labels[job->order ? (int64_t)job->order[at] : at] = run;
    run -= job->starts[at];
  }
  for (int64_t run = 0; run < job->runs; run++) {
    counts[run] = (run + 1 < job->runs ? firsts[run + 1] : job->rows) - firsts[run];
    if (job->order) firsts[run] = (int64_t)job->order[firsts[run]];
  }
  return NULL;
}

tn_error *tni_cpu_group_rows(tn_tensor *const *results, const tn_tensor *matrix, bool sort) {
  grouping job = {.rows = matrix->spec.sizes[0]};
  if (matrix->numel == 0) return describe_runs(&job, results);
  tni_stage stage = {0};
  tni_rows columns = tni_stage_rows(&stage, matrix, 0, false);
  job.starts = tni_stage_scratch(&stage, job.rows, TN_UINT8);
  if (sort) job.order = tni_stage_scratch(&stage, job.rows, TN_INT64);
  if (sort && columns.count > 1) job.spare = tni_stage_scratch(&stage, job.rows, TN_INT64);
  bool found = !stage.error && find_runs(&job, &columns);
  if (found) stage.error = describe_runs(&job, results);
  return tni_finish_rows(&stage, found);
}
