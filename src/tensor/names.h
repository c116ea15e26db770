/* The names of axes and of symbolic sizes, interned so that they compare as numbers. */
#ifndef TENON_TENSOR_NAMES_H
#define TENON_TENSOR_NAMES_H

#include <stdint.h>

#include "base/error.h"

/* Zero is no name. Names live as long as the process. */
typedef uint16_t tni_name;

tn_error *tni_name_intern(const char *text, tni_name *name);
const char *tni_name_text(tni_name name);

#endif
