/* A packed matrix is a series of panels, each one vector wide and padded with zeros. */
#include "cpu/kernels/packed_product.h"

#include <string.h>

#include "cpu/kernels/lines.h"
#include "cpu/math/vector.h"
#include "cpu/threads.h"

enum {
  /* The sums of a tile stay in registers. A tile of few rows takes several panels, so that it too
   * has enough sums under way to keep the multipliers busy. */
  TILE_ROWS = 6,
  TILE_PANELS = 4,
  /* This much of a panel stays in the first-level cache while the rows pass over it. */
  MOST_DEPTH = 16384 / (2 * TNI_PART_BYTES),
  /* This much of every column of a matrix is packed before the next: a cache line or two. */
  PACKED_DEPTH = 16,
};

typedef struct product {
  const tni_gemm *gemm;
  void *packed;
  bool adds;
} product;

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/packed_product.inc"
#undef T

#define T f64
#include "cpu/kernels/packed_product.inc"
