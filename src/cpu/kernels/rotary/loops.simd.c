#include "cpu/kernels/rotary/loops.h"

#include "cpu/math/vector.h"

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/rotary/loops.inc"
#undef T

#define T f64
#include "cpu/kernels/rotary/loops.inc"
