/* Counting elements by bin. Their bins are sorted, so that each bin's elements lie together and no
 * two threads add to one total. */
#include "cpu/kernels/histogram.h"

#include <inttypes.h>
#include <math.h>

#include "generated/natives.h"
#include "gpu/kernels/sorting.h"
#include "gpu/kernels/tuple_scan.h"
#include "tensor/transfer.h"

typedef struct tally {
  int64_t count;
  tni_array sorted, order, weights, sums;
} tally;

/* `places` is a vector of bins. */
static tally sort_places(tni_plan *plan, tni_array places) {
  tally job = {.count = tni_array_numel(&places)};
  job.sorted = tni_plan_rows(plan, places.dtype, 1, job.count);
  job.order = tni_plan_rows(plan, TN_INT64, 1, job.count);
  tni_plan_sort(plan, places, false, &job.sorted, job.order);
  return job;
}

static void start_on_tally(tni_plan *plan, const char *kernel, tn_dtype dtype, const tally *job) {
  tni_plan_kernel(plan, kernel, dtype);
  tni_plan_input(plan, "sorted", TNI_AS_I64, job->sorted);
  tni_plan_index(plan, "count", job->count);
}

static void start_summing(tni_plan *plan, const void *context) {
  const tally *job = context;
  start_on_tally(plan, "histogram.scan_tuples", job->sums.dtype, job);
  tni_plan_input(plan, "order", TNI_AS_INDEX, job->order);
  tni_plan_input(plan, "weights", TNI_AS_REAL, job->weights);
  tni_plan_output(plan, "sums", TNI_AS_REAL, job->sums);
}

static tn_error *finish_tally(tni_plan *plan, tally job, const tn_tensor *weights,
                              const tn_tensor *result) {
  tn_dtype dtype = result->spec.dtype;
  if (weights && job.count) {
    job.weights = tni_array_of(weights);
    job.sums = tni_plan_rows(plan, dtype, 1, job.count);
    tni_plan_tuple_scan(plan, &(tni_tuple_scan){{1, job.count, 1}, 2, dtype, start_summing, &job});
    start_on_tally(plan, "histogram.weigh_bin", dtype, &job);
    tni_plan_input(plan, "sums", TNI_AS_REAL, job.sums);
  } else {
    start_on_tally(plan, "histogram.count_bin", dtype, &job);
  }
  tni_plan_output(plan, "bins", TNI_AS_VALUE, tni_array_of(result));
  tni_plan_for_items(plan, result->numel);
  return tni_plan_close(plan);
}

static int64_t await_bin_count(tni_plan *plan, const tally *job) {
  if (!job->count) return 0;
  tni_array found = tni_plan_rows(plan, TN_INT64, 1, 1);
  start_on_tally(plan, "histogram.find_greatest", TN_INT64, job);
  tni_plan_output(plan, "greatest", TNI_AS_I64, found);
  tni_plan_for_items(plan, 1);
  int64_t greatest = tni_plan_await_element(plan, found, 0).integer;
  return tni_plan_take(plan, tni_check_greatest_bin((uint64_t)greatest)) ? greatest + 1 : 0;
}

tn_error *tni_gpu_bincount(tn_tensor *const *results, const tn_tensor *input,
                           const tn_tensor *weights, int64_t minlength) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tally job = sort_places(&plan, tni_array_of(input));
  int64_t needed = await_bin_count(&plan, &job);
  if (!plan.error)
    plan.error = tni_settle_sizes(results[0], TN_INTS(needed > minlength ? needed : minlength));
  return finish_tally(&plan, job, weights, results[0]);
}

static void locate_among_edges(tni_plan *plan, tni_array places, const tn_tensor *points,
                               tn_tensors edges) {
  int64_t cells = 1;
  for (int32_t i = 0; i < edges.count; cells *= edges.data[i++]->numel - 1) {
    tni_plan_kernel(plan, "histogram.locate_among_edges", points->spec.dtype);
    tni_plan_input(plan, "points", TNI_AS_REAL, tni_narrowed(tni_array_of(points), 1, i, 1));
    tni_plan_input(plan, "edges", TNI_AS_REAL, tni_array_of(edges.data[i]));
    tni_plan_updated(plan, "places", TNI_AS_I64, places);
    tni_plan_index(plan, "bin_count", edges.data[i]->numel - 1);
    tni_plan_index(plan, "cells", cells);
    tni_plan_index(plan, "coordinate", i);
    tni_plan_for_items(plan, points->spec.sizes[0]);
  }
}

tn_error *tni_gpu_places_among_edges(tn_tensor *const *results, const tn_tensor *points,
                                     tn_tensors edges) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  locate_among_edges(&plan, tni_array_of(results[0]), points, edges);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_count_among_edges(tn_tensor *const *results, const tn_tensor *points,
                                    tn_tensors edges, const tn_tensor *weights) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_array places =
      tni_plan_rows(&plan, tni_position_dtype(results[0]->numel), 1, points->spec.sizes[0]);
  locate_among_edges(&plan, places, points, edges);
  return finish_tally(&plan, sort_places(&plan, places), weights, results[0]);
}

/* The host must see the two ends to check them, so it spaces the edges too. */
tn_error *tni_gpu_even_edges(tn_tensor *const *results, const tn_tensor *ends) {
  tn_tensor *host_ends = NULL, *edges = NULL;
  tn_error *error = tni_tensor_off_gpu(ends, &host_ends);
  if (!error) error = tni_tensor_new(&tni_cpu_device, &results[0]->spec, NULL, &edges);
  if (!error) error = tni_cpu_even_edges(&edges, host_ends);
  if (!error) error = tni_gpu_transfer(results[0], edges);
  tn_release(host_ends);
  tn_release(edges);
  return error;
}

/* As on the CPU, unless the span overflows or vanishes. Then it is scaled to about 1. */
static void give_proportion(tni_plan *plan, const double *range, int64_t bins, bool is_wide) {
  double low = is_wide ? range[0] : (float)range[0], scale = 1, lead = 0;
  double span = is_wide ? range[1] - low : (float)range[1] - (float)low;
  if (is_wide ? isinf(span * (double)bins) : !isnormal((float)span * (float)bins)) {
    scale = range[1] - range[0] > 1 ? 0x1p-64 : 0x1p64;
    span = range[1] * scale - range[0] * scale;
    lead = (low - range[0]) * scale;
  }
  tni_plan_real(plan, "low", low);
  tni_plan_real(plan, "high", range[1]);
  tni_plan_real(plan, "scale", scale);
  tni_plan_real(plan, "lead", lead);
  tni_plan_real(plan, "span", span);
  tni_plan_index(plan, "bin_count", bins);
}

tn_error *tni_gpu_count_in_proportion(tn_tensor *const *results, const tn_tensor *input,
                                      const tn_tensor *ends) {
  double range[2];
  tn_tensor *host_ends;
  TNI_TRY(tni_tensor_off_gpu(ends, &host_ends));
  tn_error *error = tni_read_histogram_range(range, host_ends, 1);
  tn_release(host_ends);
  if (error) return error;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_array places = tni_plan_rows(&plan, tni_position_dtype(results[0]->numel), 1, input->numel);
  tni_plan_kernel(&plan, "histogram.locate_in_proportion", input->spec.dtype);
  tni_plan_input(&plan, "points", TNI_AS_REAL, tni_array_of(input));
  tni_plan_output(&plan, "places", TNI_AS_INDEX, places);
  give_proportion(&plan, range, results[0]->numel, input->spec.dtype == TN_FLOAT64);
  tni_plan_for_items(&plan, input->numel);
  return finish_tally(&plan, sort_places(&plan, places), NULL, results[0]);
}
