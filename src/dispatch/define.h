/* Compiling a user's text against the operators that the library has by now. */
#ifndef TENON_DISPATCH_DEFINE_H
#define TENON_DISPATCH_DEFINE_H

#include "lang/compiler.h"

/* What the `known` of a compiler is set to. */
extern const tni_known tni_known_operators;

/* The same for a module, which sees only built-in operators. */
tni_known tni_known_to_modules(void);

typedef struct tni_definition {
  tni_list ops; /* the public ones, in order of name */
  const tn_op *last;
} tni_definition;

/* Makes the compiler's entries runnable, and gives their names, which are not yet registered.
 * `file` is blamed if there are none. */
tni_definition tni_complete_definition(tni_compiler *compiler, const char *file);

/* As tn_define_source. With a `task`, callbacks do the work of the last entry: the task runs on the
 * lowered entries to attach them to the compiler's `served`, and may reject them. */
tn_error *tni_define(tni_source source, tni_compiler_task *task, void *context, const tn_op **last);

#endif
