/* A build with TENON_TUNE_ALL_DTYPES off has kernels for each instruction set only for what
 * computes in float32. The baseline's serve the other dtypes, so theirs are not linked. */
#ifndef TENON_CPU_TUNING_H
#define TENON_CPU_TUNING_H

#include "cpu/isa.h"

#ifndef TNI_TUNES_ALL_DTYPES
#define TNI_TUNES_ALL_DTYPES 1
#endif

/* As TNI_FOR_ISA, for the kernel or table of another dtype. */
#if TNI_TUNES_ALL_DTYPES
#define TNI_FOR_OTHER_DTYPE(name) TNI_FOR_ISA(name)
#else
#define TNI_FOR_OTHER_DTYPE(name) (&name##_baseline)
#endif

/* In a *.simd.c: whether this instruction set has its own kernels for other dtypes. */
#if TNI_TUNES_ALL_DTYPES || defined(TNI_ISA_BASELINE)
#define TNI_HAS_OTHER_DTYPES 1
#else
#define TNI_HAS_OTHER_DTYPES 0
#endif

/* An item of a table for each instruction set, of which TNI_FOR_OTHER_DTYPE must read the rest. */
#define TNI_TUNED_ITEM(is_float32, kernel) (TNI_HAS_OTHER_DTYPES || (is_float32) ? (kernel) : NULL)

#endif
