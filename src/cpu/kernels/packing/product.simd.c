/* Turning panels back into floats, and the product of many rows with them. */
#include "cpu/kernels/packing/widening.h"
#include "cpu/kernels/widened_product.h"

_Static_assert((int)TNI_PANEL == TNI_WIDENED_COLUMNS, "a panel is what is widened at a time");

/* For so few rows, reading a panel once for each costs less than widening it. */
enum { MOST_STREAMED_ROWS = 3 };

/* Where the vectors of a line go, in floats. */
typedef struct destination {
  float *data;
  int64_t line_step, vector_step;
} destination;

/* Does the columns of a group from `begin` up to `end`. `format` and `shifted` are constants. */
TNI_INLINE void widen_group(tni_weight_format format, bool shifted, const tni_packing *packing,
                            const char *group, int64_t begin, int64_t end, destination to) {
  const char *lines = group + tni_group_head_bytes(packing);
  f32 offset = f32_splat(packing->offset);
  for (int64_t vector = 0; vector < LINE_VECTORS; vector++) {
    f32 scales = tni_is_quantized(format) ? load_scales(group, vector) : f32_splat(1);
    f32 zero_points = load_zero_points(packing, group, vector);
    float *next = to.data + vector * to.vector_step;
#pragma GCC unroll 4
    for (int64_t column = begin; column < end; column++, next += to.line_step) {
      f32 weights = load_line(format, lines + tni_line_offset(format, column), vector);
      if (format == TNI_WEIGHT_INT4) {
        f32 nibbles = f32_bits_right(weights, 4 * (int)(column & (TNI_NIBBLES - 1)));
        weights = f32_from_i32(f32_bits_and(nibbles, f32_bits_splat(15)));
      }
      if (shifted) weights = f32_sub(f32_add(weights, offset), zero_points);
      f32_store(next, tni_is_quantized(format) ? f32_mul(weights, scales) : weights);
    }
  }
}

static void widen(const tni_packing *packing, int64_t panel, int64_t first, int64_t count,
                  destination to) {
  const char *group =
      tni_panel_at(packing, panel) + first / packing->group_size * packing->group_bytes;
  for (int64_t begin = first % packing->group_size; count > 0; begin = 0) {
    int64_t end = begin + tni_part_size(packing->group_size, begin, count);
#define WIDEN(format, shifted) widen_group(format, shifted, packing, group, begin, end, to)
    switch (packing->format) {
    case TNI_WEIGHT_FLOAT32: WIDEN(TNI_WEIGHT_FLOAT32, false); break;
    case TNI_WEIGHT_BFLOAT16: WIDEN(TNI_WEIGHT_BFLOAT16, false); break;
    case TNI_WEIGHT_FLOAT16: WIDEN(TNI_WEIGHT_FLOAT16, false); break;
    case TNI_WEIGHT_INT4: WIDEN(TNI_WEIGHT_INT4, true); break;
    default: is_shifted(packing) ? WIDEN(TNI_WEIGHT_INT8, true) : WIDEN(TNI_WEIGHT_INT8, false);
    }
#undef WIDEN
    count -= end - begin;
    to.data += (end - begin) * to.line_step;
    group += packing->group_bytes;
  }
}

void TNI_PER_ISA(tni_unpack_panel)(const tni_packing *packing, int64_t panel, int64_t first,
                                   int64_t count, float *to) {
  widen(packing, panel, first, count, (destination){to, TNI_PANEL, F32_LANES});
}

static void copy_row(const tni_gemm *gemm, int64_t row, int64_t first, int64_t count, void *to) {
  if (count)
    memcpy(to, (const float *)gemm->left.data + row * gemm->left.row_stride + first,
           (size_t)count * sizeof(float));
}

static void widen_columns(const tni_gemm *gemm, int64_t column, int64_t first, int64_t count,
                          void *to) {
  widen((const tni_packing *)gemm->right.data, column / TNI_PANEL, first, count,
        (destination){to, F32_LANES, count * F32_LANES});
}

/* Near enough to prefetch by. */
static tni_span source(const tni_gemm *gemm, int64_t column, int64_t first, int64_t count) {
  const tni_packing *packing = (const tni_packing *)gemm->right.data;
  double column_bytes = count ? (double)packing->panel_bytes / (double)packing->depth : 0;
  const char *panel = tni_panel_at(packing, column / TNI_PANEL);
  return (tni_span){panel + (int64_t)((double)first * column_bytes),
                    (int64_t)((double)count * column_bytes)};
}

bool TNI_PER_ISA(tni_weight_product)(const tni_gemm *gemm) {
  bool done = false;
  if (gemm->rows <= MOST_STREAMED_ROWS && gemm->depth > 0 &&
      !TNI_PER_ISA(tni_stream_weight)(gemm, &done))
    return false;
  return done ||
         tni_multiply_widened(&(tni_widened_product){
             gemm, gemm->depth, &TNI_PER_ISA(tni_packed_f32), copy_row, widen_columns, source});
}
