/* The loops of columns.h. They hold many sums at once, so they work in single registers. */
#include "cpu/kernels/linalg/columns.h"

#include <string.h>

#include "cpu/math/vector.h"
#include "cpu/threads.h"

enum {
  GROUP = TNI_COLUMN_GROUP,
  RUN = 2048,            /* terms of a sum, after which it moves to double precision */
  PIECE_BYTES = 1 << 16, /* the least that is worth a thread, in a pass over a matrix */
};

#define PART V(part)
#define STEP (LANES / 2)
#define AT(pointer) (*(V(part_unaligned) *)(pointer))
#define SPLAT V(part_splat)
#define FMA V(part_fma)
#define COLUMN(panel, column) ((ELEMENT *)(panel).data + (column) * (panel).column_stride)

/* The first row of the register that holds `row`. */
#define ALIGNED(row) ((row) & -(int64_t)STEP)

static int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

/* A power of two, by size alone, so that sums do not depend on the number of threads. */
static int64_t pieces_for(int64_t bytes) {
  int64_t pieces = 1;
  while (pieces < TNI_MOST_PIECES && bytes >= 2 * pieces * pieces * PIECE_BYTES)
    pieces *= 2;
  return pieces;
}

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/linalg/columns.inc"
#undef T

#define T f64
#include "cpu/kernels/linalg/columns.inc"
