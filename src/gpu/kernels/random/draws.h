/* What the planners of random numbers share. Each reserves the blocks that the CPU's kernel does,
 * and makes each element from the same words, so a seed gives the same numbers on every device. */
#ifndef TENON_GPU_KERNELS_RANDOM_DRAWS_H
#define TENON_GPU_KERNELS_RANDOM_DRAWS_H

#include "gpu/plan.h"
#include "tensor/generator.h"

/* For drawn_block(number, stream), of library/philox.wgsl. */
static inline void tni_plan_blocks(tni_plan *plan, tni_random_blocks blocks) {
  tni_plan_number(plan, "seed", TNI_AS_I64, tn_value_int((int64_t)blocks.seed));
  tni_plan_number(plan, "first_block", TNI_AS_I64, tn_value_int((int64_t)blocks.first));
}

static inline tn_dtype tni_widest_float(const tni_plan *plan) {
  return plan->dialect && plan->dialect->dtypes >> TN_FLOAT64 & 1 ? TN_FLOAT64 : TN_FLOAT32;
}

typedef enum tni_requirement { TNI_NOT_NEGATIVE, TNI_PROBABILITY, TNI_COUNT } tni_requirement;

/* Waits, and fails with `words` and an element if `values` has one that breaks `rule`. */
void tni_plan_require(tni_plan *plan, const tn_tensor *values, tni_requirement rule,
                      const char *words);

#endif
