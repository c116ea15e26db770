/* The two 16-bit floating formats, one element at a time. Narrowing rounds to nearest even. */
#ifndef TENON_TENSOR_HALF_H
#define TENON_TENSOR_HALF_H

#include <stdint.h>
#include <string.h>

static inline uint32_t tni_float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float tni_float_from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline float tni_bfloat16_widen(uint16_t bits) {
  return tni_float_from_bits((uint32_t)bits << 16);
}

static inline uint16_t tni_bfloat16_narrow(float value) {
  uint32_t bits = tni_float_bits(value);
  if ((bits & 0x7fffffff) > 0x7f800000) return 0x7fc0;
  return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static inline float tni_float16_widen(uint16_t bits) {
  uint32_t sign = (uint32_t)(bits & 0x8000) << 16;
  uint32_t magnitude = bits & 0x7fff;
  if (magnitude >= 0x7c00) return tni_float_from_bits(sign | 0x7f800000 | magnitude << 13);
  if (magnitude >= 0x0400) return tni_float_from_bits(sign | ((magnitude << 13) + (112u << 23)));
  return tni_float_from_bits(sign | tni_float_bits((float)magnitude * 0x1p-24f));
}

static inline uint16_t tni_float16_narrow(float value) {
  uint32_t sign = tni_float_bits(value) >> 16 & 0x8000;
  uint32_t magnitude = tni_float_bits(value) & 0x7fffffff;
  if (magnitude > 0x7f800000) return (uint16_t)(sign | 0x7e00);
  if (magnitude >= tni_float_bits(65520.0f)) return (uint16_t)(sign | 0x7c00);
  if (magnitude < tni_float_bits(0x1p-14f)) {
    /* The unit in the last place of 0.5 is that of a subnormal half, so the sum rounds for us. */
    float shifted = tni_float_from_bits(magnitude) + 0.5f;
    return (uint16_t)(sign | (tni_float_bits(shifted) - tni_float_bits(0.5f)));
  }
  return (uint16_t)(sign | (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13);
}

#endif
