/* The loops that combine floating elements, which the compiler vectorises along whole rows. */
#include <math.h>

#include "base/left_out.h"
#include "cpu/kernels/indexing/row_loop.h"

/* The comparison keeps a NaN that is there, and compiles to no branch. */
#define EXTREME_LOOP(name, type, beats)                                                            \
  ROW_LOOP(name, type, element best = *plain beats * indexed ? *plain : *indexed;                  \
           *indexed = isnan(*plain) ? *plain : best)

#define LOOPS(name, type)                                                                          \
  ROW_LOOP(add_##name, type, *indexed += *plain)                                                   \
  ROW_LOOP(multiply_##name, type, *indexed *= *plain)                                              \
  EXTREME_LOOP(maximum_##name, type, >)                                                            \
  EXTREME_LOOP(minimum_##name, type, <)                                                            \
  RUNNING_PRODUCT_LOOP(running_##name, type)
LOOPS(f32, float)
MIXED_ROW_LOOP(add_f32_to_f64, float, double, *indexed += *plain)
#if TNI_HAS_OTHER_DTYPES
LOOPS(f64, double)
#endif
#if TNI_HAS_OTHER_DTYPES && TNI_HAS_COMPLEX
MIXED_ROW_LOOP(add_c64_to_c128, float _Complex, double _Complex, *indexed += *plain)
#endif

const tni_float_row_loops TNI_PER_ISA(tni_float_rows) = {
    .f32 = {[TNI_ADD] = add_f32, multiply_f32, maximum_f32, minimum_f32, running_f32},
    .add_f32_to_f64 = add_f32_to_f64,
#if TNI_HAS_OTHER_DTYPES
    .f64 = {[TNI_ADD] = add_f64, multiply_f64, maximum_f64, minimum_f64, running_f64},
#endif
#if TNI_HAS_OTHER_DTYPES && TNI_HAS_COMPLEX
    .add_c64_to_c128 = add_c64_to_c128,
#endif
};
