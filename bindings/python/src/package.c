#include "package.h"

#include "sizes.h"

#include <stdarg.h>

static PyObject *exception_for_status;
static PyObject *size_type;
static PyObject *named_type;
static PyObject *axis_type;

PyObject *tnpy_import(const char *module, const char *name) {
  PyObject *imported = PyImport_ImportModule(module);
  if (!imported) return NULL;
  PyObject *attribute = PyObject_GetAttrString(imported, name);
  Py_DECREF(imported);
  return attribute;
}

void *tnpy_raise(tn_status status, const char *format, ...) {
  PyErr_Clear();
  PyObject *exception = PyObject_CallFunction(exception_for_status, "i", (int)status);
  if (!exception) return NULL;
  va_list arguments;
  va_start(arguments, format);
  PyErr_FormatV(exception, format, arguments);
  va_end(arguments);
  Py_DECREF(exception);
  return NULL;
}

void tnpy_release_object(void *object) {
  if (!Py_IsInitialized()) return;
  PyGILState_STATE state = PyGILState_Ensure();
  Py_DECREF((PyObject *)object);
  PyGILState_Release(state);
}

tn_error *tnpy_take_exception(void) {
  PyObject *type;
  PyObject *exception;
  PyObject *traceback;
  PyErr_Fetch(&type, &exception, &traceback);
  PyErr_NormalizeException(&type, &exception, &traceback);
  if (traceback) PyException_SetTraceback(exception, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  PyObject *words = PyObject_Repr(exception);
  const char *message = words ? PyUnicode_AsUTF8AndSize(words, NULL) : NULL;
  PyErr_Clear();
  tn_error *error = tn_error_with_payload(TN_ERROR_CALLBACK, message ? message : "an exception",
                                          exception, tnpy_release_object);
  Py_XDECREF(words);
  return error;
}

void *tnpy_raise_error(tn_error *error) {
  PyObject *exception = tn_error_payload(error, tnpy_release_object);
  if (exception) {
    PyErr_Restore(Py_NewRef((PyObject *)Py_TYPE(exception)), Py_NewRef(exception),
                  PyException_GetTraceback(exception));
  } else {
    tnpy_raise(tn_error_status(error), "%s", tn_error_message(error));
  }
  tn_error_release(error);
  return NULL;
}

void *tnpy_raise_type(const char *context, const char *expected, PyObject *object) {
  PyObject *name = PyType_GetName(Py_TYPE(object));
  if (!name) return NULL;
  tnpy_raise(TN_ERROR_ARGUMENT, "%s: expected %s, got %U", context, expected, name);
  Py_DECREF(name);
  return NULL;
}

tn_tensor *tnpy_checked(tn_tensor *tensor) {
  const tn_error *error = tn_tensor_error(tensor);
  if (!error) return tensor;
  tnpy_raise(tn_error_status(error), "%s", tn_error_message(error));
  tn_release(tensor);
  return NULL;
}

PyObject *tnpy_int_tuple(tn_ints ints) {
  PyObject *tuple = PyTuple_New(ints.count);
  for (int32_t i = 0; tuple && i < ints.count; i++) {
    PyObject *item = tnpy_size_object(ints.data[i]);
    if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

PyObject *tnpy_size_new(tn_ints sizes) {
  PyObject *tuple = tnpy_int_tuple(sizes);
  if (!tuple) return NULL;
  PyObject *size = PyObject_CallFunctionObjArgs(size_type, tuple, NULL);
  Py_DECREF(tuple);
  return size;
}

bool tnpy_is_named(PyObject *object) {
  return PyObject_TypeCheck(object, (PyTypeObject *)named_type);
}

bool tnpy_is_axis_class(PyObject *object) {
  return PyType_Check(object) && object != axis_type &&
         PyType_IsSubtype((PyTypeObject *)object, (PyTypeObject *)axis_type);
}

bool tnpy_package_init(void) {
  exception_for_status = tnpy_import("tenon.errors", "_for_status");
  if (!exception_for_status) return false;
  size_type = tnpy_import("tenon._size", "Size");
  if (!size_type) return false;
  axis_type = tnpy_import("tenon._axis", "Axis");
  if (!axis_type) return false;
  named_type = tnpy_import("tenon._named", "Named");
  return named_type != NULL;
}
