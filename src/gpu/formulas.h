/* Running the formulas of pointwise, reduction and scan entries on a GPU. These mirror
 * cpu/formulas.h; `entry` is the one that the kernels belong to. */
#ifndef TENON_GPU_FORMULAS_H
#define TENON_GPU_FORMULAS_H

#include "cpu/formulas.h"

tn_error *tni_run_pointwise_on_gpu(const tni_entry *entry, const tni_bound_kernel *formula,
                                   tn_tensor *const *outputs);

/* A reduction or a scan. */
tn_error *tni_run_fold_on_gpu(const tni_entry *entry, const tni_fold *fold, tn_tensor *output);

#endif
