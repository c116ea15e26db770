/* Only a maximum and a multiply-add depend on the term before. The exponentials and logarithms
 * between them are taken in vectors. */
#include "cpu/kernels/log_sums.h"
#include "cpu/math/vector.h"

void TNI_PER_ISA(tni_run_log_sums)(double *terms, int64_t count, int64_t position, int64_t length,
                                   tni_log_sum *sum) {
  double earlier[TNI_LOG_SUM_BLOCK] = {0}, shares[TNI_LOG_SUM_BLOCK], factors[TNI_LOG_SUM_BLOCK];
  double peak = sum->peak, rest = sum->rest;
  for (int64_t i = 0, at = position; i < count; i++, at = at + 1 < length ? at + 1 : 0) {
    earlier[i] = peak = at ? peak : -INFINITY;
    peak = terms[i] > peak ? terms[i] : peak;
  }
  /* A term adds its share to the rest. A new peak scales the rest, and the old peak joins it. */
  for (int64_t i = 0; i < count; i += F64_LANES) {
    f64 term = f64_load(terms + i), before = f64_load(earlier + i);
    f64 gap = f64_select(f64_eq(term, before), f64_splat(0), f64_abs(f64_sub(term, before)));
    f64 share = f64_exp(f64_neg(gap));
    f64_store(shares + i, share);
    f64_store(factors + i, f64_select(f64_lt(before, term), share, f64_splat(1)));
    f64_store(terms + i, f64_larger(term, before));
  }
  for (int64_t i = 0, at = position; i < count; i++, at = at + 1 < length ? at + 1 : 0)
    shares[i] = rest = at ? rest * factors[i] + shares[i] : shares[i];
  for (int64_t i = 0; i < count; i += F64_LANES)
    f64_store(terms + i, f64_add(f64_load(terms + i), f64_log1p(f64_load(shares + i))));
  *sum = (tni_log_sum){peak, rest};
}
