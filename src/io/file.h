/* Opening and reading files of tensors, for code inside the library. Messages name the file. */
#ifndef TENON_IO_FILE_H
#define TENON_IO_FILE_H

#include "io/format.h"

tn_error *tni_file_open(const char *path, tn_file_options options, tn_file **file);
tn_error *tni_file_read(tn_file *file, const char *name, tn_tensor **tensor);

/* Fails if the path that the public `function` was given is NULL or empty. */
tn_error *tni_check_path(const char *function, const char *path);

#endif
