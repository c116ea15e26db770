/* Finding extremes in vectors. The smallest element is the largest once signs are flipped. */
#include <string.h>

#include "cpu/kernels/extremes.h"
#include "cpu/math/vector.h"

/* A row is searched for its best block of this many elements, and only that one for the index. */
enum { BLOCK = 256 };

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/extremes.inc"
#undef T

#define T f64
#include "cpu/kernels/extremes.inc"
