/* The vector loops over a row of logits or of their weights, for float32 or float64. */
#ifndef TENON_CPU_KERNELS_SAMPLING_LOOPS_H
#define TENON_CPU_KERNELS_SAMPLING_LOOPS_H

#include <stdint.h>

#include "cpu/isa.h"

typedef struct tni_sampling_loops {
  /* The largest, or NaN if there is one. */
  double (*peak)(const void *logits, int64_t count);
  /* Stores the ascending positions of the elements that reach `least`, and counts them. */
  int64_t (*sift)(uint64_t *positions, const void *elements, int64_t count, double least);
  /* exp((logit - peak) / temperature). The two may be one array. */
  void (*weigh)(void *weights, const void *logits, int64_t count, double peak, double temperature);
  double (*sum)(const void *weights, int64_t count);
} tni_sampling_loops;

TNI_DECLARE_PER_ISA(const tni_sampling_loops, tni_sampling_loops_f32);
TNI_DECLARE_PER_ISA(const tni_sampling_loops, tni_sampling_loops_f64);

#endif
