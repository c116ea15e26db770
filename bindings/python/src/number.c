#include "number.h"

#include "buffer.h"
#include "dtype.h"
#include "package.h"

/* A NumPy scalar is a buffer without axes, which tells its type without importing NumPy. Types that
 * Tenon lacks, such as uint32, take the widest of their kind. */
static tn_dtype scalar_buffer_dtype(PyObject *object) {
  Py_buffer view;
  if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) < 0) {
    PyErr_Clear();
    return TN_NO_DTYPE;
  }
  tnpy_kind kind = view.ndim == 0 ? tnpy_buffer_kind(&view) : TNPY_UNKNOWN_KIND;
  tn_dtype dtype = tnpy_dtype_of_kind(kind, (size_t)view.itemsize);
  PyBuffer_Release(&view);
  if (dtype) return dtype;
  switch (kind) {
  case TNPY_UNSIGNED: return TN_INT64;
  case TNPY_FLOAT: return TN_FLOAT64;
  case TNPY_COMPLEX: return TN_COMPLEX128;
  default: return TN_NO_DTYPE;
  }
}

tn_dtype tnpy_number_dtype(PyObject *object) {
  if (PyFloat_CheckExact(object)) return TN_FLOAT32;
  if (PyLong_CheckExact(object)) return TN_INT64;
  if (PyBool_Check(object)) return TN_BOOL;
  if (PyObject_CheckBuffer(object)) return scalar_buffer_dtype(object);
  if (PyFloat_Check(object)) return TN_FLOAT32;
  if (PyComplex_Check(object)) return TN_COMPLEX64;
  /* Tensors, ours or another library's, have __index__ too, but can be subscripted. */
  if (PyIndex_Check(object) && !PyMapping_Check(object)) return TN_INT64;
  return TN_NO_DTYPE;
}

static bool read_integer(const char *context, PyObject *object, tn_value *value) {
  int overflow;
  *value = tn_value_int(PyLong_AsLongLongAndOverflow(object, &overflow));
  if (value->integer != -1) return true;
  if (!overflow) return !PyErr_Occurred();
  PyObject *exception = tnpy_import("tenon.errors", "IntegerOverflowError");
  if (!exception) return false;
  PyErr_Format(exception, "%s: an integer overflows int64, being %s", context,
               overflow > 0 ? "2**63 or more" : "below -2**63");
  Py_DECREF(exception);
  return false;
}

static bool read_complex(PyObject *object, tn_value *value) {
  PyObject *number = PyObject_CallFunctionObjArgs((PyObject *)&PyComplex_Type, object, NULL);
  if (!number) return false;
  *value = tn_value_complex(PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number));
  Py_DECREF(number);
  return true;
}

bool tnpy_number_read(const char *context, PyObject *object, tn_dtype dtype, tn_value *value) {
  switch (tnpy_dtype_widened(dtype)) {
  case TN_INT64: return read_integer(context, object, value);
  case TN_FLOAT64:
    *value = tn_value_float(PyFloat_AsDouble(object));
    return value->real != -1 || !PyErr_Occurred();
  case TN_COMPLEX128: return read_complex(object, value);
  default: {
    int truth = PyObject_IsTrue(object);
    *value = tn_value_bool(truth > 0);
    return truth >= 0;
  }
  }
}

PyObject *tnpy_number_object(tn_value value) {
  switch (value.tag) {
  case TN_TAG_BOOL: return PyBool_FromLong(value.integer != 0);
  case TN_TAG_INT: return PyLong_FromLongLong(value.integer);
  case TN_TAG_FLOAT: return PyFloat_FromDouble(value.real);
  default: return PyComplex_FromDoubles(value.parts[0], value.parts[1]);
  }
}
