// Between the bits of each dtype and the type that it is computed in.

fn decode_bool(x: u32) -> bool { return x != 0u; }
fn encode_bool(x: bool) -> u32 { return select(0u, 1u, x); }
fn decode_u8(x: u32) -> i32 { return i32(x); }
fn encode_u8(x: i32) -> u32 { return u32(x); }
fn decode_i8(x: u32) -> i32 { return i32(x << 24u) >> 24u; }
fn encode_i8(x: i32) -> u32 { return u32(x); }
fn decode_i16(x: u32) -> i32 { return i32(x << 16u) >> 16u; }
fn encode_i16(x: i32) -> u32 { return u32(x); }
fn decode_i32(x: u32) -> i32 { return i32(x); }
fn encode_i32(x: i32) -> u32 { return u32(x); }
fn decode_i64(x: u64) -> i64 { return i64(x); }
fn encode_i64(x: i64) -> u64 { return u64(x); }
fn decode_f32(x: u32) -> f32 { return bitcast<f32>(x); }
fn encode_f32(x: f32) -> u32 { return bitcast<u32>(x); }

fn f32_is_nonzero(x: f32) -> bool { return (bitcast<u32>(x) << 1u) != 0u; }

// `x` without its last `count` bits, rounded to the nearest and then to even.
fn rounded_off(x: u32, count: u32) -> u32 {
  return (x + (1u << (count - 1u)) - 1u + ((x >> count) & 1u)) >> count;
}

fn decode_bf16(x: u32) -> f32 { return bitcast<f32>(x << 16u); }

fn encode_bf16(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  return select(rounded_off(bits, 16u), 0x7FC0u, (bits & 0x7FFFFFFFu) > 0x7F800000u);
}

fn decode_f16(x: u32) -> f32 {
  let magnitude = x & 0x7FFFu;
  var bits = (magnitude << 13u) + select(112u << 23u, 224u << 23u, magnitude >= 0x7C00u);
  if (magnitude < 0x400u) { bits = bitcast<u32>(f32(magnitude) * 0x1p-24f); }
  return bitcast<f32>(bits | ((x & 0x8000u) << 16u));
}

fn encode_f16(x: f32) -> u32 {
  let magnitude = bitcast<u32>(x) & 0x7FFFFFFFu;
  var bits = min(rounded_off(magnitude - (112u << 23u), 13u), 0x7C00u);
  if (magnitude < (113u << 23u)) {
    bits = rounded_off((magnitude & 0x7FFFFFu) | 0x800000u, min(126u - (magnitude >> 23u), 25u));
  }
  if (magnitude > 0x7F800000u) { bits = 0x7E00u; }
  return bits | ((bitcast<u32>(x) >> 16u) & 0x8000u);
}
