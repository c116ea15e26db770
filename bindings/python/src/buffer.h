/* Tensors from objects with Python's buffer protocol, such as NumPy's arrays. */
#ifndef TNPY_BUFFER_H
#define TNPY_BUFFER_H

#include "dtype.h"

/* TNPY_UNKNOWN_KIND unless the items are single numbers. */
tnpy_kind tnpy_buffer_kind(const Py_buffer *view);

/* Shares the memory of `object` if that is possible, and otherwise copies it. */
tn_tensor *tnpy_from_buffer(const char *context, PyObject *object);

bool tnpy_buffer_init(PyObject *module);

#endif
