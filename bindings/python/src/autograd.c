#include "autograd.h"

#include "inference.h"
#include "package.h"
#include "tensor.h"

/* Unwraps a tuple into the front of `*room`, and moves `*room` past it. */
static bool read_tensors(const char *context, PyObject *tuple, bool allow_none, tn_tensor ***room,
                         tn_tensors *list) {
  *list = (tn_tensors){*room, (int32_t)PyTuple_Size(tuple)};
  for (int32_t i = 0; i < list->count; i++) {
    PyObject *item = PyTuple_GetItem(tuple, i);
    if (!tnpy_is_tensor(item) && !(allow_none && item == Py_None)) {
      tnpy_raise_type(context, "a tensor", item);
      return false;
    }
    *(*room)++ = item == Py_None ? NULL : tnpy_unwrap(item);
  }
  return true;
}

/* Takes over `grads`. */
static PyObject *grads_tuple(tn_tensor **grads, int32_t count) {
  PyObject *tuple = PyTuple_New(count);
  for (int32_t i = 0; i < count; i++) {
    if (!tuple) {
      tn_release(grads[i]);
      continue;
    }
    PyObject *item = grads[i] ? tnpy_wrap(grads[i]) : Py_NewRef(Py_None);
    if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

static PyObject *run_pass(tn_tensors outputs, const tn_backward_options *options,
                          tn_tensor **grads) {
  tn_error *error = NULL;
  PyThreadState *thread_state = PyEval_SaveThread();
  tn_status status = tn_differentiate(outputs.data, outputs.count, options, grads, &error);
  PyEval_RestoreThread(thread_state);
  if (status != TN_OK) return tnpy_raise_error(error);
  return grads_tuple(grads, grads ? options->inputs.count : 0);
}

/* Returns the gradients of the inputs, or accumulates them and returns an empty tuple. */
static PyObject *differentiate(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *outputs;
  PyObject *output_grads;
  PyObject *inputs;
  int retain_graph;
  int create_graph;
  int allow_unused;
  int accumulate;
  if (!PyArg_ParseTuple(args, "O!O!O!pppp", &PyTuple_Type, &outputs, &PyTuple_Type, &output_grads,
                        &PyTuple_Type, &inputs, &retain_graph, &create_graph, &allow_unused,
                        &accumulate)) {
    return NULL;
  }
  if (tnpy_thread_infers()) {
    return tnpy_raise(TN_ERROR_AUTOGRAD,
                      "backward: tenon.infer records no gradient and writes none; run the model on "
                      "the meta device instead, as with tenon.from_spec");
  }
  Py_ssize_t count = PyTuple_Size(outputs) + PyTuple_Size(output_grads) + 2 * PyTuple_Size(inputs);
  if (count > INT32_MAX) return tnpy_raise(TN_ERROR_VALUE, "backward: too many tensors");
  tn_tensor **block = (tn_tensor **)PyMem_Calloc((size_t)count, sizeof(tn_tensor *));
  if (!block) return PyErr_NoMemory();
  tn_tensor **room = block;
  tn_tensors roots;
  tn_backward_options options = {.field_count = TN_BACKWARD_FIELDS,
                                 .retain_graph = retain_graph,
                                 .create_graph = create_graph,
                                 .allow_unused = allow_unused};
  bool read =
      read_tensors("backward: an output", outputs, false, &room, &roots) &&
      read_tensors("backward: a gradient", output_grads, true, &room, &options.output_grads) &&
      read_tensors("backward: an input", inputs, false, &room, &options.inputs);
  PyObject *result = read ? run_pass(roots, &options, accumulate ? NULL : room) : NULL;
  PyMem_Free((void *)block);
  return result;
}

static PyObject *is_grad_enabled(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return PyBool_FromLong(tn_grad_enabled());
}

static PyObject *swap_grad_mode(PyObject *Py_UNUSED(module), PyObject *mode) {
  if (!PyBool_Check(mode)) return tnpy_raise_type("set_grad_enabled", "a bool", mode);
  return PyBool_FromLong(tn_set_grad_enabled(mode == Py_True));
}

static PyMethodDef functions[] = {
    {"differentiate", differentiate, METH_VARARGS, NULL},
    {"is_grad_enabled", is_grad_enabled, METH_NOARGS,
     "is_grad_enabled()\n--\n\nWhether operators record their gradients on this thread."},
    {"swap_grad_mode", swap_grad_mode, METH_O, NULL},
    {0},
};

bool tnpy_autograd_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
