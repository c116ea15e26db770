/* The table's names as Python callables: functions of a namespace, and methods of tensors. */
#ifndef TNPY_OPERATOR_H
#define TNPY_OPERATOR_H

#include "stable_abi.h"

PyObject *tnpy_function_object(const tn_op *op);

bool tnpy_operator_init(PyObject *module);

#endif
