// CUDA keeps to IEEE 754, so these are what they seem.

// Whether a kernel should repeat the body of a loop by hand.
const UNROLLS = true;

fn opaque(x: real) -> real { return x; }
fn infinity() -> real { return real(bitcast<f32>(0x7F800000u)); }
fn not_a_number() -> real { return real(bitcast<f32>(0x7FC00000u)); }

fn real_is_nan(x: real) -> bool { return x != x; }
fn real_is_infinite(x: real) -> bool { return fabs(x) == infinity(); }
fn real_is_finite(x: real) -> bool { return fabs(x) < infinity(); }
fn real_signbit(x: real) -> bool { return signbit(x); }
fn real_neg(x: real) -> real { return -x; }
fn real_abs(x: real) -> real { return fabs(x); }
fn real_copysign(x: real, y: real) -> real { return copysign(x, y); }
fn real_eq(a: real, b: real) -> bool { return a == b; }
fn real_lt(a: real, b: real) -> bool { return a < b; }
fn real_le(a: real, b: real) -> bool { return a <= b; }
fn real_multiply_add(a: real, b: real, c: real) -> real { return fma(a, b, c); }

fn decode_f16(x: u32) -> f32 { return widen_f16(x); }
fn encode_f16(x: f32) -> u32 { return narrow_to_f16(x); }
fn encode_bf16(x: f32) -> u32 { return narrow_to_bf16(x); }
fn decode_f64(x: u64) -> f64 { return bitcast<f64>(x); }
fn encode_f64(x: f64) -> u64 { return bitcast<u64>(x); }
