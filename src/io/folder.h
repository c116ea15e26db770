/* Finding the weights in a model's folder. */
#ifndef TENON_IO_FOLDER_H
#define TENON_IO_FOLDER_H

#include "base/error.h"

/* Adds to `path` that of the file to open. Fails if there is none, or no telling which. */
tn_error *tni_find_model(const char *folder, tni_text *path);

#endif
