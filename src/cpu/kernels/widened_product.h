/* A product of many rows whose operands are stored in a form that the vector loops cannot multiply.
 * Each block is widened once, into the cache, and then serves many rows. Each element of the result
 * is summed in one order, whatever the number of rows or threads. */
#ifndef TENON_CPU_KERNELS_WIDENED_PRODUCT_H
#define TENON_CPU_KERNELS_WIDENED_PRODUCT_H

#include "cpu/kernels/packed_product.h"

/* The most that is widened of the right matrix at a time. */
enum { TNI_WIDENED_COLUMNS = 32, TNI_WIDENED_DEPTH = 128 };

/* Widened elements have four bytes, as have those of the result, and `depth` counts them. The
 * functions deal with the `count` of them from `first` on. */
typedef struct tni_widened_product {
  const tni_gemm *gemm; /* the addend, if any, is added as it is */
  int64_t depth;
  const tni_packed_loops *loops;
  void (*widen_row)(const tni_gemm *gemm, int64_t row, int64_t first, int64_t count, void *to);
  /* Gives TNI_WIDENED_COLUMNS columns, in the order that `loops` pack them in. */
  void (*widen_columns)(const tni_gemm *gemm, int64_t column, int64_t first, int64_t count,
                        void *to);
  /* The memory that the last would read. Optional. */
  tni_span (*source)(const tni_gemm *gemm, int64_t column, int64_t first, int64_t count);
} tni_widened_product;

/* Returns false if there is no memory. */
bool tni_multiply_widened(const tni_widened_product *product);

#endif
