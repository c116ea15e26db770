#include "mxnet.h"

#ifdef TNPY_HAVE_MXNET

#include <tenon/memory.h>
#include <tenon/mxnet.h>

#include "files.h"
#include "package.h"
#include "results.h"
#include "tensor.h"

static const char capsule_name[] = "tenon.mxnet.model";

static void free_model(PyObject *capsule) {
  tn_mxnet_model_free(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *wrap_model(tn_mxnet_model *model, tn_error *error) {
  if (!model) return tnpy_raise_error(error);
  PyObject *capsule = PyCapsule_New(model, capsule_name, free_model);
  if (!capsule) tn_mxnet_model_free(model);
  return capsule;
}

/* These two are converters for PyArg_ParseTuple. */
static int read_model(PyObject *capsule, void *model) {
  return (*(tn_mxnet_model **)model = PyCapsule_GetPointer(capsule, capsule_name)) != NULL;
}

static int read_optional_path(PyObject *object, void *path) {
  return object == Py_None || (*(const char **)path = PyBytes_AsString(object)) != NULL;
}

/* The texts of a tuple and then NULL, for PyMem_Free. */
static const char **read_names(PyObject *tuple) {
  Py_ssize_t count = PyTuple_Size(tuple);
  const char **names = count < 0 ? NULL : (const char **)PyMem_Calloc(count + 1, sizeof *names);
  if (!names && count >= 0) PyErr_NoMemory();
  for (Py_ssize_t i = 0; names && i < count; i++) {
    if (PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &names[i])) continue;
    PyMem_Free((void *)names);
    names = NULL;
  }
  return names;
}

static PyObject *mxnet_load(PyObject *Py_UNUSED(module), PyObject *args) {
  const char *symbol;
  const char *params = NULL;
  PyObject *outputs;
  int unfolded;
  if (!PyArg_ParseTuple(args, "yO&Op", &symbol, read_optional_path, &params, &outputs, &unfolded))
    return NULL;
  tn_mxnet_model_options options = {TN_MXNET_MODEL_FIELDS, .unfolded = unfolded};
  if (outputs != Py_None && !(options.outputs = read_names(outputs))) return NULL;
  tn_error *error;
  PyThreadState *thread_state = PyEval_SaveThread();
  tn_mxnet_model *model = tn_mxnet_model_load(symbol, params, &options, &error);
  PyEval_RestoreThread(thread_state);
  PyMem_Free((void *)options.outputs);
  return wrap_model(model, error);
}

static PyObject *mxnet_select(PyObject *Py_UNUSED(module), PyObject *args) {
  tn_mxnet_model *model;
  PyObject *outputs;
  if (!PyArg_ParseTuple(args, "O&O", read_model, &model, &outputs)) return NULL;
  const char **names = read_names(outputs);
  if (!names) return NULL;
  tn_error *error;
  tn_mxnet_model *part = tn_mxnet_model_select(model, names, &error);
  PyMem_Free((void *)names);
  return wrap_model(part, error);
}

/* Takes over `item`, which may be the NULL of a failure, and clears `*list` after one. */
static void append(PyObject **list, PyObject *item) {
  if (!item || PyList_Append(*list, item) < 0) Py_CLEAR(*list);
  Py_XDECREF(item);
}

static PyObject *list_of(const tn_mxnet_model *model,
                         const char *(*name_at)(const tn_mxnet_model *, int64_t)) {
  PyObject *list = PyErr_Occurred() ? NULL : PyList_New(0);
  for (int64_t i = 0; list && name_at(model, i); i++)
    append(&list, PyUnicode_FromString(name_at(model, i)));
  return list;
}

static PyObject *mxnet_names(PyObject *Py_UNUSED(module), PyObject *capsule) {
  tn_mxnet_model *model;
  if (!read_model(capsule, (void *)&model)) return NULL;
  return Py_BuildValue("NNNN", list_of(model, tn_mxnet_model_input),
                       list_of(model, tn_mxnet_model_label), list_of(model, tn_mxnet_model_output),
                       list_of(model, tn_mxnet_model_layer));
}

static PyObject *mxnet_weights(PyObject *Py_UNUSED(module), PyObject *capsule) {
  tn_mxnet_model *model;
  if (!read_model(capsule, (void *)&model)) return NULL;
  const tn_parameters *weights = tn_mxnet_model_parameters(model);
  PyObject *list = PyList_New(0);
  for (int64_t i = 0; list && i < tn_parameters_count(weights); i++) {
    const char *name = tn_parameters_name(weights, i);
    append(&list,
           Py_BuildValue("sNNdd", name, tnpy_wrap(tn_keep(tn_parameters_at(weights, i))),
                         PyBool_FromLong(tn_parameters_is_buffer(weights, i)),
                         tn_mxnet_model_lr_mult(model, name), tn_mxnet_model_wd_mult(model, name)));
  }
  return list;
}

static PyObject *mxnet_run(PyObject *Py_UNUSED(module), PyObject *args) {
  tn_mxnet_model *model;
  PyObject *pairs;
  int training, record;
  if (!PyArg_ParseTuple(args, "O&O!pp", read_model, &model, &PyTuple_Type, &pairs, &training,
                        &record))
    return NULL;
  tn_dict *inputs = tnpy_dict_of(pairs);
  if (!inputs) return NULL;
  tn_mxnet_run_options options = {TN_MXNET_RUN_FIELDS, .training = training, .record = record};
  PyThreadState *thread_state = PyEval_SaveThread();
  tn_tensors outputs = tn_mxnet_model_run(model, inputs, &options);
  PyEval_RestoreThread(thread_state);
  tn_dict_free(inputs);
  PyObject *tuple = NULL;
  if (tn_tensor_error(outputs.data[0]))
    tnpy_checked(tn_keep(outputs.data[0]));
  else
    tuple = tnpy_tensor_tuple(outputs.data, outputs.count);
  tn_release_list(outputs);
  return tuple;
}

static PyObject *mxnet_infer(PyObject *Py_UNUSED(module), PyObject *args) {
  tn_mxnet_model *model;
  PyObject *pairs;
  if (!PyArg_ParseTuple(args, "O&O!", read_model, &model, &PyTuple_Type, &pairs)) return NULL;
  tn_dict *inputs = tnpy_dict_of(pairs);
  if (!inputs) return NULL;
  tn_error *error;
  tn_dict *layers = tn_mxnet_model_infer(model, inputs, &error);
  tn_dict_free(inputs);
  if (!layers) return tnpy_raise_error(error);
  PyObject *dict = tnpy_dict_object(layers);
  tn_dict_free(layers);
  return dict;
}

static PyObject *mxnet_save(PyObject *Py_UNUSED(module), PyObject *args) {
  tn_mxnet_model *model;
  const char *symbol = NULL;
  const char *params = NULL;
  if (!PyArg_ParseTuple(args, "O&O&O&", read_model, &model, read_optional_path, &symbol,
                        read_optional_path, &params))
    return NULL;
  tn_error *error;
  PyThreadState *thread_state = PyEval_SaveThread();
  tn_mxnet_model_save(model, symbol, params, &error);
  PyEval_RestoreThread(thread_state);
  return error ? tnpy_raise_error(error) : Py_NewRef(Py_None);
}

static bool shares_storage(PyObject *object, const tn_tensor *tensor) {
  return tnpy_is_tensor(object) && tn_tensor_shares_storage(tnpy_unwrap(object), tensor);
}

/* `argument` may be a list or tuple of tensors. */
static bool has_storage_of(PyObject *argument, const tn_tensor *tensor) {
  for (Py_ssize_t i = 0; PyList_Check(argument) && i < PyList_Size(argument); i++)
    if (shares_storage(PyList_GetItem(argument, i), tensor)) return true;
  for (Py_ssize_t i = 0; PyTuple_Check(argument) && i < PyTuple_Size(argument); i++)
    if (shares_storage(PyTuple_GetItem(argument, i), tensor)) return true;
  return shares_storage(argument, tensor);
}

/* Whether a result has the memory of one of a tuple of arguments, or of a dict of them. */
static PyObject *mxnet_is_view(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *result, *ordered, *named, *value;
  if (!PyArg_ParseTuple(args, "OO!O!", &result, &PyTuple_Type, &ordered, &PyDict_Type, &named))
    return NULL;
  const tn_tensor *tensor = tnpy_is_tensor(result) ? tnpy_unwrap(result) : NULL;
  bool is_view = false;
  for (Py_ssize_t i = 0; i < PyTuple_Size(ordered); i++)
    is_view |= has_storage_of(PyTuple_GetItem(ordered, i), tensor);
  for (Py_ssize_t at = 0; PyDict_Next(named, &at, NULL, &value);)
    is_view |= has_storage_of(value, tensor);
  return PyBool_FromLong(is_view);
}

static PyMethodDef functions[] = {
    {"mxnet_is_view", mxnet_is_view, METH_VARARGS, NULL},
    {"mxnet_load", mxnet_load, METH_VARARGS, NULL},
    {"mxnet_select", mxnet_select, METH_VARARGS, NULL},
    {"mxnet_names", mxnet_names, METH_O, NULL},
    {"mxnet_weights", mxnet_weights, METH_O, NULL},
    {"mxnet_run", mxnet_run, METH_VARARGS, NULL},
    {"mxnet_infer", mxnet_infer, METH_VARARGS, NULL},
    {"mxnet_save", mxnet_save, METH_VARARGS, NULL},
    {0},
};

#else

static PyMethodDef functions[] = {{0}};

#endif

bool tnpy_mxnet_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
