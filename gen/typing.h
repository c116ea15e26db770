/* Derives the shape and dtype rules that the typed bindings and the schema state. */
#ifndef TENON_GEN_TYPING_H
#define TENON_GEN_TYPING_H

#include "lang/compiler.h"
#include "lang/typing.h"

/* One for each result of the entry; unknown for a result that is not surely one tensor. They do not
 * describe its in-place form, which returns the written tensor. */
const tni_typing *typings_of(tni_compiler *compiler, const tni_declaration *declaration);

#endif
