// The circular functions and their inverses.

// pi / 2, and what an f32 leaves out of it.
const HALF_PI_HIGH = 0x1.921fb6p0;
const HALF_PI_LOW = -0x1.777a5cp-25;

// The 64 bits that start `shift` bits into `first`.
fn bits_across(first: u64, second: u64, shift: u32) -> u64 {
  return (first << shift) | ((second >> 1u) >> (63u - shift));
}

// |x| / (2 pi) without its whole part, times 2^64, for |x| >= 1/2. Of the bits of 2 / pi, only 96
// count: those before them give whole turns, and those after them too little.
fn turns_of(x: real) -> u64 {
  let start = (magnitude_bits(x) >> 23u) - 120u;
  var first = 0x00000000A2F9836Elu;
  var second = 0x4E441529FC2757D1lu;
  var third = 0xF534DDC0DB629599lu;
  if (start >= 64u) {
    first = select(second, third, start >= 128u);
    second = select(third, 0x3C439041FE5163ABlu, start >= 128u);
    third = 0x3C439041FE5163ABlu;
  }
  let digits = u64((bitcast<u32>(x) & 0x7FFFFFu) | 0x800000u);
  let last = bits_across(second, third, start & 63u) >> 32u;
  return digits * bits_across(first, second, start & 63u) + ((digits * last) >> 32u);
}

// An angle: a count of quarter turns, and the sine and cosine of what is left.
struct Angle {
  quarters: u32,
  sine: real,
  cosine: real,
}

fn angle_after(quarters: u32, rest: Twofold) -> Angle {
  let r = rest.high;
  let square = r * r;
  let sine = r + opaque(square * r * sin_polynomial(square) + rest.low);
  let slope = opaque(square * r * cos_polynomial(square) - rest.low);
  return Angle(quarters, sine, 1.0 + opaque(r * opaque(slope - 0.5 * r)));
}

// Of |x|.
fn reduced_angle(x: real) -> Angle {
  let turns = turns_of(x);
  let fraction = i64(turns << 2u) >> 2u;
  // Three pieces that convert exactly, of which the last two are positive.
  let upper = twofold_sum(f32(i32(fraction >> 40u)) * 0x1p-22,
                          f32(i32(fraction >> 16u) & 0xFFFFFF) * 0x1p-46);
  let quarter = twofold_sum(upper.high, upper.low + f32(i32(fraction) & 0xFFFF) * 0x1p-62);
  let rest = twofold_mul(quarter, Twofold(HALF_PI_HIGH, HALF_PI_LOW));
  let is_small = magnitude_bits(x) < 0x3F490000u;
  let left = Twofold(select(rest.high, real_abs(x), is_small), select(rest.low, 0.0, is_small));
  return angle_after(select(u32((turns + 0x2000000000000000lu) >> 62u), 0u, is_small), left);
}

// The sine of the angle, `lead` quarter turns further on.
fn sine_of(angle: Angle, lead: u32) -> real {
  let quarters = angle.quarters + lead;
  let size = select(angle.sine, angle.cosine, (quarters & 1u) != 0u);
  return bitcast<f32>(bitcast<u32>(size) ^ ((quarters & 2u) << 30u));
}

// An odd periodic function, from its value at |x|.
fn odd_wave(x: real, at_magnitude: real) -> real {
  let result = select(at_magnitude, real_neg(at_magnitude), real_signbit(x));
  return select(not_a_number(), result, real_is_finite(x));
}

fn real_sin(x: real) -> real {
  return select(odd_wave(x, sine_of(reduced_angle(x), 0u)), x, is_negligible(x));
}

fn real_cos(x: real) -> real {
  return select(not_a_number(), sine_of(reduced_angle(x), 1u), real_is_finite(x));
}

fn real_tan(x: real) -> real {
  let angle = reduced_angle(x);
  return select(odd_wave(x, real_div(sine_of(angle, 0u), sine_of(angle, 1u))), x, is_negligible(x));
}

fn real_sinpi(x: real) -> real {
  let halves = 2.0 * real_abs(capped_at(x, 0x1p24));
  let quarters = round(halves);
  let rest = twofold_times(Twofold(HALF_PI_HIGH, HALF_PI_LOW), opaque(halves - quarters));
  let sine = sine_of(angle_after(u32(quarters), rest), 0u);
  return odd_wave(x, select(sine, 0.0, magnitude_bits(sine) == 0u));
}

// quarters * pi / 2 + angle.
fn after_quarters(quarters: real, angle: real) -> real {
  return quarters * HALF_PI_HIGH + opaque(quarters * HALF_PI_LOW + angle);
}

// asin(a) below one half, and from there up to 1, acos(a) = 2 asin(sqrt((1 - a) / 2)).
fn lesser_arc(a: real) -> real {
  let square = select(0.5 - 0.5 * a, a * a, a < 0.5);
  return asin_polynomial(square) * select(2.0 * real_sqrt(square), a, a < 0.5);
}

fn real_asin(x: real) -> real {
  let a = real_abs(capped_at(x, 1.0));
  let arc = lesser_arc(a);
  let size = select(after_quarters(1.0, -arc), arc, a < 0.5);
  return odd_function(x, select(size, not_a_number(), magnitude_bits(x) > ONE_BITS));
}

fn real_acos(x: real) -> real {
  let a = real_abs(capped_at(x, 1.0));
  let arc = real_copysign(lesser_arc(a), x);
  let far = after_quarters(select(0.0, 2.0, real_signbit(x)), arc);
  let angle = select(far, after_quarters(1.0, -arc), a < 0.5);
  return select(real_abs(angle), not_a_number(), magnitude_bits(x) > ONE_BITS);
}

fn real_atan2(y: real, x: real) -> real {
  let rise = magnitude_bits(y);
  let run = magnitude_bits(x);
  var t = real_div(bitcast<f32>(min(rise, run)), bitcast<f32>(max(rise, run)));
  t = select(t, select(1.0, 0.0, run == 0u), rise == run);
  let arc = select(t * atan_polynomial(t * t), t, is_negligible(t));
  let quarters = select(select(0.0, 2.0, real_signbit(x)), 1.0, rise > run);
  let turned = after_quarters(quarters, select(arc, -arc, (rise > run) != real_signbit(x)));
  let angle = real_copysign(select(turned, arc, quarters == 0.0), y);
  return select(not_a_number(), angle, are_ordered(y, x));
}

fn real_atan(x: real) -> real { return real_atan2(x, 1.0); }
