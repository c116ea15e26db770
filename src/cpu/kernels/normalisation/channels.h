/* Batch, group and instance normalisation of [samples, channels, positions].
 *
 * A cell is one channel: of all the samples if they are `pooled`, as in batch normalisation, and
 * else of one. A set is `group` consecutive cells, which share a mean and a variance. */
#ifndef TENON_CPU_KERNELS_NORMALISATION_CHANNELS_H
#define TENON_CPU_KERNELS_NORMALISATION_CHANNELS_H

#include "cpu/kernels/normalisation/arrays.h"

typedef struct tni_channel_job {
  tni_norm_arrays arrays;
  int64_t samples, channels, positions, group, cells;
  bool pooled;
  bool given; /* the statistics do not come from the input */
  bool channels_last;
  double eps;
  const double *weight, *bias; /* of each channel, or NULL */
  double *mean, *variance;     /* of each set */
  tni_norm_sums *sums;         /* of each cell, going backward. They start as zeros */
} tni_channel_job;

/* The two ways through memory. Each finds the statistics or the sums, and writes the result. The
 * first takes row-major arrays; the second those that are channels-last, or row-major and pooled.
 */
void tni_normalise_planes(tni_channel_job *job);
void tni_normalise_columns(tni_channel_job *of);

static inline void tni_record_moments(const tni_channel_job *job, int64_t set,
                                      tni_moments moments) {
  job->mean[set] = moments.mean;
  job->variance[set] = moments.spread / moments.count;
}

static inline tni_norm_terms tni_set_terms(const tni_channel_job *job, int64_t set) {
  tni_norm_terms terms;
  tni_standardise(&terms, job->arrays.dtype, job->mean[set], job->variance[set], job->eps);
  return terms;
}

/* Going backward, completes the terms of a set from the sums of its cells. */
void tni_add_set_sums(const tni_channel_job *job, int64_t set, tni_norm_terms *terms);

/* Turns the terms of a set into those that give the results of one of its channels. */
static inline void tni_apply_parameters(const tni_channel_job *job, int64_t channel,
                                        tni_norm_terms *terms) {
  double weight = job->weight ? job->weight[channel] : 1;
  if (!job->arrays.upstream) {
    terms->scale *= weight;
    terms->offset = terms->offset * weight + (job->bias ? job->bias[channel] : 0);
  } else if (job->given) {
    *terms = (tni_norm_terms){.scale = terms->scale * weight};
  } else {
    terms->gain = weight;
  }
}

/* Makes `block` the one to which those terms apply. With given statistics, the gradient of the
 * input only scales the upstream one. */
static inline void tni_choose_source(const tni_channel_job *job, tni_norm_block *block) {
  if (!block->upstream || !job->given) return;
  block->input = block->upstream;
  block->upstream = NULL;
}

#endif
