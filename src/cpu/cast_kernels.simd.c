#include "cpu/cast_kernels.h"
#include "cpu/loops.h"
#include "cpu/math/narrow.h"
#include "cpu/tuning.h"
#include <math.h>

typedef uint8_t element_BOOL, element_UINT8;
typedef int8_t element_INT8;
typedef int16_t element_INT16;
typedef int32_t element_INT32;
typedef int64_t element_INT64;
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

static inline bool is_short(int64_t x) {
  return ((uint64_t)x + (1u << 31)) >> 32 == 0;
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
/* Only AVX-512 and Arm convert vectors of 64-bit integers. */
#define LONG_KERNEL(TO, FROM, value, test, quick)                                                  \
  static void TO##_from_##FROM(void *restrict to, const void *restrict from, int64_t count) {      \
    for (int64_t start = 0; start < count; start += TNI_CAST_CHUNK) {                              \
      const element_##FROM *chunk = (const element_##FROM *)from + start;                          \
      element_##TO *results = (element_##TO *)to + start;                                          \
      element_##FROM x;                                                                            \
      int32_t misses = 0;                                                                          \
      for (int64_t k = 0; k < TNI_CAST_CHUNK; k++)                                                 \
        x = chunk[k], misses += !(test);                                                           \
      if (misses)                                                                                  \
        for (int64_t k = 0; k < TNI_CAST_CHUNK; k++)                                               \
          x = chunk[k], results[k] = (element_##TO)(value);                                        \
      else                                                                                         \
        for (int64_t k = 0; k < TNI_CAST_CHUNK; k++)                                               \
          x = chunk[k], results[k] = (element_##TO)(quick);                                        \
    }                                                                                              \
  }
#include "cpu/cast_kernels.def"
#undef LONG_KERNEL
#undef KERNEL
#undef PAIR_KERNEL

#define DEFINE_HALF_KERNELS(HALF, name)                                                            \
  static void FLOAT32_from_##HALF(void *restrict to, const void *restrict from, int64_t count) {   \
    for (int64_t at = 0; at < count; at += F32_LANES)                                              \
      f32_store((float *)to + at, f32_load_##name((const uint16_t *)from + at));                   \
  }                                                                                                \
  static void HALF##_from_FLOAT32(void *restrict to, const void *restrict from, int64_t count) {   \
    for (int64_t at = 0; at < count; at += F32_LANES)                                              \
      f32_store_##name((uint16_t *)to + at, f32_load((const float *)from + at));                   \
  }
DEFINE_HALF_KERNELS(FLOAT16, float16)
DEFINE_HALF_KERNELS(BFLOAT16, bfloat16)

static void COMPLEX64_from_COMPLEX128(void *restrict to, const void *restrict from, int64_t count) {
  FLOAT32_from_FLOAT64(to, from, 2 * count);
}

static void COMPLEX128_from_COMPLEX64(void *restrict to, const void *restrict from, int64_t count) {
  FLOAT64_from_FLOAT32(to, from, 2 * count);
}

/* Two registers of the baseline, and wide enough to keep up with the caches. */
enum { COPIED_BYTES = 32 };

#define WORD uint8_t
#define PAIR uint16_t
#define NAMED(name) name##_1
#include "cpu/copy_loop.inc"
#define WORD uint16_t
#define PAIR uint32_t
#define NAMED(name) name##_2
#include "cpu/copy_loop.inc"
#define WORD uint32_t
#define PAIR uint64_t
#define NAMED(name) name##_4
#include "cpu/copy_loop.inc"
#define WORD uint64_t
#define NAMED(name) name##_8
#include "cpu/copy_loop.inc"

static void copy_16(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count) {
  if (to_step == 16 && from_step == 16) {
    copy_8(to, 8, from, 8, 2 * count);
    return;
  }
  for (int64_t at = 0; at < count; at++)
    memcpy(to + at * to_step, from + at * from_step, 16);
}

static void copy_plane_16(char *to, const int64_t *to_steps, const char *from,
                          const int64_t *from_steps, int64_t length, int64_t rows) {
  for (int64_t row = 0; row < rows; row++)
    copy_16(to + row * to_steps[1], to_steps[0], from + row * from_steps[1], from_steps[0], length);
}

#define KERNEL(TO, FROM, ...)                                                                      \
  [TN_##TO][TN_##FROM] =                                                                           \
      TNI_TUNED_ITEM(TN_##TO == TN_FLOAT32 || TN_##FROM == TN_FLOAT32, TO##_from_##FROM),
#define PAIR_KERNEL KERNEL
#define LONG_KERNEL KERNEL

const tni_cast_table TNI_PER_ISA(tni_casts) = {
    .copies = {copy_1, copy_2, copy_4, copy_8, copy_16},
    .plane_copies = {copy_plane_1, copy_plane_2, copy_plane_4, copy_plane_8, copy_plane_16},
    .kernels = {
        [TN_FLOAT32][TN_FLOAT16] = FLOAT32_from_FLOAT16,
        [TN_FLOAT16][TN_FLOAT32] = FLOAT16_from_FLOAT32,
        [TN_FLOAT32][TN_BFLOAT16] = FLOAT32_from_BFLOAT16,
        [TN_BFLOAT16][TN_FLOAT32] = BFLOAT16_from_FLOAT32,
        [TN_COMPLEX64][TN_COMPLEX128] = COMPLEX64_from_COMPLEX128,
        [TN_COMPLEX128][TN_COMPLEX64] = COMPLEX128_from_COMPLEX64,
#include "cpu/cast_kernels.def"
    }};
