#include "cpu/kernels/alignment.h"
#include "cpu/math/vector.h"

_Static_assert(TNI_PATH_LANES % F64_LANES == 0, "arrays hold whole vectors");

void TNI_PER_ISA(tni_merge_paths)(double *to, const double *from, const double *barriers,
                                  int64_t count, int64_t side) {
  for (int64_t at = 0; at < count; at += F64_LANES) {
    f64 stay = f64_load(from + at);
    f64 move = f64_load(from + at + side);
    f64 skip = f64_add(f64_load(from + at + 2 * side), f64_load(barriers + at));
    f64 top = f64_larger(f64_larger(stay, move), f64_larger(skip, f64_splat(-DBL_MAX)));
    f64 sum = f64_add(f64_exp(f64_sub(stay, top)), f64_exp(f64_sub(move, top)));
    f64_store(to + at, f64_add(top, f64_log(f64_add(sum, f64_exp(f64_sub(skip, top))))));
  }
}

void TNI_PER_ISA(tni_weigh_paths)(double *past, const double *future, double loss, int64_t count) {
  for (int64_t at = 0; at < count; at += F64_LANES) {
    f64 through = f64_add(f64_load(past + at), f64_load(future + at));
    f64_store(past + at, f64_exp(f64_add(through, f64_splat(loss))));
  }
}
