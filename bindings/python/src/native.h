/* Operators whose callbacks are Python functions. */
#ifndef TNPY_NATIVE_H
#define TNPY_NATIVE_H

#include "stable_abi.h"

bool tnpy_native_init(PyObject *module);

#endif
