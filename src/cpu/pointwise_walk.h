/* Running a pointwise formula over arrays of any layout and dtype, on threads. */
#ifndef TENON_CPU_POINTWISE_WALK_H
#define TENON_CPU_POINTWISE_WALK_H

#include "cpu/formulas.h"
#include "cpu/interpreter/interpreter.h"

/* As tni_run_pointwise. */
tn_error *tni_walk_pointwise(const tni_bound_kernel *formula, tni_runner runner,
                             tn_tensor *const *outputs);

#endif
