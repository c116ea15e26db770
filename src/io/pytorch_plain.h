/* Pickled values that hold no others, as JSON and as the text of metadata. */
#ifndef TENON_IO_PYTORCH_PLAIN_H
#define TENON_IO_PYTORCH_PLAIN_H

#include <jansson.h>

#include "io/pickle.h"

/* None, bools, numbers, text, bytes, dtypes and devices. */
bool tni_is_plain(const tni_pickled *value);

/* Whether `value` is text that a C string can hold as UTF-8. */
bool tni_is_clean_text(const tni_pickled *value);

/* The node of a plain value in a structure; NULL if there is no memory. */
json_t *tni_plain_node(const tni_pickled *value);

/* Whether `value` is plain, or a list, tuple or set of plain values, and has a text: bytes, complex
 * numbers and text that is not clean have none. */
bool tni_has_plain_text(const tni_pickled *value);

/* Returns false if there is no memory. */
bool tni_add_plain_text(tni_text *text, const tni_pickled *value);

#endif
