/* The initialisers for what handlers.inc defines, from the code FIRST on. */

#define IF_MAKES_SAME KEEP
#define IF_MAKES_MASK KEEP
#define IF_MAKES_REAL KEEP
#define IF_MAKES_COMPLEX WITH_COMPLEX
#define PRIMITIVE(name, operands, classes, result)                                                 \
  IF_CHOSEN(classes)(IF_MAKES_##result(LIST(FIRST + TNI_PRIMITIVE_##name, do_##name)))
#include "lang/primitives.def"
#undef PRIMITIVE

LIST(FIRST + TNI_STEP_SELECT, do_select)
LIST(FIRST + TNI_ORDER_COPY, do_copy)

#ifndef WITHOUT_LOGIC
LIST(TNI_STEP_AND, do_and)
LIST(TNI_STEP_OR, do_or)
LIST(TNI_STEP_NOT, do_not)
LIST(TNI_ORDER_LOAD_MASK, do_load_mask)
LIST(TNI_ORDER_STORE_MASK, do_store_mask)
#endif
