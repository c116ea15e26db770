/* The handlers that every type has: see handler.h. Define its class in primitives.def as CHOSEN;
 * how it keeps masks and real results, as GET_MASK, PUT_MASK and PUT_REAL; and WITH_COMPLEX, as
 * KEEP if it can make complex numbers and otherwise as DROP. */

#define HANDLER_SAME(name, value) HANDLER(name, PUT(value))
#define HANDLER_MASK(name, value) HANDLER(name, PUT_MASK(value))
#define HANDLER_REAL(name, value) HANDLER(name, PUT_REAL(value))
#define HANDLER_COMPLEX(name, value) WITH_COMPLEX(HANDLER(name, c128_store(TO(c128), value)))
#define PRIMITIVE(name, operands, classes, result)                                                 \
  IF_CHOSEN(classes)(HANDLER_##result(do_##name, APPLY(TNI_JOIN(T, name), INPUTS_##operands)))
#include "lang/primitives.def"
#undef PRIMITIVE

HANDLER(do_select, PUT(V(select)(GET_MASK(a), GET(b), GET(c))))
HANDLER(do_copy, PUT(GET(a)))

#ifndef WITHOUT_LOGIC
HANDLER(do_and, PUT_MASK(V(mask_and)(GET_MASK(a), GET_MASK(b))))
HANDLER(do_or, PUT_MASK(V(mask_or)(GET_MASK(a), GET_MASK(b))))
HANDLER(do_not, PUT_MASK(V(mask_not)(GET_MASK(a))))
HANDLER(do_load_mask, PUT_MASK(GET_BOOLS(a)))
HANDLER(do_store_mask, PUT_BOOLS(GET_MASK(a)))
#endif
