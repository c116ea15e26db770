/* The handlers of the compound orders, and COMPOUND_LIST, their initialisers: see handler.h. */

#define EACH_OUTER(DO, inner) DO(inner, add) DO(inner, sub) DO(inner, mul) DO(inner, div)
#define EACH_PAIR(DO)                                                                              \
  EACH_OUTER(DO, add) EACH_OUTER(DO, sub) EACH_OUTER(DO, mul) EACH_OUTER(DO, div)
#define EACH_COMPARISON(DO) DO(eq) DO(ne) DO(lt) DO(le)

#define PAIR_HANDLERS(inner, outer)                                                                \
  HANDLER(left_##inner##_##outer, PUT(V(outer)(V(inner)(GET(a), GET(b)), GET(c))))                 \
  HANDLER(right_##inner##_##outer, PUT(V(outer)(GET(c), V(inner)(GET(a), GET(b)))))
#define CHOICE_HANDLER(test)                                                                       \
  HANDLER(choose_##test, PUT(V(select)(V(test)(GET(a), GET(b)), GET(c), GET(d))))

EACH_PAIR(PAIR_HANDLERS)
EACH_COMPARISON(CHOICE_HANDLER)
HANDLER(add_products, PUT(V(add)(V(mul)(GET(a), GET(b)), V(mul)(GET(c), GET(d)))))
HANDLER(sub_products, PUT(V(sub)(V(mul)(GET(a), GET(b)), V(mul)(GET(c), GET(d)))))

#define LIST_PAIR(inner, outer)                                                                    \
  LIST(TNI_PAIR(TNI_ORDER_LEFT, TNI_PRIMITIVE_##inner, TNI_PRIMITIVE_##outer),                     \
       left_##inner##_##outer)                                                                     \
  LIST(TNI_PAIR(TNI_ORDER_RIGHT, TNI_PRIMITIVE_##inner, TNI_PRIMITIVE_##outer),                    \
       right_##inner##_##outer)
#define LIST_CHOICE(test) LIST(TNI_CHOICE(TNI_PRIMITIVE_##test), choose_##test)
#define COMPOUND_LIST                                                                              \
  EACH_PAIR(LIST_PAIR)                                                                             \
  EACH_COMPARISON(LIST_CHOICE)                                                                     \
  LIST(TNI_ORDER_ADD_PRODUCTS, add_products) LIST(TNI_ORDER_SUB_PRODUCTS, sub_products)
