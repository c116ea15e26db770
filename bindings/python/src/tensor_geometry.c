/* What a tensor says of itself without reading its elements, and the views that are properties. */
#include "call.h"
#include "dtype.h"
#include "names.h"
#include "package.h"
#include "sizes.h"
#include "tensor.h"

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
  return tnpy_size_new(tn_tensor_sizes(tnpy_unwrap(self)));
}

static PyObject *get_names(PyObject *self, void *Py_UNUSED(closure)) {
  return tnpy_names_of(tnpy_unwrap(self));
}

static PyObject *get_ndim(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromLong(tn_tensor_rank(tnpy_unwrap(self)));
}

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure)) {
  return tnpy_dtype_object(tn_tensor_dtype(tnpy_unwrap(self)));
}

static PyObject *get_device_name(PyObject *self, void *Py_UNUSED(closure)) {
  return PyUnicode_FromString(tn_tensor_device(tnpy_unwrap(self)));
}

static PyObject *get_layout_name(PyObject *self, void *Py_UNUSED(closure)) {
  return PyUnicode_FromString(tn_tensor_layout(tnpy_unwrap(self)));
}

/* Reads the optional argument `dim`, which is Py_None if absent. */
static PyObject *optional_dim(const char *method, PyObject *const *objects, Py_ssize_t count,
                              PyObject *names) {
  Py_ssize_t named = names ? PyTuple_Size(names) : 0;
  if (count + named > 1 ||
      (named && PyUnicode_CompareWithASCIIString(PyTuple_GetItem(names, 0), "dim") != 0)) {
    return tnpy_raise(TN_ERROR_ARGUMENT, "%s: the only argument is dim", method);
  }
  return count + named ? objects[0] : Py_None;
}

static PyObject *entry_of_axis(const char *method, tn_ints (*list_of)(const tn_tensor *),
                               PyObject *self, PyObject *dim) {
  int32_t axis = tnpy_axis_find(method, tnpy_unwrap(self), dim);
  return axis < 0 ? NULL : tnpy_size_object(list_of(tnpy_unwrap(self)).data[axis]);
}

static PyObject *size(PyObject *self, PyObject *const *objects, Py_ssize_t count, PyObject *names) {
  PyObject *dim = optional_dim("size", objects, count, names);
  if (!dim) return NULL;
  return dim == Py_None ? get_shape(self, NULL) : entry_of_axis("size", tn_tensor_sizes, self, dim);
}

static PyObject *stride(PyObject *self, PyObject *const *objects, Py_ssize_t count,
                        PyObject *names) {
  PyObject *dim = optional_dim("stride", objects, count, names);
  if (!dim || !tnpy_require_strided("stride", tnpy_unwrap(self))) return NULL;
  if (dim == Py_None) return tnpy_int_tuple(tn_tensor_strides(tnpy_unwrap(self)));
  return entry_of_axis("stride", tn_tensor_strides, self, dim);
}

static PyObject *rank(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return get_ndim(self, NULL);
}

static PyObject *numel(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return tnpy_size_object(tn_tensor_numel(tnpy_unwrap(self)));
}

static PyObject *storage_offset(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return tnpy_size_object(tn_tensor_storage_offset(tnpy_unwrap(self)));
}

static PyObject *is_row_major(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return PyBool_FromLong(tn_tensor_is_contiguous(tnpy_unwrap(self)));
}

static PyObject *data_ptr(PyObject *self, PyObject *Py_UNUSED(unused)) {
  if (!tnpy_require_strided("data_ptr", tnpy_unwrap(self))) return NULL;
  return PyLong_FromVoidPtr(tn_tensor_data(tnpy_unwrap(self)));
}

static PyObject *get_view(PyObject *self, void *entry) {
  return tnpy_entry_call(entry, &self, 1);
}

/* `z.real = x`, and the assignment that ends `z.real += x`. */
static int set_view(PyObject *self, PyObject *value, void *entry) {
  if (!value) {
    tnpy_raise(TN_ERROR_ARGUMENT, "%s cannot be deleted", ((tnpy_entry *)entry)->name);
    return -1;
  }
  PyObject *view = get_view(self, entry);
  int status = view ? PyObject_SetItem(view, Py_Ellipsis, value) : -1;
  Py_XDECREF(view);
  return status;
}

static int set_data(PyObject *self, PyObject *value, void *Py_UNUSED(entry)) {
  if (!value || !tnpy_is_tensor(value)) {
    tnpy_raise_type("data", "a tensor", value ? value : Py_None);
    return -1;
  }
  tn_error *error = NULL;
  if (tn_tensor_set_data(tnpy_unwrap(self), tnpy_unwrap(value), &error) == TN_OK) return 0;
  tnpy_raise_error(error);
  return -1;
}

#define ENTRY(table_name) (&(tnpy_entry){.name = (table_name)})

static PyGetSetDef properties[] = {
    {"shape", get_shape, NULL, "The size of each axis.", NULL},
    {"names", get_names, NULL, "The name of each axis, or None.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"dtype", get_dtype, NULL, "The type of the elements.", NULL},
    {"_device_name", get_device_name, NULL, NULL, NULL},
    {"_layout_name", get_layout_name, NULL, NULL, NULL},
    {"T", get_view, NULL, "A view with the axes reversed.", ENTRY("T")},
    {"mT", get_view, NULL, "A view with the last two axes swapped.", ENTRY("mT")},
    {"H", get_view, NULL, "The conjugate transpose of a matrix.", ENTRY("H")},
    {"mH", get_view, NULL, "The conjugate transpose of the last two axes.", ENTRY("mH")},
    {"real", get_view, set_view, "A view of the real parts.", ENTRY("real")},
    {"imag", get_view, set_view, "A view of the imaginary parts.", ENTRY("imag")},
    {"data", get_view, set_data, "The same elements, outside any graph.", ENTRY("detach")},
    {0},
};

static PyMethodDef methods[] = {
    {"size", TNPY_METHOD(size), METH_FASTCALL | METH_KEYWORDS,
     "size($self, /, dim=None)\n--\n\nThe size of every axis, or of one."},
    {"stride", TNPY_METHOD(stride), METH_FASTCALL | METH_KEYWORDS,
     "stride($self, /, dim=None)\n--\n\nThe step, in elements, of every axis or of one."},
    {"dim", rank, METH_NOARGS, "dim($self, /)\n--\n\nThe number of axes."},
    {"numel", numel, METH_NOARGS, "numel($self, /)\n--\n\nThe number of elements."},
    {"storage_offset", storage_offset, METH_NOARGS,
     "storage_offset($self, /)\n--\n\nWhere the first element lies in its storage, in elements."},
    {"data_ptr", data_ptr, METH_NOARGS,
     "data_ptr($self, /)\n--\n\nThe address of the first element."},
    {"_is_row_major", is_row_major, METH_NOARGS, NULL},
    {0},
};

const tnpy_tensor_part tnpy_geometry_part = {.methods = methods, .properties = properties};
