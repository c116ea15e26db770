#include "function.h"

#include "package.h"
#include "results.h"
#include "tensor.h"

/* For a tensor that is lost, the reason as a string: it is an error only if it is asked for. */
static PyObject *saved_object(tn_invocation *call, int32_t index) {
  tn_tensor *tensor = tn_saved_tensor(call, index);
  const tn_error *error = tn_tensor_error(tensor);
  if (!tensor) return Py_NewRef(Py_None);
  if (tn_error_status(error) != TN_ERROR_AUTOGRAD) return tnpy_wrap(tnpy_checked(tensor));
  PyObject *reason = PyUnicode_FromString(tn_error_message(error));
  tn_release(tensor);
  return reason;
}

static PyObject *saved_tuple(tn_invocation *call) {
  PyObject *tuple = PyTuple_New(call->saved_count);
  for (int32_t i = 0; tuple && i < call->saved_count; i++) {
    PyObject *item = saved_object(call, i);
    if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

static bool run_backward(tn_invocation *call, PyObject *context) {
  PyObject *grads = tnpy_tensor_tuple(call->grads, call->result_count);
  PyObject *saved = grads ? saved_tuple(call) : NULL;
  PyObject *answer = saved ? PyObject_CallMethod(context, "_step_back", "OO", grads, saved) : NULL;
  Py_XDECREF(grads);
  Py_XDECREF(saved);
  PyObject *gradients;
  int once;
  bool read = answer && PyArg_ParseTuple(answer, "O!p", &PyTuple_Type, &gradients, &once);
  for (int32_t i = 0; read && i < call->arg_count && i < PyTuple_Size(gradients); i++) {
    PyObject *gradient = PyTuple_GetItem(gradients, i);
    if (tnpy_is_tensor(gradient)) tn_give_gradient(call, i, tnpy_unwrap(gradient));
  }
  call->once = read && once;
  Py_XDECREF(answer);
  return read;
}

static tn_error *backward(tn_invocation *call, void *context) {
  PyGILState_STATE state = PyGILState_Ensure();
  tn_error *error = run_backward(call, context) ? NULL : tnpy_take_exception();
  PyGILState_Release(state);
  return error;
}

/* `results`, with the tensors that tn_record chose. Takes over `outputs`. */
static PyObject *outputs_tuple(PyObject *results, tn_tensor **outputs) {
  PyObject *tuple = PyTuple_New(PyTuple_Size(results));
  for (Py_ssize_t i = 0; i < PyTuple_Size(results); i++) {
    PyObject *result = PyTuple_GetItem(results, i);
    bool same = !outputs[i] || outputs[i] == tnpy_unwrap(result);
    if (tuple) {
      PyObject *item = same ? Py_NewRef(result) : tnpy_wrap(tn_keep(outputs[i]));
      if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
    }
    tn_release(outputs[i]);
  }
  return tuple;
}

static PyObject *record(PyObject *Py_UNUSED(module), PyObject *args) {
  tn_computation computation = {.field_count = TN_COMPUTATION_FIELDS,
                                .backward = backward,
                                .deleter = tnpy_release_object,
                                .unscoped = true};
  PyObject *context;
  PyObject *inputs;
  PyObject *results;
  PyObject *saved;
  Py_ssize_t flag_count;
  int sparing;
  if (!PyArg_ParseTuple(args, "sOO!O!O!z#p", &computation.name, &context, &PyTuple_Type, &inputs,
                        &PyTuple_Type, &results, &PyTuple_Type, &saved, &computation.result_flags,
                        &flag_count, &sparing)) {
    return NULL;
  }
  Py_ssize_t count = PyTuple_Size(inputs) + 2 * PyTuple_Size(results) + PyTuple_Size(saved);
  if (count > INT32_MAX || (computation.result_flags && flag_count != PyTuple_Size(results))) {
    return tnpy_raise(TN_ERROR_VALUE, "record: too many tensors, or not a flag for each result");
  }
  tn_tensor **block = (tn_tensor **)PyMem_Calloc((size_t)count, sizeof(tn_tensor *));
  if (!block) return PyErr_NoMemory();
  tn_tensor **room = block;
  computation.inputs = tnpy_read_tensors(inputs, &room);
  computation.results = tnpy_read_tensors(results, &room);
  computation.saved = tnpy_read_tensors(saved, &room);
  computation.context = Py_NewRef(context);
  computation.sparing = sparing;
  tn_error *error;
  PyObject *outputs = tn_record(&computation, room, &error) == TN_OK ? outputs_tuple(results, room)
                                                                     : tnpy_raise_error(error);
  PyMem_Free((void *)block);
  return outputs;
}

static PyMethodDef functions[] = {
    {"record", record, METH_VARARGS, NULL},
    {0},
};

bool tnpy_function_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
