/* The QR factorisation, and its reflections. */
#include "cpu/kernels/linalg/householder.h"
#include "cpu/kernels/linalg/small_qr.h"
#include "generated/natives.h"

static tni_outcome reflect(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  tni_panel room = tni_room_for(&operands[0], scratch);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_copy_panel(&room, &operands[2]);
  tni_outcome outcome = tni_factor_qr(&room, operands[1].data, scratch);
  tni_deliver(&operands[0], &room);
  return outcome;
}

tn_error *tni_cpu_reflectors(tn_tensor *const *results, const tn_tensor *input) {
  return tni_run_batch(&(tni_batch){.task = reflect,
                                    .operands = {{results[0], 2}, {results[1], 1}, {input, 2}},
                                    .products = 2 * tni_reduction_products(input)});
}

static tni_reflections reflections_of(const tni_panel *vectors, const tni_panel *scales,
                                      tni_scratch *scratch) {
  return (tni_reflections){tni_corner(vectors, vectors->rows, scales->rows),
                           tni_scratch_copy(scratch, scales).data};
}

static tni_outcome expand(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  tni_reflections q = reflections_of(&operands[1], &operands[2], scratch);
  return scratch->exhausted ? TNI_NO_MEMORY : tni_expand_q(&q, &operands[0], scratch);
}

tn_error *tni_cpu_householder_product(tn_tensor *const *results, const tn_tensor *input,
                                      const tn_tensor *scales) {
  if (results[0]->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){.task = expand,
                                    .operands = {{results[0], 2}, {input, 2}, {scales, 1}},
                                    .products = 2 * tni_reduction_products(input)});
}

static tni_outcome apply(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  tni_reflections q = reflections_of(&operands[1], &operands[2], scratch);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_copy_panel(&operands[0], &operands[3]);
  return tni_reflect(&q, *(const bool *)options, &operands[0], scratch);
}

tn_error *tni_cpu_reflected(tn_tensor *const *results, const tn_tensor *input,
                            const tn_tensor *scales, const tn_tensor *other, bool adjoint) {
  if (results[0]->numel == 0) return NULL;
  double columns = tni_side(other, -1) + 8;
  return tni_run_batch(
      &(tni_batch){.task = apply,
                   .options = &adjoint,
                   .operands = {{results[0], 2}, {input, 2}, {scales, 1}, {other, 2}},
                   .products = 2 * tni_side(input, -2) * tni_side(scales, -1) * columns});
}

static tni_outcome factor(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  const tni_panel *r = &operands[0], *q = &operands[1], *matrix = &operands[2];
  if (tni_small_qr(q, r, matrix)) return 0;
  int32_t count = tni_shorter_side(matrix);
  tni_panel factors = tni_scratch_copy(scratch, matrix);
  void *scales = tni_scratch_take(scratch, count, matrix->dtype);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_outcome outcome = tni_factor_qr(&factors, scales, scratch);
  if (outcome) return outcome;
  tni_copy_upper_triangle(r, &factors);
  tni_reflections reflections = {tni_corner(&factors, factors.rows, count), scales};
  return q->data ? tni_expand_q(&reflections, q, scratch) : 0;
}

tn_error *tni_cpu_qr(tn_tensor *const *results, const tn_tensor *input) {
  const tn_tensor *q = results[0]->numel ? results[0] : NULL;
  if (!q && results[1]->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){.task = factor,
                                    .operands = {{results[1], 2}, {q, 2}, {input, 2}},
                                    .products = 4 * tni_reduction_products(input)});
}
