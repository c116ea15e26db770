/* Making keys. The loops are over blocks of a fixed size, which the compiler turns into vectors. */
#include "cpu/kernels/sorting/keys.h"

#define INLINE static inline __attribute__((always_inline))

enum { BLOCK = 16 };

/* The bits of a float are a sign and a magnitude. Its key is that far from the middle. */
INLINE uint32_t narrow_float_key(uint32_t bits, uint32_t sign, int32_t infinity) {
  int32_t magnitude = (int32_t)(bits & (sign - 1));
  uint32_t key = sign + (uint32_t)(bits & sign ? -magnitude : magnitude);
  return key | (magnitude > infinity ? 2 * sign - 1 : 0);
}

INLINE uint64_t double_key(uint64_t bits) {
  int64_t magnitude = (int64_t)(bits & INT64_MAX);
  uint64_t negative = (int64_t)bits < 0 ? UINT64_MAX : 0;
  uint64_t key = (UINT64_C(1) << 63) + (((uint64_t)magnitude ^ negative) - negative);
  return key | (magnitude > INT64_C(0x7ff0000000000000) ? UINT64_MAX : 0);
}

INLINE uint64_t key_at(const void *elements, int64_t at, tn_dtype dtype) {
  const uint8_t *bytes = elements;
  const uint16_t *halves = elements;
  const uint32_t *words = elements;
  const uint64_t *longs = elements;
  switch (dtype) {
  case TN_INT8: return bytes[at] ^ 0x80u;
  case TN_INT16: return halves[at] ^ 0x8000u;
  case TN_INT32: return words[at] ^ 0x80000000u;
  case TN_INT64: return longs[at] ^ UINT64_C(1) << 63;
  case TN_FLOAT16: return narrow_float_key(halves[at], 0x8000, 0x7c00);
  case TN_BFLOAT16: return narrow_float_key(halves[at], 0x8000, 0x7f80);
  case TN_FLOAT32: return narrow_float_key(words[at], 0x80000000, 0x7f800000);
  case TN_FLOAT64: return double_key(longs[at]);
  default: return bytes[at];
  }
}

INLINE void load_as(tn_dtype dtype, uint64_t *restrict keys, const void *restrict elements,
                    const uint64_t *positions, int64_t count, uint64_t flip) {
  int64_t done = 0;
  for (; !positions && done + BLOCK <= count; done += BLOCK)
    for (int i = 0; i < BLOCK; i++)
      keys[done + i] = key_at(elements, done + i, dtype) ^ flip;
  for (; done < count; done++)
    keys[done] = key_at(elements, positions ? (int64_t)positions[done] : done, dtype) ^ flip;
}

void TNI_PER_ISA(tni_key_loop)(uint64_t *keys, const tni_sequence *sequence,
                               const uint64_t *positions, int64_t first, int64_t count) {
  const char *from = sequence->elements + first * tni_element_bytes(sequence->dtype);
  uint64_t flip = sequence->descending ? tni_greatest_key(sequence->dtype) : 0;
  switch (sequence->dtype) {
  case TN_INT8: load_as(TN_INT8, keys, from, positions, count, flip); break;
  case TN_INT16: load_as(TN_INT16, keys, from, positions, count, flip); break;
  case TN_INT32: load_as(TN_INT32, keys, from, positions, count, flip); break;
  case TN_INT64: load_as(TN_INT64, keys, from, positions, count, flip); break;
  case TN_FLOAT16: load_as(TN_FLOAT16, keys, from, positions, count, flip); break;
  case TN_BFLOAT16: load_as(TN_BFLOAT16, keys, from, positions, count, flip); break;
  case TN_FLOAT32: load_as(TN_FLOAT32, keys, from, positions, count, flip); break;
  case TN_FLOAT64: load_as(TN_FLOAT64, keys, from, positions, count, flip); break;
  default: load_as(TN_UINT8, keys, from, positions, count, flip); break;
  }
}
