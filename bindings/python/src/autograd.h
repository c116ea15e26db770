/* The backward pass and the grad mode. */
#ifndef TNPY_AUTOGRAD_H
#define TNPY_AUTOGRAD_H

#include "stable_abi.h"

bool tnpy_autograd_init(PyObject *module);

#endif
