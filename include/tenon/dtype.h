/* Element types. */
#ifndef TENON_DTYPE_H
#define TENON_DTYPE_H

#include <stddef.h>
#include <tenon/export.h>

typedef enum tn_dtype {
  TN_NO_DTYPE = 0, /* an optional dtype that is absent */
  TN_BOOL = 1,
  TN_UINT8 = 2,
  TN_INT8 = 3,
  TN_INT16 = 4,
  TN_INT32 = 5,
  TN_INT64 = 6,
  TN_FLOAT16 = 7,
  TN_BFLOAT16 = 8,
  TN_FLOAT32 = 9,
  TN_FLOAT64 = 10,
  TN_COMPLEX64 = 11,
  TN_COMPLEX128 = 12
} tn_dtype;

/* "float32" and so on; NULL if `dtype` is not one. */
TN_API const char *tn_dtype_name(tn_dtype dtype);

/* Bytes in one element; 0 if `dtype` is not one. */
TN_API size_t tn_dtype_size(tn_dtype dtype);

/* The dtype in which tensors of `a` and `b` are combined; TN_NO_DTYPE if either is not one. */
TN_API tn_dtype tn_dtype_promote(tn_dtype a, tn_dtype b);

#endif
