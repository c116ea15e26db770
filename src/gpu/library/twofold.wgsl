// Numbers with twice the digits of a `real`, for exponents: exp turns the absolute error of its
// argument into a relative one. All of them are finite.

const PI = 3.141592653589793;
const LOG2_E = 1.4426950408889634;

// The first part of log(2) is so short that its products with exponents are exact.
const LN2_HIGH = 0.693145751953125;
const LN2_LOW = 1.4286068203094173e-06;

// The sum of the two, of which `low` is below the last digit of `high`.
struct Twofold {
  high: real,
  low: real,
}

// These two are exact.
fn twofold_sum(a: real, b: real) -> Twofold {
  let sum = opaque(a + b);
  let b_kept = opaque(sum - a);
  return Twofold(sum, opaque(opaque(a - opaque(sum - b_kept)) + opaque(b - b_kept)));
}

fn twofold_product(a: real, b: real) -> Twofold {
  return Twofold(rounded_product(a, b), product_error(a, b));
}

// For |high| >= |low|.
fn twofold_tidied(high: real, low: real) -> Twofold {
  let sum = opaque(high + low);
  return Twofold(sum, opaque(low - opaque(sum - high)));
}

fn twofold_neg(a: Twofold) -> Twofold { return Twofold(-a.high, -a.low); }

fn twofold_add(a: Twofold, b: Twofold) -> Twofold {
  let sum = twofold_sum(a.high, b.high);
  return twofold_tidied(sum.high, opaque(sum.low + (a.low + b.low)));
}

fn twofold_mul(a: Twofold, b: Twofold) -> Twofold {
  let product = twofold_product(a.high, b.high);
  return twofold_tidied(product.high, opaque(product.low + (a.high * b.low + a.low * b.high)));
}

fn twofold_plus(a: Twofold, b: real) -> Twofold { return twofold_add(a, Twofold(b, 0.0)); }
fn twofold_times(a: Twofold, b: real) -> Twofold { return twofold_mul(a, Twofold(b, 0.0)); }

fn twofold_div(a: Twofold, b: Twofold) -> Twofold {
  let rough = opaque(a.high / b.high);
  let back = twofold_product(rough, b.high);
  let rest = opaque(opaque(a.high - back.high) - back.low) + (a.low - rough * b.low);
  return twofold_tidied(rough, opaque(rest / b.high));
}

// atanh(t) / t - 1, for |t| <= 0.172.
fn atanh_excess(t: Twofold) -> Twofold {
  let square = twofold_mul(t, t);
  let s = square.high;
  var tail = real(1.0 / 13.0);
  if (REAL_BITS == 64) {
    tail += s * (1.0 / 15.0 + s * (1.0 / 17.0 + s * (1.0 / 19.0 + s * (1.0 / 21.0 + s / 23.0))));
  }
  let rest = s * (0.2 + s * (1.0 / 7.0 + s * (1.0 / 9.0 + s * (1.0 / 11.0 + s * tail))));
  // The first part of 1/3 is a float.
  return twofold_mul(square, twofold_tidied(0.333251953125, opaque(8.138020833333333e-05 + rest)));
}

// For a positive x. It has about 10 bits more than a `real`.
fn twofold_log(x: real) -> Twofold {
  var n = exponent_of(x);
  var m = times_power_of_two(x, -n);
  n += select(0, 1, m > 1.4142);
  m *= select(1.0, 0.5, m > 1.4142);
  let t = twofold_div(Twofold(opaque(m - 1.0), 0.0), twofold_sum(m, 1.0));
  let area = twofold_add(t, twofold_mul(t, atanh_excess(t)));
  let octaves = twofold_tidied(opaque(real(n) * LN2_HIGH), opaque(real(n) * LN2_LOW));
  return twofold_add(octaves, Twofold(2.0 * area.high, 2.0 * area.low));
}

// x - n log(2).
fn minus_octaves(x: real, n: real) -> real {
  return opaque(opaque(x - n * LN2_HIGH) - n * LN2_LOW);
}

// factor * exp(power), of which only the product need be in range.
fn times_exp(factor: real, power: Twofold) -> real {
  let limit = select(300.0, 2000.0, REAL_BITS == 64);
  let high = select(power.high, real_copysign(limit, power.high), real_abs(power.high) > limit);
  let n = real_rint(high * LOG2_E);
  let r = minus_octaves(high, n) + select(0.0, power.low, high == power.high);
  return times_power_of_two(factor * exp_near_zero(opaque(r)), i32(n));
}
