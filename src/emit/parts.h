/* What every target emits from: an entry's formulas as programs, and what else it is made of. */
#ifndef TENON_EMIT_PARTS_H
#define TENON_EMIT_PARTS_H

#include "lang/formula.h"

/* A copy of `entry` with its formulas lowered afresh, since a built-in one keeps only their
 * expressions. Only its `entry` and `formulas` are filled in. */
tni_declaration *tni_lower_again(tni_compiler *compiler, const tni_entry *entry);

/* Adds `entry` to `parts` unless it is there, and then the private entries that it leads to. */
void tni_gather_parts(tni_compiler *compiler, const tni_entry *entry, tni_list *parts);

/* "a reduction", "native code", "a composite of flip and part 1". A private callee goes by its
 * position in `parts`, if it is there, since a fused chain has no name of its own. */
const char *tni_makeup_of(tni_compiler *compiler, const tni_entry *entry, const tni_case *form,
                          const tni_list *parts);

/* The expression of a formula, and the parameter whose gradient it is, or TNI_NO_PARAM. */
const tni_expr *tni_formula_expr(const tni_entry *entry, const tni_formula *formula,
                                 int32_t *param);

#endif
