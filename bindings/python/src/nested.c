#include "nested.h"

#include "call.h"
#include "dtype.h"
#include "number.h"
#include "package.h"
#include "tensor.h"

#include <string.h>

typedef struct builder {
  const char *context;
  int32_t rank;
  int64_t sizes[TN_MAX_RANK];
  tn_dtype dtype;
  tn_dtype wide; /* what elements are stored as, before one cast to `dtype` */
  char *next;    /* where the next one goes */
} builder;

typedef bool leaf_visitor(builder *builder, PyObject *leaf, tn_dtype dtype);

bool tnpy_is_nested(PyObject *object) {
  if (PyList_CheckExact(object) || PyTuple_CheckExact(object)) return true;
  return PySequence_Check(object) && !PyUnicode_Check(object) && !PyBytes_Check(object) &&
         !tnpy_is_tensor(object) && tnpy_number_dtype(object) == TN_NO_DTYPE;
}

/* Follows the first items down. */
static bool measure(builder *builder, PyObject *data) {
  if (!tnpy_is_nested(data)) return true;
  if (builder->rank == TN_MAX_RANK) {
    tnpy_raise(TN_ERROR_VALUE, "%s: the data is nested deeper than the limit of %d axes",
               builder->context, TN_MAX_RANK);
    return false;
  }
  Py_ssize_t length = PySequence_Size(data);
  builder->sizes[builder->rank++] = length;
  if (length <= 0) return length == 0;
  PyObject *first = PySequence_GetItem(data, 0);
  bool measured = first && measure(builder, first);
  Py_XDECREF(first);
  return measured;
}

static bool visit_leaf(builder *builder, PyObject *leaf, leaf_visitor *visit) {
  tn_dtype dtype = tnpy_number_dtype(leaf);
  if (dtype) return visit(builder, leaf, dtype);
  if (tnpy_is_tensor(leaf)) {
    const tn_tensor *tensor = tnpy_unwrap(leaf);
    if (tn_tensor_numel(tensor) == 1) return visit(builder, leaf, tn_tensor_dtype(tensor));
    tnpy_raise(TN_ERROR_VALUE, "%s: a tensor in a list must have one element; use stack",
               builder->context);
  } else if (tnpy_is_nested(leaf)) {
    tnpy_raise(TN_ERROR_VALUE, "%s: the data is ragged: expected a number at depth %d, got a list",
               builder->context, builder->rank);
  } else {
    tnpy_raise_type(builder->context, "a number or a sequence of numbers", leaf);
  }
  return false;
}

static bool check_length(const builder *builder, PyObject *data, int32_t axis) {
  long long expected = builder->sizes[axis];
  if (!tnpy_is_nested(data)) {
    tnpy_raise(TN_ERROR_VALUE, "%s: the data is ragged: expected %lld items along axis %d, got %R",
               builder->context, expected, axis, Py_TYPE(data));
    return false;
  }
  Py_ssize_t length = PySequence_Size(data);
  if (length >= 0 && length != expected) {
    tnpy_raise(TN_ERROR_VALUE, "%s: the data is ragged: expected %lld items along axis %d, got %zd",
               builder->context, expected, axis, length);
  }
  return length == expected;
}

/* Visits the leaves in row-major order. Python code that runs on the way may change the data, so
 * every walk checks it anew. */
static bool walk(builder *builder, PyObject *data, int32_t axis, leaf_visitor *visit) {
  if (axis == builder->rank) return visit_leaf(builder, data, visit);
  if (!check_length(builder, data, axis) || PyErr_CheckSignals() < 0) return false;
  for (Py_ssize_t i = 0; i < builder->sizes[axis]; i++) {
    PyObject *item = PySequence_GetItem(data, i);
    bool visited = item && walk(builder, item, axis + 1, visit);
    Py_XDECREF(item);
    if (!visited) return false;
  }
  return true;
}

static bool promote(builder *builder, PyObject *Py_UNUSED(leaf), tn_dtype dtype) {
  if (dtype == builder->dtype) return true;
  builder->dtype = builder->dtype ? tn_dtype_promote(builder->dtype, dtype) : dtype;
  return true;
}

/* As in PyTorch, uint8 also takes the negatives of its values, which wrap. */
static bool integer_fits(int64_t integer, tn_dtype dtype) {
  switch (dtype) {
  case TN_UINT8: return integer >= -UINT8_MAX && integer <= UINT8_MAX;
  case TN_INT8: return integer >= INT8_MIN && integer <= INT8_MAX;
  case TN_INT16: return integer >= INT16_MIN && integer <= INT16_MAX;
  case TN_INT32: return integer >= INT32_MIN && integer <= INT32_MAX;
  default: return true;
  }
}

static bool read_integer(const builder *builder, PyObject *leaf, tn_dtype dtype, tn_value *value) {
  if (!tnpy_number_read(builder->context, leaf, dtype, value)) return false;
  bool fits = true;
  if (value->tag == TN_TAG_FLOAT) {
    fits = value->real >= -0x1p63 && value->real < 0x1p63;
    *value = tn_value_int(fits ? (int64_t)value->real : 0);
  }
  if (fits && integer_fits(value->integer, builder->dtype)) return true;
  tnpy_raise(TN_ERROR_VALUE, "%s: %R cannot be converted to %s without overflow", builder->context,
             leaf, tn_dtype_name(builder->dtype));
  return false;
}

static bool store(builder *builder, PyObject *leaf, tn_dtype dtype) {
  tn_dtype wide = builder->wide;
  if (tnpy_dtype_kind(dtype) == TNPY_COMPLEX && (wide == TN_INT64 || wide == TN_FLOAT64)) {
    tnpy_raise(TN_ERROR_DTYPE, "%s: the complex number %R cannot be converted to %s",
               builder->context, leaf, tn_dtype_name(builder->dtype));
    return false;
  }
  tn_value value;
  bool read = wide == TN_INT64 ? read_integer(builder, leaf, dtype, &value)
                               : tnpy_number_read(builder->context, leaf, wide, &value);
  if (!read) return false;
  if (wide == TN_BOOL) {
    *builder->next++ = (char)value.integer;
  } else {
    /* An integer, a real and a complex number all start where `parts` does. */
    size_t size = wide == TN_COMPLEX128 ? sizeof value.parts : sizeof value.parts[0];
    memcpy(builder->next, value.parts, size);
    builder->next += size;
  }
  return true;
}

tn_tensor *tnpy_from_nested(const char *context, PyObject *data, tn_dtype dtype) {
  builder builder = {.context = context, .dtype = dtype};
  if (!measure(&builder, data)) return NULL;
  if (!dtype && !walk(&builder, data, 0, promote)) return NULL;
  if (!builder.dtype) builder.dtype = TN_FLOAT32;
  builder.wide = tnpy_dtype_widened(builder.dtype);
  tn_tensor *wide = tnpy_empty((tn_ints){builder.sizes, builder.rank}, builder.wide);
  if (!wide) return NULL;
  builder.next = tn_tensor_data(wide);
  tn_tensor *tensor = walk(&builder, data, 0, store) ? tnpy_cast(wide, builder.dtype) : NULL;
  tn_release(wide);
  return tensor;
}

static PyObject *from_nested(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *context;
  PyObject *data;
  PyObject *dtype;
  if (!PyArg_ParseTuple(args, "sOO", &context, &data, &dtype)) return NULL;
  if (dtype != Py_None && !tnpy_dtype_read(dtype)) {
    return tnpy_raise_type(context, "a dtype", dtype);
  }
  return tnpy_wrap(tnpy_from_nested(context, data, tnpy_dtype_read(dtype)));
}

static PyMethodDef functions[] = {
    {"from_nested", from_nested, METH_VARARGS, NULL},
    {0},
};

bool tnpy_nested_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
