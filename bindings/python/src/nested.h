/* Tensors from nested sequences of numbers. */
#ifndef TNPY_NESTED_H
#define TNPY_NESTED_H

#include "stable_abi.h"

/* Whether `object` is a sequence that makes an axis: not text, a number or a tensor. */
bool tnpy_is_nested(PyObject *object);

/* A tensor of a number or of nested sequences. TN_NO_DTYPE infers the dtype as PyTorch does. */
tn_tensor *tnpy_from_nested(const char *context, PyObject *data, tn_dtype dtype);

bool tnpy_nested_init(PyObject *module);

#endif
