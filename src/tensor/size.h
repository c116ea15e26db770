/* Abstract sizes: a number, an expression in symbols, or unknown.
 *
 * A size is an int64_t whose most negative values are handles, so that plain numbers cost nothing
 * and a list of sizes is a tn_ints. Expressions are kept in one canonical form, so equal ones have
 * equal handles. Shape rules compute with these functions, never with C's operators. Only tensors
 * without data have sizes that are not numbers. */
#ifndef TENON_TENSOR_SIZE_H
#define TENON_TENSOR_SIZE_H

#include <stdbool.h>
#include <stdint.h>

#include "tensor/names.h"

typedef int64_t tni_size;

#define TNI_SIZE_INVALID INT64_MIN       /* an overflow, or a division by zero; it spreads */
#define TNI_SIZE_UNKNOWN (INT64_MIN + 1) /* depends on data, or is too complex to follow */
#define TNI_FIRST_EXPRESSION (INT64_MIN + 2)
#define TNI_LEAST_NUMBER (INT64_MIN + (1 << 16))

static inline bool tni_is_number(tni_size size) {
  return size >= TNI_LEAST_NUMBER;
}

/* Whether `size` is a number that is less than zero. */
static inline bool tni_is_negative(tni_size size) {
  return size < 0 && tni_is_number(size);
}

tni_size tni_size_symbol(tni_name name);

/* The general cases of the functions below. */
tni_size tni_symbolic_add(tni_size a, tni_size b);
tni_size tni_symbolic_multiply(tni_size a, tni_size b);
tni_size tni_symbolic_min(tni_size a, tni_size b);
tni_size tni_symbolic_merge(tni_size a, tni_size b);
bool tni_symbolic_less(tni_size a, tni_size b, bool or_equal);

static inline tni_size tni_size_add(tni_size a, tni_size b) {
  tni_size sum;
  if (!tni_is_number(a) || !tni_is_number(b)) return tni_symbolic_add(a, b);
  return __builtin_add_overflow(a, b, &sum) || !tni_is_number(sum) ? TNI_SIZE_INVALID : sum;
}

static inline tni_size tni_size_multiply(tni_size a, tni_size b) {
  tni_size product;
  if (!tni_is_number(a) || !tni_is_number(b)) return tni_symbolic_multiply(a, b);
  return __builtin_mul_overflow(a, b, &product) || !tni_is_number(product) ? TNI_SIZE_INVALID
                                                                           : product;
}

static inline tni_size tni_size_subtract(tni_size a, tni_size b) {
  return tni_size_add(a, tni_size_multiply(b, -1));
}

/* Rounds down. */
tni_size tni_size_divide(tni_size a, tni_size b);

/* These hold only if they do whatever the symbols stand for, from 1 up. */
static inline bool tni_surely_less(tni_size a, tni_size b) {
  return tni_is_number(a) && tni_is_number(b) ? a < b : tni_symbolic_less(a, b, false);
}

static inline bool tni_surely_at_most(tni_size a, tni_size b) {
  return tni_is_number(a) && tni_is_number(b) ? a <= b : tni_symbolic_less(a, b, true);
}

/* Whether `a` and `b` surely differ. What cannot be decided is accepted, and left to the run with
 * real sizes. */
static inline bool tni_sizes_differ(tni_size a, tni_size b) {
  return a != b && (tni_surely_less(a, b) || tni_surely_less(b, a));
}

static inline tni_size tni_size_min(tni_size a, tni_size b) {
  return !tni_is_number(a) || !tni_is_number(b) ? tni_symbolic_min(a, b) : a < b ? a : b;
}

static inline tni_size tni_size_max(tni_size a, tni_size b) {
  if (tni_is_number(a) && tni_is_number(b)) return a < b ? b : a;
  return tni_size_subtract(tni_size_add(a, b), tni_symbolic_min(a, b));
}

/* Of two sizes that are meant to be equal, the one that says more, or says it more plainly. */
static inline tni_size tni_size_merge(tni_size a, tni_size b) {
  return tni_is_number(a) || a == b ? a : tni_is_number(b) ? b : tni_symbolic_merge(a, b);
}

/* The sign that `size` has when its symbols are large; 1 if that does not settle it. */
int tni_size_sign(tni_size size);

/* Whether `size` is one symbol, and no more. */
bool tni_size_is_symbol(tni_size size);

/* "12", "2*batch+1" or "?". */
void tni_size_print(tni_text *text, tni_size size);
tni_phrase tni_size_phrase(tni_size size);

#endif
