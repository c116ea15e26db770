/* The checks that the histograms of every device share. */
#ifndef TENON_CPU_KERNELS_HISTOGRAM_H
#define TENON_CPU_KERNELS_HISTOGRAM_H

#include "tensor/tensor.h"

/* Of bincount's input, in which a negative element is greater than any other. */
tn_error *tni_check_greatest_bin(uint64_t greatest);

/* Reads the two `ends` of a range, and if they are equal, moves each out by `margin`. */
tn_error *tni_read_histogram_range(double *range, const tn_tensor *ends, double margin);

#endif
