/* Numbers and named constants, as they are written. */
#ifndef TENON_LANG_CONSTANTS_H
#define TENON_LANG_CONSTANTS_H

#include "base/spelling.h"
#include "lang/compiler.h"

const tni_expr *tni_read_number(tni_compiler *compiler, const tni_token *token);

/* Whether `name` is one such as `true`, `pi` or a dtype. */
bool tni_names_constant(const char *name, tn_value *value);
void tni_consider_constants(tni_guess *guess);

/* The value of a literal, or of a flat list of numbers. */
tn_value tni_constant_value(tni_compiler *compiler, const tni_expr *expr);

#endif
