// The logarithm of the magnitude of the gamma function.

// The constant is (log(2 pi) - 1) / 2.
fn stirling_lgamma(x: real) -> real {
  let small = 0.4189385332046727 + stirling_correction(x);
  return real_add(real_mul(x - 0.5, opaque(real_log(x) - 1.0)), small);
}

// Near zero it steps to between 1 and 2. Further left, gamma(x) gamma(-x) = -pi / (x sin(pi x)).
fn real_lgamma(x: real) -> real {
  if (real_is_nan(x)) { return x; }
  if (real_is_infinite(x) || (real_le(x, 0.0) && is_whole_number(x))) { return infinity(); }
  let a = real_abs(x);
  if (a >= STIRLING_START) {
    let far = stirling_lgamma(a);
    return select(far, -real_log(real_abs(x * real_sinpi(x)) / PI) - far, real_signbit(x));
  }
  let near = 0.0 - real_log1p(reciprocal_gamma_excess(opaque(x - real_floor(x))));
  var product = falling_product(x - 1.0);
  for (var k = 0.0; x + k < 1.0; k += 1.0) { product *= opaque(x + k); }
  let logarithm = real_log(real_abs(select(product, x, is_negligible(x))));
  return select(near + logarithm, near - logarithm, x < 1.0);
}
