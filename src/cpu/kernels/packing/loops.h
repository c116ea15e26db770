/* The vector loops of packed weights: see tensor/packing.h. */
#ifndef TENON_CPU_KERNELS_PACKING_LOOPS_H
#define TENON_CPU_KERNELS_PACKING_LOOPS_H

#include "cpu/kernels/gemm.h"
#include "tensor/packing.h"

/* One panel, in floats: TNI_PANEL `elements` for each column, and as many `scales` and
 * `zero_points` for each group. */
typedef struct tni_open_panel {
  float *elements, *scales, *zero_points;
} tni_open_panel;

/* Weights from here on are not quantised: their outermost levels might overflow. */
#define TNI_QUANTIZABLE 0x1p126f

/* Replaces the elements with signed levels, and fills in the rest. The result is the same with any
 * instruction set. It fails at an element that is NaN or too large, and leaves that one as it is.
 */
typedef bool tni_quantizer(const tni_packing *packing, const tni_open_panel *panel);
TNI_DECLARE_PER_ISA(tni_quantizer, tni_quantize_panel);

/* Gives the TNI_PANEL weights of each of `count` columns of a panel, from `first` on. */
typedef void tni_unpacker(const tni_packing *packing, int64_t panel, int64_t first, int64_t count,
                          float *to);
TNI_DECLARE_PER_ISA(tni_unpacker, tni_unpack_panel);

/* A float32 product, without factors, whose `right.data` is the tni_packing of its transpose. The
 * elements of a row of `left` are adjacent. */
TNI_DECLARE_PER_ISA(tni_gemm_loops, tni_weight_product);

#endif
