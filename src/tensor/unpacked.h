/* The layouts that can have a gradient, or be one. */
#ifndef TENON_TENSOR_UNPACKED_H
#define TENON_TENSOR_UNPACKED_H

#include "tensor/layout.h"
#include "tensor/sparse.h"

static inline tn_error *tni_check_unpacked(const tn_tensor *tensor, const char *subject) {
  return tni_is_sparse(tensor) ? NULL : tni_check_strided(tensor, subject);
}

#endif
