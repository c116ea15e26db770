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
  TNPY_INDEX_BOOL,
  TNPY_INDEX_POSITIONS /* a list or 1-D tensor of integers */
} tnpy_index_kind;

typedef struct tnpy_index {
  tnpy_index_kind kind;
  int64_t start; /* also the integer, or the bool */
  int64_t end;
  int64_t step;
} tnpy_index;

typedef struct tnpy_subscript {
  tnpy_index indices[TNPY_MAX_INDICES];
  int count;
  int consumed_axes; /* by integers, slices and positions */
  bool has_bool;
  tn_tensor *positions; /* of the one such index, or NULL; the caller releases it, failure or not */
} tnpy_subscript;

bool tnpy_subscript_read(tnpy_subscript *subscript, PyObject *key);

#endif
