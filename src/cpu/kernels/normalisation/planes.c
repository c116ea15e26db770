/* Normalisation by channels, where the positions of each are a row. A thread takes a whole set
 * through every stage, while it is in the cache. */
#include "cpu/kernels/normalisation/channels.h"

enum {
  BATCH = 16,        /* rows for one call of a loop */
  SMALL_SET = 16384, /* elements, of which the next set is brought into the cache in advance */
  NEAR = 512         /* how far ahead to look in a larger one */
};

static void find_moments(const tni_channel_job *job, int64_t set, tni_norm_block block) {
  if (block.stride == block.width) {
    block.width *= block.rows;
    block.rows = 1;
  }
  tni_moments total = {0}, moments[BATCH];
  for (int64_t first = 0; first < block.rows; first += BATCH) {
    tni_norm_block batch = tni_norm_rows(&job->arrays, block, first, BATCH);
    job->arrays.loops->row_moments(&batch, true, moments);
    for (int64_t row = 0; row < batch.rows; row++)
      tni_merge_moments(&total, moments[row]);
  }
  tni_record_moments(job, set, total);
}

static void find_sums(const tni_channel_job *job, int64_t set, tni_norm_block block,
                      tni_norm_terms set_terms) {
  tni_norm_terms terms[BATCH];
  tni_norm_sums sums[BATCH];
  for (int64_t row = 0; row < BATCH && row < block.rows; row++)
    terms[row] = set_terms;
  for (int64_t first = 0; first < block.rows; first += BATCH) {
    tni_norm_block batch = tni_norm_rows(&job->arrays, block, first, BATCH);
    job->arrays.loops->rows.sums(&batch, terms, sums);
    for (int64_t row = 0; row < batch.rows; row++) {
      tni_norm_sums *cell = &job->sums[job->pooled ? set : set * job->group + first + row];
      cell->plain += sums[row].plain;
      cell->weighted += sums[row].weighted;
    }
  }
}

static void write_results(const tni_channel_job *job, int64_t set, tni_norm_block block,
                          tni_norm_terms set_terms) {
  tni_norm_terms terms[BATCH];
  int64_t channel = set * job->group % job->channels;
  for (int64_t first = 0; first < block.rows; first += BATCH) {
    tni_norm_block batch = tni_norm_rows(&job->arrays, block, first, BATCH);
    for (int64_t row = 0; row < batch.rows; row++) {
      terms[row] = set_terms;
      tni_apply_parameters(job, channel + (job->pooled ? 0 : first + row), &terms[row]);
    }
    job->arrays.loops->rows.results(&batch, terms);
  }
}

static void do_set(void *context, int64_t set, tni_norm_window *window) {
  const tni_channel_job *job = context;
  int64_t width = job->positions, offset = set * job->group * width;
  tni_norm_block block =
      job->pooled ? tni_norm_fetch(window, offset, job->samples, width, job->channels * width)
                  : tni_norm_fetch(window, offset, job->group, width, width);
  if (!block.upstream && !job->given) find_moments(job, set, block);
  tni_norm_terms terms = tni_set_terms(job, set);
  if (block.upstream) {
    find_sums(job, set, block, terms);
    tni_add_set_sums(job, set, &terms);
  }
  tni_choose_source(job, &block);
  block.ahead = block.rows * width <= SMALL_SET ? job->group * width : NEAR;
  write_results(job, set, block, terms);
  tni_norm_deliver(window);
}

void tni_normalise_planes(tni_channel_job *job) {
  int64_t elements = (job->pooled ? job->samples : job->group) * job->positions;
  tni_norm_for_each(&job->arrays, job->cells / job->group, elements, elements, do_set, job);
}
