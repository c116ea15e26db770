/* The steps of the gradient graph that tenon.autograd.Function records. */
#ifndef TNPY_FUNCTION_H
#define TNPY_FUNCTION_H

#include "stable_abi.h"

bool tnpy_function_init(PyObject *module);

#endif
