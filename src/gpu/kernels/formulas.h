/* Planning the kernels of formulas, for a device or for tn_op_emit. */
#ifndef TENON_GPU_KERNELS_FORMULAS_H
#define TENON_GPU_KERNELS_FORMULAS_H

#include "gpu/formula_text.h"
#include "gpu/formulas.h"
#include "gpu/plan.h"

/* Gives the kernel the operands of `formula`, broadcast to `sizes` with their axes in `order`.
 * Without a kernel of its own, it has one. */
void tni_plan_operands(tni_plan *plan, const tni_bound_kernel *formula, tn_ints sizes,
                       const int32_t *order);

void tni_plan_pointwise(tni_plan *plan, const char *text, const tni_bound_kernel *formula,
                        tn_tensor *const *outputs);

/* A NULL text is a formula that the entry lacks. */
typedef struct tni_fold_texts {
  const char *map, *combine, *finish;
} tni_fold_texts;

void tni_plan_reduction(tni_plan *plan, const tni_fold_texts *texts, const tni_fold *fold,
                        const tn_tensor *output);
void tni_plan_scan(tni_plan *plan, const tni_fold_texts *texts, const tni_fold *fold,
                   const tn_tensor *output);

/* What a fold's `total` is. */
static inline tni_port_type tni_total_type(const tni_fold *fold) {
  return tni_is_inexact(fold->map.produced) ? TNI_AS_REAL : TNI_AS_WHOLE;
}

/* Starts a kernel of a fold, and gives it `combine`, `given.init` and `element`. The elements are
 * `partials`, or if that is NULL, the operands with their axes in `order`, mapped. */
void tni_plan_fold_kernel(tni_plan *plan, const char *kernel, const tni_fold_texts *texts,
                          const tni_fold *fold, const int32_t *order, const tni_array *partials);

/* For the partial totals of a fold. */
tni_array tni_plan_partials(tni_plan *plan, const tni_fold *fold, int64_t count);

/* Waits for the last kernel, which was given tni_plan_fault, and fails if it divided by zero. */
void tni_plan_await_division(tni_plan *plan);

static inline bool tni_may_divide_by_zero(const tni_bound_kernel *formula) {
  return formula->kernel && formula->kernel->may_fault && formula->type > TNI_C128;
}

#endif
