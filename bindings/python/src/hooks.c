#include "hooks.h"

#include "package.h"
#include "results.h"
#include "tensor.h"

static const char HANDLE[] = "tenon.hook";

/* Calls `function` with `tensors` as its arguments. A tensor that it returns is a gradient. */
static tn_error *call_python(tn_invocation *call, PyObject *function, tn_tensors tensors) {
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject *args = tnpy_tensor_tuple(tensors.data, tensors.count);
  PyObject *answer = args ? PyObject_CallObject(function, args) : NULL;
  if (answer && tnpy_is_tensor(answer)) {
    tn_give_gradient(call, 0, tnpy_unwrap(answer));
  } else if (answer && answer != Py_None) {
    tnpy_raise_type("the result of a hook", "a tensor or None", answer);
  }
  tn_error *error = PyErr_Occurred() ? tnpy_take_exception() : NULL;
  Py_XDECREF(args);
  Py_XDECREF(answer);
  PyGILState_Release(state);
  return error;
}

static tn_error *run_hook(tn_invocation *call, void *function) {
  return call_python(call, function, (tn_tensors){call->grads, 1});
}

static void release_handle(PyObject *capsule) {
  tn_hook_release(PyCapsule_GetPointer(capsule, HANDLE));
}

static PyObject *add_hook(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *tensor;
  PyObject *function;
  if (!PyArg_ParseTuple(args, "O!O", tnpy_tensor_type, &tensor, &function)) return NULL;
  if (!PyCallable_Check(function)) return tnpy_raise_type("register_hook", "a callable", function);
  tn_hook_options options = {TN_HOOK_FIELDS, run_hook, Py_NewRef(function), tnpy_release_object,
                             .unscoped = true};
  tn_hook *hook;
  tn_error *error;
  if (tn_tensor_add_hook(tnpy_unwrap(tensor), &options, &hook, &error) != TN_OK) {
    return tnpy_raise_error(error);
  }
  PyObject *capsule = PyCapsule_New(hook, HANDLE, release_handle);
  if (!capsule) tn_hook_remove(hook);
  return capsule;
}

/* A capsule without a destructor has given up its handle. */
static PyObject *remove_hook(PyObject *Py_UNUSED(module), PyObject *capsule) {
  tn_hook *hook = PyCapsule_GetPointer(capsule, HANDLE);
  if (!hook) return NULL;
  if (PyCapsule_GetDestructor(capsule)) {
    PyCapsule_SetDestructor(capsule, NULL);
    tn_hook_remove(hook);
  }
  return Py_NewRef(Py_None);
}

static tn_error *run_segment(tn_invocation *call, void *function) {
  return call_python(call, function, (tn_tensors){call->args->tensors, call->args->count});
}

static PyObject *run_recomputable(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *function;
  PyObject *tuple;
  if (!PyArg_ParseTuple(args, "OO!", &function, &PyTuple_Type, &tuple)) return NULL;
  Py_ssize_t count = PyTuple_Size(tuple);
  if (count > INT32_MAX) return tnpy_raise(TN_ERROR_VALUE, "checkpoint: too many tensors");
  tn_tensor **inputs = (tn_tensor **)PyMem_Calloc((size_t)count, sizeof(tn_tensor *));
  if (!inputs) return PyErr_NoMemory();
  tn_recomputation recomputation = {.field_count = TN_RECOMPUTATION_FIELDS,
                                    .inputs = tnpy_read_tensors(tuple, &(tn_tensor **){inputs}),
                                    .segment = run_segment,
                                    .context = Py_NewRef(function),
                                    .deleter = tnpy_release_object,
                                    .unscoped = true};
  tn_error *error;
  tn_status status = tn_run_recomputable(&recomputation, &error);
  PyMem_Free((void *)inputs);
  return status == TN_OK ? Py_NewRef(Py_None) : tnpy_raise_error(error);
}

static PyMethodDef functions[] = {
    {"add_hook", add_hook, METH_VARARGS, NULL},
    {"remove_hook", remove_hook, METH_O, NULL},
    {"run_recomputable", run_recomputable, METH_VARARGS, NULL},
    {0},
};

bool tnpy_hooks_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
