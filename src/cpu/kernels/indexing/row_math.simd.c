/* Folds of rows that lie anywhere, with the totals in registers. */
#include <stddef.h>

#include "cpu/kernels/indexing/row_math.h"
#include "cpu/math/vector.h"

static const double identities[] = {0, 1, -INFINITY, INFINITY};

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/indexing/row_math.inc"
#undef T

#define T f64
#include "cpu/kernels/indexing/row_math.inc"
