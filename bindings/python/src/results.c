#include "results.h"

#include "dtype.h"
#include "number.h"
#include "package.h"
#include "sizes.h"
#include "tensor.h"

/* Named tuple types by (operator, overload), each made when first returned. */
static PyObject *tuple_types;

/* Takes over `tensor`. */
static PyObject *tensor_object(tn_tensor *tensor, const tnpy_arguments *arguments) {
  PyObject *argument = tnpy_arguments_find(arguments, tensor);
  if (!argument) return tnpy_wrap(tensor);
  tn_release(tensor);
  return Py_NewRef(argument);
}

static PyObject *new_tuple_type(const tn_op *op, int32_t overload, int32_t count) {
  PyStructSequence_Field *fields = PyMem_Calloc((size_t)count + 1, sizeof *fields);
  if (!fields) return PyErr_NoMemory();
  for (int32_t i = 0; i < count; i++) {
    fields[i].name = tn_op_result_name(op, overload, i);
  }
  char name[160];
  PyOS_snprintf(name, sizeof name, "tenon.return_types.%s", tn_op_name(op));
  PyStructSequence_Desc description = {.name = name, .fields = fields, .n_in_sequence = count};
  PyObject *type = (PyObject *)PyStructSequence_NewType(&description);
  PyMem_Free(fields);
  return type;
}

/* Borrowed. */
static PyObject *tuple_type(const tn_op *op, int32_t overload, int32_t count) {
  if (!tuple_types) tuple_types = PyDict_New();
  if (!tuple_types) return NULL;
  PyObject *key = Py_BuildValue("ni", (Py_ssize_t)op, overload);
  if (!key) return NULL;
  PyObject *type = PyDict_GetItem(tuple_types, key);
  if (!type) {
    PyObject *made = new_tuple_type(op, overload, count);
    if (made && PyDict_SetItem(tuple_types, key, made) == 0) type = made;
    Py_XDECREF(made);
  }
  Py_DECREF(key);
  return type;
}

static PyObject *new_tuple(const tn_op *op, int32_t overload, int32_t count) {
  if (!tn_op_result_name(op, overload, 0)) return PyTuple_New(count);
  PyObject *type = tuple_type(op, overload, count);
  return type ? PyStructSequence_New((PyTypeObject *)type) : NULL;
}

static PyObject *list_item(tn_value list, int32_t index, const tnpy_arguments *arguments) {
  if (!list.tensors[index]) return Py_NewRef(Py_None);
  return tensor_object(tn_keep(list.tensors[index]), arguments);
}

/* The `present` results that were asked for, as a plain tuple, or alone if there is just one. */
static PyObject *present_results(tn_value list, int32_t present, const tnpy_arguments *arguments) {
  PyObject *tuple = present == 1 ? NULL : PyTuple_New(present);
  for (int32_t i = 0, placed = 0; (tuple || present == 1) && i < list.count; i++) {
    if (!list.tensors[i]) continue;
    PyObject *item = list_item(list, i, arguments);
    if (present == 1) return item;
    if (!item || PyTuple_SetItem(tuple, placed++, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

static PyObject *list_object(const tn_result *result, const tnpy_arguments *arguments) {
  if (tn_op_result_name(arguments->op, result->overload, 0)) {
    int32_t present = 0;
    for (int32_t i = 0; i < result->value.count; i++)
      present += result->value.tensors[i] != NULL;
    if (present < result->value.count) return present_results(result->value, present, arguments);
  }
  PyObject *tuple = new_tuple(arguments->op, result->overload, result->value.count);
  for (int32_t i = 0; tuple && i < result->value.count; i++) {
    PyObject *item = list_item(result->value, i, arguments);
    if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

static PyObject *float_tuple(tn_value list) {
  PyObject *tuple = PyTuple_New(list.count);
  for (int32_t i = 0; tuple && i < list.count; i++) {
    PyObject *item = PyFloat_FromDouble(list.floats[i]);
    if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

/* For a value that holds no tensor. */
static PyObject *plain_object(tn_value value) {
  switch (value.tag) {
  case TN_TAG_NONE: return Py_NewRef(Py_None);
  case TN_TAG_INT: return value.count ? tnpy_size_object(value.integer) : tnpy_number_object(value);
  case TN_TAG_BOOL:
  case TN_TAG_FLOAT:
  case TN_TAG_COMPLEX: return tnpy_number_object(value);
  case TN_TAG_STRING: return PyUnicode_FromString(value.string);
  case TN_TAG_DTYPE: return tnpy_dtype_object((tn_dtype)value.integer);
  case TN_TAG_INTS: return tnpy_size_new((tn_ints){value.ints, value.count});
  case TN_TAG_FLOATS: return float_tuple(value);
  default:
    return tnpy_raise(TN_ERROR_VALUE, "a value with tag %d has no form in Python", value.tag);
  }
}

PyObject *tnpy_result_object(tn_result *result, const tnpy_arguments *arguments) {
  if (result->value.tag == TN_TAG_TENSOR) return tensor_object(result->value.tensor, arguments);
  PyObject *object = result->value.tag == TN_TAG_TENSORS ? list_object(result, arguments)
                                                         : plain_object(result->value);
  tn_result_release(result);
  return object;
}

PyObject *tnpy_tensor_tuple(tn_tensor *const *tensors, int32_t count) {
  PyObject *tuple = PyTuple_New(count);
  for (int32_t i = 0; tuple && i < count; i++) {
    PyObject *item = tensors[i] ? tnpy_wrap(tn_keep(tensors[i])) : Py_NewRef(Py_None);
    if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

PyObject *tnpy_argument_object(tn_value value) {
  switch (value.tag) {
  case TN_TAG_TENSOR: return tnpy_wrap(tn_keep(value.tensor));
  case TN_TAG_TENSORS: return tnpy_tensor_tuple(value.tensors, value.count);
  case TN_TAG_GENERATOR:
    return tnpy_raise(TN_ERROR_ARGUMENT, "a generator cannot be passed on to a Python callback");
  default: return plain_object(value);
  }
}
