/* Chains: pointwise steps of a composite that one formula may replace.
 *
 * Single operators promote dtypes at every step, and a formula only once. So a fused entry keeps
 * the steps as its first case, with a description from which dispatch works out each step's dtype.
 * The formula runs only where it gives what the steps would, rounding aside. */
#ifndef TENON_LANG_CHAIN_H
#define TENON_LANG_CHAIN_H

#include "lang/compiler.h"

enum {
  TNI_MAX_LEAVES = TNI_MAX_OPERANDS - 2, /* a gradient also reads `grad` and `result` */
  TNI_MAX_LINKS = 256,
  /* Values are numbered: a literal by its tag, then the leaves, then the links. */
  TNI_FIRST_LEAF = TN_TAG_COMPLEX + 1,
  TNI_FIRST_LINK = TNI_FIRST_LEAF + TNI_MAX_LEAVES
};

/* One step. */
typedef struct tni_link {
  tni_dtype_set dtypes;
  uint8_t rule;
  bool refuses_bools;
  uint16_t masks;   /* the inputs that must be bool tensors, and take no part in promotion */
  uint32_t numbers; /* the literals and leaves, other than inputs, that may take part in it */
  uint16_t input_count, inputs[TNI_MAX_OPERANDS];
} tni_link;

typedef struct tni_chain {
  tni_list leaves;   /* parameters, and numbers that are computed once */
  tni_list links;    /* each after its inputs */
  tni_list guards;   /* the checks of the steps, which all must hold */
  tni_list compared; /* the leaves and literals that a test reads */
  uint8_t rule;      /* for the formula */
} tni_chain;

/* Whether `expr` can be a link. */
bool tni_is_link(tni_compiler *compiler, const tni_expr *expr);

/* Whether a link gives bools. */
bool tni_is_test(tni_compiler *compiler, const tni_expr *link);

/* `formula` is of `entry`, and has only links, lets of links, literals and leaves. */
const tni_chain *tni_describe_chain(tni_compiler *compiler, tni_entry *entry,
                                    const tni_expr *formula);

/* The operator that `//` or `%` stands for, as a call; any other expression as it is. */
const tni_expr *tni_spell_out_division(tni_compiler *compiler, const tni_expr *expr);

#endif
