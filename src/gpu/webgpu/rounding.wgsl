// The primitives whose results IEEE 754 fixes to the bit. They work on integers, since WGSL's own
// quotients and roots are a few units off, and its subnormal numbers may count as zero.

const INFINITE_BITS = 0x7F800000u;
const ONE_BITS = 0x3F800000u;

// The magnitude digits * 2^(exponent - 150). Unless that is zero, the digits are just 24 bits.
struct Unpacked {
  digits: u32,
  exponent: i32,
}

fn unpack_magnitude(x: real) -> Unpacked {
  let bits = magnitude_bits(x);
  let shift = max(countLeadingZeros(bits), 8u) - 8u;
  return Unpacked(((bits << shift) & 0x7FFFFFu) | 0x800000u, max(i32(bits >> 23u), 1) - i32(shift));
}

// The bits of the number nearest to digits * 2^(exponent - 152), for digits of just 26 bits.
fn pack_magnitude(digits: u32, exponent: i32) -> u32 {
  let kept = rounded_off(digits, u32(clamp(3 - exponent, 2, 27)));
  return min(kept + (u32(clamp(exponent, 1, 255) - 1) << 23u), INFINITE_BITS);
}

fn with_sign_of(magnitude: u32, x: real) -> real {
  return bitcast<f32>(magnitude | (bitcast<u32>(x) & 0x80000000u));
}

// Whether it is finite and not zero.
fn has_digits(x: real) -> bool { return magnitude_bits(x) - 1u < INFINITE_BITS - 1u; }

// The whole part of log2(|x|), where that is finite.
fn exponent_of(x: real) -> i32 { return unpack_magnitude(x).exponent - 127; }

fn times_power_of_two(x: real, n: i32) -> real {
  let parts = unpack_magnitude(x);
  let scaled = with_sign_of(pack_magnitude(parts.digits << 2u, parts.exponent + n), x);
  return select(x, scaled, has_digits(x));
}

// `x`, or `limit` with its sign if it is further from zero or NaN.
fn capped_at(x: real, limit: real) -> real {
  return with_sign_of(min(magnitude_bits(x), bitcast<u32>(limit)), x);
}

fn real_scalb(x: real, n: real) -> real {
  let vanishes = real_signbit(n) & real_is_infinite(x);
  let blows_up = !real_signbit(n) & (magnitude_bits(x) == 0u);
  let is_invalid = real_is_nan(n) | (real_is_infinite(n) & (vanishes | blows_up));
  return select(times_power_of_two(x, i32(capped_at(n, 512.0))), not_a_number(), is_invalid);
}

// The remainder of a rough quotient is small, so it is right although its terms wrap.
fn real_div(a: real, b: real) -> real {
  let top = unpack_magnitude(a);
  let bottom = unpack_magnitude(b);
  let shift = select(0u, 1u, top.digits < bottom.digits);
  let dividend = top.digits << shift;
  let inverse = 1.0 / f32(i32(bottom.digits));
  let rough = u32(i32(f32(i32(dividend)) * 0x1p24 * inverse));
  let excess = i32((dividend << 24u) - rough * bottom.digits);
  let nearest = rough + u32(i32(round(f32(excess) * inverse)));
  let rest = i32((dividend << 24u) - nearest * bottom.digits);
  let digits = 2u * nearest + u32(clamp(rest, -1, 1));
  var bits = pack_magnitude(digits, top.exponent - bottom.exponent + 127 - i32(shift));

  let is_zero = (magnitude_bits(a) == 0u) | real_is_infinite(b);
  let is_infinite = (magnitude_bits(b) == 0u) | real_is_infinite(a);
  bits = select(select(bits, 0u, is_zero), INFINITE_BITS, is_infinite);
  let quotient = with_sign_of(bits, bitcast<f32>(bitcast<u32>(a) ^ bitcast<u32>(b)));
  return select(quotient, not_a_number(), (is_zero & is_infinite) | !are_ordered(a, b));
}

fn real_sqrt(x: real) -> real {
  let parts = unpack_magnitude(x);
  let square = parts.digits << u32(~parts.exponent & 1);
  let rough = u32(i32(sqrt(f32(i32(square)) * 0x1p25)));
  let excess = i32((square << 25u) - rough * rough);
  let nearest = rough + u32(i32(round(f32(excess) / f32(i32(2u * rough)))));
  let digits = 2u * nearest + u32(clamp(i32((square << 25u) - nearest * nearest), -1, 1));
  let root = bitcast<f32>(pack_magnitude(digits, (parts.exponent + 127) >> 1u));
  return select(select(x, root, has_digits(x)), not_a_number(), rank_of(x) < 0);
}

fn real_fmod(a: real, b: real) -> real {
  if (!real_is_finite(a) || real_is_nan(b) || magnitude_bits(b) == 0u) { return not_a_number(); }
  if (magnitude_bits(a) < magnitude_bits(b)) { return a; }
  let top = unpack_magnitude(a);
  let bottom = unpack_magnitude(b);
  var rest = u64(top.digits);
  for (var gap = top.exponent - bottom.exponent; gap >= 0; gap -= 40) {
    rest = (rest << u32(min(gap, 40))) % u64(bottom.digits);
  }
  return real_copysign(times_power_of_two(f32(u32(rest)), bottom.exponent - 150), a);
}

// From 2^23 on, every number is whole.
fn has_fraction(x: real) -> bool { return magnitude_bits(x) < 0x4B000000u; }
fn real_trunc(x: real) -> real { return select(x, real_copysign(trunc(x), x), has_fraction(x)); }
fn real_rint(x: real) -> real { return select(x, real_copysign(round(x), x), has_fraction(x)); }
fn real_ceil(x: real) -> real { return real_neg(real_floor(real_neg(x))); }

fn real_floor(x: real) -> real {
  let inner = real_trunc(x);
  return select(inner, inner - 1.0, rank_of(x) < rank_of(inner));
}

fn real_nextafter(a: real, b: real) -> real {
  let is_inwards = (rank_of(a) < rank_of(b)) == real_signbit(a);
  var next = bitcast<f32>(bitcast<i32>(a) + select(1, -1, is_inwards));
  next = select(next, with_sign_of(1u, b), magnitude_bits(a) == 0u);
  return select(not_a_number(), select(next, b, rank_of(a) == rank_of(b)), are_ordered(a, b));
}

// A compiler would take x - x for 0 and (x + y) - y for x, if it could see them.
fn real_add(a: real, b: real) -> real { return opaque(a + b); }
fn real_sub(a: real, b: real) -> real { return opaque(a - opaque(b)); }
fn real_fma(a: real, b: real, c: real) -> real { return opaque(fma(a, b, c)); }

// A product that is rounded before anything is added to it.
fn rounded_product(a: real, b: real) -> real { return opaque(a * b); }

// What that rounding lost. The products of the halves of the digits are exact.
fn product_error(a: real, b: real) -> real {
  let a_high = bitcast<f32>(bitcast<u32>(a) & 0xFFFFF000u);
  let b_high = bitcast<f32>(bitcast<u32>(b) & 0xFFFFF000u);
  let a_low = opaque(a - a_high);
  let b_low = opaque(b - b_high);
  let first = opaque(a_high * b_high - rounded_product(a, b));
  return opaque(opaque(opaque(first + a_high * b_low) + a_low * b_high) + a_low * b_low);
}
