/* The copies and contiguous conversions from which cast.c makes every other. */
#ifndef TENON_CPU_CAST_KERNELS_H
#define TENON_CPU_CAST_KERNELS_H

#include "cpu/cast.h"
#include "cpu/isa.h"
#include <stdint.h>
#include <tenon/dtype.h>

enum { TNI_CAST_CHUNK = 32, TNI_CAST_DTYPES = TN_COMPLEX128 + 1 };

/* `count` is a multiple of TNI_CAST_CHUNK. */
typedef void tni_cast_kernel(void *restrict to, const void *restrict from, int64_t count);

typedef struct tni_cast_table {
  /* Indexed by `to`, then `from`; NULL for a pair that goes through a third dtype. */
  tni_cast_kernel *kernels[TNI_CAST_DTYPES][TNI_CAST_DTYPES];
  tni_cast_loop *copies[5]; /* for elements of 1, 2, 4, 8 and 16 bytes */
  tni_plane_copy *plane_copies[5];
} tni_cast_table;

TNI_DECLARE_PER_ISA(const tni_cast_table, tni_casts);

#endif
