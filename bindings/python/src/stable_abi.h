/* The two interfaces that the extension stands on. The build defines Py_LIMITED_API.
 *
 * Unless its comment says otherwise, a function here reports failure with NULL or false and a
 * Python exception, borrows its arguments, and returns a reference that the caller owns. */
#ifndef TNPY_STABLE_ABI_H
#define TNPY_STABLE_ABI_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

#include <tenon/core.h>

/* A PyMethodDef holds functions of every calling convention under one type. */
#define TNPY_METHOD(function) ((PyCFunction)(void (*)(void))(function))

#endif
