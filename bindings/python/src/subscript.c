#include "subscript.h"

#include "buffer.h"
#include "call.h"
#include "dtype.h"
#include "nested.h"
#include "number.h"
#include "package.h"
#include "sizes.h"
#include "tensor.h"

#include <string.h>

static bool refuse(const char *reason) {
  tnpy_raise(TN_ERROR_INDEX, "index: %s", reason);
  return false;
}

static bool refuse_type(PyObject *object) {
  tnpy_raise(TN_ERROR_INDEX,
             "index: expected an int, slice, None, ..., bool, list, array or tensor, got %R",
             Py_TYPE(object));
  return false;
}

/* The most negative integers stand for symbolic sizes. No axis is long enough to tell this from
 * them. */
#define LEAST_BOUND (INT64_MIN / 2)

/* Reads a bound of `slice` if it is symbolic, and gives the object for what is left of it. */
static PyObject *take_open_bound(PyObject *slice, const char *name, int64_t *bound) {
  PyObject *object = PyObject_GetAttrString(slice, name);
  if (!object || !tnpy_is_open_size(object)) return object;
  bool read = tnpy_size_read("index", object, bound);
  Py_DECREF(object);
  return read ? Py_NewRef(Py_None) : NULL;
}

static bool read_plain_slice(PyObject *slice, tnpy_index *index) {
  Py_ssize_t start;
  Py_ssize_t end;
  Py_ssize_t step;
  if (PySlice_Unpack(slice, &start, &end, &step) < 0) return false;
  if (step < 0) {
    tnpy_raise(TN_ERROR_VALUE, "index: a slice's step must be positive, got %zd; use flip", step);
    return false;
  }
  *index = (tnpy_index){.kind = TNPY_INDEX_SLICE,
                        .start = start < LEAST_BOUND ? LEAST_BOUND : start,
                        .end = end < LEAST_BOUND ? LEAST_BOUND : end,
                        .step = step};
  return true;
}

/* A slice that is not plain is read again, without its symbolic bounds. */
static bool read_slice(PyObject *slice, tnpy_index *index) {
  if (read_plain_slice(slice, index)) return true;
  PyErr_Clear();
  int64_t start = 0;
  int64_t end = 0;
  PyObject *first = take_open_bound(slice, "start", &start);
  PyObject *last = first ? take_open_bound(slice, "stop", &end) : NULL;
  PyObject *step = last ? PyObject_GetAttrString(slice, "step") : NULL;
  PyObject *plain = step ? PySlice_New(first, last, step) : NULL;
  bool read = plain && read_plain_slice(plain, index);
  if (start) index->start = start;
  if (end) index->end = end;
  index->is_symbolic = start || end;
  Py_XDECREF(first);
  Py_XDECREF(last);
  Py_XDECREF(step);
  Py_XDECREF(plain);
  return read;
}

/* PyTorch reads uint8 tensors and arrays as masks. */
static bool is_mask(const tn_tensor *tensor) {
  return tn_tensor_dtype(tensor) == TN_BOOL || tn_tensor_dtype(tensor) == TN_UINT8;
}

/* Takes over `tensor`, which may be the NULL of a failure. */
static bool add_tensor(tnpy_subscript *subscript, tn_tensor *tensor, tnpy_index *index) {
  if (!tensor) return false;
  subscript->tensors[subscript->tensor_count++] = tensor;
  index->kind = TNPY_INDEX_TENSOR;
  index->start = is_mask(tensor) ? tn_tensor_rank(tensor) : 1;
  return true;
}

static bool read_scalar(tnpy_subscript *subscript, PyObject *object, tn_dtype dtype,
                        tnpy_index *index) {
  tn_dtype wide = tnpy_dtype_widened(dtype);
  if (wide == TN_BOOL) {
    return add_tensor(subscript, tnpy_from_nested("index", object, TN_BOOL), index);
  }
  if (wide != TN_INT64) {
    tnpy_raise(TN_ERROR_INDEX, "index: expected an integer or a bool, got %R", object);
    return false;
  }
  index->kind = TNPY_INDEX_INTEGER;
  return tnpy_size_read("index", object, &index->start);
}

/* The bytes of an element of a NumPy array of unsigned integers; 0 for any other array. */
static Py_ssize_t unsigned_width(PyObject *array) {
  Py_buffer view;
  if (!PyObject_HasAttrString(array, "astype")) return 0;
  if (PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO) < 0) {
    PyErr_Clear(); /* reading the array says why */
    return 0;
  }
  const char *code = view.format ? view.format + strspn(view.format, "@=<>!") : "B";
  Py_ssize_t width = *code && strchr("BHILQ", *code) ? view.itemsize : 0;
  PyBuffer_Release(&view);
  return width;
}

/* Wide unsigned integers have no dtype here. One beyond int64 must not come to count from the end.
 */
static tn_tensor *array_tensor(PyObject *array) {
  Py_ssize_t width = unsigned_width(array);
  if (width <= 1) return tnpy_from_buffer("index", array);
  PyObject *limited = width == 8 ? PyObject_CallMethod(array, "clip", "iL", 0, (long long)INT64_MAX)
                                 : Py_NewRef(array);
  PyObject *wide = limited ? PyObject_CallMethod(limited, "astype", "s", "int64") : NULL;
  tn_tensor *tensor = wide ? tnpy_from_buffer("index", wide) : NULL;
  Py_XDECREF(limited);
  Py_XDECREF(wide);
  return tensor;
}

static tn_tensor *sequence_tensor(PyObject *object) {
  bool is_array = PyObject_CheckBuffer(object);
  tn_tensor *given =
      is_array ? array_tensor(object) : tnpy_from_nested("index", object, TN_NO_DTYPE);
  if (!given || is_mask(given)) return given;
  bool is_empty_list = !is_array && tn_tensor_numel(given) == 0;
  if (!is_empty_list && tnpy_dtype_kind(tn_tensor_dtype(given)) != TNPY_SIGNED) return given;
  tn_tensor *positions = tnpy_cast(given, TN_INT64);
  tn_release(given);
  return positions;
}

static bool read_index(tnpy_subscript *subscript, PyObject *object, tnpy_index *index) {
  if (PySlice_Check(object)) return read_slice(object, index);
  if (object == Py_None || object == Py_Ellipsis) {
    index->kind = object == Py_None ? TNPY_INDEX_NEW_AXIS : TNPY_INDEX_ELLIPSIS;
    return true;
  }
  if (tnpy_is_tensor(object)) {
    tn_tensor *tensor = tnpy_unwrap(object);
    if (tn_tensor_rank(tensor) > 0 || is_mask(tensor)) {
      return add_tensor(subscript, tn_keep(tensor), index);
    }
    return read_scalar(subscript, object, tn_tensor_dtype(tensor), index);
  }
  tn_dtype dtype = tnpy_number_dtype(object);
  if (dtype) return read_scalar(subscript, object, dtype, index);
  if (!tnpy_is_nested(object)) return refuse_type(object);
  return add_tensor(subscript, sequence_tensor(object), index);
}

/* As in PyTorch, a short list of anything but plain numbers stands for the tuple of its items. */
static bool stands_for_tuple(PyObject *key) {
  enum { TOO_LONG = 32 };
  if (!PyList_Check(key) || PyList_Size(key) >= TOO_LONG) return false;
  for (Py_ssize_t i = 0; i < PyList_Size(key); i++) {
    PyObject *item = PyList_GetItem(key, i);
    if (tnpy_is_tensor(item) || PySequence_Check(item) || PySlice_Check(item) || item == Py_None ||
        item == Py_Ellipsis) {
      return true;
    }
  }
  return false;
}

static bool read_indices(tnpy_subscript *subscript, PyObject *key) {
  bool is_tuple = PyTuple_Check(key);
  Py_ssize_t count = is_tuple ? PyTuple_Size(key) : 1;
  if (count > TNPY_MAX_INDICES) {
    tnpy_raise(TN_ERROR_INDEX, "index: %zd indices are more than the limit of %d", count,
               TNPY_MAX_INDICES);
    return false;
  }
  subscript->count = (int)count;
  int ellipses = 0;
  for (int i = 0; i < count; i++) {
    tnpy_index *index = &subscript->indices[i];
    if (!read_index(subscript, is_tuple ? PyTuple_GetItem(key, i) : key, index)) return false;
    switch (index->kind) {
    case TNPY_INDEX_ELLIPSIS: ellipses++; break;
    case TNPY_INDEX_TENSOR: subscript->consumed_axes += (int)index->start; break;
    case TNPY_INDEX_NEW_AXIS: break;
    default: subscript->consumed_axes++;
    }
  }
  return ellipses <= 1 || refuse("there can be only one ellipsis");
}

bool tnpy_subscript_read(tnpy_subscript *subscript, PyObject *key) {
  subscript->consumed_axes = 0;
  subscript->tensor_count = 0;
  if (!stands_for_tuple(key)) return read_indices(subscript, key);
  PyObject *tuple = PyList_AsTuple(key);
  bool read = tuple && read_indices(subscript, tuple);
  Py_XDECREF(tuple);
  return read;
}

void tnpy_subscript_release(tnpy_subscript *subscript) {
  for (int i = 0; i < subscript->tensor_count; i++) {
    tn_release(subscript->tensors[i]);
  }
}
