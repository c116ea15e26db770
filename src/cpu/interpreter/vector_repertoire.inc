/* The repertoire of the vector type T, whose type in memory is SWEPT. */
#include "cpu/interpreter/plain_sweeps.inc"

#define ELEMENT SWEPT
#include "cpu/interpreter/compound.inc"
#include "cpu/interpreter/handlers.inc"

static tni_handler *const V(handlers)[TNI_ORDER_ON_COMPLEX] = {
#include "cpu/interpreter/handler_list.inc"
    COMPOUND_LIST};

const tni_repertoire TNI_PER_ISA(TNI_JOIN(tni, V(repertoire))) = {V(handlers), V(sweeps)};

#undef T
#undef ELEMENT
#undef SWEPT
