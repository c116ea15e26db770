/* Tenon's own matrix product for real dtypes. Integers are unsigned here, so that they wrap. */
#include "cpu/kernels/gemm.h"

#include <string.h>
#include <tenon/runtime.h>

#include "base/left_out.h"
#include "cpu/balance.h"
#include "cpu/math/narrow.h"
#include "cpu/transpose.h"
#include "cpu/tuning.h"
#include "tensor/cache.h"

enum {
  /* The sums of a tile, two registers to a row, stay in registers. */
  TILE_ROWS = TNI_PART_BYTES == 64 ? 8 : 6,
  SHORT_TILE_ROWS = 4,
  /* A panel of the right matrix stays in the first-level cache, */
  PANEL_BYTES = 16384,
  MOST_DEPTH = PANEL_BYTES / (2 * TNI_PART_BYTES) < 256 ? PANEL_BYTES / (2 * TNI_PART_BYTES) : 256,
  /* and a block of the left one in the second. */
  BLOCK_BYTES = 160 * 1024,
  ROW_BYTES = 1024, /* of a block, at most */
  BLOCK_GAP = 64,   /* after each of its rows */
  /* Copying a block pays if it meets this many panels. */
  PANELS_WORTH_A_COPY = 12,
  MOST_STREAMED_ROWS = 6,
  /* However far apart the rows of a matrix are, a first-level cache has ways for this many. */
  STREAMED_DEPTH = 8,
  STREAMED_BYTES = 16384, /* of sums */
  STREAMED_AHEAD = 192,   /* bytes along a row, to prefetch */
  /* A tile of inner products has twelve sums, and takes this much of its columns at a time. */
  DOT_ROWS = 3,
  DOT_COLUMNS = 4,
  DOT_BYTES = 4096,
  MOST_DOT_ROWS = 96,
  /* For more rows, transposing the right matrix costs less. Wider registers do tiles more good. */
  ROWS_WORTH_TRANSPOSING = TNI_PART_BYTES == 64 ? 48 : 128,
  /* A long sum moves to a wider type, or at least starts afresh, after this many terms. */
  RUN_LENGTH = 1024,
  /* A lone inner product is cut into this many pieces, for threads to share. */
  DOT_PIECES = 64,
  OUTER_COLUMNS = 8192, /* of an outer product, for a thread to take at a time */
  /* Products of at most this many multiplications are plain loops, */
  TINY = 32,
  /* and those with no size above this are one block for one thread. */
  ONE_BLOCK = 32,
};

/* The result is cut into blocks of rows and panels of columns. */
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

/* The first of `parts` about equal shares of `count`, all but the last a multiple of `unit`. */
TNI_INLINE int64_t even_share(int64_t count, int64_t parts, int64_t unit) {
  return parts == 1 ? count : count / parts / unit * unit;
}

/* A mask of n bytes starts n before the middle. */
static const int8_t first_bytes[128] = {
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};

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

/* Even blocks of at most about `most` rows. Threads share a tall product by rows. */
TNI_INLINE int64_t rows_of_block(const tni_gemm *gemm, int64_t most, int64_t unit) {
  int64_t blocks = divide_up(gemm->rows, most / unit * unit);
  if (gemm->rows > 4 * unit && gemm->rows > gemm->columns) {
    int64_t threads = tn_get_num_threads();
    blocks = divide_up(blocks, threads) * threads;
  }
  return divide_up(divide_up(gemm->rows, blocks), unit) * unit;
}

TNI_INLINE tiling plan_tiling(const tni_gemm *gemm, int64_t element_bytes) {
  int64_t depth = gemm->depth ? gemm->depth : 1;
  int64_t most =
      smaller(MOST_DEPTH, (gemm->rows <= TNI_FEW_ROWS ? ROW_BYTES / 2 : ROW_BYTES) / element_bytes);
  depth = divide_up(divide_up(depth, divide_up(depth, most)), 4) * 4;
  return (tiling){.gemm = gemm,
                  .block_rows =
                      rows_of_block(gemm, BLOCK_BYTES / (most * element_bytes), TILE_ROWS),
                  .block_depth = depth,
                  .panels = divide_up(gemm->columns * element_bytes, 2 * TNI_PART_BYTES)};
}

/* A thin product goes through its whole depth at once, and so has wide sums throughout. */
TNI_INLINE tiling plan_dot_tiles(const tni_gemm *gemm, int64_t element_bytes) {
  bool thin = gemm->rows <= 4 * DOT_ROWS || gemm->columns <= DOT_COLUMNS;
  int64_t depth = thin ? gemm->depth : smaller(gemm->depth, DOT_BYTES / element_bytes);
  int64_t most =
      thin ? MOST_DOT_ROWS : smaller(BLOCK_BYTES / (depth * element_bytes), MOST_DOT_ROWS);
  return (tiling){.gemm = gemm,
                  .block_rows = smaller(rows_of_block(gemm, most, DOT_ROWS), gemm->rows),
                  .block_depth = depth,
                  .panels = divide_up(gemm->columns, DOT_COLUMNS)};
}

static bool suits_lone_dots(const tni_gemm *gemm, bool floating) {
  if (gemm->rows * gemm->columns <= 4) return true;
  return !floating && gemm->left.column_stride == 1 && gemm->right.row_stride == 1 &&
         gemm->depth >= 32 && smaller(gemm->rows, gemm->columns) <= 2;
}

/* Whether adding across lanes costs less than packing, or than tiles that are mostly padding. */
TNI_INLINE bool suits_dot_tiles(const tni_gemm *gemm, int64_t lanes) {
  if (gemm->left.column_stride != 1 || gemm->right.row_stride != 1 || gemm->depth < 2 * lanes)
    return false;
  if (gemm->columns <= smaller(gemm->depth / 8, lanes)) return true;
  return gemm->rows <= smaller(4 * gemm->depth / lanes, ROWS_WORTH_TRANSPOSING);
}

TNI_INLINE bool suits_streaming(const tni_gemm *gemm, int64_t panel_columns) {
  return gemm->rows <= MOST_STREAMED_ROWS && gemm->right.column_stride == 1 &&
         gemm->columns >= 8 * panel_columns;
}

/* Without this, GCC loads a value again for each of its uses. */
#if defined(TNI_ISA_AVX2)
#define KEEP_IN_REGISTER(value) __asm__("" : "+x"(value))
#else
#define KEEP_IN_REGISTER(value) (void)(value)
#endif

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

typedef uint32_t u32_part __attribute__((vector_size(TNI_PART_BYTES)));
typedef uint64_t u64_part __attribute__((vector_size(TNI_PART_BYTES)));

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
  if (!TNI_HAS_OTHER_DTYPES && gemm->dtype != TN_FLOAT32) return tni_real_gemm_baseline(gemm);
  switch (gemm->dtype) {
  case TN_FLOAT32: return f32_gemm(gemm);
  case TN_FLOAT64: return f64_gemm(gemm);
  case TN_INT32: return u32_gemm(gemm);
  default: return u64_gemm(gemm);
  }
}
