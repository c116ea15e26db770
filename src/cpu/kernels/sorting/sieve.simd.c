#include "cpu/kernels/sorting/sieve.h"

#include "cpu/math/mask_bits.h"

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

static int64_t sift(uint64_t *positions, int64_t first, const float *elements, int64_t count,
                    float threshold, bool largest) {
  enum { WORD = 64, LIKELY = 3 };
  f32 sign = f32_splat(largest ? 0.0f : -0.0f), bar = f32_splat(threshold);
  int64_t found = 0, at = 0;
  for (; at + WORD <= count; at += WORD) {
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (int lane = 0; lane < WORD; lane += F32_LANES)
      bits |= f32_mask_bits(f32_le(bar, score(f32_load(elements + at + lane), sign))) << lane;
      /* The first few are stored whether or not they are there, since no branch can foresee that.
       */
#pragma GCC unroll 4
    for (int i = 0; i < LIKELY; i++, bits &= bits - 1) {
      positions[found] = (uint64_t)(first + at + __builtin_ctzll(bits | UINT64_C(1) << 63));
      found += bits != 0;
    }
    for (; bits; bits &= bits - 1)
      positions[found++] = (uint64_t)(first + at + __builtin_ctzll(bits));
  }
  for (; at < count; at += F32_LANES) {
    f32 some = f32_load_first(elements + at, count - at, 0);
    f32_mask passes = f32_mask_and(f32_le(bar, score(some, sign)), f32_mask_first(count - at));
    for (uint64_t bits = f32_mask_bits(passes); bits; bits &= bits - 1)
      positions[found++] = (uint64_t)(first + at + __builtin_ctzll(bits));
  }
  return found;
}

const tni_sieve TNI_PER_ISA(tni_sieve_loops) = {score_groups, kth_best, sift};
