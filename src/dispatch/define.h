/* Compiling a user's text against the operators that the library has by now. */
#ifndef TENON_DISPATCH_DEFINE_H
#define TENON_DISPATCH_DEFINE_H

#include "lang/compiler.h"

/* What the `known` of a compiler is set to. */
extern const tni_known tni_known_operators;

/* As tn_define_source. `task`, if any, runs on the lowered entries before they are made runnable,
 * and may reject them. */
tn_error *tni_define(tni_source source, tni_compiler_task *task, void *context, const tn_op **last);

/* The same where callbacks serve the last entry. `task` gives them to it. */
tn_error *tni_define_served(tni_source source, tni_compiler_task *task, void *context,
                            const tn_op **last);

#endif
