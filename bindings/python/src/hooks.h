/* Hooks on gradients, and recomputation: Python code that a backward pass runs. */
#ifndef TNPY_HOOKS_H
#define TNPY_HOOKS_H

#include "stable_abi.h"

bool tnpy_hooks_init(PyObject *module);

#endif
