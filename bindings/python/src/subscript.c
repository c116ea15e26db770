#include "subscript.h"

#include "buffer.h"
#include "dtype.h"
#include "nested.h"
#include "number.h"
#include "package.h"
#include "tensor.h"

static bool refuse(const char *reason) {
  tnpy_raise(TN_ERROR_INDEX, "index: %s", reason);
  return false;
}

static bool refuse_type(PyObject *object) {
  tnpy_raise(TN_ERROR_INDEX,
             "index: expected an int, slice, None, ..., bool, or a list or tensor of ints, got %R",
             Py_TYPE(object));
  return false;
}

static bool read_slice(PyObject *slice, tnpy_index *index) {
  Py_ssize_t start;
  Py_ssize_t end;
  Py_ssize_t step;
  if (PySlice_Unpack(slice, &start, &end, &step) < 0) return false;
  if (step < 0) {
    tnpy_raise(TN_ERROR_VALUE, "index: a slice's step must be positive, got %zd; use flip", step);
    return false;
  }
  /* A bound that was clamped to the least int64 must not read as TN_NO_INT. */
  *index = (tnpy_index){.kind = TNPY_INDEX_SLICE,
                        .start = start == TN_NO_INT ? -INT64_MAX : start,
                        .end = end == TN_NO_INT ? -INT64_MAX : end,
                        .step = step};
  return true;
}

static bool read_scalar(PyObject *object, tn_dtype dtype, tnpy_index *index) {
  tn_dtype wide = tnpy_dtype_widened(dtype);
  if (wide != TN_INT64 && wide != TN_BOOL) {
    tnpy_raise(TN_ERROR_INDEX, "index: expected an integer or a bool, got %R", object);
    return false;
  }
  tn_value value;
  if (!tnpy_number_read("index", object, wide, &value)) return false;
  index->kind = wide == TN_BOOL ? TNPY_INDEX_BOOL : TNPY_INDEX_INTEGER;
  index->start = value.integer;
  return true;
}

static tn_tensor *positions_tensor(PyObject *object) {
  if (tnpy_is_tensor(object)) return tn_keep(tnpy_unwrap(object));
  if (PyObject_CheckBuffer(object)) return tnpy_from_buffer("index", object);
  Py_ssize_t length = PyObject_Size(object);
  if (length < 0) return NULL;
  return tnpy_from_nested("index", object, length == 0 ? TN_INT64 : TN_NO_DTYPE);
}

static bool read_positions(tnpy_subscript *subscript, PyObject *object, tnpy_index *index) {
  if (subscript->positions) return refuse("more than one tensor or list index is not supported");
  subscript->positions = positions_tensor(object);
  if (!subscript->positions) return false;
  tn_dtype dtype = tn_tensor_dtype(subscript->positions);
  if (dtype == TN_BOOL || dtype == TN_UINT8) return refuse("a mask is not supported");
  if (tnpy_dtype_kind(dtype) != TNPY_SIGNED) return refuse("a tensor or list must hold integers");
  if (tn_tensor_rank(subscript->positions) != 1) {
    return refuse("a tensor or list index with more than one axis is not supported");
  }
  index->kind = TNPY_INDEX_POSITIONS;
  return true;
}

static bool read_index(tnpy_subscript *subscript, PyObject *object, tnpy_index *index) {
  if (PySlice_Check(object)) return read_slice(object, index);
  if (object == Py_None || object == Py_Ellipsis) {
    index->kind = object == Py_None ? TNPY_INDEX_NEW_AXIS : TNPY_INDEX_ELLIPSIS;
    return true;
  }
  if (tnpy_is_tensor(object)) {
    const tn_tensor *tensor = tnpy_unwrap(object);
    if (tn_tensor_rank(tensor) > 0) return read_positions(subscript, object, index);
    /* PyTorch reads uint8 tensors as masks. */
    tn_dtype dtype = tn_tensor_dtype(tensor);
    return read_scalar(object, dtype == TN_UINT8 ? TN_BOOL : dtype, index);
  }
  tn_dtype dtype = tnpy_number_dtype(object);
  if (dtype) return read_scalar(object, dtype, index);
  return tnpy_is_nested(object) ? read_positions(subscript, object, index) : refuse_type(object);
}

bool tnpy_subscript_read(tnpy_subscript *subscript, PyObject *key) {
  subscript->consumed_axes = 0;
  subscript->has_bool = false;
  subscript->positions = NULL;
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
    case TNPY_INDEX_BOOL: subscript->has_bool = true; break;
    case TNPY_INDEX_NEW_AXIS: break;
    default: subscript->consumed_axes++;
    }
  }
  if (ellipses > 1) return refuse("there can be only one ellipsis");
  if (subscript->has_bool && subscript->positions) {
    return refuse("a bool beside a tensor or list index is not supported");
  }
  return true;
}
