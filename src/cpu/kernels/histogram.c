/* Counting elements by bin. The elements are cut into chunks by their number alone, and each chunk
 * has totals of its own, so that sums of weights do not depend on the number of threads. */
#include "cpu/kernels/histogram.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "cpu/cast.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/sorting/keys.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum { BLOCK = 512, SHORTEST_CHUNK = 1 << 14, MOST_CHUNKS = 16, TALLY_COST = 8 };

/* A tensor's contiguous elements, to be read a block at a time in a wide dtype. */
typedef struct source {
  const char *elements;
  tn_dtype dtype;
} source;

static source stage_source(tni_stage *stage, const tn_tensor *tensor) {
  if (!tensor) return (source){0};
  return (source){tni_stage_input(stage, tensor, tensor->spec.dtype), tensor->spec.dtype};
}

/* `wide` is int64 or float64, and `step` is in elements. */
static void read_block(void *block, tn_dtype wide, source from, int64_t first, int64_t step,
                       int64_t count) {
  int64_t bytes = tni_element_bytes(from.dtype);
  tni_cast_between(wide, from.dtype)(block, 8, from.elements + first * bytes, step * bytes, count);
}

/* The bins of one coordinate. Each holds its lower edge, and the last its upper edge too. */
typedef struct scale {
  const double *edges;
  int64_t bins;
} scale;

typedef struct tally {
  source points, weights;
  int64_t count, bins;
  /* Stores the bin of each point, or `bins` for one that is in none. */
  void (*locate)(const struct tally *job, int64_t *places, int64_t first, int64_t count);
  const scale *scales;
  int64_t coordinates;
  int64_t chunk_length;
  void *totals; /* [chunks, bins + 1]: float64 if there are weights, and else int64 */
} tally;

static void tally_chunks(void *context, int64_t begin, int64_t end) {
  const tally *job = context;
  int64_t places[BLOCK];
  double weights[BLOCK];
  for (int64_t chunk = begin; chunk < end; chunk++) {
    int64_t *counts = (int64_t *)job->totals + chunk * (job->bins + 1);
    double *sums = (double *)job->totals + chunk * (job->bins + 1);
    memset(counts, 0, (size_t)(job->bins + 1) * sizeof *counts);
    int64_t start = chunk * job->chunk_length;
    int64_t stop = start + tni_part_size(job->count, start, job->chunk_length);
    for (int64_t first = start; first < stop; first += BLOCK) {
      int64_t count = tni_part_size(stop, first, BLOCK);
      job->locate(job, places, first, count);
      if (job->weights.dtype) {
        read_block(weights, TN_FLOAT64, job->weights, first, 1, count);
        for (int64_t i = 0; i < count; i++)
          sums[places[i]] += weights[i];
      } else {
        for (int64_t i = 0; i < count; i++)
          counts[places[i]]++;
      }
    }
  }
}

static tn_error *finish_tally(tally *job, tni_stage *stage, tn_tensor *result) {
  if (stage->error || result->numel == 0) return tni_stage_finish(stage);
  job->bins = result->numel;
  int64_t chunks = job->count / (SHORTEST_CHUNK + 8 * job->bins);
  chunks = chunks < 1 ? 1 : chunks < MOST_CHUNKS ? chunks : MOST_CHUNKS;
  job->chunk_length = tni_parts_covering(job->count, chunks);
  tn_dtype wide = job->weights.dtype ? TN_FLOAT64 : TN_INT64;
  job->totals = tni_stage_scratch(stage, chunks * (job->bins + 1), wide);
  if (stage->error) return tni_stage_finish(stage);
  tni_parallel_for(chunks, TALLY_COST * job->chunk_length, tally_chunks, job);

  int64_t *counts = job->totals;
  double *sums = job->totals;
  for (int64_t chunk = 1; chunk < chunks; chunk++)
    for (int64_t bin = 0, at = chunk * (job->bins + 1); bin < job->bins; bin++, at++)
      if (wide == TN_INT64)
        counts[bin] += counts[at];
      else
        sums[bin] += sums[at];
  tn_dtype dtype = result->spec.dtype;
  tni_cast_between(dtype, wide)(tni_data(result), tni_element_bytes(dtype), job->totals, 8,
                                job->bins);
  return tni_stage_finish(stage);
}

static void locate_integers(const tally *job, int64_t *places, int64_t first, int64_t count) {
  read_block(places, TN_INT64, job->points, first, 1, count);
}

typedef struct survey {
  const tally *job;
  _Atomic uint64_t greatest; /* a negative element is greater than any other */
} survey;

static void find_greatest(void *context, int64_t begin, int64_t end) {
  survey *found = context;
  uint64_t greatest = 0, block[BLOCK];
  for (int64_t first = begin; first < end; first += BLOCK) {
    int64_t count = tni_part_size(end, first, BLOCK);
    read_block(block, TN_INT64, found->job->points, first, 1, count);
    uint64_t most = tni_range_of(block, count).greatest;
    greatest = most > greatest ? most : greatest;
  }
  for (uint64_t known = found->greatest; known < greatest;)
    if (atomic_compare_exchange_weak(&found->greatest, &known, greatest)) break;
}

tn_error *tni_check_greatest_bin(uint64_t greatest) {
  if (greatest < INT64_MAX) return NULL;
  return tni_fail(TN_ERROR_VALUE, "input must hold numbers from 0 to %" PRId64 ", got %" PRId64,
                  INT64_MAX - 1, (int64_t)greatest);
}

static tn_error *settle_bin_count(tn_tensor *result, const tally *job, int64_t minlength) {
  survey found = {job, 0};
  tni_parallel_for(job->count, 4, find_greatest, &found);
  uint64_t greatest = found.greatest;
  TNI_TRY(tni_check_greatest_bin(greatest));
  int64_t needed = job->count ? (int64_t)greatest + 1 : 0;
  return tni_settle_sizes(result, TN_INTS(needed > minlength ? needed : minlength));
}

tn_error *tni_cpu_bincount(tn_tensor *const *results, const tn_tensor *input,
                           const tn_tensor *weights, int64_t minlength) {
  tni_stage stage = {0};
  tally job = {.count = input->numel, .locate = locate_integers};
  job.points = stage_source(&stage, input);
  job.weights = stage_source(&stage, weights);
  if (!stage.error) stage.error = settle_bin_count(results[0], &job, minlength);
  return finish_tally(&job, &stage, results[0]);
}

/* Stores the bin of each value, or -1. The searches advance together, so that loads overlap. */
static void search_bins(int64_t *bins, scale axis, const double *values, int64_t count) {
  double low = axis.edges[0], high = axis.edges[axis.bins];
  memset(bins, 0, (size_t)count * sizeof *bins);
  for (int64_t left = axis.bins, half; (half = left / 2); left -= half)
    for (int64_t i = 0; i < count; i++)
      bins[i] += half & -(int64_t)(axis.edges[bins[i] + half] <= values[i]);
  for (int64_t i = 0; i < count; i++)
    bins[i] |= (int64_t)((values[i] >= low) & (values[i] <= high)) - 1;
}

/* The same, but each bin is guessed as if they were equal, and the edges are searched only if that
 * is wrong. After a few wrong guesses, it stops guessing. */
static void find_bins(int64_t *bins, scale axis, const double *values, int64_t count) {
  double low = axis.edges[0], high = axis.edges[axis.bins], last = (double)(axis.bins - 1);
  double density = (double)axis.bins / (high - low);
  int64_t i = 0;
  for (int64_t misses = 0; i < count && misses < 4 + i / 4; i++) {
    double x = values[i], guess = (x - low) * density;
    guess = guess > 0 ? guess : 0;
    int64_t bin = (int64_t)(guess < last ? guess : last);
    bool inside = (x >= low) & (x <= high);
    if (inside & ((x < axis.edges[bin]) | (x >= axis.edges[bin + 1]))) {
      search_bins(&bin, axis, &values[i], 1);
      misses++;
    }
    bins[i] = bin | -(int64_t)!inside;
  }
  search_bins(bins + i, axis, values + i, count - i);
}

static void locate_among_edges(const tally *job, int64_t *places, int64_t first, int64_t count) {
  double values[BLOCK];
  int64_t bins[BLOCK];
  for (int64_t which = 0; which < job->coordinates; which++) {
    scale axis = job->scales[which];
    read_block(values, TN_FLOAT64, job->points, first * job->coordinates + which, job->coordinates,
               count);
    find_bins(which ? bins : places, axis, values, count);
    for (int64_t i = 0; which && i < count; i++)
      places[i] = (places[i] | bins[i]) < 0 ? -1 : places[i] * axis.bins + bins[i];
  }
  for (int64_t i = 0; i < count; i++)
    places[i] += (job->bins + 1) & -(int64_t)(places[i] < 0);
}

/* `scales` has room for one for each of `edges`. */
static tally among_edges(tni_stage *stage, const tn_tensor *points, tn_tensors edges,
                         scale *scales) {
  int64_t edge_count = 0;
  for (int32_t i = 0; i < edges.count; i++)
    edge_count += edges.data[i]->numel;
  tally job = {.count = points->spec.sizes[0],
               .bins = 1,
               .locate = locate_among_edges,
               .scales = scales,
               .coordinates = edges.count};
  job.points = stage_source(stage, points);
  double *room = tni_stage_scratch(stage, edge_count, TN_FLOAT64);
  for (int32_t i = 0; !stage->error && i < edges.count; room += edges.data[i++]->numel) {
    const tn_tensor *own = edges.data[i];
    read_block(room, TN_FLOAT64, (source){tni_data(own), own->spec.dtype}, 0, own->strides[0],
               own->numel);
    scales[i] = (scale){room, own->numel - 1};
    job.bins *= scales[i].bins;
  }
  return job;
}

tn_error *tni_cpu_count_among_edges(tn_tensor *const *results, const tn_tensor *points,
                                    tn_tensors edges, const tn_tensor *weights) {
  tni_stage stage = {0};
  scale scales[TN_MAX_RANK];
  tally job = among_edges(&stage, points, edges, scales);
  job.weights = stage_source(&stage, weights);
  return finish_tally(&job, &stage, results[0]);
}

/* The points have been counted among these edges, so the bins fit in a tensor. */
tn_error *tni_cpu_places_among_edges(tn_tensor *const *results, const tn_tensor *points,
                                     tn_tensors edges) {
  tni_stage stage = {0};
  scale scales[TN_MAX_RANK];
  tally job = among_edges(&stage, points, edges, scales);
  for (int64_t first = 0; !stage.error && first < job.count; first += BLOCK)
    locate_among_edges(&job, (int64_t *)tni_data(results[0]) + first, first,
                       tni_part_size(job.count, first, BLOCK));
  return tni_stage_finish(&stage);
}

tn_error *tni_read_histogram_range(double *range, const tn_tensor *ends, double margin) {
  read_block(range, TN_FLOAT64, (source){tni_data(ends), ends->spec.dtype}, 0, ends->strides[0], 2);
  if (!isfinite(range[0]) || !isfinite(range[1]) || range[0] > range[1])
    return tni_fail(TN_ERROR_VALUE, "the range must be finite and ascending, got [%g, %g]",
                    range[0], range[1]);
  if (range[0] < range[1]) return NULL;
  range[0] = fmin(range[0] - margin, nextafter(range[0], -DBL_MAX));
  range[1] = fmax(range[1] + margin, nextafter(range[1], DBL_MAX));
  return NULL;
}

/* Each half of the edges steps from its own end, in the result's precision. */
tn_error *tni_cpu_even_edges(tn_tensor *const *results, const tn_tensor *ends) {
  double range[2];
  TNI_TRY(tni_read_histogram_range(range, ends, 0.5));
  int64_t bins = results[0]->numel - 1;
  double step = (range[1] - range[0]) / (double)bins;
  if (isinf(step)) step = fmin(range[1] / (double)bins - range[0] / (double)bins, DBL_MAX);
  bool narrow = results[0]->spec.dtype == TN_FLOAT32;
  float narrow_step = ((float)range[1] - (float)range[0]) / (float)bins;
  if (narrow && isfinite(narrow_step)) step = narrow_step;
  for (int64_t i = 0; i <= bins; i++) {
    bool upper = i >= (bins + 1) / 2;
    double from = narrow ? (float)range[upper] : range[upper];
    double edge = fma(step, (double)(upper ? i - bins : i), from);
    if (narrow)
      ((float *)tni_data(results[0]))[i] = (float)edge;
    else
      ((double *)tni_data(results[0]))[i] = edge;
  }
  return NULL;
}

/* The one scale holds just the ends. An element's bin is its place in proportion between them,
 * computed in float32 unless the elements are float64, or that would overflow. */
static void locate_in_proportion(const tally *job, int64_t *places, int64_t first, int64_t count) {
  double values[BLOCK], low = job->scales->edges[0], high = job->scales->edges[1];
  read_block(values, TN_FLOAT64, job->points, first, 1, count);
  double bins = (double)job->bins, last = bins - 1;
  float narrow_span = (float)high - (float)low;
  bool narrow = job->points.dtype != TN_FLOAT64 && isnormal(narrow_span * (float)bins);
  double shrink = isinf((high - low) * bins) ? 0x1p-64 : 1;
  for (int64_t i = 0; i < count; i++) {
    double x = values[i];
    double place = narrow ? ((float)x - (float)low) * (float)bins / narrow_span
                          : (x * shrink - low * shrink) * bins / (high * shrink - low * shrink);
    place = place > 0 ? place : 0;
    int64_t bin = (int64_t)(place < last ? place : last);
    places[i] = bin + ((job->bins - bin) & -(int64_t) !((x >= low) & (x <= high)));
  }
}

tn_error *tni_cpu_count_in_proportion(tn_tensor *const *results, const tn_tensor *input,
                                      const tn_tensor *ends) {
  double range[2];
  TNI_TRY(tni_read_histogram_range(range, ends, 1));
  tni_stage stage = {0};
  tally job = {.count = input->numel, .locate = locate_in_proportion, .scales = &(scale){range, 1}};
  job.points = stage_source(&stage, input);
  return finish_tally(&job, &stage, results[0]);
}
