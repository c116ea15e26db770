/* The generated modules of the Haskell package: one for each namespace and dialect. */
#ifndef TENON_GEN_HASKELL_HASKELL_H
#define TENON_GEN_HASKELL_HASKELL_H

#include "emit/c_text.h"
#include "lang/compiler.h"

/* "nn.functional.gelu" is in "Tenon.NN.Functional". */
const char *haskell_module_of(tni_compiler *compiler, const char *name);

/* The overload `value` of "scatter_" is "scatterValue_". */
const char *haskell_function_of(tni_compiler *compiler, const tni_binding *binding);

/* `text` as a string literal; and as Haddock prose, on one line of a comment. */
void emit_haskell_string(tni_text *out, const char *text);
void emit_haddock(tni_text *out, const char *text);

/* How many leading parameters are a function's arguments. The rest are keywords. */
int32_t haskell_arity_of(const tni_entry *entry);

/* The function without keywords, and the primed one with them, as far as they exist. */
void emit_haskell_functions(tni_text *out, tni_compiler *compiler, const tni_binding *binding);

#endif
