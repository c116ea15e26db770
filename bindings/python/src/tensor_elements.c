/* A tensor's elements as Python numbers, lists and text. */
#include <string.h>

#include "call.h"
#include "dtype.h"
#include "number.h"
#include "package.h"
#include "tensor.h"

static bool read_item(const char *context, PyObject *self, tn_value *item) {
  int64_t count = tn_tensor_numel(tnpy_unwrap(self));
  if (count != 1 && tn_size_kind_of(count) == TN_SIZE_NUMBER) {
    tnpy_raise(TN_ERROR_VALUE, "%s: expected a tensor of one element, got one of %lld", context,
               (long long)count);
    return false;
  }
  tn_error *error = NULL;
  if (tn_tensor_item(tnpy_unwrap(self), item, &error) == TN_OK) return true;
  tnpy_raise_error(error);
  return false;
}

static PyObject *item(PyObject *self, PyObject *Py_UNUSED(unused)) {
  tn_value value;
  return read_item("item", self, &value) ? tnpy_number_object(value) : NULL;
}

static bool read_real_item(const char *context, PyObject *self, tn_value *value) {
  if (!read_item(context, self, value)) return false;
  if (value->tag == TN_TAG_BOOL) value->tag = TN_TAG_INT;
  if (value->tag != TN_TAG_COMPLEX) return true;
  if (value->parts[1] != 0) {
    tnpy_raise(TN_ERROR_DTYPE, "%s: the element has an imaginary part", context);
    return false;
  }
  *value = tn_value_float(value->parts[0]);
  return true;
}

static PyObject *to_float(PyObject *self) {
  tn_value value;
  if (!read_real_item("float", self, &value)) return NULL;
  return PyFloat_FromDouble(value.tag == TN_TAG_INT ? (double)value.integer : value.real);
}

static PyObject *to_int(PyObject *self) {
  tn_value value;
  if (!read_real_item("int", self, &value)) return NULL;
  return value.tag == TN_TAG_INT ? tnpy_number_object(value) : PyLong_FromDouble(value.real);
}

static PyObject *to_index(PyObject *self) {
  tn_dtype wide = tnpy_dtype_widened(tn_tensor_dtype(tnpy_unwrap(self)));
  if ((wide == TN_INT64 || wide == TN_BOOL) && tn_tensor_numel(tnpy_unwrap(self)) == 1) {
    return to_int(self);
  }
  return tnpy_raise(TN_ERROR_ARGUMENT, "only an integer tensor of one element serves as an index");
}

static int to_bool(PyObject *self) {
  tn_value value;
  if (!read_item("bool", self, &value)) return -1;
  if (value.tag == TN_TAG_COMPLEX) return value.parts[0] != 0 || value.parts[1] != 0;
  return value.tag == TN_TAG_FLOAT ? value.real != 0 : value.integer != 0;
}

static PyObject *to_complex(PyObject *self, PyObject *Py_UNUSED(unused)) {
  tn_value value;
  if (!read_item("complex", self, &value)) return NULL;
  if (value.tag == TN_TAG_COMPLEX) return tnpy_number_object(value);
  return PyComplex_FromDoubles(value.tag == TN_TAG_FLOAT ? value.real : (double)value.integer, 0);
}

static PyObject *element_at(const tn_tensor *tensor, int64_t offset) {
  const void *data = tn_tensor_data(tensor);
  switch (tn_tensor_dtype(tensor)) {
  case TN_FLOAT32: return PyFloat_FromDouble(((const float *)data)[offset]);
  case TN_BOOL: return PyBool_FromLong(((const uint8_t *)data)[offset]);
  case TN_INT64: return PyLong_FromLongLong(((const int64_t *)data)[offset]);
  case TN_FLOAT64: return PyFloat_FromDouble(((const double *)data)[offset]);
  default: {
    const double *parts = (const double *)data + 2 * offset;
    return PyComplex_FromDoubles(parts[0], parts[1]);
  }
  }
}

static PyObject *list_from(const tn_tensor *tensor, int32_t axis, int64_t offset) {
  if (axis == tn_tensor_rank(tensor)) return element_at(tensor, offset);
  int64_t size = tn_tensor_size(tensor, axis);
  int64_t stride = tn_tensor_strides(tensor).data[axis];
  PyObject *list = PyList_New(size);
  for (int64_t i = 0; list && i < size; i++) {
    PyObject *inner = list_from(tensor, axis + 1, offset + i * stride);
    if (!inner || PyList_SetItem(list, i, inner) < 0) Py_CLEAR(list);
  }
  return list;
}

/* The commonest dtypes are read where they lie, and the rest from a widened copy. */
static PyObject *list_of(tn_tensor *tensor) {
  if (!tnpy_require_cpu("tolist", tensor)) return NULL;
  tn_dtype dtype = tn_tensor_dtype(tensor);
  tn_tensor *readable = tnpy_cast(tensor, dtype == TN_FLOAT32 ? dtype : tnpy_dtype_widened(dtype));
  PyObject *list = readable ? list_from(readable, 0, 0) : NULL;
  tn_release(readable);
  return list;
}

static PyObject *tolist(PyObject *self, PyObject *Py_UNUSED(unused)) {
  const char *device = tn_tensor_device(tnpy_unwrap(self));
  if (strcmp(device, "cpu") == 0 || strcmp(device, "meta") == 0) return list_of(tnpy_unwrap(self));
  PyObject *fetched = PyObject_CallMethod(self, "cpu", NULL);
  PyObject *list = fetched ? list_of(tnpy_unwrap(fetched)) : NULL;
  Py_XDECREF(fetched);
  return list;
}

static PyObject *to_text(PyObject *self) {
  size_t capacity = 4096;
  for (;;) {
    char *buffer = PyMem_Malloc(capacity);
    if (!buffer) return PyErr_NoMemory();
    size_t length = tn_tensor_format(tnpy_unwrap(self), buffer, capacity);
    bool whole = length < capacity;
    PyObject *text = whole ? PyUnicode_FromStringAndSize(buffer, (Py_ssize_t)length) : NULL;
    PyMem_Free(buffer);
    if (whole) return text;
    capacity = length + 1;
  }
}

/* The bytes of a contiguous tensor. */
static PyObject *to_bytes(PyObject *self, PyObject *Py_UNUSED(unused)) {
  const tn_tensor *tensor = tnpy_unwrap(self);
  if (!tnpy_require_cpu("pickle", tensor)) return NULL;
  if (!tn_tensor_is_contiguous(tensor)) {
    return tnpy_raise(TN_ERROR_VALUE, "pickle: expected a contiguous tensor");
  }
  Py_ssize_t element_size = (Py_ssize_t)tn_dtype_size(tn_tensor_dtype(tensor));
  return PyBytes_FromStringAndSize(tn_tensor_data(tensor), tn_tensor_numel(tensor) * element_size);
}

static const PyType_Slot slots[] = {
    {Py_nb_float, to_float}, {Py_nb_int, to_int},   {Py_nb_index, to_index},
    {Py_nb_bool, to_bool},   {Py_tp_repr, to_text}, {0},
};

static PyMethodDef methods[] = {
    {"item", item, METH_NOARGS, "item($self, /)\n--\n\nThe only element, as a Python number."},
    {"tolist", tolist, METH_NOARGS,
     "tolist($self, /)\n--\n\nThe elements as nested lists; a number if there are no axes."},
    {"__complex__", to_complex, METH_NOARGS, NULL},
    {"_to_bytes", to_bytes, METH_NOARGS, NULL},
    {0},
};

const tnpy_tensor_part tnpy_elements_part = {.slots = slots, .methods = methods};
