// On the left, the logarithm is that of the tail without its exponential, which cannot underflow.
fn real_log_ndtr(x: real) -> real {
  if (!real_lt(x, -1.0)) { return real_log1p(real_neg(real_ndtr(real_neg(x)))); }
  let scaled = real_erfcx(real_mul(x, -0.7071067811865476));
  return real_sub(real_log(0.5 * scaled), real_mul(opaque(0.5 * x), x));
}
