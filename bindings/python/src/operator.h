/* The table's names as Python callables: functions of a namespace, and methods of tensors. */
#ifndef TNPY_OPERATOR_H
#define TNPY_OPERATOR_H

#include "stable_abi.h"

bool tnpy_operator_init(PyObject *module);

#endif
