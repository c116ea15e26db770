// An item is a block, which makes four elements or two, as cpu/kernels/philox.simd.c does.

fn require_of(item: index) {
  let x = load_values(item);
  let is_counted = given.is_count == 0u || (real_is_finite(x) && is_whole_number(x));
  if (!(real_le(0.0, x) && real_le(x, given.most) && is_counted)) { store_fault(0, i64(item)); }
}

fn keep_real(at: index, x: real) {
  if (at < given.count) { store_output(at, x); }
}

fn keep_four(item: index, a: real, b: real, c: real, d: real) {
  keep_real(4 * item, a);
  keep_real(4 * item + 1, b);
  keep_real(4 * item + 2, c);
  keep_real(4 * item + 3, d);
}

fn keep_two(item: index, a: real, b: real) {
  keep_real(2 * item, a);
  keep_real(2 * item + 1, b);
}

fn spread_out(fraction: real) -> real {
  return real_minimum(given.offset + rounded_product(fraction, given.scale), given.most);
}

fn uniform_float(word: u32) -> real { return spread_out(opaque(real(word >> 8u) * 0x1p-24)); }

fn uniform_floats(item: index) {
  let block = drawn_block(item, 0lu);
  keep_four(item, uniform_float(block.w0), uniform_float(block.w1), uniform_float(block.w2),
            uniform_float(block.w3));
}

fn double_fraction(block: PhiloxBlock, at: u32) -> real {
  return real(philox_pair(block, at) >> 11u) * 0x1p-53;
}

fn uniform_doubles(item: index) {
  let block = drawn_block(item, 0lu);
  keep_two(item, spread_out(double_fraction(block, 0u)), spread_out(double_fraction(block, 1u)));
}

// The middle of one of 2^31 steps from 0 to 1. The sum rounds as the CPU's conversion does, which
// one of WGSL need not.
fn fine_fraction(word: u32) -> real {
  return opaque(real(word >> 16u) * 0x1p-16 + real((word >> 1u) & 0x7FFFu) * 0x1p-31) + 0x1p-32;
}

// Box and Muller's method. The angle is within an eighth of a turn of zero, and the two low bits
// of its word reflect it into any quarter.
fn keep_normal_pair(at: index, far: u32, around: u32) {
  let radius = real_sqrt(-2.0 * real_log(fine_fraction(far)));
  let angle = opaque(real(around >> 8u) - 8388607.5) * (0.5 * PI * 0x1p-24);
  let s = angle * angle;
  let sine_tail = 1.0 / 120.0 + s * (s * (1.0 / 362880.0) - 1.0 / 5040.0);
  let sine = angle * (1.0 + s * (s * sine_tail - 1.0 / 6.0));
  var cosine = 1.0 + s * (s * (1.0 / 24.0 + s * (s * (1.0 / 40320.0) - 1.0 / 720.0)) - 0.5);
  cosine = select(cosine, -cosine, (around & 1u) != 0u);
  let swaps = (around & 2u) != 0u;
  keep_real(at, opaque(select(cosine, sine, swaps) * radius) * given.scale + given.offset);
  keep_real(at + 1, opaque(select(sine, cosine, swaps) * radius) * given.scale + given.offset);
}

fn normal_floats(item: index) {
  let block = drawn_block(item, 0lu);
  keep_normal_pair(4 * item, block.w0, block.w1);
  keep_normal_pair(4 * item + 2, block.w2, block.w3);
}

fn normal_doubles(item: index) {
  let block = drawn_block(item, 0lu);
  let radius = real_sqrt(-2.0 * real_log(1.0 - double_fraction(block, 0u)));
  let angle = (double_fraction(block, 1u) - 0.5) * (2.0 * PI);
  keep_two(item, real_cos(angle) * radius * given.scale + given.offset,
           real_sin(angle) * radius * given.scale + given.offset);
}

// The low bit says which half of the interval a fraction is in, and the rest how far it is from
// that half's outer end.
fn exponential_float(word: u32) -> real {
  let gap = 0.5 * fine_fraction(word);
  let is_tail = (word & 1u) != 0u;
  let fraction = select(opaque(1.0 - gap), gap, is_tail);
  let lost = select(opaque(1.0 - fraction) - gap, 0.0, is_tail);
  return opaque(real_log(fraction) + opaque(lost)) * -given.scale;
}

fn exponential_floats(item: index) {
  let block = drawn_block(item, 0lu);
  keep_four(item, exponential_float(block.w0), exponential_float(block.w1),
            exponential_float(block.w2), exponential_float(block.w3));
}

fn exponential_doubles(item: index) {
  let block = drawn_block(item, 0lu);
  keep_two(item, real_log(open_fraction(philox_pair(block, 0u))) * -given.scale,
           real_log(open_fraction(philox_pair(block, 1u))) * -given.scale);
}

fn keep_like_trial(at: index, word: u32) {
  if (at < given.count) { store_output(at, u64(word) < u64(given.limit)); }
}

fn like_trials(item: index) {
  let block = drawn_block(item, 0lu);
  keep_like_trial(4 * item, block.w0);
  keep_like_trial(4 * item + 1, block.w1);
  keep_like_trial(4 * item + 2, block.w2);
  keep_like_trial(4 * item + 3, block.w3);
}

fn keep_varied_trial(at: index, word: u32) {
  if (at >= given.count) { return; }
  let limit = (u64(load_chances(at) * 0x1p33) + 1lu) >> 1u;
  store_output(at, u64(word) < limit);
}

fn varied_trials(item: index) {
  let block = drawn_block(item, 0lu);
  keep_varied_trial(4 * item, block.w0);
  keep_varied_trial(4 * item + 1, block.w1);
  keep_varied_trial(4 * item + 2, block.w2);
  keep_varied_trial(4 * item + 3, block.w3);
}

// A span of 2^64 has wrapped round to 0, and the pairs serve as they are.
fn keep_integer(at: index, block: PhiloxBlock) {
  if (at >= given.count) { return; }
  var drawn = philox_pair(block, u32(at & 1));
  if (given.span != 0) { drawn = u64(given.low) + integer_below(u64(given.span), drawn, at); }
  store_output(at, i64(drawn));
}

fn integers(item: index) {
  let block = drawn_block(item, 0lu);
  keep_integer(2 * item, block);
  keep_integer(2 * item + 1, block);
}
