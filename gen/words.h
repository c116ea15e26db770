/* Looking at names, as the emitters of every language do. */
#ifndef TENON_GEN_WORDS_H
#define TENON_GEN_WORDS_H

#include <stdbool.h>

/* `name` without its namespace or dialect. */
const char *last_name(const char *name);

/* Whether `name` is one of `words`, each of which has a space on both sides. */
bool is_among(const char *words, const char *name);

#endif
