/* Checking: resolves names and overloads, and gives every expression its type. */
#ifndef TENON_LANG_CHECK_H
#define TENON_LANG_CHECK_H

#include "lang/compiler.h"

typedef struct tni_checker {
  tni_compiler *compiler;
  tni_entry *entry;
  tni_list visible;     /* expressions with names; a later one hides an earlier */
  uint32_t used_params; /* those mentioned so far */
  bool in_formula;      /* whether this case is pointwise, a reduction or a scan */
} tni_checker;

/* What `name` stands for here, or NULL. */
const tni_expr *tni_visible(const tni_checker *checker, const char *name);

const tni_expr *tni_check_expr(tni_checker *checker, const tni_expr *expr);

/* The same, for an expression that must be able to have one of `types`. `role` says what it is. */
const tni_expr *tni_check_as(tni_checker *checker, const tni_expr *expr, tni_types types,
                             const char *role);

const tni_expr *tni_check_call(tni_checker *checker, const tni_expr *call);

/* What a call of `OPERATOR.backward.PARAMETER` stands for, or NULL if `call` is none such. */
const tni_expr *tni_check_borrowed_backward(tni_checker *checker, const tni_expr *call);

/* Chooses the entry for `call`, which is `written` with its arguments checked. */
const tni_expr *tni_resolve_call(tni_checker *checker, const tni_expr *call,
                                 const tni_expr *written);

/* The value of `operand`, computed once, in a new local of `entry`. */
tni_expr *tni_make_let(tni_compiler *compiler, tni_entry *entry, const char *name,
                       const tni_expr *operand);

/* Item `index` of a list of `types`. */
const tni_expr *tni_make_index(tni_compiler *compiler, const tni_expr *list, int32_t index);

/* Puts the arguments of `call` in the order of the parameters, with NULL for a default. Returns why
 * they do not fit, or NULL. */
const char *tni_arrange_arguments(tni_compiler *compiler, const tni_entry *entry,
                                  const tni_expr *call, const tni_expr **arranged);

/* Why the signature does not go with `clauses`, which have a kind; or NULL. */
const char *tni_unfit_signature(const tni_entry *entry, const tni_clauses *clauses);

/* Refuses a literal string that is not among an enum's values. */
void tni_check_choice(tni_compiler *compiler, const tni_param *param, const tni_expr *expr);

#endif
