#include "devices.h"

#include "package.h"

static PyObject *none_or_raise(tn_error *error) {
  return error ? tnpy_raise_error(error) : Py_NewRef(Py_None);
}

static PyObject *wait_for(tn_status function(const char *, tn_error **), PyObject *name) {
  const char *device = PyUnicode_AsUTF8AndSize(name, NULL);
  if (!device) return NULL;
  tn_error *error = NULL;
  PyThreadState *state = PyEval_SaveThread();
  function(device, &error);
  PyEval_RestoreThread(state);
  return none_or_raise(error);
}

static PyObject *open_device(PyObject *Py_UNUSED(module), PyObject *name) {
  return wait_for(tn_device_open, name);
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *name) {
  return wait_for(tn_device_synchronize, name);
}

static PyObject *device_description(PyObject *Py_UNUSED(module), PyObject *name) {
  const char *device = PyUnicode_AsUTF8AndSize(name, NULL);
  return device ? Py_BuildValue("z", tn_device_description(device)) : NULL;
}

static PyObject *set_webgpu_library(PyObject *Py_UNUSED(module), PyObject *path) {
  const char *bytes = PyBytes_AsString(path);
  if (!bytes) return NULL;
  tn_error *error = NULL;
  tn_set_webgpu_library(bytes, &error);
  return none_or_raise(error);
}

static PyObject *add_cuda_folder(PyObject *Py_UNUSED(module), PyObject *path) {
  const char *bytes = PyBytes_AsString(path);
  if (!bytes) return NULL;
  tn_error *error = NULL;
  tn_add_cuda_folder(bytes, &error);
  return none_or_raise(error);
}

static PyObject *set_cpu_fallback(PyObject *Py_UNUSED(module), PyObject *allowed) {
  if (!PyBool_Check(allowed)) return tnpy_raise_type("set_cpu_fallback", "a bool", allowed);
  tn_set_cpu_fallback(allowed == Py_True);
  return Py_NewRef(Py_None);
}

static PyObject *get_cpu_fallback(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return PyBool_FromLong(tn_get_cpu_fallback());
}

static PyObject *cpu_fallback_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return PyLong_FromLongLong(tn_cpu_fallback_count());
}

static PyMethodDef functions[] = {
    {"open_device", open_device, METH_O, NULL},
    {"synchronize", synchronize, METH_O, NULL},
    {"device_description", device_description, METH_O, NULL},
    {"set_webgpu_library", set_webgpu_library, METH_O, NULL},
    {"add_cuda_folder", add_cuda_folder, METH_O, NULL},
    {"set_cpu_fallback", set_cpu_fallback, METH_O,
     "set_cpu_fallback(allowed, /)\n--\n\n"
     "Sets whether an operator with no kernel for a GPU runs through the CPU, or is refused."},
    {"get_cpu_fallback", get_cpu_fallback, METH_NOARGS,
     "get_cpu_fallback()\n--\n\nWhether an operator with no kernel for a GPU runs through the "
     "CPU."},
    {"cpu_fallback_count", cpu_fallback_count, METH_NOARGS,
     "cpu_fallback_count()\n--\n\nHow many kernels have run through the CPU, in the whole "
     "process."},
    {0},
};

bool tnpy_devices_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
