/* The connectionist temporal classification loss: what alignment.c asks of its vector code. */
#ifndef TENON_CPU_KERNELS_ALIGNMENT_H
#define TENON_CPU_KERNELS_ALIGNMENT_H

#include <stdint.h>

#include "cpu/isa.h"

/* One step of the sum over alignments, in logarithms: `to[s]` is the sum of the exponentials of
 * `from[s]`, `from[s + side]` and `from[s + 2 * side] + barriers[s]`. `side` is 1 or -1. */
typedef void tni_path_step(double *to, const double *from, const double *barriers, int64_t count,
                           int64_t side);
TNI_DECLARE_PER_ISA(tni_path_step, tni_merge_paths);

/* Replaces each of `past` with exp(past + future + loss): the share of alignments in that state. */
typedef void tni_path_weighing(double *past, const double *future, double loss, int64_t count);
TNI_DECLARE_PER_ISA(tni_path_weighing, tni_weigh_paths);

/* Both work on whole vectors, so every array has room for a multiple of this many. */
enum { TNI_PATH_LANES = 16 };

#endif
