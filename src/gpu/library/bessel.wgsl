// Bessel functions of the orders 0 and 1, by the methods of cpu/math/bessel.inc. `is_first` is
// whether the order is 1.

// The functions of the first and second kinds.
struct Cylinder {
  j: real,
  y: real,
}

fn cylinder_near(x: real, is_first: bool) -> Cylinder {
  let square = x * x;
  let logarithm = real_mul(real_log(x), 2.0 / PI);
  if (is_first) {
    let j = 0.5 * x + opaque(j1_near_polynomial(square) * square * x);
    let regular = select(logarithm * j, 0.0, real_eq(x, 0.0)) + x * y1_near_polynomial(square);
    return Cylinder(j, real_sub(regular, real_div(2.0 / PI, x)));
  }
  let j = opaque(1.0 - 0.25 * square) + opaque(j0_near_polynomial(square) * square * square);
  return Cylinder(j, real_add(real_mul(logarithm, j), y0_near_polynomial(square)));
}

// j + i y = sqrt(2 / (pi x)) (p + i q) exp(i phase), where the phase is x less 1 or 3 times pi / 4.
fn cylinder_far(x: real, is_first: bool) -> Cylinder {
  let inverse = real_div(1.0, x);
  let z = inverse * inverse;
  let sum = real_sin(x) + real_cos(x);
  let difference = real_sin(x) - real_cos(x);
  var p = z * p0_top_polynomial(z) / p0_bottom_polynomial(z);
  var q = z * q0_top_polynomial(z) / q0_bottom_polynomial(z) - 0.125;
  if (is_first) {
    p = z * p1_top_polynomial(z) / p1_bottom_polynomial(z);
    q = z * q1_top_polynomial(z) / q1_bottom_polynomial(z) + 0.375;
  }
  let cosine = select(sum, difference, is_first);
  let sine = select(difference, -sum, is_first);
  let size = 0.5641895835477563 / real_sqrt(x);
  return Cylinder(size * (cosine + opaque(p * cosine - q * inverse * sine)),
                  size * (sine + opaque(p * sine + q * inverse * cosine)));
}

// Of |x|.
fn cylinder_at(x: real, is_first: bool) -> Cylinder {
  if (real_is_nan(x)) { return Cylinder(x, x); }
  if (real_is_infinite(x)) { return Cylinder(0.0, 0.0); }
  if (real_abs(x) > 2.0) { return cylinder_far(real_abs(x), is_first); }
  return cylinder_near(real_abs(x), is_first);
}

fn unless_negative(x: real, result: real) -> real {
  return select(not_a_number(), result, real_le(0.0, x));
}

fn real_j0(x: real) -> real { return cylinder_at(x, false).j; }
fn real_y0(x: real) -> real { return unless_negative(x, cylinder_at(x, false).y); }
fn real_y1(x: real) -> real { return unless_negative(x, cylinder_at(x, true).y); }

fn real_j1(x: real) -> real {
  let j = cylinder_at(x, true).j;
  return select(j, real_neg(j), real_signbit(x));
}

// The series magnifies the rounding of the square. A line for the slope of its logarithm undoes it.
fn bessel_i_near(a: real, is_first: bool) -> real {
  let square = twofold_product(a, a);
  let sum = select(i0_near_polynomial(square.high), a * i1_near_polynomial(square.high), is_first);
  return sum + opaque(sum * square.low * (0.13 - 0.0012 * square.high));
}

// factor * exp(x), for any x.
fn times_growth(factor: real, x: real) -> real {
  return times_exp(factor, Twofold(real_copysign(real_minimum(real_abs(x), 2000.0), x), 0.0));
}

// Of |x|.
fn bessel_i(x: real, is_first: bool, is_scaled: bool) -> real {
  let a = real_abs(x);
  if (!real_is_finite(a)) { return select(a, 0.0, is_scaled && !real_is_nan(a)); }
  if (a <= 8.0) {
    let near = bessel_i_near(a, is_first);
    return select(near, times_growth(near, -a), is_scaled);
  }
  let t = real_div(16.0, a) - 1.0;
  let far = select(i0_far_polynomial(t), i1_far_polynomial(t), is_first) / real_sqrt(a);
  return select(times_growth(far, a), far, is_scaled);
}

fn real_i0(x: real) -> real { return bessel_i(x, false, false); }
fn real_i0e(x: real) -> real { return bessel_i(x, false, true); }
fn real_i1(x: real) -> real { return real_copysign(bessel_i(x, true, false), x); }
fn real_i1e(x: real) -> real { return real_copysign(bessel_i(x, true, true), x); }

fn bessel_k_near(x: real, is_first: bool) -> real {
  let singular = real_log(x) * bessel_i_near(x, is_first);
  if (!is_first) { return k0_near_polynomial(x * x) - singular; }
  return real_add(real_div(1.0, real_abs(x)), opaque(singular + x * k1_near_polynomial(x * x)));
}

// The constant is sqrt(pi / 2).
fn bessel_k(x: real, is_first: bool, is_scaled: bool) -> real {
  if (!real_lt(0.0, x)) { return unless_negative(x, infinity()); }
  if (real_is_infinite(x)) { return 0.0; }
  if (x <= 1.0) {
    let near = bessel_k_near(x, is_first);
    return select(near, real_mul(near, real_exp(x)), is_scaled);
  }
  let t = real_div(1.0, x);
  let ratio = select(k0_top_polynomial(t) / k0_bottom_polynomial(t),
                     k1_top_polynomial(t) / k1_bottom_polynomial(t), is_first);
  let far = (1.2533141373155003 + t * ratio) / real_sqrt(x);
  return select(times_growth(far, -x), far, is_scaled);
}

fn real_k0(x: real) -> real { return bessel_k(x, false, false); }
fn real_k0e(x: real) -> real { return bessel_k(x, false, true); }
fn real_k1(x: real) -> real { return bessel_k(x, true, false); }
fn real_k1e(x: real) -> real { return bessel_k(x, true, true); }
