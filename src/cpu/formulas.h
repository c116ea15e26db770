/* Running the formulas of pointwise, reduction and scan entries on the CPU. */
#ifndef TENON_CPU_FORMULAS_H
#define TENON_CPU_FORMULAS_H

#include "lang/entry.h"
#include "shape/rules.h"

/* A formula with its operands, which are tensors and numbers. */
typedef struct tni_bound_kernel {
  const tni_kernel *kernel;
  tni_compute type;
  tn_dtype produced; /* by the loop */
  tn_value operands[TNI_MAX_OPERANDS];
} tni_bound_kernel;

/* The operands broadcast to the outputs, and are either apart from them or the same elements.
 * Those of a joint gradient may be NULL, all but one. */
tn_error *tni_run_pointwise(const tni_bound_kernel *formula, tn_tensor *const *outputs);

typedef struct tni_fold {
  const tni_case *form;
  tni_spec input;          /* what the operands broadcast to */
  tni_axes axes;           /* just one, for a scan */
  tni_bound_kernel map;    /* without a kernel, the one operand is taken as it is */
  tni_bound_kernel finish; /* whose first two operands are still to be set */
  tn_value init;
} tni_fold;

/* `output` is new and contiguous. */
tn_error *tni_run_reduction(tni_fold *fold, tn_tensor *output);
tn_error *tni_run_scan(const tni_fold *fold, tn_tensor *output);

tn_error *tni_division_by_zero(void);

#endif
