#include "cpu/loops.h"

#include "cpu/math/vector.h"

_Static_assert(F32_LANES == 2 * F64_LANES && F32_LANES <= 32, "tni_lanes counts on this");

const int64_t TNI_PER_ISA(tni_f32_lanes) = F32_LANES;
