/* Tensors in files. What is wrong with a file has the status TN_ERROR_FILE, and a message that
 * starts with its path. */
#ifndef TENON_FILES_H
#define TENON_FILES_H

#include <tenon/tensor.h>

/* Reads the array of a NumPy .npy file, which may be a pipe: any version of the format, either byte
 * order, and every dtype that both Tenon and NumPy have. An array in Fortran order keeps its
 * strides. Nothing in the file is executed, and memory is taken only for data that is there. */
TN_API tn_tensor *tn_load_npy(const char *path);

/* Writes `tensor` as a .npy file, without its axis names. The format has no bfloat16.
 *
 * The file appears whole or not at all: until then, and after a failure, one that was at `path`
 * stays as it was. The new file takes over its permissions. A symbolic link is followed, and a pipe
 * or device is simply written to. Like other writes, this does nothing in a scope that has failed.
 * A failure is stored in `*error` for the caller to release, or recorded on the scope if `error` is
 * NULL. */
TN_API tn_status tn_save_npy(const tn_tensor *tensor, const char *path, tn_error **error);

#endif
