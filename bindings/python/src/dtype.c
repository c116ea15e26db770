#include "dtype.h"

#include "package.h"

typedef struct dtype_object {
  PyObject base;
  tn_dtype dtype;
} dtype_object;

static PyTypeObject *dtype_type;
static PyObject *dtype_objects[TN_COMPLEX128 + 1];

tnpy_kind tnpy_dtype_kind(tn_dtype dtype) {
  switch (dtype) {
  case TN_BOOL: return TNPY_BOOL;
  case TN_UINT8: return TNPY_UNSIGNED;
  case TN_INT8:
  case TN_INT16:
  case TN_INT32:
  case TN_INT64: return TNPY_SIGNED;
  case TN_BFLOAT16: return TNPY_BFLOAT;
  case TN_FLOAT16:
  case TN_FLOAT32:
  case TN_FLOAT64: return TNPY_FLOAT;
  case TN_COMPLEX64:
  case TN_COMPLEX128: return TNPY_COMPLEX;
  case TN_NO_DTYPE: break;
  }
  return TNPY_UNKNOWN_KIND;
}

tn_dtype tnpy_dtype_of_kind(int kind, size_t bytes) {
  for (tn_dtype dtype = TN_BOOL; dtype <= TN_COMPLEX128; dtype++) {
    if (tnpy_dtype_kind(dtype) == kind && tn_dtype_size(dtype) == bytes) return dtype;
  }
  return TN_NO_DTYPE;
}

tn_dtype tnpy_dtype_widened(tn_dtype dtype) {
  switch (tnpy_dtype_kind(dtype)) {
  case TNPY_SIGNED:
  case TNPY_UNSIGNED: return TN_INT64;
  case TNPY_FLOAT:
  case TNPY_BFLOAT: return TN_FLOAT64;
  case TNPY_COMPLEX: return TN_COMPLEX128;
  default: return dtype;
  }
}

static tn_dtype dtype_of(PyObject *self) {
  return ((dtype_object *)self)->dtype;
}

tn_dtype tnpy_dtype_read(PyObject *object) {
  if (Py_IS_TYPE(object, dtype_type)) return dtype_of(object);
  if (object == (PyObject *)&PyBool_Type) return TN_BOOL;
  if (object == (PyObject *)&PyLong_Type) return TN_INT64;
  if (object == (PyObject *)&PyFloat_Type) return TN_FLOAT64;
  if (object == (PyObject *)&PyComplex_Type) return TN_COMPLEX128;
  return TN_NO_DTYPE;
}

PyObject *tnpy_dtype_object(tn_dtype dtype) {
  return Py_NewRef(dtype_objects[dtype]);
}

static PyObject *dtype_repr(PyObject *self) {
  return PyUnicode_FromFormat("tenon.%s", tn_dtype_name(dtype_of(self)));
}

/* A string has pickle and copy look the object up in its module. */
static PyObject *dtype_reduce(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return PyUnicode_FromString(tn_dtype_name(dtype_of(self)));
}

static PyObject *get_is_floating_point(PyObject *self, void *Py_UNUSED(closure)) {
  return PyBool_FromLong(tnpy_dtype_widened(dtype_of(self)) == TN_FLOAT64);
}

static PyObject *get_is_complex(PyObject *self, void *Py_UNUSED(closure)) {
  return PyBool_FromLong(tnpy_dtype_kind(dtype_of(self)) == TNPY_COMPLEX);
}

static PyObject *get_is_signed(PyObject *self, void *Py_UNUSED(closure)) {
  tnpy_kind kind = tnpy_dtype_kind(dtype_of(self));
  return PyBool_FromLong(kind != TNPY_BOOL && kind != TNPY_UNSIGNED);
}

static PyObject *get_itemsize(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromSize_t(tn_dtype_size(dtype_of(self)));
}

static PyObject *promote_types(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
  static char *keywords[] = {"type1", "type2", NULL};
  PyObject *first;
  PyObject *second;
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "OO:promote_types", keywords, &first, &second)) {
    return NULL;
  }
  if (!tnpy_dtype_read(first)) return tnpy_raise_type("promote_types", "a dtype", first);
  if (!tnpy_dtype_read(second)) return tnpy_raise_type("promote_types", "a dtype", second);
  return tnpy_dtype_object(tn_dtype_promote(tnpy_dtype_read(first), tnpy_dtype_read(second)));
}

static PyGetSetDef properties[] = {
    {.name = "is_floating_point", .get = get_is_floating_point},
    {.name = "is_complex", .get = get_is_complex},
    {.name = "is_signed", .get = get_is_signed},
    {.name = "itemsize", .get = get_itemsize, .doc = "Bytes in one element."},
    {0},
};

static PyMethodDef methods[] = {
    {"__reduce__", dtype_reduce, METH_NOARGS, NULL},
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
    {0},
};

static PyMethodDef functions[] = {
    {"promote_types", TNPY_METHOD(promote_types), METH_VARARGS | METH_KEYWORDS,
     "promote_types(type1, type2)\n--\n\nThe dtype in which tensors of two dtypes are combined."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "The type of a tensor's elements."},
    {Py_tp_repr, dtype_repr},
    {Py_tp_getset, properties},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {
    .name = "tenon.dtype",
    .basicsize = sizeof(dtype_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

bool tnpy_dtype_init(PyObject *module) {
  dtype_type = (PyTypeObject *)PyType_FromSpec(&spec);
  if (!dtype_type || PyModule_AddType(module, dtype_type) < 0) return false;
  for (tn_dtype dtype = TN_BOOL; dtype <= TN_COMPLEX128; dtype++) {
    dtype_object *object = PyObject_New(dtype_object, dtype_type);
    if (!object) return false;
    object->dtype = dtype;
    dtype_objects[dtype] = &object->base;
    if (PyModule_AddObjectRef(module, tn_dtype_name(dtype), &object->base) < 0) return false;
  }
  return PyModule_AddFunctions(module, functions) == 0;
}
