/* The gates of recurrent layers, in vectors. */
#include "cpu/kernels/recurrent/gates.h"

#include "cpu/math/vector.h"

/* The vectors of a record. */
enum { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, EARLIER_MEMORY };
enum { RESET_GATE, UPDATE_GATE, PROPOSAL, RESET_OPERAND };

/* The elements from `at` on, of each vector of `width`. */
typedef struct stretch {
  int64_t width, at;
} stretch;

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/recurrent/gates.inc"
#undef T

#define T f64
#include "cpu/kernels/recurrent/gates.inc"
