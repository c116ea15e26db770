/* Checked expressions, written back in the table's language for the comments of emitted code. */
#ifndef TENON_EMIT_PHRASE_H
#define TENON_EMIT_PHRASE_H

#include "lang/entry.h"

/* An expression of `entry`, with its lets written out. One that is too long ends in "...". */
tni_phrase tni_expr_phrase(const tni_entry *entry, const tni_case *form, const tni_expr *expr);

#endif
