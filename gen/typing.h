/* Derives the shape and dtype rules that the typed bindings and the schema state. */
#ifndef TENON_GEN_TYPING_H
#define TENON_GEN_TYPING_H

#include "lang/compiler.h"
#include "lang/typing.h"

/* One for each result of the entry; unknown for a result that is not surely one tensor. They do not
 * describe its in-place form, which returns the written tensor. */
const tni_typing *typings_of(tni_compiler *compiler, const tni_declaration *declaration);

/* Derives them for every entry, so that its schema has them. */
void derive_typings(tni_compiler *compiler);

bool is_same_shape(tni_shape_typing a, tni_shape_typing b);

/* The two halves, from the cases of an entry alone. */
tni_shape_typing derive_shape(tni_compiler *compiler, const tni_entry *entry, int32_t result);
tni_dtype_typing derive_dtype(tni_compiler *compiler, const tni_entry *entry, int32_t result);

/* What the halves share. An expression is looked at behind its lets. */

/* The parameter that `expr` is, or TNI_NO_PARAM. */
int32_t param_of(const tni_expr *expr);

/* What `call` passes for parameter `at` of its callee, which may be that one's default. */
const tni_expr *argument_of(tni_compiler *compiler, const tni_expr *call, int32_t at);

/* Whether `expr` takes one of two arms as a whole, and not element by element. */
bool is_branch(const tni_expr *expr);

/* If `expr` is one result of a call that writes nothing: that call, with the result's typing in
 * `typing`. Otherwise NULL. */
const tni_expr *call_behind(tni_compiler *compiler, const tni_expr *expr, tni_typing *typing);

/* Result `index` of a composite case, or NULL if it is not written as an expression. */
const tni_expr *result_of(tni_compiler *compiler, const tni_entry *entry, const tni_case *form,
                          int32_t index);

/* Whether `native` calls the C function `name`. */
bool is_call_of(tni_native native, const char *name);

#endif
