/* The steps of the gradient graph that tenon.autograd.Function records. */
#ifndef TNPY_FUNCTION_H
#define TNPY_FUNCTION_H

#include "stable_abi.h"

/* A tuple of `count` tensors, with None for NULL. */
PyObject *tnpy_tensor_tuple(tn_tensor *const *tensors, int32_t count);

bool tnpy_function_init(PyObject *module);

#endif
