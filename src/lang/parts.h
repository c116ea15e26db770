/* Parts: the private entries that the front end cuts out of a user's entry. */
#ifndef TENON_LANG_PARTS_H
#define TENON_LANG_PARTS_H

#include "lang/compiler.h"

/* Copies expressions of one entry into another. */
typedef struct tni_transplant {
  tni_compiler *compiler;
  tni_entry *entry;
  tni_list originals, copies; /* the leaves, and the lets that have been copied */
} tni_transplant;

/* Whether two expressions are the same parameter, result, gradient or the like, or one node. */
bool tni_same_value(const tni_expr *a, const tni_expr *b);

/* The literal that `expr` is or names; otherwise NULL. */
const tni_expr *tni_literal_behind(const tni_expr *expr);

/* A call that gives a tensor, with the first `count` arguments; a NULL is left at its default. */
const tni_expr *tni_make_call(tni_compiler *compiler, const tni_entry *callee,
                              const tni_expr *const *args, int32_t count, const tni_place *place);

/* Parameter `slot` of `entry`, as an expression. */
const tni_expr *tni_make_param(tni_compiler *compiler, const tni_entry *entry, int32_t slot,
                               const tni_place *place);

/* Declares a part of `owner` that gives a tensor, and has as yet no parameter or case. */
tni_declaration *tni_new_part(tni_compiler *compiler, const tni_declaration *owner);

/* Adds a parameter to a part, and returns it as an expression. */
const tni_expr *tni_add_param(tni_compiler *compiler, tni_declaration *part, tni_param param);

/* Gives an entry a copy of `count` cases. Its kind is that of the last. */
void tni_set_cases(tni_compiler *compiler, tni_entry *entry, const tni_case *cases, int32_t count);

/* Has `copy` stand for `leaf` from now on. */
void tni_replace(tni_transplant *transplant, const tni_expr *leaf, const tni_expr *copy);

const tni_expr *tni_transplant_expr(tni_transplant *transplant, const tni_expr *expr);

#endif
