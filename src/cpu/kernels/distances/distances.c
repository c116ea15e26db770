/* The kernels of cdist and pdist. Their rows come as float64. */
#include "cpu/kernels/distances/pairs.h"
#include "cpu/kernels/linalg/batch.h"
#include "generated/natives.h"

static double products_of(const tn_tensor *rows, const tn_tensor *others) {
  return 4 * (tni_side(rows, -2) + 4) * (tni_side(others, -2) + 4) * (tni_side(rows, -1) + 4);
}

static tni_outcome measure(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)scratch;
  /* The lanes go to the columns of the result, unless those are too few to fill them. */
  bool flips = operands[0].columns < 16 && operands[0].rows > operands[0].columns;
  tni_pairs pairs = {.own = operands[flips ? 1 : 2],
                     .other = operands[flips ? 2 : 1],
                     .order = *(const double *)options,
                     .lengths = flips ? tni_transposed(&operands[0]) : operands[0]};
  return TNI_FOR_ISA(tni_measure_pairs)(&pairs) ? 0 : TNI_NO_MEMORY;
}

tn_error *tni_cpu_distances(tn_tensor *const *results, const tn_tensor *x1, const tn_tensor *x2,
                            double p) {
  if (results[0]->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){.task = measure,
                                    .options = &p,
                                    .operands = {{results[0], 2}, {x1, 2}, {x2, 2}},
                                    .products = products_of(x1, x2)});
}

static tni_outcome differentiate(const tni_panel *operands, const void *options,
                                 tni_scratch *scratch) {
  (void)scratch;
  tni_pairs pairs = {.gradient = operands[0],
                     .upstream = tni_transposed(&operands[1]),
                     .own = operands[2],
                     .other = operands[3],
                     .lengths = tni_transposed(&operands[4]),
                     .order = *(const double *)options};
  return TNI_FOR_ISA(tni_differentiate_pairs)(&pairs) ? 0 : TNI_NO_MEMORY;
}

tn_error *tni_cpu_distances_gradient(tn_tensor *const *results, const tn_tensor *upstream,
                                     const tn_tensor *x1, const tn_tensor *x2,
                                     const tn_tensor *lengths, double p) {
  if (results[0]->numel == 0) return NULL;
  return tni_run_batch(
      &(tni_batch){.task = differentiate,
                   .options = &p,
                   .operands = {{results[0], 2}, {upstream, 2}, {x1, 2}, {x2, 2}, {lengths, 2}},
                   .products = products_of(x1, x2)});
}

/* A list may be longer than a panel can say, so this has no sizes. */
static tni_panel list_of(const tn_tensor *list) {
  return (tni_panel){tni_data(list), list->spec.dtype, .row_stride = list->strides[0]};
}

static tni_pairs pairs_within(const tn_tensor *input, const tn_tensor *lengths, double p) {
  tni_panel rows = tni_panel_of(input, 2);
  return (tni_pairs){rows, rows, p, list_of(lengths), .condensed = true};
}

tn_error *tni_cpu_distances_within(tn_tensor *const *results, const tn_tensor *input, double p) {
  if (results[0]->numel == 0) return NULL;
  tni_pairs pairs = pairs_within(input, results[0], p);
  return TNI_FOR_ISA(tni_measure_pairs)(&pairs) ? NULL : tni_out_of_memory();
}

tn_error *tni_cpu_distances_within_gradient(tn_tensor *const *results, const tn_tensor *upstream,
                                            const tn_tensor *input, const tn_tensor *lengths,
                                            double p) {
  if (results[0]->numel == 0) return NULL;
  tni_pairs pairs = pairs_within(input, lengths, p);
  pairs.upstream = list_of(upstream);
  pairs.gradient = tni_panel_of(results[0], 2);
  return TNI_FOR_ISA(tni_differentiate_pairs)(&pairs) ? NULL : tni_out_of_memory();
}
