#include "cpu/kernels/attention/loops.h"

#include "cpu/kernels/attention/decoding_loops.h"
#include "cpu/math/narrow.h"

enum {
  PITCH = TNI_QUERY_PITCH,
  TILE_ROWS = TNI_PART_BYTES == 64 ? 8 : 6 /* whose sums stay in registers */
};

/* exp(x) for x <= 0. Weights that would be subnormal are zero, since those slow a product down. */
TNI_INLINE f32 f32_weight(f32 x) {
  f32 least = f32_splat(-87);
  f32 bounded = f32_larger(least, x), counter = f32_exp_counter(bounded);
  f32 power = f32_mul(f32_exp_reduced(bounded, f32_count(counter)), f32_power_of_two(counter, 0));
  return f32_select(f32_lt(x, least), f32_splat(0), power);
}

TNI_INLINE f64 f64_weight(f64 x) {
  return f64_exp(x);
}

/* The 16-bit floats of which one instruction loads a register. */
#ifdef part_load_float16
enum { NARROW_DTYPES = TNI_DTYPE_BIT(TN_BFLOAT16) | TNI_DTYPE_BIT(TN_FLOAT16) };
#else
enum { NARROW_DTYPES = TNI_DTYPE_BIT(TN_BFLOAT16) };
#endif

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/attention/loops.inc"

#include "cpu/kernels/attention/decoding_loops.inc"
#undef T

#define T f64
#include "cpu/kernels/attention/loops.inc"

#include "cpu/kernels/attention/decoding_loops.inc"
