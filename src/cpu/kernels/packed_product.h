/* Many products with one right matrix, which is laid out for the vector loops once and for all.
 * Each element of a result is summed in one order, whatever the number of rows or threads. */
#ifndef TENON_CPU_KERNELS_PACKED_PRODUCT_H
#define TENON_CPU_KERNELS_PACKED_PRODUCT_H

#include "cpu/kernels/gemm.h"

/* The elements that a packed matrix needs room for, with any instruction set. */
static inline int64_t tni_packed_elements(int64_t depth, int64_t columns) {
  return (columns + 31) / 32 * 32 * depth;
}

/* Products are fastest for a multiple of this many rows. */
enum { TNI_PACKED_TILE_ROWS = 6 };

typedef struct tni_span {
  const char *data;
  int64_t bytes;
} tni_span;

/* None reads the dtype, the addend or the factors of `gemm`. */
typedef struct tni_packed_loops {
  /* Copies the right matrix to `packed`. */
  void (*pack)(const tni_gemm *gemm, void *packed);
  /* Stores left @ `packed` in the result, or `adds` it. The elements of a row of `left` are
   * adjacent. */
  void (*multiply)(const tni_gemm *gemm, const void *packed, bool adds);
  /* The same on the calling thread, which meanwhile prefetches what it will read next. */
  void (*multiply_here)(const tni_gemm *gemm, const void *packed, bool adds, tni_span upcoming);
} tni_packed_loops;
TNI_DECLARE_PER_ISA(const tni_packed_loops, tni_packed_f32);
TNI_DECLARE_PER_ISA(const tni_packed_loops, tni_packed_f64);
/* An element of an operand is two 16-bit integers, adjacent in depth, and the result is int32. */
TNI_DECLARE_PER_ISA(const tni_packed_loops, tni_packed_pairs);

/* The same by the extensions of isa.h: for 16-bit integers, and for bfloat16 with float32 results.
 */
#if defined(__x86_64__) && !defined(TNI_EMULATE_AVX512)
extern const tni_packed_loops tni_packed_fused_pairs_avx512, tni_packed_float_pairs_avx512;
#define TNI_EXTENDED_LOOPS(name) (&name##_avx512)
#else
#define TNI_EXTENDED_LOOPS(name) ((const tni_packed_loops *)NULL)
#endif

#endif
