#include "runtime.h"

#include "number.h"
#include "package.h"

static PyObject *get_num_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return PyLong_FromLong(tn_get_num_threads());
}

static PyObject *set_num_threads(PyObject *Py_UNUSED(module), PyObject *argument) {
  tn_value count;
  if (!PyIndex_Check(argument)) return tnpy_raise_type("set_num_threads", "an int", argument);
  if (!tnpy_number_read("set_num_threads", argument, TN_INT64, &count)) return NULL;
  if (count.integer < 1 || count.integer > INT32_MAX) {
    return tnpy_raise(TN_ERROR_VALUE, "set_num_threads: expected a positive int32, got %lld",
                      (long long)count.integer);
  }
  tn_set_num_threads((int32_t)count.integer);
  return Py_NewRef(Py_None);
}

static PyObject *isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return Py_BuildValue("z", tn_isa());
}

static PyObject *live_bytes(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return PyLong_FromLongLong(tn_live_bytes());
}

static PyObject *device_usage(PyObject *Py_UNUSED(module), PyObject *name) {
  const char *device = PyUnicode_AsUTF8AndSize(name, NULL);
  if (!device) return NULL;
  return Py_BuildValue("LLL", (long long)tn_device_live_bytes(device),
                       (long long)tn_device_peak_bytes(device),
                       (long long)tn_device_uncounted(device));
}

static PyObject *reset_device_peak(PyObject *Py_UNUSED(module), PyObject *name) {
  const char *device = PyUnicode_AsUTF8AndSize(name, NULL);
  return device ? PyLong_FromLongLong(tn_device_reset_peak(device)) : NULL;
}

static PyObject *cached_bytes(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return PyLong_FromLongLong(tn_cached_bytes());
}

static PyObject *empty_cache(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  tn_empty_cache();
  return Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"get_num_threads", get_num_threads, METH_NOARGS,
     "get_num_threads()\n--\n\nThe most threads that one operator may use."},
    {"set_num_threads", set_num_threads, METH_O,
     "set_num_threads(count, /)\n--\n\nSets the most threads that one operator may use."},
    {"isa", isa, METH_NOARGS,
     "isa()\n--\n\nThe instruction set in use; None if TENON_ISA names one that is missing."},
    {"live_bytes", live_bytes, METH_NOARGS,
     "live_bytes()\n--\n\nBytes of tensor data that Tenon has allocated and that are in use."},
    {"device_usage", device_usage, METH_O, NULL},
    {"reset_device_peak", reset_device_peak, METH_O, NULL},
    {"cached_bytes", cached_bytes, METH_NOARGS,
     "cached_bytes()\n--\n\nBytes of freed tensor data that are kept for reuse."},
    {"empty_cache", empty_cache, METH_NOARGS,
     "empty_cache()\n--\n\nReturns the cached bytes to the system."},
    {0},
};

bool tnpy_runtime_init(PyObject *module) {
  return PyModule_AddStringConstant(module, "version", tn_version()) == 0 &&
         PyModule_AddFunctions(module, functions) == 0;
}
