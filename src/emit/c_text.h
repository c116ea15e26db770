/* Literals and comments in generated C. Whatever bytes they are given stay text. */
#ifndef TENON_EMIT_C_TEXT_H
#define TENON_EMIT_C_TEXT_H

#include "base/text.h"

#define OUT tni_text_add

/* `text` as a string literal, and as the inside of a comment, on one line. */
void tni_emit_string(tni_text *out, const char *text);
void tni_emit_comment_text(tni_text *out, const char *text);

/* An expression of type double. */
void tni_emit_double(tni_text *out, double value);

/* Overwrites whatever cannot be part of an identifier with underscores. */
const char *tni_to_identifier(char *name);

#endif
