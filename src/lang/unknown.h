/* Refusing a name that means nothing where it stands, with what may have been meant. */
#ifndef TENON_LANG_UNKNOWN_H
#define TENON_LANG_UNKNOWN_H

#include "base/spelling.h"
#include "lang/check.h"

/* Words to end a cause with: `advice` unless that is NULL, or else the guess, or else none. */
tni_phrase tni_hint(const char *advice, const tni_guess *guess);
tni_phrase tni_suggest_param(const tni_entry *entry, const char *name);
tni_phrase tni_suggest_operator(const char *misused);
tni_phrase tni_suggest_result(const tni_expr *misfit);
tni_phrase tni_suggest_choice(const tni_param *param, const char *value);

/* `field` is the word after the name and a dot, or NULL. `otherwise` is advice for when there is
 * none better, or NULL. */
_Noreturn void tni_refuse_name(tni_checker *checker, const tni_expr *name, const char *field,
                               const char *otherwise);

/* `results` is the entry whose several results `subject` is, or NULL. */
_Noreturn void tni_refuse_field(tni_checker *checker, const tni_expr *field,
                                const tni_expr *subject, const tni_entry *results);

_Noreturn void tni_refuse_operator(tni_checker *checker, const tni_expr *call);
_Noreturn void tni_refuse_primitive(tni_compiler *compiler, const tni_expr *call);
_Noreturn void tni_refuse_method(tni_compiler *compiler, const tni_place *place,
                                 const char *subject, const char *method);
_Noreturn void tni_refuse_as_literal(tni_compiler *compiler, const tni_expr *expr,
                                     const char *wanted);

/* Refuses a keyword of `call` that no overload has. */
void tni_check_keywords(tni_compiler *compiler, const tn_op *op, const tni_expr *call);

#endif
