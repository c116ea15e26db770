/* Running a loop straight on small contiguous tensors of its own type. They need no walk, which
 * would cost more than the work. */
#ifndef TENON_CPU_PLAIN_H
#define TENON_CPU_PLAIN_H

#include <string.h>

#include "cpu/interpreter/interpreter.h"
#include "cpu/threads.h"
#include "tensor/scalar.h"

/* Room for one round of lanes. */
typedef struct tni_round {
  _Alignas(16) char bytes[TNI_ROUND_BYTES];
} tni_round;

/* Whether lanes beyond the last element may hold anything, and all operands have the loop's type.
 */
static inline bool tni_is_plain_kernel(const tni_kernel *kernel) {
  return kernel->output_count == 1 && !kernel->may_fault && !kernel->masks;
}

/* The most elements that are too few for a second thread. */
static inline int64_t tni_most_small_work(const tni_kernel *kernel) {
  return (uint32_t)(2 * TNI_GRAIN - 1) / (kernel->cost ? kernel->cost : 1u);
}

/* As many copies as fit of a number, or of the one element of a tensor of `dtype`. */
tni_element tni_pattern_of(tn_dtype dtype, const tn_value *operand);

static inline char *tni_fill_round(tni_round *round, const tni_element *pattern) {
  tni_element copy = *pattern;
#pragma GCC unroll 8
  for (size_t at = 0; at < sizeof *round; at += sizeof copy)
    memcpy(round->bytes + at, &copy, sizeof copy);
  return round->bytes;
}

#endif
