/* What the extension takes from the package's Python modules. */
#ifndef TNPY_PACKAGE_H
#define TNPY_PACKAGE_H

#include "stable_abi.h"

PyObject *tnpy_import(const char *module, const char *name);

/* Raises the exception of tenon.errors that stands for `status`, with a message formatted as by
 * PyErr_Format. Like the next two, returns NULL. */
void *tnpy_raise(tn_status status, const char *format, ...);

/* Clears the exception that is set, and gives an error that carries it. */
tn_error *tnpy_take_exception(void);

/* A tn_deleter for a reference to an object, which any thread may call. */
void tnpy_release_object(void *object);

/* Raises `error`, or the exception that it carries, and releases it. */
void *tnpy_raise_error(tn_error *error);

/* Raises "<context>: expected <expected>, got <the type of object>". */
void *tnpy_raise_type(const char *context, const char *expected, PyObject *object);

/* Passes a real tensor on. Raises and releases an error tensor. */
tn_tensor *tnpy_checked(tn_tensor *tensor);

/* The tenon.Size of `sizes`, and their plain tuple. */
PyObject *tnpy_size_new(tn_ints sizes);
PyObject *tnpy_int_tuple(tn_ints ints);

/* Whether `object` is a device, layout or memory format, which operators take by its `_name`. */
bool tnpy_is_named(PyObject *object);

/* Whether `object` is a subclass of tenon.Axis, which operators take by its `__name__`. */
bool tnpy_is_axis_class(PyObject *object);

bool tnpy_package_init(void);

#endif
