/* Choosing between Tenon's own loops and the libraries, for one matrix product. */
#include "cpu/kernels/gemm.h"

/* The work from which a library is worth its cost of entry. */
enum { REAL_LIBRARY_WORK = 1 << 19, ROW_LIBRARY_WORK = 1 << 12, COMPLEX_LIBRARY_WORK = 256 };

/* In float32 elements: half the span of a first-level cache's sets. */
enum { CROWDING_STRIDE = 512 };

/* With AVX2, Tenon's float32 tiles are within a few percent of oneDNN's, and two cases tip the
 * balance: they add the addend in the same pass, and they pack the right matrix where oneDNN reads
 * it in place at a stride that crowds a few cache sets, and takes up to twice as long. */
static bool tiles_beat_library(const tni_gemm *gemm, bool has_addend) {
  if (gemm->dtype != TN_FLOAT32 || tni_active_isa != TNI_AVX2) return false;
  return (has_addend && gemm->rows >= TNI_FEW_ROWS) ||
         (gemm->right.column_stride == 1 && gemm->right.row_stride % CROWDING_STRIDE == 0);
}

bool tni_gemm_wants_library(const tni_gemm *gemm, bool has_addend) {
  double work = tni_gemm_work(gemm);
  if (tni_category_of(gemm->dtype) == TNI_COMPLEX) return work >= COMPLEX_LIBRARY_WORK;
  if (gemm->rows > 1) return work >= REAL_LIBRARY_WORK && !tiles_beat_library(gemm, has_addend);
  /* Tenon's inner products are as fast as the libraries', and long ones are more accurate. */
  return work >= ROW_LIBRARY_WORK && gemm->right.row_stride != 1 && gemm->columns > 1;
}

tni_gemm_loops *tni_choose_gemm(const tni_gemm *gemm, bool has_addend) {
  if (tni_gemm_wants_library(gemm, has_addend) && tni_library_takes_gemm(gemm))
    return tni_library_gemm;
  return tni_category_of(gemm->dtype) == TNI_COMPLEX ? tni_complex_gemm
                                                     : TNI_FOR_ISA(tni_real_gemm);
}
