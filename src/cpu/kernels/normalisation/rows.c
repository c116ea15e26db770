/* Layer and RMS normalisation. */
#include "cpu/kernels/normalisation/rows.h"

#include <string.h>

#include "cpu/copy.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/wide_sums.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum {
  BATCH = 16,            /* the most rows that go through each stage together */
  BATCH_ELEMENTS = 2048, /* which stay in the first-level cache */
  MOST_CHUNKS = 32       /* of rows, each with its own sums for the gradients of the parameters */
};

typedef struct row_job {
  tni_row_job of;
  int64_t batch, columns; /* of all the groups */
  /* Going backward: */
  int64_t chunks, chunk_rows;
  double *partial; /* [chunks, 2, columns], or NULL if there are no parameters */
} row_job;

/* The rows of `group` in up to `count` samples. */
static tni_norm_block fetch_rows(const row_job *job, tni_norm_window *window, int64_t first,
                                 int64_t count, int64_t group) {
  const tni_row_job *of = &job->of;
  int64_t column = group * of->width;
  tni_norm_block block =
      tni_norm_fetch(window, first * job->columns + column,
                     tni_part_size(of->samples, first, count), of->width, job->columns);
  int64_t start = column * tni_element_bytes(tni_working_float(of->arrays->dtype));
  block.weight = of->weight ? (const char *)of->weight + start : NULL;
  block.bias = of->bias ? (const char *)of->bias + start : NULL;
  block.ahead = job->batch * job->columns;
  return block;
}

static void find_terms(const tni_row_job *of, int64_t first, int64_t count, int64_t group,
                       tni_norm_terms *terms) {
  for (int64_t row = 0, at = first * of->groups + group; row < count; row++, at += of->groups)
    tni_standardise(&terms[row], of->arrays->dtype, of->mean[at], of->variance[at], of->eps);
}

static void normalise_batch(void *context, int64_t batch, tni_norm_window *window) {
  const row_job *job = context;
  const tni_row_job *of = &job->of;
  int64_t first = batch * job->batch;
  for (int64_t group = 0; group < of->groups; group++) {
    tni_norm_block block = fetch_rows(job, window, first, job->batch, group);
    tni_moments moments[BATCH];
    tni_norm_terms terms[BATCH];
    of->arrays->loops->row_moments(&block, of->centred, moments);
    for (int64_t row = 0; row < block.rows; row++) {
      int64_t at = (first + row) * of->groups + group;
      of->mean[at] = moments[row].mean;
      of->variance[at] = moments[row].spread / moments[row].count;
    }
    find_terms(of, first, block.rows, group, terms);
    of->arrays->loops->rows.results(&block, terms);
    tni_norm_deliver(window);
  }
}

static void differentiate_batch(const tni_row_job *of, const tni_norm_block *block,
                                tni_norm_terms *terms) {
  tni_norm_sums sums[BATCH];
  of->arrays->loops->rows.sums(block, terms, sums);
  for (int64_t row = 0; row < block->rows; row++) {
    terms[row].average = of->centred ? sums[row].plain / (double)of->width : 0;
    terms[row].slope = sums[row].weighted / (double)of->width;
  }
  of->arrays->loops->rows.results(block, terms);
}

static void differentiate_chunk(void *context, int64_t chunk, tni_norm_window *window) {
  const row_job *job = context;
  const tni_row_job *of = &job->of;
  double *partial = job->partial ? job->partial + 2 * chunk * job->columns : NULL;
  if (partial) memset(partial, 0, 2 * (size_t)job->columns * sizeof *partial);
  int64_t first = chunk * job->chunk_rows;
  int64_t end = first + tni_part_size(of->samples, first, job->chunk_rows);
  /* Several rows are added to the partial sums at once, since those are large. */
  for (; first < end; first += BATCH / 2)
    for (int64_t group = 0; group < of->groups; group++) {
      tni_norm_block block =
          fetch_rows(job, window, first, tni_part_size(end, first, BATCH / 2), group);
      tni_norm_terms terms[BATCH];
      find_terms(of, first, block.rows, group, terms);
      for (int64_t row = 0; row < block.rows; row += job->batch) {
        tni_norm_block batch = tni_norm_rows(of->arrays, block, row, job->batch);
        differentiate_batch(of, &batch, terms + row);
      }
      if (partial) {
        double *plain = partial + group * of->width;
        of->arrays->loops->add_parameter_sums(&block, terms, plain, plain + job->columns);
      }
      tni_norm_deliver(window);
    }
}

static void add_chunks(void *context, int64_t begin, int64_t end) {
  const row_job *job = context;
  const tni_row_job *of = &job->of;
  const double *partial = job->partial;
  for (int64_t chunk = 0; chunk < job->chunks; chunk++, partial += 2 * job->columns)
    for (int64_t copy = 0; copy < of->repeat; copy++)
      for (int64_t at = begin; at < end; at++) {
        of->bias_gradient[at] += partial[at * of->repeat + copy];
        of->weight_gradient[at] += partial[job->columns + at * of->repeat + copy];
      }
}

/* A chunk should have enough rows to pay for its sums, but threads need several chunks. */
static int64_t rows_in_a_chunk(int64_t rows) {
  int64_t unit = rows <= 16 ? 4 : rows <= 128 ? 16 : 32;
  return tni_parts_covering(rows, MOST_CHUNKS * unit) * unit;
}

static void differentiate(row_job *job) {
  const tni_row_job *of = &job->of;
  tni_stage *stage = &of->arrays->stage;
  job->chunk_rows = rows_in_a_chunk(of->samples);
  job->chunks = tni_parts_covering(of->samples, job->chunk_rows);
  if (of->weight_gradient)
    job->partial = tni_stage_scratch(stage, 2 * job->chunks * job->columns, TN_FLOAT64);
  tni_norm_for_each(of->arrays, job->chunks, 2 * job->chunk_rows * job->columns,
                    tni_part_size(of->samples, 0, BATCH / 2) * of->width, differentiate_chunk, job);
  if (of->weight_gradient && !stage->error)
    tni_parallel_for(job->columns / of->repeat, 8 * job->chunks * of->repeat, add_chunks, job);
}

void tni_normalise_rows(const tni_row_job *of) {
  row_job job = {*of, .columns = of->groups * of->width};
  job.batch = tni_part_size(tni_parts_covering(BATCH_ELEMENTS, of->width), 0, BATCH);
  job.batch = tni_part_size(of->samples, 0, job.batch);
  if (of->arrays->upstream)
    differentiate(&job);
  else
    tni_norm_for_each(of->arrays, tni_parts_covering(of->samples, job.batch),
                      job.batch * job.columns, job.batch * of->width, normalise_batch, &job);
}

static tni_row_job start_job(tni_norm_arrays *arrays, const tn_tensor *input, const tn_tensor *mean,
                             const tn_tensor *weight, bool centred, double eps) {
  return (tni_row_job){
      arrays,
      .samples = mean->numel,
      .groups = 1,
      .width = input->numel / mean->numel,
      .centred = centred,
      .eps = eps,
      .weight = tni_stage_input(&arrays->stage, weight, tni_working_float(arrays->dtype)),
      .repeat = 1};
}

tn_error *tni_cpu_row_norm(tn_tensor *const *results, const tn_tensor *input,
                           const tn_tensor *weight, const tn_tensor *bias, bool centred,
                           double eps) {
  TNI_TRY(tni_check_wide_sums(results[1]));
  if (input->numel == 0) {
    tni_fill_elements(results[1], tn_value_float(NAN));
    tni_fill_elements(results[2], tn_value_float(NAN));
    return NULL;
  }
  tni_norm_arrays arrays = tni_norm_arrays_of(input, NULL, results[0]);
  tni_row_job job = start_job(&arrays, input, results[1], weight, centred, eps);
  job.bias = tni_stage_input(&arrays.stage, bias, tni_working_float(arrays.dtype));
  job.mean = (double *)tni_data(results[1]);
  job.variance = (double *)tni_data(results[2]);
  tni_normalise_rows(&job);
  return tni_stage_finish(&arrays.stage);
}

tn_error *tni_cpu_row_norm_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                    const tn_tensor *input, const tn_tensor *weight,
                                    const tn_tensor *mean, const tn_tensor *variance, bool centred,
                                    double eps, bool affine) {
  TNI_TRY(tni_check_wide_sums(results[1]));
  tni_fill_elements(results[1], tn_value_int(0));
  tni_fill_elements(results[2], tn_value_int(0));
  if (input->numel == 0) return NULL;
  tni_norm_arrays arrays = tni_norm_arrays_of(input, upstream, results[0]);
  tni_row_job job = start_job(&arrays, input, mean, weight, centred, eps);
  job.mean = (double *)tni_stage_input(&arrays.stage, mean, TN_FLOAT64);
  job.variance = (double *)tni_stage_input(&arrays.stage, variance, TN_FLOAT64);
  if (affine) {
    job.weight_gradient = (double *)tni_data(results[1]);
    job.bias_gradient = (double *)tni_data(results[2]);
  }
  tni_normalise_rows(&job);
  return tni_stage_finish(&arrays.stage);
}
