/* Dictionaries, for code inside the library. */
#ifndef TENON_TENSOR_DICT_H
#define TENON_TENSOR_DICT_H

#include <tenon/dict.h>

#include "base/error.h"

/* The error for a name that `dict` lacks, which suggests one that it has. */
tn_error *tni_no_such_tensor(const tn_dict *dict, const char *name);

#endif
