/* The one-lane types r64, c128, i64, i32 and b8, with the interface of the vector types and every
 * primitive of their class in lang/primitives.def. Their masks are plain bool. */
#ifndef TENON_CPU_MATH_SCALAR_H
#define TENON_CPU_MATH_SCALAR_H

#include "cpu/isa.h"
#include <stdbool.h>
#include <stdint.h>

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

#include "cpu/math/boolean.h"
#include "cpu/math/complex_number.h"
#include "cpu/math/real.h"

#endif
