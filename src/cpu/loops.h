/* What generated loops, and the tables that point to them, are written with. */
#ifndef TENON_CPU_LOOPS_H
#define TENON_CPU_LOOPS_H

#include "cpu/isa.h"
#include "lang/entry.h"

/* Integer loops go in rounds of this many elements, which the compiler turns into vectors. */
enum { TNI_INTEGER_LANES = 16, TNI_BOOL_LANES = 32 };

/* A compiled loop on float32 also takes arrays of a 16-bit dtype, one on int32 those of a narrower
 * integer, and one on complex128 those of complex64, with float32 for real results. Then `repeated`
 * has that dtype in its upper bits. It is that of all the arrays but the masks and those that are
 * repeated; but a repeated integer must fit it. */
enum { TNI_STORED_SHIFT = TNI_MAX_OPERANDS };

#define TNI_LOOP_BODY static inline __attribute__((always_inline))

/* An output is either apart from an operand, or the very same elements. */
#ifdef __clang__
#define TNI_INDEPENDENT
#else
#define TNI_INDEPENDENT _Pragma("GCC ivdep")
#endif

#if defined(__x86_64__)
#define TNI_EACH_ISA(name) name##_baseline, name##_avx2, name##_avx512
#else
#define TNI_EACH_ISA(name) name##_baseline
#endif

TNI_DECLARE_PER_ISA(const int64_t, tni_f32_lanes);

/* How many elements a loop of `type` takes at a time: a power of two, of at most 128 bytes. */
static inline int64_t tni_lanes(tni_compute type) {
  if (type > TNI_F64)
    return type == TNI_C128 ? 1 : type == TNI_B8 ? TNI_BOOL_LANES : TNI_INTEGER_LANES;
  return *TNI_FOR_ISA(tni_f32_lanes) >> (type == TNI_F64);
}

#endif
