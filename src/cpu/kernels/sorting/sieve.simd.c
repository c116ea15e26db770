#include "cpu/kernels/sorting/sieve.h"

#include <string.h>

#include "cpu/math/vector.h"

/* `sign` holds the sign bit to flip. */
TNI_INLINE f32 score(f32 elements, f32 sign) {
  return f32_bits_xor(f32_smaller(elements, f32_splat(INFINITY)), sign);
}

static void score_groups(float *bests, int64_t groups, const float *elements, int64_t count,
                         bool largest) {
  f32 sign = f32_splat(largest ? 0.0f : -0.0f);
  for (int64_t group = 0; group < groups; group += F32_LANES) {
    f32 best = f32_splat(-INFINITY);
    int64_t at = group;
    for (; at + F32_LANES <= count; at += groups)
      best = f32_larger(best, score(f32_load(elements + at), sign));
    if (at < count) {
      f32 last = f32_load_first(elements + at, count - at, largest ? -INFINITY : INFINITY);
      best = f32_larger(best, score(last, sign));
    }
    f32_store(bests + group, best);
  }
}

static float kth_best(const float *bests, int64_t groups, int64_t k) {
  f32 found = f32_splat(-INFINITY), zero = f32_splat(0), one = f32_splat(1);
  for (int64_t at = 0; at < groups; at += F32_LANES) {
    f32 own = f32_load(bests + at), even = zero, odd = zero; /* how many are as good */
    for (int64_t other = 0; other < groups; other += 2) {
      even = f32_add(even, f32_select(f32_le(own, f32_splat(bests[other])), one, zero));
      odd = f32_add(odd, f32_select(f32_le(own, f32_splat(bests[other + 1])), one, zero));
    }
    f32_mask enough = f32_le(f32_splat((float)k), f32_add(even, odd));
    found = f32_larger(found, f32_select(enough, own, found));
  }
  return f32_max_lanes(found);
}

/* One bit for each lane. */
TNI_INLINE uint64_t bits_of(f32_mask mask) {
  uint8_t flags[F32_LANES];
  f32_store_mask(flags, mask);
  uint64_t bits = 0;
  for (int lane = 0; lane < F32_LANES; lane += 8) {
    uint64_t word;
    memcpy(&word, flags + lane, sizeof word);
    bits |= word * UINT64_C(0x0102040810204080) >> 56 << lane; /* bit 8k goes to bit 56 + k */
  }
  return bits;
}

static int64_t sift(uint64_t *positions, int64_t first, const float *elements, int64_t count,
                    float threshold, bool largest) {
  f32 sign = f32_splat(largest ? 0.0f : -0.0f), bar = f32_splat(threshold);
  int64_t found = 0;
  for (int64_t at = 0; at < count; at += F32_LANES) {
    int64_t left = count - at;
    f32 some = left >= F32_LANES ? f32_load(elements + at) : f32_load_first(elements + at, left, 0);
    f32_mask passes = f32_le(bar, score(some, sign));
    if (!f32_mask_any(passes)) continue;
    uint64_t bits = bits_of(passes);
    if (left < F32_LANES) bits &= (UINT64_C(1) << left) - 1;
    for (; bits; bits &= bits - 1)
      positions[found++] = (uint64_t)(first + at + __builtin_ctzll(bits));
  }
  return found;
}

const tni_sieve TNI_PER_ISA(tni_sieve_loops) = {score_groups, kth_best, sift};
