// The error function, the normal distribution, and their inverses.

const ROOT_TWO = 1.4142135623730951;

fn real_erf(x: real) -> real {
  let a = real_abs(capped_at(x, 4.0));
  let near = a + opaque(a * erf_near_polynomial(a * a));
  let far = 1.0 - real_exp2(erf_far_polynomial(max(a, 1.0) - 1.0));
  return keeping_nan(x, real_copysign(select(far, near, a < 1.0), x));
}

// g / (g + a - a S), where S is the ratio of the hazard polynomials at `a * to_sigma`. The term a S
// is under a fifth of the divisor, so its errors hardly count.
fn scaled_tail(a: real, to_sigma: real, g: real) -> real {
  let near = min(a, 0x1p13);
  let ratio = hazard_top_polynomial(near * to_sigma) / hazard_bottom_polynomial(near * to_sigma);
  return g / (a + opaque(g - near * ratio));
}

// erfcx(a), for 0 <= a <= 2^100. The constant is 1 / sqrt(pi).
fn scaled_erfc(a: real) -> real { return scaled_tail(a, ROOT_TWO, 0.5641895835477563); }

fn real_erfc(x: real) -> real {
  let a = real_abs(capped_at(x, 10.25));
  let tail = times_exp(scaled_erfc(a), twofold_product(a, -a));
  return keeping_nan(x, select(tail, 2.0 - tail, real_signbit(x)));
}

fn real_erfcx(x: real) -> real {
  let a = real_abs(capped_at(x, 0x1p100));
  let right = select(real_div(0.5641895835477563, x), scaled_erfc(a), a < 0x1p100);
  let twice = times_exp(2.0, twofold_product(min(a, 10.0), min(a, 10.0)));
  let left = select(twice, twice - scaled_erfc(a), a < 5.0);
  return keeping_nan(x, select(right, left, real_signbit(x)));
}

// The constant is sqrt(2 / pi).
fn real_ndtr(x: real) -> real {
  let a = real_abs(capped_at(x, 14.5));
  let tail = times_exp(0.5 * scaled_tail(a, 1.0, 0.7978845608028654), twofold_product(a, -0.5 * a));
  return keeping_nan(x, select(1.0 - tail, tail, real_signbit(x)));
}

fn real_quick_ndtr(x: real) -> real { return real_ndtr(x); }

// A step of Halley's method towards log(erfc(x)) = -depth, which is nearly a parabola.
fn towards_erfc_root(x: real, depth: real) -> real {
  let scaled = scaled_erfc(x);
  let slope = 1.1283791670955126 / scaled;
  let step = (real_log(scaled) + opaque(depth - x * x)) / slope;
  return x + step / (1.0 + step * (0.5 * slope - x));
}

// erfinv(y) * sqrt(scale), for 0 <= y <= 1, given q = 1 - y too. One of the two is exact.
fn inverse_erf(y: real, q: real, scale: real) -> real {
  if (rank_of(q) <= 0) { return infinity(); }
  if (q < 0x1p-11) {
    let depth = -real_log(q);
    let guess = sqrt(depth - 0.5 * real_log(PI * depth + 0.35));
    return towards_erfc_root(guess, depth) * real_sqrt(scale);
  }
  let w = -select(real_log(q * opaque(2.0 - q)), real_log1p(-y * y), y < 0.5);
  let bend = erfinv_top_polynomial(w) / erfinv_bottom_polynomial(w);
  return y * real_sqrt(scale * (0.25 * PI + opaque(w * (PI * PI / 24.0 + w * bend))));
}

fn real_erfinv(y: real) -> real {
  let a = real_abs(capped_at(y, 1.0));
  let x = real_copysign(inverse_erf(a, opaque(1.0 - a), 1.0), y);
  return select(x, not_a_number(), magnitude_bits(y) > ONE_BITS);
}

fn real_ndtri(p: real) -> real {
  let twice = times_power_of_two(real_abs(capped_at(p, 1.0)), 1);
  let y = opaque(twice - 1.0);
  let x = real_copysign(inverse_erf(real_abs(y), select(2.0 - twice, twice, y < 0.0), 2.0), y);
  return select(not_a_number(), x, real_le(0.0, p) & real_le(p, 1.0));
}
