/* What a reduction or scan relies on in its `combine`, tried on a few numbers. */
#ifndef TENON_DISPATCH_LAWS_H
#define TENON_DISPATCH_LAWS_H

#include "lang/compiler.h"

/* Rejects a combine whose result would depend on how the elements are shared out. The declaration
 * must be runnable. */
void tni_check_laws(tni_compiler *compiler, const tni_declaration *declaration);

/* The same for an `init` that only a call gives. A reduction may take it in any number of times. */
tn_error *tni_check_init(const tni_case *form, tni_compute type, tn_value init);

#endif
