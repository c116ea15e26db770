/* What softmax.c asks of the vector code in softmax.simd.c. */
#ifndef TENON_CPU_KERNELS_SOFTMAX_H
#define TENON_CPU_KERNELS_SOFTMAX_H

#include "cpu/isa.h"
#include "cpu/kernels/lines.h"

/* All four sum a term over each line, and then combine each element with that sum. */
typedef enum tni_softmax_form {
  TNI_SOFTMAX,
  TNI_LOG_SOFTMAX,
  TNI_SOFTMAX_BACKWARD,
  TNI_LOG_SOFTMAX_BACKWARD
} tni_softmax_form;

typedef struct tni_softmax_job {
  tni_softmax_form form;
  tni_lines lines;
  const void *input;    /* going backward, the forward result */
  const void *upstream; /* its gradient; going forward, `input` again */
  void *result;
} tni_softmax_job;

typedef void tni_softmax_kernel(tni_softmax_job *job);
TNI_DECLARE_PER_ISA(tni_softmax_kernel, tni_softmax_f32);
TNI_DECLARE_PER_ISA(tni_softmax_kernel, tni_softmax_f64);

#endif
