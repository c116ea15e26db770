/* Numbers: Python's own, NumPy's scalars, and whatever else has __index__. */
#ifndef TNPY_NUMBER_H
#define TNPY_NUMBER_H

#include "stable_abi.h"

/* The dtype that a tensor made of `object` has. TN_NO_DTYPE, with no exception, if it is no number.
 */
tn_dtype tnpy_number_dtype(PyObject *object);

/* Reads a number as the bool, int, float or complex value that holds `dtype`. An integer past 64
 * bits raises an error that starts with `context`. */
bool tnpy_number_read(const char *context, PyObject *object, tn_dtype dtype, tn_value *value);

/* The Python number for a bool, int, float or complex value. */
PyObject *tnpy_number_object(tn_value value);

#endif
