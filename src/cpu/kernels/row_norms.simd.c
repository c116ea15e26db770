/* Euclidean norms in one pass, and in a careful second one where squares leave their range. */
#include "cpu/kernels/row_norms.h"
#include "cpu/math/vector.h"

/* Squares that a lane adds up before its sum moves to double precision. */
enum { RUN = 16 };

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/row_norms.inc"
#undef T

#define T f64
#include "cpu/kernels/row_norms.inc"
