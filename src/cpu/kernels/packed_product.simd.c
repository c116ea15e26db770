/* A packed matrix is a series of panels, each one vector wide and padded with zeros. */
#include "cpu/kernels/packed_product.h"

#include <string.h>

#include "cpu/kernels/lines.h"
#include "cpu/math/narrow.h"
#include "cpu/threads.h"

enum {
  /* The sums of a tile stay in registers. A tile of few rows takes several panels, so that it too
   * has enough sums under way to keep the multipliers busy. */
  TILE_ROWS = TNI_PACKED_TILE_ROWS,
  TILE_PANELS = 4,
  /* This much of a panel stays in the first-level cache while the rows pass over it. */
  MOST_DEPTH = 16384 / (2 * TNI_PART_BYTES),
  /* This much of every column of a matrix is packed before the next: a cache line or two. */
  PACKED_DEPTH = 16,
  CACHE_LINE = 64,
};

typedef struct product {
  const tni_gemm *gemm;
  void *packed;
  bool adds;
  /* Tall tiles prefetch from here on, and move on by `pace` bytes for each step in depth. */
  const char *upcoming;
  int64_t pace;
  bool follows; /* whether what comes up is always the next panel */
} product;

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/packed_product.inc"
#undef T

#define T f64
#include "cpu/kernels/packed_product.inc"
#undef T

/* Pairs move as the bits of floats, and only their arithmetic differs. */
typedef f32 pairs;
#define PICK_pairs PICK_f32
#define pairs_add f32_bits_add
#define pairs_fma i32_add_pair_products

#define T pairs
#include "cpu/kernels/packed_product.inc"
#undef T

#if defined(TNI_ISA_AVX512) && !defined(TNI_EMULATE_AVX512)
/* These are in assembly so that the rest of the file cannot come to need the extensions. */
#define DEFINE_FMA(type, instruction)                                                              \
  TNI_INLINE f32 type##_fma(f32 a, f32 b, f32 sums) {                                              \
    __asm__(instruction " %2, %1, %0" : "+v"(sums.low) : "v"(a.low), "v"(b.low));                  \
    __asm__(instruction " %2, %1, %0" : "+v"(sums.high) : "v"(a.high), "v"(b.high));               \
    return sums;                                                                                   \
  }

typedef f32 fused_pairs, float_pairs;
#define PICK_fused_pairs PICK_f32
#define PICK_float_pairs PICK_f32
#define fused_pairs_add f32_bits_add
#define float_pairs_add f32_add
DEFINE_FMA(fused_pairs, "vpdpwssd")
DEFINE_FMA(float_pairs, "vdpbf16ps")

#define T fused_pairs
#include "cpu/kernels/packed_product.inc"
#undef T

#define T float_pairs
#include "cpu/kernels/packed_product.inc"
#endif
