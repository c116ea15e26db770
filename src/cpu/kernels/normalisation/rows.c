/* Layer and RMS normalisation: statistics for each row, and a weight and a bias for each column. */
#include <string.h>

#include "cpu/copy.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/normalisation/arrays.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum {
  BATCH = 16,            /* the most rows that go through each stage together */
  BATCH_ELEMENTS = 2048, /* which stay in the first-level cache */
  MOST_CHUNKS = 32       /* of rows, each with its own sums for the gradients of the parameters */
};

typedef struct row_job {
  tni_norm_arrays arrays;
  int64_t rows, width, batch;
  bool centred;
  double eps;
  const void *weight, *bias;
  double *mean, *variance;
  /* Going backward: */
  int64_t chunks, chunk_rows;
  double *partial; /* [chunks, 2, width], or NULL if there are no parameters */
  double *bias_gradient, *weight_gradient;
} row_job;

static row_job start_job(const tn_tensor *input, const tn_tensor *upstream, tn_tensor *result,
                         const tn_tensor *mean, const tn_tensor *weight, bool centred, double eps) {
  row_job job = {.arrays = tni_norm_arrays_of(input, upstream, result),
                 .rows = mean->numel,
                 .width = input->numel / mean->numel,
                 .centred = centred,
                 .eps = eps};
  job.batch = tni_part_size(tni_parts_covering(BATCH_ELEMENTS, job.width), 0, BATCH);
  job.batch = tni_part_size(job.rows, 0, job.batch);
  job.weight = tni_stage_input(&job.arrays.stage, weight, tni_working_float(job.arrays.dtype));
  return job;
}

static tni_norm_block fetch_rows(const row_job *job, tni_norm_window *window, int64_t first,
                                 int64_t count) {
  tni_norm_block block = tni_norm_fetch(
      window, first * job->width, tni_part_size(job->rows, first, count), job->width, job->width);
  block.weight = job->weight;
  block.bias = job->bias;
  block.ahead = job->batch * job->width;
  return block;
}

static void find_terms(const row_job *job, int64_t first, int64_t count, tni_norm_terms *terms) {
  for (int64_t row = first; row < first + count; row++, terms++)
    tni_standardise(terms, job->arrays.dtype, job->mean[row], job->variance[row], job->eps);
}

static void normalise_batch(void *context, int64_t batch, tni_norm_window *window) {
  const row_job *job = context;
  int64_t first = batch * job->batch;
  tni_norm_block block = fetch_rows(job, window, first, job->batch);
  tni_moments moments[BATCH];
  tni_norm_terms terms[BATCH];
  job->arrays.loops->row_moments(&block, job->centred, moments);
  for (int64_t row = 0; row < block.rows; row++) {
    job->mean[first + row] = moments[row].mean;
    job->variance[first + row] = moments[row].spread / moments[row].count;
  }
  find_terms(job, first, block.rows, terms);
  job->arrays.loops->rows.results(&block, terms);
  tni_norm_deliver(window);
}

tn_error *tni_cpu_row_norm(tn_tensor *const *results, const tn_tensor *input,
                           const tn_tensor *weight, const tn_tensor *bias, bool centred,
                           double eps) {
  if (input->numel == 0) {
    tni_fill_elements(results[1], tn_value_float(NAN));
    tni_fill_elements(results[2], tn_value_float(NAN));
    return NULL;
  }
  row_job job = start_job(input, NULL, results[0], results[1], weight, centred, eps);
  job.bias = tni_stage_input(&job.arrays.stage, bias, tni_working_float(job.arrays.dtype));
  job.mean = (double *)tni_data(results[1]);
  job.variance = (double *)tni_data(results[2]);
  int64_t elements = job.batch * job.width;
  tni_norm_for_each(&job.arrays, tni_parts_covering(job.rows, job.batch), elements, elements,
                    normalise_batch, &job);
  return tni_stage_finish(&job.arrays.stage);
}

static void differentiate_batch(const row_job *job, const tni_norm_block *block,
                                tni_norm_terms *terms) {
  tni_norm_sums sums[BATCH];
  job->arrays.loops->rows.sums(block, terms, sums);
  for (int64_t row = 0; row < block->rows; row++) {
    terms[row].average = job->centred ? sums[row].plain / (double)job->width : 0;
    terms[row].slope = sums[row].weighted / (double)job->width;
  }
  job->arrays.loops->rows.results(block, terms);
}

static void differentiate_chunk(void *context, int64_t chunk, tni_norm_window *window) {
  const row_job *job = context;
  double *partial = job->partial ? job->partial + 2 * chunk * job->width : NULL;
  if (partial) memset(partial, 0, 2 * (size_t)job->width * sizeof *partial);
  int64_t first = chunk * job->chunk_rows;
  int64_t end = first + tni_part_size(job->rows, first, job->chunk_rows);
  /* Several rows are added to the partial sums at once, since those are large. */
  for (; first < end; first += BATCH / 2) {
    tni_norm_block block = fetch_rows(job, window, first, tni_part_size(end, first, BATCH / 2));
    tni_norm_terms terms[BATCH];
    find_terms(job, first, block.rows, terms);
    for (int64_t row = 0; row < block.rows; row += job->batch) {
      tni_norm_block batch = tni_norm_rows(&job->arrays, block, row, job->batch);
      differentiate_batch(job, &batch, terms + row);
    }
    if (partial)
      job->arrays.loops->add_parameter_sums(&block, terms, partial, partial + job->width);
    tni_norm_deliver(window);
  }
}

static void add_chunks(void *context, int64_t begin, int64_t end) {
  const row_job *job = context;
  const double *partial = job->partial;
  for (int64_t chunk = 0; chunk < job->chunks; chunk++, partial += 2 * job->width)
    for (int64_t column = begin; column < end; column++) {
      job->bias_gradient[column] += partial[column];
      job->weight_gradient[column] += partial[job->width + column];
    }
}

/* A chunk should have enough rows to pay for its sums, but threads need several chunks. */
static int64_t rows_in_a_chunk(int64_t rows) {
  int64_t unit = rows <= 16 ? 4 : rows <= 128 ? 16 : 32;
  return tni_parts_covering(rows, MOST_CHUNKS * unit) * unit;
}

tn_error *tni_cpu_row_norm_backward(tn_tensor *const *results, const tn_tensor *upstream,
                                    const tn_tensor *input, const tn_tensor *weight,
                                    const tn_tensor *mean, const tn_tensor *variance, bool centred,
                                    double eps, bool affine) {
  tni_fill_elements(results[1], tn_value_int(0));
  tni_fill_elements(results[2], tn_value_int(0));
  if (input->numel == 0) return NULL;
  row_job job = start_job(input, upstream, results[0], mean, weight, centred, eps);
  tni_stage *stage = &job.arrays.stage;
  job.mean = (double *)tni_stage_input(stage, mean, TN_FLOAT64);
  job.variance = (double *)tni_stage_input(stage, variance, TN_FLOAT64);
  job.weight_gradient = (double *)tni_data(results[1]);
  job.bias_gradient = (double *)tni_data(results[2]);
  job.chunk_rows = rows_in_a_chunk(job.rows);
  job.chunks = tni_parts_covering(job.rows, job.chunk_rows);
  if (affine) job.partial = tni_stage_scratch(stage, 2 * job.chunks * job.width, TN_FLOAT64);
  tni_norm_for_each(&job.arrays, job.chunks, 2 * job.chunk_rows * job.width,
                    tni_part_size(job.rows, 0, BATCH / 2) * job.width, differentiate_chunk, &job);
  if (affine && !stage->error) tni_parallel_for(job.width, 8 * job.chunks, add_chunks, &job);
  return tni_stage_finish(stage);
}
