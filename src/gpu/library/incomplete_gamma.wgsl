// The regularised incomplete gamma functions P(a, x) and Q(a, x) = 1 - P(a, x), by the methods of
// cpu/math/special_incomplete.c. No loop goes round more than 116 times.

// From here on, a deviation is far less than the gap to the next number.
const SHARP_SHAPE = 0x1p120;

// factor * exp(power).
struct Exponential {
  factor: real,
  power: Twofold,
}

// x - a - a log(x / a). Near x = a its terms cancel, and log(x / a) = 2 atanh(t) takes that out.
fn poisson_deviance(a: real, x: real) -> Twofold {
  let gap = twofold_sum(x, -a);
  let t = twofold_div(gap, twofold_sum(x, a));
  if (real_abs(t.high) <= 0.172) {
    return twofold_mul(t, twofold_add(gap, twofold_times(atanh_excess(t), -2.0 * a)));
  }
  let logarithm = twofold_add(twofold_log(a), twofold_neg(twofold_log(x)));
  return twofold_add(gap, twofold_times(logarithm, a));
}

// x^a exp(-x) / gamma(a + 1), for a >= 0 and x > 0, up to SHARP_SHAPE. For a large a, the power is
// minus the deviance.
fn poisson_term(a: real, x: real) -> Exponential {
  if (a >= STIRLING_START) {
    let factor = exp_near_zero(-stirling_correction(a)) / real_sqrt(2.0 * PI * a);
    return Exponential(factor, twofold_neg(poisson_deviance(a, x)));
  }
  return Exponential((1.0 + reciprocal_gamma_excess(a - real_trunc(a))) / falling_product(a),
                     twofold_plus(twofold_times(twofold_log(x), a), -x));
}

// P over that term, for x < max(a, 1) if a is small and x < 0.4 a if not.
fn lower_gamma_series(a: real, x: real) -> real {
  var sum = 1.0;
  for (var n = select(32, 56, REAL_BITS == 64); n > 0; n--) { sum = 1.0 + sum * x / (a + real(n)); }
  return sum;
}

// Q over that term, for x >= max(a, 1) if a is small and x > 2 a if not.
fn upper_gamma_fraction(a: real, x: real) -> real {
  let depth = 16 + i32(select(20.0, 100.0, REAL_BITS == 64) / x);
  let gap = opaque(x - a);
  var bottom = gap + real(2 * depth + 1);
  for (var k = depth; k > 0; k--) {
    bottom = gap + real(2 * k - 1) - real(k) * ((real(k) - a) / bottom);
  }
  return a / bottom;
}

// Q for a < 1 and x < 1.
fn upper_gamma_near_zero(a: real, x: real) -> real {
  var sum = 0.0;
  for (var n = 19; n > 0; n--) { sum = -x / real(n) * (1.0 / (a + real(n)) + sum); }
  let power = real_expm1(a * real_log(x));
  let reciprocal = reciprocal_gamma_excess(a);
  let excess = opaque(power + reciprocal + power * reciprocal);
  return -excess - (1.0 + excess) * a * sum;
}

// The smaller tail over exp(-deviance), by Temme's expansion. `side` is 1 for Q, and -1 for P.
fn uniform_gamma_tail(a: real, deviance: real, side: real) -> real {
  let depth = real_sqrt(real_abs(deviance));
  let inverse = 1.0 / a;
  let eta = side * depth * real_sqrt(2.0 * inverse);
  var terms = temme_terms();
  var sum = 0.0;
  var next = 0.0;
  var after_next = 0.0;
  for (var m = select(16, 30, REAL_BITS == 64); m > 0; m--) {
    let coefficient = terms[m] + real(m + 1) * inverse * after_next;
    sum = sum * eta + coefficient;
    after_next = next;
    next = coefficient;
  }
  let divisor = (1.0 + after_next * inverse) * real_sqrt(2.0 * PI * a);
  return 0.5 * real_erfcx(depth) + side * sum / divisor;
}

fn is_gamma_defined(a: real, x: real) -> bool {
  let is_indeterminate = real_eq(a, x) && (real_eq(a, 0.0) || real_is_infinite(a));
  return real_le(0.0, a) && real_le(0.0, x) && !is_indeterminate;
}

// Whether all of the distribution is, as far as the type can tell, at `a` or to one side of `x`.
fn is_gamma_sharp(a: real, x: real) -> bool {
  return real_eq(real_minimum(a, x), 0.0) || real_lt(SHARP_SHAPE, real_maximum(a, x));
}

fn incomplete_gamma(a: real, x: real, wants_upper: bool) -> real {
  if (!is_gamma_defined(a, x)) { return not_a_number(); }
  if (is_gamma_sharp(a, x)) {
    return select(select(0.0, 1.0, real_lt(x, a) == wants_upper), 0.5, real_eq(a, x));
  }
  if (wants_upper && a < 1.0 && x < 1.0) { return upper_gamma_near_zero(a, x); }
  let is_upper = x >= a && x >= 1.0;
  let term = poisson_term(a, x);
  var factor = term.factor;
  if (a >= STIRLING_START && -3.0 * term.power.high <= a) {
    factor = uniform_gamma_tail(a, -term.power.high, select(-1.0, 1.0, is_upper));
  } else if (is_upper) {
    factor *= upper_gamma_fraction(a, x);
  } else {
    factor *= lower_gamma_series(a, x);
  }
  let tail = real_minimum(times_exp(factor, term.power), 1.0);
  return select(1.0 - tail, tail, is_upper == wants_upper);
}

fn real_igamma(a: real, x: real) -> real { return incomplete_gamma(a, x, false); }
fn real_igammac(a: real, x: real) -> real { return incomplete_gamma(a, x, true); }

fn real_gamma_density(a: real, x: real) -> real {
  if (!is_gamma_defined(a, x)) { return not_a_number(); }
  if (real_eq(x, 0.0) && real_le(a, 1.0)) { return select(infinity(), 1.0, real_eq(a, 1.0)); }
  if (is_gamma_sharp(a, x)) {
    return select(0.0, real_div(0.3989422804014327, real_sqrt(a)), real_eq(a, x));
  }
  let term = poisson_term(a, x);
  return times_exp(term.factor * a, twofold_add(term.power, twofold_neg(twofold_log(x))));
}
