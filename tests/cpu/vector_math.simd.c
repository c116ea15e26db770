#include "vector_math.h"
#include "cpu/math/scalar.h"
#include "cpu/math/vector.h"

#define V(name) TNI_JOIN(T, name)
#define NUMBER(mask) V(select)(mask, V(splat)(1), V(splat)(0))

#define T f32
#define ELEMENT float
#define LANES F32_LANES
#include "vector_math.inc"

#define T f64
#define ELEMENT double
#define LANES F64_LANES
#include "vector_math.inc"
