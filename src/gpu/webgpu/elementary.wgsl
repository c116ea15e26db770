// Exponentials, logarithms, powers and hyperbolic functions. None has a loop. Each works on a
// finite stand-in for its argument, and chooses the results at the edges by the bits.

fn keeping_nan(x: real, result: real) -> real { return select(result, x, real_is_nan(x)); }

// p * 2^n, for a positive normal p.
fn normal_times_power_of_two(p: real, n: i32) -> real {
  let bits = bitcast<u32>(p);
  return bitcast<f32>(pack_magnitude(((bits & 0x7FFFFFu) | 0x800000u) << 2u, i32(bits >> 23u) + n));
}

// These two are for |r| <= log(2) / 2.
fn expm1_near_zero(r: real) -> real { return opaque(r + r * r * exp_polynomial(r)); }
fn exp_near_zero(r: real) -> real { return 1.0 + expm1_near_zero(r); }

// exp(x) * 2^offset, for |x| < 300.
fn shifted_exp(x: real, offset: i32) -> real {
  let n = round(x * LOG2_E);
  return normal_times_power_of_two(exp_near_zero(minus_octaves(x, n)), i32(n) + offset);
}

fn real_exp(x: real) -> real { return keeping_nan(x, shifted_exp(capped_at(x, 110.0), 0)); }

fn real_exp2(x: real) -> real {
  let power = capped_at(x, 160.0);
  let n = round(power);
  let r = opaque(power - n);
  return keeping_nan(x, normal_times_power_of_two(1.0 + r * exp2_polynomial(r), i32(n)));
}

// 2^n (1 - 2^-n + r + rest), summed so that whatever cancels is exact.
fn real_expm1(x: real) -> real {
  let power = max(capped_at(x, 90.0), -20.0);
  let n = round(power * LOG2_E);
  let r_high = opaque(power - n * LN2_HIGH);
  let r = opaque(r_high - n * LN2_LOW);
  let rest = opaque(r * r * exp_polynomial(r) - n * LN2_LOW);
  let lead = opaque(1.0 - bitcast<f32>((127 - min(i32(n), 40)) << 23u));
  let size = normal_times_power_of_two(real_abs(opaque(lead + r_high) + rest), i32(n));
  return select(keeping_nan(x, real_copysign(size, x)), x, is_negligible(x));
}

// Whether x^2 is nothing beside x.
fn is_negligible(x: real) -> bool { return magnitude_bits(x) < 0x33000000u; }

// log(x) = octaves * log(2) + fraction + rest.
struct Logarithm {
  octaves: real,
  fraction: real,
  rest: real,
}

fn split_logarithm(x: real) -> Logarithm {
  let parts = unpack_magnitude(x);
  let halved = select(0u, 1u, parts.digits > 0xB504F3u);
  let f = opaque(bitcast<f32>(parts.digits + ((126u - halved) << 23u)) - 1.0);
  return Logarithm(f32(parts.exponent - 127 + i32(halved)), f, opaque(f * f * log_polynomial(f)));
}

// Replaces `logarithm` where x is not positive and finite.
fn with_log_edges(x: real, logarithm: real) -> real {
  let inside = select(x, logarithm, real_is_finite(x));
  let outside = select(not_a_number(), real_neg(infinity()), rank_of(x) == 0);
  return select(inside, outside, rank_of(x) <= 0);
}

// log(x) + extra, for a small `extra`.
fn log_plus(x: real, extra: real) -> real {
  let parts = split_logarithm(x);
  let small = opaque(parts.octaves * LN2_LOW + (parts.rest + extra));
  return with_log_edges(x, parts.octaves * LN2_HIGH + opaque(small + parts.fraction));
}

fn real_log(x: real) -> real { return log_plus(x, 0.0); }

fn real_log1p(x: real) -> real {
  let near = capped_at(x, 0x1p30);
  let sum = opaque(1.0 + near);
  let lost = opaque(near - opaque(sum - 1.0)) / max(sum, 0x1p-24);
  return select(log_plus(select(x, sum, magnitude_bits(x) == magnitude_bits(near)), lost), x,
                is_negligible(x));
}

// The logarithm to a base, given those of e and of 2 as sums whose first terms have 12 bits.
fn log_to_base(x: real, e_high: real, e_low: real, two_high: real, two_low: real) -> real {
  let parts = split_logarithm(x);
  let leading = bitcast<f32>(bitcast<u32>(parts.fraction) & 0xFFFFF000u);
  let rest = opaque(parts.fraction - leading) + parts.rest;
  let small = opaque(parts.octaves * two_low + leading * e_low + rest * (e_high + e_low));
  return with_log_edges(x, parts.octaves * two_high + opaque(leading * e_high + small));
}

fn real_log2(x: real) -> real { return log_to_base(x, 0x1.714p0, 0x1.47652cp-12, 1.0, 0.0); }

fn real_log10(x: real) -> real {
  return log_to_base(x, 0x1.bccp-2, -0x1.09d5b2p-15, 0x1.344p-2, 0x1.3509f8p-18);
}

// All but the last rounding is so small that a power which is a float comes out exactly.
fn positive_power(base: real, exponent: real) -> real {
  let power = twofold_times(twofold_log(base), exponent);
  let low = select(0.0, power.low, abs(power.high) < 110.0);
  let high = capped_at(power.high, 110.0);
  let n = round(high * LOG2_E);
  let r = twofold_sum(opaque(high - n * LN2_HIGH), low - n * LN2_LOW);
  let t = r.high;
  let tail = 1.0 / 120.0 + t * (1.0 / 720.0 + t * (1.0 / 5040.0 + t * (1.0 / 40320.0)));
  let bend = t * t * (0.5 + t * (1.0 / 6.0 + t * (1.0 / 24.0 + t * tail)));
  let lead = twofold_sum(1.0, t);
  return normal_times_power_of_two(lead.high + opaque(lead.low + r.low + bend), i32(n));
}

fn real_pow(a: real, b: real) -> real {
  let exponent = capped_at(b, 0x1p40);
  var size = positive_power(select(1.0, real_abs(a), has_digits(a)), exponent);
  let vanishes = (magnitude_bits(a) == 0u) != real_signbit(b);
  size = select(select(infinity(), 0.0, vanishes), size, has_digits(a));
  let power = select(size, real_copysign(size, a), is_odd_number(exponent));
  let is_complex = real_signbit(a) & has_digits(a) & !is_whole_number(exponent);
  let is_one = (magnitude_bits(b) == 0u) | (bitcast<u32>(a) == ONE_BITS);
  return select(select(power, not_a_number(), is_complex | !are_ordered(a, b)), 1.0, is_one);
}

fn real_hypot(a: real, b: real) -> real {
  let larger = bitcast<f32>(max(magnitude_bits(a), magnitude_bits(b)));
  let n = exponent_of(larger);
  let x = times_power_of_two(a, -n);
  let y = times_power_of_two(b, -n);
  let size = select(larger, times_power_of_two(real_sqrt(x * x + y * y), n), has_digits(larger));
  return select(size, infinity(), real_is_infinite(a) | real_is_infinite(b));
}

// (exp(a) + side * exp(-a)) / 2, for a >= 0.
fn half_exponentials(a: real, side: real) -> real {
  let n = round(a * LOG2_E);
  let growth = expm1_near_zero(minus_octaves(a, n));
  let mirrored = side * bitcast<f32>((127 - 2 * min(i32(n), 30)) << 23u) / (1.0 + growth);
  return normal_times_power_of_two(1.0 + opaque(growth + mirrored), i32(n) - 1);
}

fn real_cosh(x: real) -> real {
  return keeping_nan(x, half_exponentials(real_abs(capped_at(x, 90.0)), 1.0));
}

// An odd function of slope 1 at zero, from its value at |x|.
fn odd_function(x: real, size: real) -> real {
  return select(real_copysign(size, x), x, is_negligible(x) | real_is_nan(x));
}

fn real_sinh(x: real) -> real {
  let a = real_abs(capped_at(x, 90.0));
  let near = a + opaque(a * a * sinh_polynomial(a * a) * a);
  return odd_function(x, select(half_exponentials(a, -1.0), near, a < 1.125));
}

fn real_tanh(x: real) -> real {
  let a = real_abs(capped_at(x, 10.0));
  let near = a + opaque(a * a * tanh_polynomial(a * a) * a);
  return odd_function(x, select(1.0 - 2.0 / (shifted_exp(2.0 * a, 0) + 1.0), near, a < 0.625));
}

// Beyond 2^12, these two are log(2 x).
fn real_asinh(x: real) -> real {
  let a = real_abs(capped_at(x, 0x1p12));
  let excess = a + a * a / (1.0 + sqrt(1.0 + a * a));
  let far = far_inverse_hyperbolic(real_abs(x));
  return odd_function(x, select(far, real_log1p(excess), a < 0x1p12));
}

fn real_acosh(x: real) -> real {
  let t = opaque(max(capped_at(x, 0x1p12), 1.0) - 1.0);
  let near = real_log1p(t + real_sqrt(opaque(t * t) + 2.0 * t));
  let size = select(far_inverse_hyperbolic(x), near, t < 4095.0);
  return select(not_a_number(), size, real_le(1.0, x));
}

fn far_inverse_hyperbolic(a: real) -> real { return log_plus(a, LN2_HIGH + LN2_LOW); }

fn real_atanh(x: real) -> real {
  let a = real_abs(capped_at(x, 0x1.fffffep-1));
  let ratio = 2.0 * a / opaque(1.0 - a);
  let size = 0.5 * real_log1p(select(ratio, 2.0 * a + opaque(a * ratio), a < 0.5));
  let outside = select(not_a_number(), infinity(), magnitude_bits(x) == ONE_BITS);
  return odd_function(x, select(outside, size, magnitude_bits(x) < ONE_BITS));
}
