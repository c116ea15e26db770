#include "names.h"

#include "number.h"
#include "package.h"

#include <string.h>

bool tnpy_is_axis_name(PyObject *object) {
  return object == Py_Ellipsis || PyUnicode_Check(object) || tnpy_is_axis_class(object);
}

/* Raises `error`, if there is one, and releases it. */
static bool succeeded(const char *context, tn_error *error) {
  if (!error) return true;
  tnpy_raise(tn_error_status(error), "%s: %s", context, tn_error_message(error));
  tn_error_release(error);
  return false;
}

bool tnpy_axis_read(const char *context, PyObject *object, int64_t *axis) {
  if (tnpy_is_axis_class(object)) {
    PyObject *name = PyType_GetName((PyTypeObject *)object);
    bool read = name && tnpy_axis_read(context, name, axis);
    Py_XDECREF(name);
    return read;
  }
  Py_ssize_t length = 3;
  const char *text = object == Py_Ellipsis ? "..." : PyUnicode_AsUTF8AndSize(object, &length);
  if (!text) return false;
  if (strlen(text) != (size_t)length) {
    tnpy_raise(TN_ERROR_VALUE, "%s: %R contains a null character", context, object);
    return false;
  }
  tn_error *error = NULL;
  tn_axis_of(text, axis, &error);
  return succeeded(context, error);
}

int32_t tnpy_axis_find(const char *context, const tn_tensor *tensor, PyObject *dim) {
  tn_value axis;
  bool is_name = PyUnicode_Check(dim) || tnpy_is_axis_class(dim);
  if (!is_name && !PyIndex_Check(dim)) {
    tnpy_raise_type(context, "an int or a name for dim", dim);
    return -1;
  }
  if (is_name ? !tnpy_axis_read(context, dim, &axis.integer)
              : !tnpy_number_read(context, dim, TN_INT64, &axis)) {
    return -1;
  }
  int32_t position;
  tn_error *error = NULL;
  tn_tensor_find_axis(tensor, axis.integer, &position, &error);
  return succeeded(context, error) ? position : -1;
}

PyObject *tnpy_names_of(const tn_tensor *tensor) {
  PyObject *names = PyTuple_New(tn_tensor_rank(tensor));
  for (int32_t axis = 0; names && axis < tn_tensor_rank(tensor); axis++) {
    PyObject *name = Py_BuildValue("z", tn_tensor_name(tensor, axis));
    if (!name || PyTuple_SetItem(names, axis, name) < 0) Py_CLEAR(names);
  }
  return names;
}
