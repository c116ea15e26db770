/* Choosing between Tenon's own loops and the libraries, for one matrix product. */
#include "cpu/kernels/gemm.h"
#include "cpu/tuning.h"

/* The work from which a library is worth its cost of entry. */
enum { REAL_LIBRARY_WORK = 1 << 19, COMPLEX_LIBRARY_WORK = 256 };

bool tni_gemm_wants_library(const tni_gemm *gemm) {
  double work = tni_gemm_work(gemm);
  if (tni_category_of(gemm->dtype) == TNI_COMPLEX) return work >= COMPLEX_LIBRARY_WORK;
  /* With AVX2 or AVX-512, Tenon's own loops measure within a tenth of the libraries on the largest
   * squares, and ahead on most other shapes. For few rows they are bound by reading the right
   * matrix, which the libraries would pack first. */
  bool is_tuned = TNI_TUNES_ALL_DTYPES || gemm->dtype == TN_FLOAT32;
  return (tni_active_isa == TNI_BASELINE || !is_tuned) && gemm->rows > TNI_FEW_ROWS / 2 &&
         work >= REAL_LIBRARY_WORK;
}

tni_gemm_loops *tni_choose_gemm(const tni_gemm *gemm) {
  if (tni_gemm_wants_library(gemm) && tni_library_takes_gemm(gemm)) return tni_library_gemm;
  return tni_category_of(gemm->dtype) == TNI_COMPLEX ? tni_complex_gemm
                                                     : TNI_FOR_ISA(tni_real_gemm);
}
