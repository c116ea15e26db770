/* What stands between the brackets of x[...], read into plain values. */
#ifndef TNPY_SUBSCRIPT_H
#define TNPY_SUBSCRIPT_H

#include "stable_abi.h"

/* Enough to select every axis, and then to add as many. */
enum { TNPY_MAX_INDICES = 4 * TN_MAX_RANK };

typedef enum tnpy_index_kind {
  TNPY_INDEX_INTEGER,
  TNPY_INDEX_SLICE,
  TNPY_INDEX_NEW_AXIS,
  TNPY_INDEX_ELLIPSIS,
  TNPY_INDEX_TENSOR /* positions, or a mask; a bool is a mask without axes */
} tnpy_index_kind;

typedef struct tnpy_index {
  tnpy_index_kind kind;
  int64_t start; /* also the integer; for a tensor, how many axes it covers */
  int64_t end;
  int64_t step;
  bool is_symbolic; /* a bound of a slice is */
} tnpy_index;

typedef struct tnpy_subscript {
  tnpy_index indices[TNPY_MAX_INDICES];
  int count;
  int consumed_axes; /* by integers, slices and tensors */
  int tensor_count;
  tn_tensor *tensors[TNPY_MAX_INDICES]; /* in the order of their indices */
} tnpy_subscript;

/* The caller releases the subscript, failure or not. */
bool tnpy_subscript_read(tnpy_subscript *subscript, PyObject *key);
void tnpy_subscript_release(tnpy_subscript *subscript);

#endif
