/* The vector loops of planes.c. Their arrays have room for whole steps past `length`. */
#ifndef TENON_CPU_KERNELS_CONVOLUTION_SHIFTED_SUMS_H
#define TENON_CPU_KERNELS_CONVOLUTION_SHIFTED_SUMS_H

#include <stdint.h>

#include "cpu/isa.h"

/* In elements: a multiple of the step of every loop. */
enum { TNI_SHIFTED_STEP = 128 };

/* One element of the weight, and how far the array that it multiplies is shifted. */
typedef struct tni_shifted_term {
  int64_t weight, shift;
} tni_shifted_term;

typedef struct tni_shifted_sum {
  const tni_shifted_term *terms;
  int64_t count, length;
  void *weights, *sum;
  const void *shifted;
  const void *bias; /* one element, or NULL */
} tni_shifted_sum;

typedef struct tni_shifted_loops {
  /* sum[i] = bias + the total of weights[term.weight] * shifted[term.shift + i] */
  void (*combine)(const tni_shifted_sum *job);
  /* weights[term.weight] += the total of sum[i] * shifted[term.shift + i]; `sum` ends in zeros */
  void (*correlate)(const tni_shifted_sum *job);
} tni_shifted_loops;
TNI_DECLARE_PER_ISA(const tni_shifted_loops, tni_shifted_f32);
TNI_DECLARE_PER_ISA(const tni_shifted_loops, tni_shifted_f64);

#endif
