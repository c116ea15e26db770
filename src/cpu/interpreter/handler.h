/* The names in which handlers are written. They follow T, the type of the values, with ELEMENT, its
 * type in memory, and ITEMS, how many values make a round. */
#ifndef TENON_CPU_INTERPRETER_HANDLER_H
#define TENON_CPU_INTERPRETER_HANDLER_H

#include "cpu/interpreter/script.h"

#define V(name) TNI_JOIN(T, name)

#define ROUND ((int64_t)(ITEMS * sizeof(T) / sizeof(ELEMENT))) /* in elements */

/* Where a handler is in one of its inputs, counted in elements. */
typedef struct tni_reader {
  const char *base;
  int64_t at, step;
} tni_reader;

static inline char *tni_locate(const tni_bank *banks, tni_address address) {
  return banks[address.bank].base + address.offset;
}

static inline tni_reader tni_read(const tni_bank *banks, tni_address address, int64_t lanes) {
  return (tni_reader){tni_locate(banks, address), 0, banks[address.bank].moves & lanes};
}

/* Defines a handler that evaluates `statement` for each value, which has the inputs `a` to `d`. */
#define HANDLER(name, statement)                                                                   \
  static bool V(name)(const tni_order *order, const tni_bank *banks, int64_t count) {              \
    char *result = tni_locate(banks, order->result);                                               \
    tni_reader a = tni_read(banks, order->inputs[0], ROUND);                                       \
    tni_reader b = tni_read(banks, order->inputs[1], ROUND);                                       \
    tni_reader c = tni_read(banks, order->inputs[2], ROUND);                                       \
    tni_reader d = tni_read(banks, order->inputs[3], ROUND);                                       \
    bool fault = false;                                                                            \
    int64_t i = 0;                                                                                 \
    do {                                                                                           \
      TNI_INDEPENDENT for (int j = 0; j < ITEMS; j++)(statement);                                  \
      a.at += a.step, b.at += b.step, c.at += c.step, d.at += d.step;                              \
    } while ((i += ROUND) < count);                                                                \
    return fault;                                                                                  \
  }

/* Its place in a table. */
#define LIST(code, name) [code] = V(name),

#define FROM(input, element) ((const element *)(input).base + (input).at + j)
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
