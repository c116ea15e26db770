#include "buffer.h"

#include "foreign.h"
#include "package.h"
#include "tensor.h"

#include <stdlib.h>
#include <string.h>

/* Formats are those of the struct module, with NumPy's "Z" before the parts of a complex number. */
static const char *format_of(const Py_buffer *view) {
  return view->format ? view->format : "B";
}

tnpy_kind tnpy_buffer_kind(const Py_buffer *view) {
  const char *code = format_of(view) + strspn(format_of(view), "@=<>!^");
  bool is_complex = code[0] == 'Z';
  code += is_complex;
  if (strlen(code) != 1) return TNPY_UNKNOWN_KIND;
  if (strchr("efdg", code[0])) return is_complex ? TNPY_COMPLEX : TNPY_FLOAT;
  if (strchr("bhilqn", code[0])) return TNPY_SIGNED;
  if (strchr("BHILQN", code[0])) return TNPY_UNSIGNED;
  return code[0] == '?' ? TNPY_BOOL : TNPY_UNKNOWN_KIND;
}

static bool is_byte_swapped(const Py_buffer *view) {
  char order = format_of(view)[0];
  return view->itemsize > 1 && (PY_LITTLE_ENDIAN ? order == '>' || order == '!' : order == '<');
}

/* Runs on whichever thread lets go of the memory last. */
static void release_view(void *view) {
  if (Py_IsInitialized()) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyBuffer_Release(view);
    PyGILState_Release(state);
  }
  free(view);
}

static bool describe(const char *context, Py_buffer *view, tnpy_foreign *memory) {
  tnpy_kind kind = tnpy_buffer_kind(view);
  *memory = (tnpy_foreign){.data = view->buf,
                           .dtype = tnpy_dtype_of_kind(kind, (size_t)view->itemsize),
                           .rank = view->ndim,
                           .row_major = !view->strides,
                           .read_only = view->readonly,
                           .byte_swapped = is_byte_swapped(view),
                           .deleter = release_view,
                           .owner = view};
  if (!memory->dtype && kind == TNPY_UNSIGNED) {
    tnpy_raise(TN_ERROR_DTYPE, "%s: Tenon has no dtype uint%zd", context, 8 * view->itemsize);
    return false;
  }
  if (!memory->dtype) {
    tnpy_raise(TN_ERROR_DTYPE, "%s: Tenon has no dtype for items of format '%s'", context,
               format_of(view));
    return false;
  }
  if (!tnpy_foreign_check_rank(context, view->ndim)) return false;
  for (int axis = 0; axis < view->ndim; axis++) {
    memory->sizes[axis] = view->shape[axis];
    if (view->strides) memory->byte_strides[axis] = view->strides[axis];
  }
  return true;
}

tn_tensor *tnpy_from_buffer(const char *context, PyObject *object) {
  Py_buffer *view = malloc(sizeof *view);
  if (!view) return tnpy_raise(TN_ERROR_MEMORY, "%s: out of memory", context);
  if (PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO) < 0) {
    free(view);
    return NULL;
  }
  tnpy_foreign memory;
  if (describe(context, view, &memory)) return tnpy_foreign_tensor(&memory);
  release_view(view);
  return NULL;
}

static PyObject *from_buffer(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *context;
  PyObject *object;
  if (!PyArg_ParseTuple(args, "sO", &context, &object)) return NULL;
  return tnpy_wrap(tnpy_from_buffer(context, object));
}

static PyObject *has_buffer(PyObject *Py_UNUSED(module), PyObject *object) {
  return PyBool_FromLong(PyObject_CheckBuffer(object));
}

/* Overwrites a contiguous tensor with the bytes that Tensor._to_bytes gave. */
static PyObject *fill_from_bytes(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *object;
  const char *bytes;
  Py_ssize_t length;
  if (!PyArg_ParseTuple(args, "O!y#", tnpy_tensor_type, &object, &bytes, &length)) return NULL;
  const tn_tensor *tensor = tnpy_unwrap(object);
  if (!tnpy_require_cpu("pickle", tensor)) return NULL;
  long long expected = tn_tensor_numel(tensor) * (int64_t)tn_dtype_size(tn_tensor_dtype(tensor));
  if (!tn_tensor_is_contiguous(tensor) || length != expected) {
    return tnpy_raise(TN_ERROR_VALUE, "pickle: expected %lld bytes, got %zd", expected, length);
  }
  if (length) memcpy(tn_tensor_data(tensor), bytes, (size_t)length);
  return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"from_buffer", from_buffer, METH_VARARGS, NULL},
    {"has_buffer", has_buffer, METH_O, NULL},
    {"fill_from_bytes", fill_from_bytes, METH_VARARGS, NULL},
    {0},
};

bool tnpy_buffer_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
