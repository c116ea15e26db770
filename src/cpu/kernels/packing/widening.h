/* Reading the lines of a panel into vectors, for *.simd.c files. */
#ifndef TENON_CPU_KERNELS_PACKING_WIDENING_H
#define TENON_CPU_KERNELS_PACKING_WIDENING_H

#include "cpu/kernels/lines.h"
#include "cpu/kernels/packing/loops.h"
#include "cpu/math/narrow.h"

enum { LINE_VECTORS = TNI_PANEL / F32_LANES };

/* One vector of a line: its elements, or in int4 the bits of its words. `format` is a constant. */
TNI_INLINE f32 load_line(tni_weight_format format, const char *line, int64_t vector) {
  int64_t lane = vector * F32_LANES;
  switch (format) {
  case TNI_WEIGHT_BFLOAT16: return f32_load_bfloat16((const uint16_t *)line + lane);
  case TNI_WEIGHT_FLOAT16: return f32_load_float16((const uint16_t *)line + lane);
  case TNI_WEIGHT_INT8: return f32_from_i32(i32_load_int8((const int8_t *)line + lane));
  default: return f32_load((const float *)line + lane);
  }
}

TNI_INLINE f32 load_scales(const char *group, int64_t vector) {
  return f32_load((const float *)group + vector * F32_LANES);
}

TNI_INLINE f32 load_zero_points(const tni_packing *packing, const char *group, int64_t vector) {
  return packing->has_zero_points ? load_scales(group, LINE_VECTORS + vector) : f32_splat(0);
}

/* Whether anything is added to a stored integer before it is scaled. */
TNI_INLINE bool is_shifted(const tni_packing *packing) {
  return packing->has_zero_points || packing->offset != 0;
}

/* tni_weight_product for a few rows. `*done` is false if their values do not suit this method.
 * Returns false if there is no memory. */
bool TNI_PER_ISA(tni_stream_weight)(const tni_gemm *gemm, bool *done);

#endif
