/* Sizes that may not be numbers, which are tenon.SymInt in Python. */
#ifndef TNPY_SIZES_H
#define TNPY_SIZES_H

#include "stable_abi.h"

extern PyTypeObject *tnpy_symint_type;

static inline bool tnpy_is_symint(PyObject *object) {
  return Py_IS_TYPE(object, tnpy_symint_type);
}

/* A SymInt, or an integer tensor of one element on the meta device, which is an unknown size. */
bool tnpy_is_open_size(PyObject *object);

/* Reads such an object, or any integer. A failure's message starts with `context`. */
bool tnpy_size_read(const char *context, PyObject *object, int64_t *size);

/* An int, or a SymInt. */
PyObject *tnpy_size_object(int64_t size);

bool tnpy_sizes_init(PyObject *module);

#endif
