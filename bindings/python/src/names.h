/* The names of axes, which the library takes as ints. */
#ifndef TENON_PYTHON_NAMES_H
#define TENON_PYTHON_NAMES_H

#include "stable_abi.h"

/* Whether `object` is a str, or the ellipsis. */
bool tnpy_is_axis_name(PyObject *object);

/* Reads such an object. A failure's message starts with `context`. */
bool tnpy_axis_read(const char *context, PyObject *object, int64_t *axis);

/* The position among the axes of `tensor` of `dim`, which is an int or a name; or -1. */
int32_t tnpy_axis_find(const char *context, const tn_tensor *tensor, PyObject *dim);

/* A tuple, with None for an axis that has no name. */
PyObject *tnpy_names_of(const tn_tensor *tensor);

#endif
