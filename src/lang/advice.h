/* What to write in place of the habits of Python, PyTorch and C, and of what pages and word
 * processors put in. Each returns NULL if it has nothing to say. */
#ifndef TENON_LANG_ADVICE_H
#define TENON_LANG_ADVICE_H

#include <stdint.h>

/* For a character that the language lacks. */
const char *tni_character_advice(int32_t character);

/* For a word or symbol where it has no meaning. */
const char *tni_word_advice(const char *word);

/* For the name of a value, a type, a function, and a field or method. */
const char *tni_name_advice(const char *name);
const char *tni_type_advice(const char *name);
const char *tni_function_advice(const char *name);
const char *tni_field_advice(const char *name);

#define TNI_COMMENT_ADVICE "a comment starts with '#'"
#define TNI_SUBSCRIPT_ADVICE "for part of a tensor, write select(x, dim, i) or narrow(x, dim, i, n)"

#endif
