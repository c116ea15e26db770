/* The f32 functions of outlined.h that are built from the pieces of inline_f32.h. */
#include "cpu/math/vector.h"

void TNI_OUTLINED(f32, exp2)(float lanes[]) {
  f32 x = f32_clamp(f32_load(lanes), -152, 129);
  f32 counter = f32_add(x, f32_splat(TNI_COUNTER_ZERO));
  f32_store(lanes, f32_scale_by_counter(f32_exp2_reduced(x, counter), counter));
}

/* 2^n (1 + r + rest) - 1, summed so that whatever cancels is exact. */
void TNI_OUTLINED(f32, expm1)(float lanes[]) {
  f32 x = f32_clamp(f32_load(lanes), -20, 89);
  f32 counter = f32_exp_counter(x);
  f32 n = f32_count(counter);
  f32 r_high = f32_fma(n, f32_splat(-TNI_LN2_HIGH), x);
  f32 r_low = f32_mul(n, f32_splat(-TNI_LN2_LOW));
  f32 r = f32_add(r_high, r_low);
  f32 rest = f32_fma(f32_polynomial(r, tni_exp_terms), f32_mul(r, r), r_low);

  /* Half of the result is formed first, since 2^n may overflow where the result does not. */
  f32 scale = f32_power_of_two(counter, -1);
  f32 half = f32_fma(scale, rest, f32_fma(scale, r_high, f32_sub(scale, f32_splat(0.5f))));
  f32_store(lanes, f32_select(f32_lt(f32_abs(x), f32_splat(0x1p-25f)), x, f32_add(half, half)));
}

/* log(1 + x) is log(sum) plus, to first order, what rounding took from the sum, over the sum. */
void TNI_OUTLINED(f32, log1p)(float lanes[]) {
  f32 x = f32_load(lanes);
  f32 sum = f32_add(x, f32_splat(1));
  f32_log_parts parts = f32_split_log(sum);
  parts.rest = f32_add(parts.rest, f32_div(f32_sub(x, f32_sub(sum, f32_splat(1))), sum));
  f32 logarithm = f32_log_edges(sum, f32_join_log(parts));
  f32_store(lanes, f32_select(f32_eq(sum, f32_splat(1)), x, logarithm));
}

/* The logarithm to a base, given those of e and of 2 as sums whose first terms have 12 bits. */
TNI_INLINE f32 log_to_base(f32 x, float e_high, float e_low, float two_high, float two_low) {
  f32_log_parts parts = f32_split_log(x);
  f32 leading = f32_bits_and(parts.fraction, f32_bits_splat(0xfffff000));
  f32 rest = f32_add(f32_sub(parts.fraction, leading), parts.rest);
  f32 sum = f32_fma(leading, f32_splat(e_low), f32_mul(parts.exponent, f32_splat(two_low)));
  sum = f32_fma(rest, f32_splat(e_high + e_low), sum);
  sum = f32_fma(leading, f32_splat(e_high), sum);
  return f32_log_edges(x, f32_fma(parts.exponent, f32_splat(two_high), sum));
}

void TNI_OUTLINED(f32, log2)(float lanes[]) {
  f32_store(lanes, log_to_base(f32_load(lanes), 0x1.714p0f, (float)(1.4426950408889634 - 0x1.714p0),
                               1, 0));
}

void TNI_OUTLINED(f32, log10)(float lanes[]) {
  f32_store(lanes,
            log_to_base(f32_load(lanes), 0x1.bccp-2f, (float)(0.4342944819032518 - 0x1.bccp-2),
                        0x1.344p-2f, (float)(0.3010299956639812 - 0x1.344p-2)));
}
