/* What every target emits from: an entry's formulas as programs, and what else it is made of. */
#ifndef TENON_EMIT_PARTS_H
#define TENON_EMIT_PARTS_H

#include "lang/formula.h"

/* A copy of `entry` with its formulas lowered afresh, since a built-in one keeps only their
 * expressions. Only its `entry` and `formulas` are filled in. */
tni_declaration *tni_lower_again(tni_compiler *compiler, const tni_entry *entry);

/* The entries that a case calls as operators, gradients included, rather than within a formula. */
tni_list tni_callees_of(tni_compiler *compiler, const tni_entry *entry, const tni_case *form);

/* Adds `entry` to `parts` unless it is there, and then the private entries that it leads to. */
void tni_gather_parts(tni_compiler *compiler, const tni_entry *entry, tni_list *parts);

/* "a reduction", "a composite of add and mul", "native, ..." */
const char *tni_makeup_of(tni_compiler *compiler, const tni_entry *entry, const tni_case *form);

/* The expression of a formula, and the parameter whose gradient it is, or TNI_NO_PARAM. */
const tni_expr *tni_formula_expr(const tni_entry *entry, const tni_formula *formula,
                                 int32_t *param);

#endif
