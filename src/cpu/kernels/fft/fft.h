/* Discrete Fourier transforms along one axis, of any length, in n log n.
 *
 * A length whose prime factors are all small is transformed directly (passes.inc and sweep.inc).
 * Any other becomes a convolution of such a length (chirp.inc). Real data of even length is
 * transformed as complex data of half that length (real.inc).
 *
 * No plan is kept between calls: the roots of unity that a call needs cost far less than the
 * transform (circle.h), so there is no state to share between threads, or to bound. */
#ifndef TENON_CPU_KERNELS_FFT_FFT_H
#define TENON_CPU_KERNELS_FFT_FFT_H

#include "cpu/isa.h"
#include "cpu/kernels/lines.h"

typedef enum tni_fft_form {
  TNI_FFT_COMPLEX,
  TNI_FFT_FROM_REAL, /* to the first length / 2 + 1 frequencies */
  TNI_FFT_TO_REAL    /* from those */
} tni_fft_form;

/* Both arrays are contiguous, and do not overlap. In the real forms, `lines.inner` is 1. */
typedef struct tni_fft_job {
  tni_fft_form form;
  bool inverse;
  tni_lines lines; /* with the length of the whole transform */
  double scale;    /* of the result */
  /* In the real forms, a power of two that multiplies each frequency which is not its own mirror
   * image. */
  double inner_weight;
  const void *input;
  void *result;
} tni_fft_job;

/* Returns false if there is no memory. */
typedef bool tni_fft_kernel(const tni_fft_job *job);
TNI_DECLARE_PER_ISA(tni_fft_kernel, tni_fft_f32);
TNI_DECLARE_PER_ISA(tni_fft_kernel, tni_fft_f64);

#endif
