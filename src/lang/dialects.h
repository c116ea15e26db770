/* How the entries of a dialect take their arguments, where that is not as the core's do. */
#ifndef TENON_LANG_DIALECTS_H
#define TENON_LANG_DIALECTS_H

#include <stdbool.h>

/* Whether the entry of that name converts what it is given, as its framework does: it reads an
 * attribute from text, and a sparse tensor that it has no form for as a dense copy. */
bool tni_converts_arguments(const char *name);

#endif
