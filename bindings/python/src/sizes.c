#include "sizes.h"

#include "dtype.h"
#include "number.h"
#include "package.h"
#include "tensor.h"

#include <string.h>

PyTypeObject *tnpy_symint_type;

bool tnpy_is_open_size(PyObject *object) {
  if (!tnpy_is_tensor(object)) return tnpy_is_symint(object);
  const tn_tensor *tensor = tnpy_unwrap(object);
  return tn_tensor_numel(tensor) == 1 && tnpy_dtype_widened(tn_tensor_dtype(tensor)) == TN_INT64 &&
         strcmp(tn_tensor_device(tensor), "meta") == 0;
}

bool tnpy_size_read(const char *context, PyObject *object, int64_t *size) {
  if (!tnpy_is_open_size(object)) {
    tn_value number;
    bool read = tnpy_number_read(context, object, TN_INT64, &number);
    *size = number.integer;
    return read;
  }
  *size = TN_UNKNOWN_SIZE;
  if (tnpy_is_tensor(object)) return true;
  PyObject *handle = PyObject_GetAttrString(object, "_handle");
  if (!handle) return false;
  *size = PyLong_AsLongLong(handle);
  Py_DECREF(handle);
  return !PyErr_Occurred();
}

PyObject *tnpy_size_object(int64_t size) {
  tn_size_kind kind = size >= 0 ? TN_SIZE_NUMBER : tn_size_kind_of(size);
  if (kind == TN_SIZE_NUMBER || kind == TN_SIZE_INVALID) return PyLong_FromLongLong(size);
  return PyObject_CallMethod((PyObject *)tnpy_symint_type, "_of_handle", "L", (long long)size);
}

/* The operand of arithmetic, where a plain int must not pass for a symbolic size. */
static bool read_operand(PyObject *object, int64_t *size) {
  if (!tnpy_size_read("size", object, size)) return false;
  if (tnpy_is_open_size(object) || tn_size_kind_of(*size) == TN_SIZE_NUMBER) return true;
  tnpy_raise(TN_ERROR_SHAPE, "size: %R overflows", object);
  return false;
}

static PyObject *valid_size(int64_t size) {
  if (tn_size_kind_of(size) != TN_SIZE_INVALID) return tnpy_size_object(size);
  return tnpy_raise(TN_ERROR_SHAPE, "size: the result overflows, or divides by zero");
}

static PyObject *size_apply(PyObject *Py_UNUSED(module), PyObject *args) {
  static const struct {
    const char *name;
    int64_t (*apply)(int64_t a, int64_t b);
  } functions[] = {{"+", tn_size_add},     {"-", tn_size_subtract}, {"*", tn_size_multiply},
                   {"//", tn_size_divide}, {"min", tn_size_min},    {"max", tn_size_max}};
  const char *name;
  PyObject *objects[2];
  int64_t a;
  int64_t b;
  if (!PyArg_ParseTuple(args, "sOO", &name, &objects[0], &objects[1])) return NULL;
  if (!read_operand(objects[0], &a) || !read_operand(objects[1], &b)) return NULL;
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    if (strcmp(name, functions[i].name) == 0) return valid_size(functions[i].apply(a, b));
  }
  return PyLong_FromUnsignedLong(tn_size_compare(a, b));
}

static PyObject *size_substitute(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *objects[2];
  const char *symbol;
  int64_t size;
  int64_t value;
  if (!PyArg_ParseTuple(args, "OsO", &objects[0], &symbol, &objects[1])) return NULL;
  if (!read_operand(objects[0], &size) || !read_operand(objects[1], &value)) return NULL;
  return valid_size(tn_size_substitute(size, symbol, value));
}

static PyObject *size_parse(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *text;
  if (!PyArg_ParseTuple(args, "s:symbol", &text)) return NULL;
  int64_t size;
  tn_error *error = NULL;
  if (tn_size_parse(text, &size, &error) != TN_OK) return tnpy_raise_error(error);
  return tnpy_size_object(size);
}

/* The spec of a tensor, or a size. */
static PyObject *format_text(PyObject *Py_UNUSED(module), PyObject *object) {
  const tn_tensor *tensor = tnpy_is_tensor(object) ? tnpy_unwrap(object) : NULL;
  int64_t size = 0;
  if (!tensor && !read_operand(object, &size)) return NULL;
  size_t length = tensor ? tn_tensor_format_spec(tensor, NULL, 0) : tn_size_format(size, NULL, 0);
  char *buffer = PyMem_Malloc(length + 1);
  if (!buffer) return PyErr_NoMemory();
  if (tensor) {
    tn_tensor_format_spec(tensor, buffer, length + 1);
  } else {
    tn_size_format(size, buffer, length + 1);
  }
  PyObject *text = PyUnicode_FromString(buffer);
  PyMem_Free(buffer);
  return text;
}

static PyObject *tensor_of_spec(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *text;
  if (!PyArg_ParseTuple(args, "s:spec", &text)) return NULL;
  return tnpy_wrap(tnpy_checked(tn_tensor_of_spec(text)));
}

static PyMethodDef functions[] = {
    {"size_apply", size_apply, METH_VARARGS, NULL},
    {"size_substitute", size_substitute, METH_VARARGS, NULL},
    {"size_parse", size_parse, METH_VARARGS, NULL},
    {"format_text", format_text, METH_O, NULL},
    {"tensor_of_spec", tensor_of_spec, METH_VARARGS, NULL},
    {0},
};

bool tnpy_sizes_init(PyObject *module) {
  tnpy_symint_type = (PyTypeObject *)tnpy_import("tenon._symbolic", "SymInt");
  return tnpy_symint_type && PyModule_AddFunctions(module, functions) == 0;
}
