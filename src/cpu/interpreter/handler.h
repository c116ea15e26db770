/* The names in which handlers are written. They follow T, the type of the values, with ELEMENT, its
 * type in memory, and ITEMS, how many values make a round. */
#ifndef TENON_CPU_INTERPRETER_HANDLER_H
#define TENON_CPU_INTERPRETER_HANDLER_H

#include "cpu/interpreter/script.h"

#define V(name) TNI_JOIN(T, name)

static inline tni_bank tni_locate(const tni_bank *banks, tni_address address) {
  return (tni_bank){banks[address.bank].base + address.offset, banks[address.bank].moves};
}

/* Defines a handler that runs `statement` for each value, which has the inputs `a` to `d`. */
#define HANDLER(name, statement)                                                                   \
  static bool V(name)(const tni_order *order, const tni_bank *banks, int64_t count) {              \
    char *result = tni_locate(banks, order->result).base;                                          \
    __attribute__((unused)) const tni_bank a = tni_locate(banks, order->inputs[0]),                \
                                           b = tni_locate(banks, order->inputs[1]),                \
                                           c = tni_locate(banks, order->inputs[2]),                \
                                           d = tni_locate(banks, order->inputs[3]);                \
    bool fault = false;                                                                            \
    for (int64_t i = 0; i < count; i += (int64_t)(ITEMS * sizeof(T) / sizeof(ELEMENT))) {          \
      TNI_INDEPENDENT for (int j = 0; j < ITEMS; j++) statement;                                   \
    }                                                                                              \
    return fault;                                                                                  \
  }

/* Its place in a table. */
#define LIST(code, name) [code] = V(name),

#define FROM(input, element) ((const element *)(input).base + (i & (input).moves) + j)
#define TO(element) ((element *)result + i + j)

#define GET(input) V(load)(FROM(input, ELEMENT))
#define PUT(value) V(store)(TO(ELEMENT), value)
#define GET_BOOLS(input) V(load_mask)(FROM(input, uint8_t))
#define PUT_BOOLS(mask) V(store_mask)(TO(uint8_t), mask)

#define INPUTS_1 GET(a)
#define INPUTS_2 GET(a), GET(b)
#define INPUTS_3 GET(a), GET(b), GET(c)
#define APPLY(function, ...) function(__VA_ARGS__)

/* IF_CHOSEN(classes)(text) is the text if one of the classes is defined as CHOSEN. */
#define CHOSEN ~, KEEP,
#define KEEP(...) __VA_ARGS__
#define DROP(...)
#define SECOND(first, second, ...) second
#define IF_CHOSEN(...) SECOND(__VA_ARGS__, DROP, ~)

#endif
