// The derivatives of the logarithm of the gamma function, and Hurwitz's zeta function, by the
// methods of cpu/math/special_gamma.c.

// A term that is this many times a sum adds nothing to it.
const VANISHING = select(0x1p-27, 0x1p-56, REAL_BITS == 64);

// From here on, the asymptotic series in 1 / x are exact.
const STIRLING_START = 12.0;

// What Stirling's series adds to lgamma(x).
fn stirling_correction(x: real) -> real {
  let inverse = real_div(1.0, x);
  return inverse * log_gamma_polynomial(inverse * inverse);
}

// 1 / gamma(1 + f) - 1, for 0 <= f <= 1.
fn reciprocal_gamma_excess(f: real) -> real {
  return f * opaque(1.0 - f) * reciprocal_gamma_polynomial(f - 0.5);
}

// x (x - 1) ... down to the last factor that is at least 1, for x < STIRLING_START.
fn falling_product(x: real) -> real {
  var product = 1.0;
  for (var factor = x; factor >= 1.0; factor -= 1.0) { product *= factor; }
  return product;
}

// digamma(1 + t) for 0 <= t <= 1. The two constants add up to its zero.
fn digamma_near_root(t: real) -> real {
  return (opaque(t - 0x1.d8b618p-2) - 1.2438149938918909e-08) * digamma_polynomial(opaque(t - 0.5));
}

fn digamma_of_positive(x: real) -> real {
  if (x >= 10.0) {
    let inverse = real_div(1.0, x);
    let square = inverse * inverse;
    return real_log(x) - opaque(0.5 * inverse + square * stirling_polynomial(square));
  }
  let near = digamma_near_root(x - real_trunc(x));
  if (x < 1.0) { return real_sub(near, real_div(1.0, x)); }
  var sum = 0.0;
  for (var below = x - 1.0; below >= 1.0; below -= 1.0) { sum += 1.0 / below; }
  return sum + near;
}

fn real_digamma(x: real) -> real {
  if (real_eq(x, 0.0)) { return real_copysign(infinity(), real_neg(x)); }
  if (real_is_nan(x) || (real_signbit(x) && is_whole_number(x))) { return not_a_number(); }
  if (real_is_infinite(x)) { return x; }
  let mirrored = digamma_of_positive(select(x, 1.0 - x, real_signbit(x)));
  if (!real_signbit(x)) { return mirrored; }
  let r = opaque(x - real_rint(x));
  return real_sub(mirrored, real_div(PI * real_sinpi(0.5 - real_abs(r)), real_sinpi(r)));
}

// q^s zeta(s, q) / max(q, 1), for s > 1 and q > 0. Terms are added until they vanish, or until the
// formula of Euler and Maclaurin serves for the rest. That takes fewer than 60.
fn scaled_zeta(s: real, q: real) -> real {
  let excess = opaque(s - 1.0);
  var others = 0.0; // all terms but the first, which is 1
  var term = 1.0;
  var k = 0.0;
  while (q + k < s + 8.0 && k < 64.0 && term * (1.0 + (q + k) / excess) >= VANISHING) {
    others += select(term, 0.0, k == 0.0);
    k += 1.0;
    term = real_exp(real_mul(-s, real_log1p(real_div(k, q))));
  }
  var rest = 0.0;
  if (q + k >= s + 8.0) {
    let inverse = 1.0 / (q + k);
    var terms = maclaurin_terms();
    for (var j = 11; j >= 0; j--) {
      let rise = (s + real(2 * j + 1)) * inverse * ((s + real(2 * j + 2)) * inverse);
      rest = terms[j] + rise * rest;
    }
    rest = term * ((q + k) / excess + (0.5 + s * inverse * rest));
  }
  return (select(1.0, 0.0, k == 0.0) + opaque(others + rest)) / real_maximum(q, 1.0);
}

// zeta(s, q) for s > 1 and q > 0, times n! for a whole n.
fn zeta_of_positive(s: real, q: real, n: real) -> real {
  if (real_is_infinite(q)) { return 0.0; }
  // Beyond these bounds, the sum over the power hardly changes, or else the power decides.
  let bounded = real_minimum(s, 0x1p70);
  var factor = scaled_zeta(bounded, real_minimum(q, 0x1p100));
  var power = twofold_mul(twofold_log(q), twofold_sum(select(0.0, 1.0, q > 1.0), -bounded));
  if (n < STIRLING_START) { return times_exp(factor * falling_product(n), power); }
  power = twofold_add(power, twofold_times(twofold_plus(twofold_log(n), -1.0), n));
  factor *= real_sqrt(2.0 * PI * n);
  return times_exp(factor, twofold_plus(power, stirling_correction(n)));
}

// For a negative q, the terms left of zero mirror a stretch of another sum. A loop takes the three
// sums, so that their code is there only once.
fn hurwitz_zeta(s: real, q: real, n: real) -> real {
  let is_positive = real_lt(0.0, q);
  if (!is_positive && is_whole_number(q)) { return infinity(); }
  if (!is_positive && !is_whole_number(s)) { return not_a_number(); }
  let gap = twofold_sum(q, -real_floor(q));
  let to_right = gap.high;
  let to_left = real_ceil(q) - q;
  let is_odd = is_odd_number(s);
  let count = select(3, 1, is_positive || (is_odd && to_left == to_right));
  var starts = array<real, 3>(select(1.0 - q, q, is_positive), to_right, to_left);
  var sums = array<real, 3>(0.0, 0.0, 0.0);
  for (var i = 0; i < count; i++) { sums[i] = zeta_of_positive(s, starts[i], n); }
  if (count == 1) { return sums[0]; }
  if (real_is_infinite(sums[1]) || real_is_infinite(sums[2])) {
    return select(infinity(), real_neg(infinity()), is_odd && to_left < to_right);
  }
  // The power magnifies the rounding of that gap.
  let right = sums[1] - sums[1] * (s * gap.low / to_right);
  return right + select(1.0, -1.0, is_odd) * opaque(sums[2] - sums[0]);
}

fn real_zeta(s: real, q: real) -> real {
  if (real_eq(s, 1.0)) { return infinity(); }
  if (!real_lt(1.0, s) || real_is_nan(q)) { return not_a_number(); }
  return hurwitz_zeta(s, q, 0.0);
}

fn real_polygamma(order: real, x: real) -> real {
  let is_count = real_le(0.0, order) && real_is_finite(order) && is_whole_number(order);
  if (!is_count || real_is_nan(x)) { return not_a_number(); }
  if (order == 0.0) { return real_digamma(x); }
  if (order == 1.0 && real_is_infinite(x) && real_signbit(x)) { return not_a_number(); }
  let size = hurwitz_zeta(order + 1.0, x, real_minimum(order, 0x1p70));
  return select(real_neg(size), size, is_odd_number(order));
}
