#include "base/dtype.h"

#include <string.h>

static const struct {
  const char *full;
  const char *brief;
} names[TNI_DTYPE_END] = {
    {NULL, "?"},
    {"bool", "bool"},
    {"uint8", "u8"},
    {"int8", "i8"},
    {"int16", "i16"},
    {"int32", "i32"},
    {"int64", "i64"},
    {"float16", "f16"},
    {"bfloat16", "bf16"},
    {"float32", "f32"},
    {"float64", "f64"},
    {"complex64", "c64"},
    {"complex128", "c128"},
};

const char *tn_dtype_name(tn_dtype dtype) {
  return tni_is_dtype(dtype) ? names[dtype].full : NULL;
}

const char *tni_dtype_short_name(tn_dtype dtype) {
  return names[dtype].brief;
}

tn_dtype tni_dtype_named(const char *name) {
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    if (strcmp(name, names[dtype].full) == 0) return (tn_dtype)dtype;
  return TN_NO_DTYPE;
}

size_t tn_dtype_size(tn_dtype dtype) {
  return tni_is_dtype(dtype) ? (size_t)tni_element_bytes(dtype) : 0;
}

tn_dtype tn_dtype_promote(tn_dtype a, tn_dtype b) {
  if (!tni_is_dtype(a) || !tni_is_dtype(b)) return TN_NO_DTYPE;
  tn_dtype low = a < b ? a : b;
  tn_dtype high = a < b ? b : a;
  /* The dtypes are numbered in order of promotion, but in three pairs neither holds the other. */
  if (low == TN_UINT8 && high == TN_INT8) return TN_INT16;
  if (low == TN_FLOAT16 && high == TN_BFLOAT16) return TN_FLOAT32;
  if (low == TN_FLOAT64 && high == TN_COMPLEX64) return TN_COMPLEX128;
  return high;
}
