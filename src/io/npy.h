/* NumPy's .npy format, alone or as a member of an archive: a magic string, a version, the length of
 * the header, the header, and the elements. */
#ifndef TENON_IO_NPY_H
#define TENON_IO_NPY_H

#include "io/format.h"

extern const tni_format tni_npy_format, tni_npz_format;

#define TNI_NPY_MAGIC "\x93NUMPY"
enum { TNI_NPY_MAGIC_BYTES = sizeof TNI_NPY_MAGIC - 1 };

/* The name of a .npy file's array: what NumPy calls the first that has none. */
#define TNI_NPY_NAME "arr_0"

/* Either a whole file, or a member of an archive. */
typedef struct tni_npy_file {
  const tni_raw_file *raw;
  tni_archive *archive;
  int64_t member;
} tni_npy_file;

/* Checks the header against the size of `npy`, and lists the array in `file`. */
tn_error *tni_npy_list(tni_npy_file npy, tn_file *file, const char *name);

tn_error *tni_npy_read(tni_npy_file npy, bool mappable, tn_tensor **tensor);

/* All that comes before the elements. */
typedef struct tni_npy_start {
  char bytes[512]; /* enough for the most axes, of 19 digits each */
  size_t length;
} tni_npy_start;

tn_error *tni_npy_print_start(const tni_spec *spec, tni_npy_start *start);

#endif
