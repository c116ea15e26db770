#include "cpu/cast_kernels.h"
#include "cpu/math/halves.h"
#include <math.h>

typedef uint8_t element_BOOL, element_UINT8;
typedef int8_t element_INT8;
typedef int16_t element_INT16;
typedef int32_t element_INT32;
typedef int64_t element_INT64;
typedef uint16_t element_BFLOAT16;
typedef float element_FLOAT32;
typedef double element_FLOAT64;

typedef struct {
  float real, imag;
} element_COMPLEX64;

typedef struct {
  double real, imag;
} element_COMPLEX128;

/* NaN and values out of range give the most negative integer, as PyTorch does on x86-64. The choice
 * is made on the bits, because compilers do not vectorise a conversion under a condition. */
static inline int32_t float_to_int32(float x) {
  uint32_t keep = -(uint32_t)(fabsf(x) < 0x1p31f);
  return (int32_t)tni_float_from_bits((tni_float_bits(x) & keep) |
                                      (tni_float_bits(-0x1p31f) & ~keep));
}

static inline int32_t double_to_int32(double x) {
  return fabs(x) < 0x1p31 ? (int32_t)x : INT32_MIN;
}

static inline int64_t double_to_int64(double x) {
  return fabs(x) < 0x1p63 ? (int64_t)x : INT64_MIN;
}

/* The inner loop's fixed length lets compilers vectorise it at -O2. */
#define DEFINE_KERNEL(TO, FROM, result)                                                            \
  static void TO##_from_##FROM(void *restrict to, const void *restrict from, int64_t count) {      \
    for (int64_t start = 0; start < count; start += TNI_CAST_CHUNK)                                \
      for (int64_t k = 0; k < TNI_CAST_CHUNK; k++) {                                               \
        element_##FROM x = ((const element_##FROM *)from)[start + k];                              \
        ((element_##TO *)to)[start + k] = result;                                                  \
      }                                                                                            \
  }
#define KERNEL(TO, FROM, value) DEFINE_KERNEL(TO, FROM, (element_##TO)(value))
#define PAIR_KERNEL(TO, FROM, real, imag) DEFINE_KERNEL(TO, FROM, ((element_##TO){real, imag}))
#include "cpu/cast_kernels.def"
#undef KERNEL
#undef PAIR_KERNEL

static void FLOAT32_from_FLOAT16(void *restrict to, const void *restrict from, int64_t count) {
  for (int64_t at = 0; at < count; at += HALF_LANES)
    widen_halves((float *)to + at, (const uint16_t *)from + at);
}

static void FLOAT16_from_FLOAT32(void *restrict to, const void *restrict from, int64_t count) {
  for (int64_t at = 0; at < count; at += HALF_LANES)
    narrow_to_halves((uint16_t *)to + at, (const float *)from + at);
}

#define DEFINE_REVERSAL(bits)                                                                      \
  static void reverse_##bits(void *restrict to, const void *restrict from, int64_t count) {        \
    typedef uint##bits##_t __attribute__((may_alias, aligned(1))) element;                         \
    for (int64_t start = 0; start < count; start += TNI_CAST_CHUNK)                                \
      for (int64_t k = 0; k < TNI_CAST_CHUNK; k++)                                                 \
        ((element *)to)[start + k] = ((const element *)from)[-start - k];                          \
  }
DEFINE_REVERSAL(8)
DEFINE_REVERSAL(16)
DEFINE_REVERSAL(32)
DEFINE_REVERSAL(64)

#define KERNEL(TO, FROM, ...) [TN_##TO][TN_##FROM] = TO##_from_##FROM,
#define PAIR_KERNEL KERNEL

const tni_cast_table TNI_PER_ISA(tni_casts) = {
    .reversals = {reverse_8, reverse_16, reverse_32, reverse_64},
    .kernels = {
        [TN_FLOAT32][TN_FLOAT16] = FLOAT32_from_FLOAT16,
        [TN_FLOAT16][TN_FLOAT32] = FLOAT16_from_FLOAT32,
#include "cpu/cast_kernels.def"
    }};
