/* tenon.dtype, of which there is one object for each element type. */
#ifndef TNPY_DTYPE_H
#define TNPY_DTYPE_H

#include "stable_abi.h"

/* With a size, a kind makes a dtype. The numbers are DLPack's type codes. */
typedef enum tnpy_kind {
  TNPY_UNKNOWN_KIND = -1,
  TNPY_SIGNED = 0,
  TNPY_UNSIGNED = 1,
  TNPY_FLOAT = 2,
  TNPY_BFLOAT = 4,
  TNPY_COMPLEX = 5,
  TNPY_BOOL = 6
} tnpy_kind;

tnpy_kind tnpy_dtype_kind(tn_dtype dtype);

/* TN_NO_DTYPE, with no exception, if Tenon has none such. */
tn_dtype tnpy_dtype_of_kind(int kind, size_t bytes);

/* The dtype that holds the Python numbers for `dtype`: bool, int64, float64 or complex128. */
tn_dtype tnpy_dtype_widened(tn_dtype dtype);

/* What a tenon.dtype or one of the types bool, int, float and complex means. For anything else,
 * TN_NO_DTYPE, with no exception. */
tn_dtype tnpy_dtype_read(PyObject *object);

PyObject *tnpy_dtype_object(tn_dtype dtype);

bool tnpy_dtype_init(PyObject *module);

#endif
