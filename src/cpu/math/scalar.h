/* The one-lane types r64, c128, i64, i32 and b8, with the interface of the vector types and every
 * primitive of their class in lang/primitives.def. Their masks are plain bool. */
#ifndef TENON_CPU_MATH_SCALAR_H
#define TENON_CPU_MATH_SCALAR_H

#include "cpu/loops.h"
#include <stdbool.h>
#include <stdint.h>
#include <tenon/dtype.h>

typedef double r64;
typedef double _Complex c128;
typedef int64_t i64;
typedef int32_t i32;
typedef uint8_t b8;

#define T r64
#include "cpu/math/one_lane.inc"
#define T c128
#include "cpu/math/one_lane.inc"
#define T i64
#include "cpu/math/one_lane.inc"
#define T i32
#include "cpu/math/one_lane.inc"
#define T b8
#include "cpu/math/one_lane.inc"

#define T i64
#define UNSIGNED uint64_t
#include "cpu/math/integer.inc"
#define T i32
#define UNSIGNED uint32_t
#include "cpu/math/integer.inc"

/* As f32_load_as and f32_store_as, for arrays of the narrower integers. */

typedef int16_t i16_in_place __attribute__((may_alias));

static inline i32 i32_load_as(const i32 *from, int64_t at, int64_t stored) {
  if (stored == TN_UINT8) return ((const uint8_t *)from)[at];
  if (stored == TN_INT8) return ((const int8_t *)from)[at];
  return stored ? ((const i16_in_place *)from)[at] : from[at];
}

static inline void i32_store_as(i32 *to, int64_t at, i32 a, int64_t stored) {
  if (stored == TN_INT16)
    ((i16_in_place *)to)[at] = (int16_t)a;
  else if (stored)
    ((uint8_t *)to)[at] = (uint8_t)a;
  else
    to[at] = a;
}

/* Among narrow arrays, an operand that does not move is read from a narrow copy in `room`. So the
 * loop has no branch, and the compiler can keep to narrow lanes. */
TNI_LOOP_BODY const i32 *i32_narrowed(const i32 *from, i32 *room, int64_t moves, int64_t stored) {
  if (moves || !stored) return from;
  for (int lane = 0; lane < TNI_INTEGER_LANES; lane++)
    i32_store_as(room, lane, *from, stored);
  return room;
}

#include "cpu/math/boolean.h"
#include "cpu/math/complex_number.h"
#include "cpu/math/real.h"

#endif
