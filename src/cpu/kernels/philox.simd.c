#include "cpu/kernels/philox.h"

#include <string.h>

#include "cpu/math/vector.h"

/* One register. A block lies in it as in memory, so its two products are one instruction. */
typedef uint32_t words __attribute__((vector_size(TNI_PART_BYTES), aligned(4), may_alias));
typedef int32_t signed_words __attribute__((vector_size(TNI_PART_BYTES)));
typedef uint64_t pairs __attribute__((vector_size(TNI_PART_BYTES)));

enum { ROUNDS = 10, BLOCKS_PER_REGISTER = TNI_PART_BYTES / 16 };

/* A round is a chain of dependent instructions, so several registers go side by side. */
enum { CHAINS = TNI_PART_BYTES == 64 ? 4 : 8 };
_Static_assert(TNI_RANDOM_RUN % (4 * CHAINS * BLOCKS_PER_REGISTER) == 0, "a run is whole steps");

#if TNI_PART_BYTES == 64
#define EACH_BLOCK(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define BLOCK_NUMBERS 0, 0, 1, 0, 2, 0, 3, 0
#define BLOCKS_REVERSED 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12
#elif TNI_PART_BYTES == 32
#define EACH_BLOCK(...) __VA_ARGS__, __VA_ARGS__
#define BLOCK_NUMBERS 0, 0, 1, 0
#define BLOCKS_REVERSED 3, 2, 1, 0, 7, 6, 5, 4
#else
#define EACH_BLOCK(...) __VA_ARGS__
#define BLOCK_NUMBERS 0, 0
#define BLOCKS_REVERSED 3, 2, 1, 0
#endif

/* The full products of the low words of each pair. */
TNI_INLINE pairs multiply_low_words(pairs a, pairs b) {
#if defined(TNI_ISA_AVX512) && defined(TNI_EMULATE_AVX512)
  return (a & UINT32_MAX) * (b & UINT32_MAX);
#elif defined(TNI_ISA_AVX512)
  return (pairs)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#elif defined(TNI_ISA_AVX2)
  return (pairs)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#elif defined(__aarch64__)
  return (pairs)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
#else
  return (pairs)_mm_mul_epu32((__m128i)a, (__m128i)b);
#endif
}

static void blocks(uint32_t *to, int64_t count, uint64_t key, uint64_t first, uint64_t stream) {
  const pairs multipliers = {EACH_BLOCK(0xD2511F53, 0xCD9E8D57)};
  const words key_step = {EACH_BLOCK(0x9E3779B9, 0, 0xBB67AE85, 0)};
  const words first_key = {EACH_BLOCK((uint32_t)key, 0, (uint32_t)(key >> 32), 0)};
  pairs counter = (pairs){EACH_BLOCK(first, stream)} + (pairs){BLOCK_NUMBERS};
  for (int64_t done = 0; done < count; done += (int64_t)CHAINS * BLOCKS_PER_REGISTER) {
    pairs state[CHAINS];
#pragma GCC unroll 8
    for (int chain = 0; chain < CHAINS; chain++) {
      state[chain] = counter;
      counter += (pairs){EACH_BLOCK(BLOCKS_PER_REGISTER, 0)};
    }
    words round_key = first_key;
    for (int round = 0; round < ROUNDS; round++, round_key += key_step) {
#pragma GCC unroll 8
      for (int chain = 0; chain < CHAINS; chain++) {
        words products = (words)multiply_low_words(state[chain], multipliers);
        state[chain] = (pairs)__builtin_shufflevector(products, products, BLOCKS_REVERSED) ^
                       (state[chain] >> 32 ^ (pairs)round_key);
      }
    }
#pragma GCC unroll 8
    for (int chain = 0; chain < CHAINS; chain++)
      ((words *)(to + 4 * done))[chain] = (words)state[chain];
  }
}

/* The number that the high `count` bits of each lane make, for a count of at most 31. */
TNI_INLINE f32 leading_bits(f32 bits, int count) {
  bits = f32_bits_right(bits, 32 - count);
  return (f32){__builtin_convertvector((signed_words)bits.low, f32_part),
               __builtin_convertvector((signed_words)bits.high, f32_part)};
}

/* The high 53 bits of a pair of words, as a fraction. */
TNI_INLINE double fraction_of(uint64_t pair) {
  return (double)(int64_t)(pair >> 11) * 0x1p-53;
}

static void uniform_floats(tni_random_chunk *chunk, int64_t count, tni_random_scale scale) {
  f32 offset = f32_splat((float)scale.offset), width = f32_splat((float)scale.scale);
  f32 most = f32_splat((float)scale.most);
  for (float *at = chunk->floats; at < chunk->floats + count; at += F32_LANES) {
    f32 fraction = f32_mul(leading_bits(f32_load(at), 24), f32_splat(0x1p-24f));
    f32_store(at, f32_smaller(f32_add(offset, f32_mul(fraction, width)), most));
  }
}

static void uniform_doubles(tni_random_chunk *chunk, int64_t count, tni_random_scale scale) {
  for (int64_t i = 0; i < count; i++) {
    double value = scale.offset + fraction_of(chunk->pairs[i]) * scale.scale;
    chunk->doubles[i] = value < scale.most ? value : scale.most;
  }
}

/* Gathers the even lanes of `a` and `b` in `a`, and the odd ones in `b`. Doing it again undoes it.
 */
TNI_INLINE void exchange_lanes(f32_part *a, f32_part *b) {
  pairs first = (pairs)*a, second = (pairs)*b;
  *a = (f32_part)((first & UINT32_MAX) | second << 32);
  *b = (f32_part)(first >> 32 | (second & ~(uint64_t)UINT32_MAX));
}

/* A uniform point on the unit circle. The high bits give an angle within an eighth of a turn of
 * zero, where Taylor's series are short, and the two low bits reflect it into any quarter. */
TNI_INLINE void point_on_circle(f32 bits, f32 *x, f32 *y) {
  enum { TERMS = 5 };
  static const float sine_terms[] = {1, -1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880};
  static const float cosine_terms[] = {1, -1.0f / 2, 1.0f / 24, -1.0f / 720, 1.0f / 40320};
  f32 steps = f32_sub(leading_bits(bits, 24), f32_splat(0x1p23f - 0.5f));
  f32 angle = f32_mul(steps, f32_splat(1.57079633f * 0x1p-24f));
  f32 square = f32_mul(angle, angle);
  f32 sine = f32_mul(f32_polynomial(square, sine_terms, TERMS), angle);
  f32 cosine = f32_bits_xor(f32_polynomial(square, cosine_terms, TERMS), f32_bits_left(bits, 31));
  f32_mask swap = f32_signbit(f32_bits_left(bits, 30));
  *x = f32_select(swap, sine, cosine);
  *y = f32_select(swap, cosine, sine);
}

/* Box and Muller's method: two neighbouring words give a radius and an angle, and become the two
 * coordinates of that point. The radius has 31 bits, and so reaches 6.66. */
static void normal_floats(tni_random_chunk *chunk, int64_t count, tni_random_scale scale) {
  f32 mean = f32_splat((float)scale.offset), deviation = f32_splat((float)scale.scale);
  for (float *at = chunk->floats; at < chunk->floats + count; at += (int64_t)2 * F32_LANES) {
    f32 x = f32_load(at), y = f32_load(at + F32_LANES);
    exchange_lanes(&x.low, &y.low);
    exchange_lanes(&x.high, &y.high);
    f32 fraction = f32_fma(leading_bits(x, 31), f32_splat(0x1p-31f), f32_splat(0x1p-32f));
    f32 radius = f32_sqrt(f32_mul(f32_join_log(f32_split_log(fraction)), f32_splat(-2)));
    point_on_circle(y, &x, &y);
    x = f32_fma(f32_mul(x, radius), deviation, mean);
    y = f32_fma(f32_mul(y, radius), deviation, mean);
    exchange_lanes(&x.low, &y.low);
    exchange_lanes(&x.high, &y.high);
    f32_store(at, x);
    f32_store(at + F32_LANES, y);
  }
}

static void normal_doubles(tni_random_chunk *chunk, int64_t count, tni_random_scale scale) {
  f64 mean = f64_splat(scale.offset), deviation = f64_splat(scale.scale);
  for (int64_t done = 0; done < count; done += (int64_t)2 * F64_LANES) {
    double x[F64_LANES], y[F64_LANES];
    for (int64_t lane = 0; lane < F64_LANES; lane++) {
      x[lane] = 1 - fraction_of(chunk->pairs[done + 2 * lane]);
      y[lane] = fraction_of(chunk->pairs[done + 2 * lane + 1]) - 0.5;
    }
    f64 radius = f64_sqrt(f64_mul(f64_log(f64_load(x)), f64_splat(-2)));
    f64 angle = f64_mul(f64_load(y), f64_splat(6.283185307179586));
    f64_store(x, f64_fma(f64_mul(f64_cos(angle), radius), deviation, mean));
    f64_store(y, f64_fma(f64_mul(f64_sin(angle), radius), deviation, mean));
    for (int64_t lane = 0; lane < F64_LANES; lane++) {
      chunk->doubles[done + 2 * lane] = x[lane];
      chunk->doubles[done + 2 * lane + 1] = y[lane];
    }
  }
}

/* -log(u). The low bit says which half of the interval u is in, and the rest how far it is from
 * that half's outer end, so that both the smallest values and the tail have 32 bits. */
static void exponential_floats(tni_random_chunk *chunk, int64_t count, tni_random_scale scale) {
  f32 factor = f32_splat((float)-scale.scale), one = f32_splat(1);
  for (float *at = chunk->floats; at < chunk->floats + count; at += F32_LANES) {
    f32 bits = f32_load(at);
    f32_mask is_tail = f32_signbit(f32_bits_left(bits, 31));
    f32 distance = f32_fma(leading_bits(bits, 31), f32_splat(0x1p-32f), f32_splat(0x1p-33f));
    f32 u = f32_select(is_tail, distance, f32_sub(one, distance));
    f32 lost = f32_select(is_tail, f32_splat(0), f32_sub(f32_sub(one, u), distance));
    f32_store(at, f32_mul(f32_add(f32_join_log(f32_split_log(u)), lost), factor));
  }
}

static void exponential_doubles(tni_random_chunk *chunk, int64_t count, tni_random_scale scale) {
  f64 factor = f64_splat(-scale.scale), one = f64_splat(1);
  for (double *at = chunk->doubles; at < chunk->doubles + count; at += F64_LANES) {
    f64 above_one = f64_bits_or(f64_bits_right(f64_load(at), 12), one);
    f64_store(at, f64_mul(f64_log(f64_sub(above_one, f64_splat(1 - 0x1p-53))), factor));
  }
}

static void below(tni_random_chunk *chunk, int64_t count, uint32_t limit) {
  for (int64_t done = 0; done < count; done += TNI_RANDOM_RUN) {
    uint8_t flags[TNI_RANDOM_RUN];
    for (int i = 0; i < TNI_RANDOM_RUN; i++)
      flags[i] = chunk->words[done + i] < limit;
    memcpy(chunk->flags + done, flags, sizeof flags);
  }
}

const tni_random_loops TNI_PER_ISA(tni_random_loops) = {
    blocks,         uniform_floats,     uniform_doubles,     normal_floats,
    normal_doubles, exponential_floats, exponential_doubles, below};
