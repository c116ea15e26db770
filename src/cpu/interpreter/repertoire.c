/* The repertoires of the types that are built once. */
#include "cpu/math/scalar.h"

#include "cpu/interpreter/handler.h"

#define SWEPT T
#define SINGLE T
#define GET_MASK GET_BOOLS
#define PUT_MASK PUT_BOOLS
#define PUT_REAL PUT
#define FIRST 0

/* Integers. A division reports to its handler's `fault`. */
#define INTEGER CHOSEN
#define ITEMS TNI_INTEGER_LANES
#define WITH_COMPLEX DROP
#define i64_quotient(...) i64_quotient(__VA_ARGS__, &fault)
#define i64_residue(...) i64_residue(__VA_ARGS__, &fault)
#define i32_quotient(...) i32_quotient(__VA_ARGS__, &fault)
#define i32_residue(...) i32_residue(__VA_ARGS__, &fault)
#define b8_quotient(...) b8_quotient(__VA_ARGS__, &fault)
#define b8_residue(...) b8_residue(__VA_ARGS__, &fault)
#define T i64
#include "cpu/interpreter/integer_repertoire.inc"
#define T i32
#include "cpu/interpreter/integer_repertoire.inc"
#define T b8
#include "cpu/interpreter/integer_repertoire.inc"
#undef INTEGER
#undef ITEMS
#undef WITH_COMPLEX

/* One real number, in a formula on complex numbers or in a scan, which may run a vector's script.
 */
#define REAL CHOSEN
#define ITEMS 1
#define WITH_COMPLEX KEEP
#define r64_complex c128_complex
#define T r64
#define ELEMENT T
#include "cpu/interpreter/compound.inc"
#include "cpu/interpreter/handlers.inc"
#undef REAL
#undef T
#undef ELEMENT
#undef PUT_REAL

/* One complex number. */
#define COMPLEX CHOSEN
#define T c128
#include "cpu/interpreter/plain_sweeps.inc"
#define ELEMENT T
#define PUT_REAL(value) r64_store(TO(r64), value)
#define WITHOUT_LOGIC
#include "cpu/interpreter/handlers.inc"
HANDLER(do_scale, PUT(c128_scale(GET(a), r64_load(FROM(b, r64)))))
HANDLER(do_unscale, PUT(c128_unscale(GET(a), r64_load(FROM(b, r64)))))

static tni_handler *const c128_handlers[TNI_ORDER_CODES] = {
    [TNI_ORDER_ON_COMPLEX + TNI_STEP_SCALE] = c128_do_scale,
    [TNI_ORDER_ON_COMPLEX + TNI_STEP_UNSCALE] = c128_do_unscale,
#undef FIRST
#define FIRST TNI_ORDER_ON_COMPLEX
#include "cpu/interpreter/handler_list.inc"
#undef FIRST
#undef COMPLEX
#undef T
#undef WITHOUT_LOGIC
#define FIRST 0
#define REAL CHOSEN
#define T r64
#include "cpu/interpreter/handler_list.inc"
    COMPOUND_LIST};

const tni_repertoire *tni_repertoire_of(tni_compute type) {
  static const tni_repertoire built_once[] = {[TNI_C128] = {c128_handlers, c128_sweeps},
                                              [TNI_I64] = {i64_handlers, i64_sweeps},
                                              [TNI_I32] = {i32_handlers, i32_sweeps},
                                              [TNI_B8] = {b8_handlers, b8_sweeps}};
  if (type == TNI_F32) return TNI_FOR_ISA(tni_f32_repertoire);
  return type == TNI_F64 ? TNI_FOR_ISA(tni_f64_repertoire) : &built_once[type];
}
