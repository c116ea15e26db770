/* Reading a tn_value whose type the table has settled. */
#ifndef TENON_TENSOR_UNPACK_H
#define TENON_TENSOR_UNPACK_H

#include "tensor/scalar.h"

static inline tn_tensor *tni_as_tensor(tn_value value) {
  return value.tag == TN_TAG_TENSOR ? value.tensor : NULL;
}

static inline tn_dtype tni_as_dtype(tn_value value) {
  return value.tag == TN_TAG_DTYPE ? (tn_dtype)value.integer : TN_NO_DTYPE;
}

static inline const char *tni_as_string(tn_value value) {
  return value.tag == TN_TAG_STRING ? value.string : NULL;
}

static inline tn_generator *tni_as_generator(tn_value value) {
  return value.tag == TN_TAG_GENERATOR ? value.generator : NULL;
}

static inline int64_t tni_as_int(tn_value value) {
  return value.integer;
}

static inline tn_ints tni_as_ints(tn_value value) {
  return (tn_ints){value.ints, value.count};
}

static inline tn_floats tni_as_floats(tn_value value) {
  return (tn_floats){value.floats, value.count};
}

static inline tn_tensors tni_as_tensors(tn_value value) {
  return (tn_tensors){value.tensors, value.count};
}

static inline bool tni_is_list(tn_value value) {
  return value.tag >= TN_TAG_INTS;
}

/* The tensors that `*value` holds, of which any may be NULL: one, a list of them, or none. */
static inline tn_tensors tni_tensors_in(const tn_value *value) {
  if (value->tag == TN_TAG_TENSOR) return (tn_tensors){&value->tensor, 1};
  return value->tag == TN_TAG_TENSORS ? tni_as_tensors(*value) : (tn_tensors){NULL, 0};
}

#endif
