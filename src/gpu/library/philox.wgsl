// Philox4x32-10, as in cpu/kernels/philox.h. It has no loop, which lavapipe would count.

struct PhiloxBlock {
  w0: u32,
  w1: u32,
  w2: u32,
  w3: u32,
}

fn philox_round(state: PhiloxBlock, key: u64, count: u32) -> PhiloxBlock {
  let first = u64(state.w0) * 0xD2511F53lu;
  let second = u64(state.w2) * 0xCD9E8D57lu;
  return PhiloxBlock(u32(second >> 32u) ^ state.w1 ^ (u32(key) + count * 0x9E3779B9u), u32(second),
                     u32(first >> 32u) ^ state.w3 ^ (u32(key >> 32u) + count * 0xBB67AE85u),
                     u32(first));
}

fn philox_five_rounds(state: PhiloxBlock, key: u64, count: u32) -> PhiloxBlock {
  let after_two = philox_round(philox_round(state, key, count), key, count + 1u);
  let after_four = philox_round(philox_round(after_two, key, count + 2u), key, count + 3u);
  return philox_round(after_four, key, count + 4u);
}

// The four words of block `number` in a stream.
fn philox_block(key: u64, number: u64, stream: u64) -> PhiloxBlock {
  let counter = PhiloxBlock(u32(number), u32(number >> 32u), u32(stream), u32(stream >> 32u));
  return philox_five_rounds(philox_five_rounds(counter, key, 0u), key, 5u);
}

// Word `at` modulo 4.
fn philox_word(block: PhiloxBlock, at: u32) -> u32 {
  let is_odd = (at & 1u) != 0u;
  return select(select(block.w0, block.w1, is_odd), select(block.w2, block.w3, is_odd),
                (at & 2u) != 0u);
}

// Pair `at` modulo 2, whose first word is its low half.
fn philox_pair(block: PhiloxBlock, at: u32) -> u64 {
  return u64(philox_word(block, 2u * at)) | (u64(philox_word(block, 2u * at + 1u)) << 32u);
}

// The rest is for kernels whose planner called tni_plan_blocks.

fn drawn_block(number: index, stream: u64) -> PhiloxBlock {
  return philox_block(u64(given.seed), u64(given.first_block) + u64(number), stream);
}

// The middle of one of 2^52 steps from 0 to 1. In f32 it may round to 1.
fn open_fraction(pair: u64) -> real { return real((pair >> 11u) | 1lu) * 0x1p-53; }

// A uniform integer less than `span`, from the `pair` of element `at`, by Lemire's method. The
// pairs that would bias it are replaced by those at the same place in further streams.
fn integer_below(span: u64, pair: u64, at: index) -> u64 {
  var drawn = pair;
  if (drawn * span < span) {
    let biased = (0lu - span) % span;
    for (var stream = 1lu; drawn * span < biased; stream += 1lu) {
      drawn = philox_pair(drawn_block(at >> 1u, stream), u32(at & 1));
    }
  }
  return high_product(drawn, span);
}
