/* The context of these callbacks is a tenon._native.Callbacks, which checks what users return. */
#include "native.h"

#include "operator.h"
#include "package.h"
#include "results.h"
#include "tensor.h"

static PyObject *argument_tuple(const tn_invocation *call) {
  PyObject *tuple = PyTuple_New(call->arg_count);
  for (int32_t i = 0; tuple && i < call->arg_count; i++) {
    PyObject *item = tnpy_argument_object(call->args[i]);
    if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

static tn_tensor *tensor_or_null(PyObject *object) {
  return tnpy_is_tensor(object) ? tnpy_unwrap(object) : NULL;
}

static bool compute_results(tn_invocation *call, PyObject *context) {
  PyObject *results = PyObject_CallMethod(context, call->results ? "forward" : "shape", "Ni",
                                          argument_tuple(call), (int)call->result_count);
  for (int32_t i = 0; results && i < PyTuple_Size(results); i++) {
    tn_give_result(call, i, tensor_or_null(PyTuple_GetItem(results, i)));
  }
  Py_XDECREF(results);
  return results != NULL;
}

static bool give_list(tn_invocation *call, int32_t index, PyObject *tuple) {
  int32_t count = (int32_t)PyTuple_Size(tuple);
  tn_tensor **tensors = (tn_tensor **)PyMem_Calloc((size_t)count, sizeof(tn_tensor *));
  if (!tensors) return PyErr_NoMemory() != NULL;
  for (int32_t i = 0; i < count; i++) {
    tensors[i] = tensor_or_null(PyTuple_GetItem(tuple, i));
  }
  tn_give_gradients(call, index, tensors, count);
  PyMem_Free((void *)tensors);
  return true;
}

static bool compute_gradients(tn_invocation *call, PyObject *context) {
  PyObject *args = argument_tuple(call);
  PyObject *results = args ? tnpy_tensor_tuple(call->results, call->result_count) : NULL;
  PyObject *grads = results ? tnpy_tensor_tuple(call->grads, call->result_count) : NULL;
  PyObject *gradients = grads
                            ? PyObject_CallMethod(context, "backward", "OOOy#", args, results,
                                                  grads, call->wanted, (Py_ssize_t)call->arg_count)
                            : NULL;
  Py_XDECREF(args);
  Py_XDECREF(results);
  Py_XDECREF(grads);
  bool given = gradients != NULL;
  for (int32_t i = 0; given && i < PyTuple_Size(gradients); i++) {
    PyObject *gradient = PyTuple_GetItem(gradients, i);
    if (PyTuple_Check(gradient)) {
      given = give_list(call, i, gradient);
    } else {
      tn_give_gradient(call, i, tensor_or_null(gradient));
    }
  }
  Py_XDECREF(gradients);
  return given;
}

static tn_error *call_python(tn_invocation *call, void *context) {
  PyGILState_STATE state = PyGILState_Ensure();
  bool done = call->grads ? compute_gradients(call, context) : compute_results(call, context);
  tn_error *error = done ? NULL : tnpy_take_exception();
  PyGILState_Release(state);
  return error;
}

static PyObject *define_native(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *text;
  PyObject *callbacks;
  int has_shape;
  int has_backward;
  tn_native native = {.field_count = TN_NATIVE_FIELDS, .forward = call_python, .unscoped = true};
  if (!PyArg_ParseTuple(args, "sOppz", &text, &callbacks, &has_shape, &has_backward,
                        &native.saves)) {
    return NULL;
  }
  native.shape = has_shape ? call_python : NULL;
  native.backward = has_backward ? call_python : NULL;
  native.context = callbacks;
  tn_error *error;
  const tn_op *op = tn_define_native(text, &native, &error);
  if (!op) return tnpy_raise_error(error);
  Py_INCREF(callbacks); /* for good, as the operator lives as long as the process */
  return tnpy_function_object(op);
}

static PyMethodDef functions[] = {
    {"define_native", define_native, METH_VARARGS, NULL},
    {0},
};

bool tnpy_native_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
