/* Transposing a matrix of elements of 1, 2, 4, 8 or 16 bytes. */
#ifndef TENON_CPU_TRANSPOSE_H
#define TENON_CPU_TRANSPOSE_H

#include <stdint.h>

#include "cpu/isa.h"

/* Writes `rows` rows of `columns` elements, `to_step` bytes apart. Each column is read from a run
 * of `rows` neighbouring elements, and those runs are `from_step` bytes apart. The two matrices do
 * not overlap. This is the innermost step, for a matrix that fits the first cache:
 * tni_copy_elements cuts up a larger one. */
typedef void tni_transposer(char *to, int64_t to_step, const char *from, int64_t from_step,
                            int64_t rows, int64_t columns);

typedef tni_transposer *tni_transposer_table[5];
TNI_DECLARE_PER_ISA(const tni_transposer_table, tni_transposers);

static inline tni_transposer *tni_transposer_of(int64_t element_bytes) {
  return (*TNI_FOR_ISA(tni_transposers))[__builtin_ctzll((uint64_t)element_bytes)];
}

#endif
