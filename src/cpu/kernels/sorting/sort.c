/* The kernels that need the whole order of each line. */
#include "cpu/kernels/lines.h"
#include "cpu/kernels/sorting/rows.h"
#include "generated/natives.h"

typedef struct outputs {
  tni_rows rows;
  char *values;
  uint64_t *indices;
} outputs;

static void store_values(void *context, int64_t first, int64_t rows, const uint64_t *orders) {
  const outputs *job = context;
  tni_gather_rows(job->values, &job->rows, first, rows, orders, job->rows.first.length);
}

tn_error *tni_cpu_sort(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                       bool descending) {
  if (input->numel == 0) return NULL;
  tni_stage stage = {0};
  outputs job = {.rows = tni_stage_rows(&stage, input, dim, descending)};
  job.values = tni_stage_result_rows(&stage, results[0], dim, input->spec.dtype);
  job.indices = tni_stage_result_rows(&stage, results[1], dim, TN_INT64);
  return tni_finish_rows(&stage,
                         !stage.error && tni_sort_rows(&job.rows, job.indices, store_values, &job));
}

tn_error *tni_cpu_argsort(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                          bool descending) {
  if (input->numel == 0) return NULL;
  tni_stage stage = {0};
  tni_rows rows = tni_stage_rows(&stage, input, dim, descending);
  uint64_t *indices = tni_stage_result_rows(&stage, results[0], dim, TN_INT64);
  return tni_finish_rows(&stage, !stage.error && tni_sort_rows(&rows, indices, NULL, NULL));
}

/* The last element of the first longest run. NaN equals nothing, and so is a run of one. */
static uint64_t position_of_mode(tni_sequence sequence, const uint64_t *order) {
  enum { BLOCK = 256 };
  bool has_nan = tni_is_inexact(sequence.dtype);
  uint64_t nan = tni_greatest_key(sequence.dtype), previous = 0, keys[BLOCK];
  int64_t run = 0, longest = 0, end = 0;
  for (int64_t first = 0; first < sequence.length; first += BLOCK) {
    int64_t count = tni_part_size(sequence.length, first, BLOCK);
    tni_load_keys_at(keys, &sequence, order + first, count);
    for (int64_t i = 0; i < count; i++) {
      run = run * ((keys[i] == previous) & !(has_nan & (previous == nan))) + 1;
      end = run > longest ? first + i : end;
      longest = run > longest ? run : longest;
      previous = keys[i];
    }
  }
  return order[end];
}

static void store_modes(void *context, int64_t first, int64_t rows, const uint64_t *orders) {
  const outputs *job = context;
  for (int64_t row = first; row < first + rows; row++, orders += job->rows.first.length)
    job->indices[row] = position_of_mode(tni_nth_sequence(&job->rows.first, row), orders);
  tni_gather_rows(job->values, &job->rows, first, rows, job->indices + first, 1);
}

tn_error *tni_cpu_mode(tn_tensor *const *results, const tn_tensor *input, int64_t dim) {
  if (input->numel == 0) return NULL;
  tni_stage stage = {0};
  outputs job = {tni_stage_rows(&stage, input, dim, false), tni_data(results[0]),
                 (uint64_t *)tni_data(results[1])};
  return tni_finish_rows(&stage, !stage.error && tni_sort_rows(&job.rows, NULL, store_modes, &job));
}
