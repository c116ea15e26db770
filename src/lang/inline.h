/* Calls of pointwise entries within formulas: choosing the case, and putting in the arguments. */
#ifndef TENON_LANG_INLINE_H
#define TENON_LANG_INLINE_H

#include "lang/compiler.h"

/* 1 or 0 if the literals in `condition` decide it, and otherwise -1. */
int tni_decide(const tni_expr *condition);

/* What stands for the callee's parameters, its result and the result's gradient. */
typedef struct tni_substitution {
  tni_compiler *compiler;
  tni_entry *owner; /* gets a local for each let that is copied; NULL if none will be evaluated */
  const tni_place *place;
  const tni_expr *params[TNI_MAX_PARAMS];
  const tni_expr *result, *grad;
  tni_list originals, copies; /* of lets */
} tni_substitution;

/* Fills in `params` from `call`. */
void tni_bind_arguments(tni_substitution *substitution, const tni_expr *call);

/* As tni_decide, for whether a case of the callee holds. */
int tni_decide_case(tni_substitution *substitution, const tni_case *form);

/* Binds the arguments, and returns the case that they select. */
const tni_case *tni_prepare_inlining(tni_substitution *substitution, const tni_expr *call);

const tni_expr *tni_substitute(tni_substitution *substitution, const tni_expr *expr);

#endif
