/* Tenon's own matrix product for real dtypes. Integers are unsigned here, so that they wrap. */
#include "cpu/kernels/gemm.h"

#include <string.h>
#include <tenon/runtime.h>

#include "cpu/math/vector.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum {
  /* The sums of a tile, two registers to a row, stay in registers. */
  TILE_ROWS = TNI_PART_BYTES == 64 ? 8 : 6,
  /* A panel of the right matrix stays in the first-level cache, */
  PANEL_BYTES = 16384,
  MOST_DEPTH = PANEL_BYTES / (2 * TNI_PART_BYTES) < 256 ? PANEL_BYTES / (2 * TNI_PART_BYTES) : 256,
  /* and a block of the left one in the second. */
  BLOCK_BYTES = 224 * 1024,
  /* Copying a block pays if it meets this many panels. */
  PANELS_WORTH_A_COPY = 12,
  /* How many rows of an unpacked right matrix the prefetchers can follow at once. */
  STREAMED_DEPTH = 16,
  /* An inner product moves its sum to a wider type after this many terms. */
  RUN_LENGTH = 1024,
  /* A lone inner product is cut into this many pieces, for threads to share. */
  DOT_PIECES = 64,
  /* Products of at most this many multiplications are plain loops, */
  TINY = 32,
  /* and those with no size above this are one block for one thread. */
  ONE_BLOCK = 32,
};

/* The result is cut into blocks of rows and panels of columns. An item of work is one of each. */
typedef struct tiling {
  const tni_gemm *gemm;
  int64_t block_rows, block_depth, panels;
  atomic_bool out_of_memory;
} tiling;

static int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static int64_t divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

/* Copies less than a panel's row, in pieces whose sizes the compiler knows. */
TNI_INLINE void copy_narrow_row(void *to, const void *from, int64_t bytes) {
  int64_t done = 0;
#pragma GCC unroll 5
  for (int level = __builtin_ctz(TNI_PART_BYTES); level >= 2; level--)
    if (bytes >> level & 1) {
      memcpy((char *)to + done, (const char *)from + done, (size_t)1 << level);
      done += 1 << level;
    }
}

TNI_INLINE tiling plan_tiling(const tni_gemm *gemm, int64_t element_bytes) {
  bool streamed = gemm->rows <= TILE_ROWS && gemm->right.column_stride == 1;
  int64_t depth = gemm->depth ? gemm->depth : 1;
  depth = divide_up(depth, divide_up(depth, streamed ? STREAMED_DEPTH : MOST_DEPTH));
  depth = divide_up(depth, 4) * 4;

  int64_t panels = divide_up(gemm->columns * element_bytes, 2 * TNI_PART_BYTES);
  int64_t blocks = divide_up(gemm->rows, BLOCK_BYTES / MOST_DEPTH / element_bytes);
  if (gemm->rows > 4 * TILE_ROWS && gemm->rows > gemm->columns) {
    int64_t threads = tn_get_num_threads();
    blocks = divide_up(blocks, threads) * threads;
  }
  int64_t rows = divide_up(divide_up(gemm->rows, blocks), TILE_ROWS) * TILE_ROWS;
  return (tiling){.gemm = gemm, .block_rows = rows, .block_depth = depth, .panels = panels};
}

/* Whether tiles would be mostly padding, or packing would cost more than the product. */
static bool suits_inner_products(const tni_gemm *gemm) {
  if (gemm->rows * gemm->columns <= 4) return true;
  return gemm->left.column_stride == 1 && gemm->right.row_stride == 1 && gemm->depth >= 32 &&
         smaller(gemm->rows, gemm->columns) <= 2;
}

#define T f32
#define ELEMENT float
#define ELEMENT_BYTES 4
#define WIDE double
#define MULTIPLY_ADD f32_part_fma
#include "cpu/kernels/gemm.inc"

#define T f64
#define ELEMENT double
#define ELEMENT_BYTES 8
#define WIDE double
#define MULTIPLY_ADD f64_part_fma
#include "cpu/kernels/gemm.inc"

#define T u32
#define ELEMENT uint32_t
#define ELEMENT_BYTES 4
#define WIDE uint32_t
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#include "cpu/kernels/gemm.inc"

#define T u64
#define ELEMENT uint64_t
#define ELEMENT_BYTES 8
#define WIDE uint64_t
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#include "cpu/kernels/gemm.inc"

bool TNI_PER_ISA(tni_real_gemm)(const tni_gemm *gemm) {
  switch (gemm->dtype) {
  case TN_FLOAT32: return f32_gemm(gemm);
  case TN_FLOAT64: return f64_gemm(gemm);
  case TN_INT32: return u32_gemm(gemm);
  default: return u64_gemm(gemm);
  }
}
