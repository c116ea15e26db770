// A WGSL compiler may assume that no value is infinite or NaN, so these go by the bits.

// Whether a kernel should repeat the body of a loop by hand.
const UNROLLS = false;

// The same number, which the compiler cannot see. It is a sum, so that two of these never cancel.
fn opaque(x: real) -> real { return bitcast<f32>(bitcast<u32>(x) + given.zero); }
fn infinity() -> real { return bitcast<f32>(0x7F800000u ^ given.zero); }
fn not_a_number() -> real { return bitcast<f32>(0x7FC00000u ^ given.zero); }

fn magnitude_bits(x: real) -> u32 { return bitcast<u32>(x) & 0x7FFFFFFFu; }
fn real_is_nan(x: real) -> bool { return magnitude_bits(x) > 0x7F800000u; }
fn real_is_infinite(x: real) -> bool { return magnitude_bits(x) == 0x7F800000u; }
fn real_is_finite(x: real) -> bool { return magnitude_bits(x) < 0x7F800000u; }
fn real_signbit(x: real) -> bool { return bitcast<i32>(x) < 0; }
fn real_neg(x: real) -> real { return bitcast<f32>(bitcast<u32>(x) ^ 0x80000000u); }
fn real_abs(x: real) -> real { return bitcast<f32>(magnitude_bits(x)); }

fn real_copysign(x: real, y: real) -> real {
  return bitcast<f32>(magnitude_bits(x) | (bitcast<u32>(y) & 0x80000000u));
}

// An integer in the order of the numbers, with both zeros at 0. It tells subnormals apart too.
fn rank_of(x: real) -> i32 {
  let magnitude = i32(magnitude_bits(x));
  return select(magnitude, -magnitude, real_signbit(x));
}

fn are_ordered(a: real, b: real) -> bool {
  return max(magnitude_bits(a), magnitude_bits(b)) <= 0x7F800000u;
}

fn real_eq(a: real, b: real) -> bool { return are_ordered(a, b) & (rank_of(a) == rank_of(b)); }
fn real_lt(a: real, b: real) -> bool { return are_ordered(a, b) & (rank_of(a) < rank_of(b)); }
fn real_le(a: real, b: real) -> bool { return are_ordered(a, b) & (rank_of(a) <= rank_of(b)); }

// Rounded once or twice, whichever is faster.
fn real_multiply_add(a: real, b: real, c: real) -> real { return a * b + c; }
