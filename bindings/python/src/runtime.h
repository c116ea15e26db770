/* Settings and counters of the whole process. */
#ifndef TNPY_RUNTIME_H
#define TNPY_RUNTIME_H

#include "stable_abi.h"

bool tnpy_runtime_init(PyObject *module);

#endif
