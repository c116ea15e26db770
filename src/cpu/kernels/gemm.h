/* One matrix product, and the two ways to compute it: Tenon's own loops, and the libraries. */
#ifndef TENON_CPU_KERNELS_GEMM_H
#define TENON_CPU_KERNELS_GEMM_H

#include "cpu/isa.h"
#include "tensor/scalar.h"

/* Strides are in elements. */
typedef struct tni_matrix {
  char *data;
  int64_t row_stride, column_stride;
} tni_matrix;

/* Tenon's own float32 loops can widen the right matrix as they read it. */
typedef enum tni_storage_form { TNI_AS_COMPUTED, TNI_AS_BFLOAT16, TNI_AS_FLOAT16 } tni_storage_form;

/* result = alpha * left @ right + beta * addend, where left is `rows` by `depth`.
 *
 * The dtype is int32, int64, float32, float64 or complex, and only `depth` may be zero. The
 * elements of a row are adjacent in `result` and in `addend`, which has no data if it is absent,
 * and may be the result itself. */
typedef struct tni_gemm {
  tn_dtype dtype;
  int64_t rows, columns, depth;
  tni_matrix result, left, right, addend;
  tni_element alpha, beta;
  tni_storage_form right_form;
} tni_gemm;

/* In the units of cpu/threads.h. */
static inline double tni_gemm_work(const tni_gemm *gemm) {
  /* Reading the right matrix costs about as much as three more rows. */
  double products = (double)(gemm->rows + 3) * (double)gemm->columns * (double)(gemm->depth + 4);
  return products * (double)tni_element_bytes(gemm->dtype) / 16;
}

/* These take any sizes and strides, and their results do not depend on the number of threads. They
 * return false if there is no memory. */
typedef bool tni_gemm_loops(const tni_gemm *gemm);
TNI_DECLARE_PER_ISA(tni_gemm_loops, tni_real_gemm);
tni_gemm_loops tni_complex_gemm;

/* The same for int8 operands and an int32 result, without factors or an addend. */
TNI_DECLARE_PER_ISA(tni_gemm_loops, tni_int8_gemm);

/* The same for bfloat16 operands and a float32 result, without factors, where the processor has
 * TNI_BFLOAT16_PAIRS. It takes subnormal numbers for zero. */
tni_gemm_loops tni_bfloat16_gemm;

/* Whether a library has this dtype, and can be told these sizes and strides. */
bool tni_library_takes_gemm(const tni_gemm *gemm);

/* Returns false if there is no memory. */
bool tni_library_gemm(const tni_gemm *gemm);

/* Products of fewer rows spend most of their time on packing the right matrix. */
enum { TNI_FEW_ROWS = 32 };

/* Whether a library would be the faster, and the fastest loops that take the product. Neither looks
 * at the data, so one choice can serve a batch. */
bool tni_gemm_wants_library(const tni_gemm *gemm);
tni_gemm_loops *tni_choose_gemm(const tni_gemm *gemm);

#endif
