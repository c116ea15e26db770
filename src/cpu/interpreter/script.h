/* What a script is made of. It serves every instruction set. */
#ifndef TENON_CPU_INTERPRETER_SCRIPT_H
#define TENON_CPU_INTERPRETER_SCRIPT_H

#include "cpu/interpreter/interpreter.h"
#include "lang/formula.h"

enum { TNI_ORDER_INPUTS = 4 };

/* The codes of orders continue those of a program's steps. The compound ones round as their parts
 * do, and only spare a trip through memory. */
enum {
  TNI_ARITHMETIC = TNI_PRIMITIVE_div - TNI_PRIMITIVE_add + 1,
  TNI_COMPARISONS = TNI_PRIMITIVE_le - TNI_PRIMITIVE_eq + 1,

  TNI_ORDER_COPY = TNI_STEP_UNSCALE + 1,
  TNI_ORDER_LOAD_MASK, /* from bools */
  TNI_ORDER_STORE_MASK,
  TNI_ORDER_ADD_PRODUCTS, /* a * b + c * d */
  TNI_ORDER_SUB_PRODUCTS,
  TNI_ORDER_CHOOSE,                                                   /* a compare b ? c : d */
  TNI_ORDER_LEFT = TNI_ORDER_CHOOSE + TNI_COMPARISONS,                /* (a inner b) outer c */
  TNI_ORDER_RIGHT = TNI_ORDER_LEFT + TNI_ARITHMETIC * TNI_ARITHMETIC, /* c outer (a inner b) */
  TNI_ORDER_ON_COMPLEX = TNI_ORDER_RIGHT + TNI_ARITHMETIC * TNI_ARITHMETIC, /* added to a code */
  TNI_ORDER_CODES = TNI_ORDER_ON_COMPLEX + TNI_ORDER_COPY + 1
};

#define TNI_CHOICE(comparison) (TNI_ORDER_CHOOSE - TNI_PRIMITIVE_eq + (comparison))
#define TNI_PAIR(side, inner, outer)                                                               \
  ((side) + TNI_ARITHMETIC * (-TNI_PRIMITIVE_add + (inner)) - TNI_PRIMITIVE_add + (outer))

/* Every value lies in a bank: one of these, or an output or operand, numbered as in a loop's data.
 */
enum {
  TNI_REGISTERS,
  TNI_INVARIANTS, /* computed before the first block */
  TNI_CONSTANTS,
  TNI_ARRAYS,
  TNI_BANKS = TNI_ARRAYS + TNI_MAX_RESULTS + TNI_MAX_OPERANDS
};

typedef struct tni_bank {
  char *base;
  int64_t moves; /* all ones, or zero if one round of lanes stands for the whole block */
} tni_bank;

typedef struct tni_address {
  uint32_t bank, offset;
} tni_address;

typedef struct tni_order {
  uint16_t code;
  uint8_t input_count;
  uint8_t serves; /* a bit for each output that needs it */
  tni_address result, inputs[TNI_ORDER_INPUTS];
} tni_order;

struct tni_script {
  tni_compute type;
  int32_t output_count, operand_count;
  /* tni_repertoire_of, so that a static program which writes no script has no handlers. */
  const struct tni_repertoire *(*repertoire_of)(tni_compute type);
  int32_t invariant_count, order_count; /* the invariant orders come first */
  const tni_order *orders;
  const char *constants;
  /* If there are several outputs, the first registers are kept to stand in for them. */
  int32_t register_count, register_bytes;
  uint8_t element_bytes[TNI_BANKS]; /* of the arrays */
};

/* NULL if there is no memory. */
const tni_script *tni_write_script(tni_arena *arena, const tni_formula *formula, tni_compute type);

/* Carries out an order for `count` elements, a positive multiple of the lanes. Returns whether an
 * integer was divided by zero. */
typedef bool tni_handler(const tni_order *order, const tni_bank *banks, int64_t count);

/* The sweeps of a combine that is just one primitive. */
typedef struct tni_plain_sweeps {
  tni_sweep *fold, *scan;
} tni_plain_sweeps;

enum { TNI_PLAIN_SWEEPS = TNI_PRIMITIVE_bit_xor + 1 };

/* What the interpreter can do on one type, by code. */
typedef struct tni_repertoire {
  tni_handler *const *handlers;
  const tni_plain_sweeps *sweeps;
} tni_repertoire;

TNI_DECLARE_PER_ISA(const tni_repertoire, tni_f32_repertoire);
TNI_DECLARE_PER_ISA(const tni_repertoire, tni_f64_repertoire);

/* That of complex128 has the real primitives too, on one lane. */
const tni_repertoire *tni_repertoire_of(tni_compute type);

#endif
