/* What log_sums.c asks of the vector code in log_sums.simd.c. */
#ifndef TENON_CPU_KERNELS_LOG_SUMS_H
#define TENON_CPU_KERNELS_LOG_SUMS_H

#include <stdint.h>

#include "cpu/isa.h"

enum { TNI_LOG_SUM_BLOCK = 256 };

/* A sum of exponentials, as exp(peak) * (1 + rest), which neither overflows nor loses a small
 * `rest`. */
typedef struct tni_log_sum {
  double peak, rest;
} tni_log_sum;

/* Replaces `count` terms, in a whole block, with the logarithms of running sums. They belong to
 * lines of `length` that lie end to end, and the first is at `position` in a line that has come to
 * `*sum`. */
typedef void tni_log_sum_loop(double *terms, int64_t count, int64_t position, int64_t length,
                              tni_log_sum *sum);
TNI_DECLARE_PER_ISA(tni_log_sum_loop, tni_run_log_sums);

#endif
