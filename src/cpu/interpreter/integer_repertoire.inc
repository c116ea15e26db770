/* The repertoire of the integer type T. */
#include "cpu/interpreter/plain_sweeps.inc"

#define ELEMENT T
#include "cpu/interpreter/handlers.inc"

static tni_handler *const V(handlers)[TNI_ORDER_STORE_MASK + 1] = {
#include "cpu/interpreter/handler_list.inc"
};

#undef T
#undef ELEMENT
