#include "inference.h"

#include <string.h>

int tnpy_inferring_threads;
static _Thread_local bool infers;

bool tnpy_thread_infers(void) {
  return infers;
}

static bool has_data(tn_value value) {
  if (value.tag == TN_TAG_TENSOR) return strcmp(tn_tensor_device(value.tensor), "meta") != 0;
  for (int32_t i = 0; value.tag == TN_TAG_TENSORS && i < value.count; i++) {
    if (has_data(tn_value_tensor(value.tensors[i]))) return true;
  }
  return false;
}

/* tn_infer changes no argument, but code after `x.unsqueeze_(0)` must see the new sizes. */
static bool writes_without_data(const tn_op *op, const tn_value *values,
                                const char *const *keywords, int32_t count) {
  const char *name = tn_op_name(op);
  bool writes = name[strlen(name) - 1] == '_' && count && values[0].tag == TN_TAG_TENSOR;
  for (int32_t i = 0; i < count; i++) {
    if (has_data(values[i])) return false;
    /* A factory that is given `out` would make its result on the CPU. */
    writes |= keywords && keywords[i] && strcmp(keywords[i], "out") == 0 &&
              values[i].tag != TN_TAG_NONE && i > 0 &&
              (values[0].tag == TN_TAG_TENSOR || values[0].tag == TN_TAG_TENSORS);
  }
  return writes;
}

tn_status tnpy_infer(const tn_op *op, bool as_method, const tn_value *values,
                     const char *const *keywords, int32_t count, tn_result *result) {
  tn_context context = {
      .field_count = TN_CONTEXT_FIELDS, .grad_mode = TN_GRAD_OFF, .as_method = as_method};
  if (writes_without_data(op, values, keywords, count)) {
    return tn_call(op, values, keywords, count, &context, result);
  }
  tn_status status = tn_infer(op, values, keywords, count, &context, result);
  if (status == TN_OK && result->value.tag == TN_TAG_NONE) {
    result->value = tn_value_size(TN_UNKNOWN_SIZE);
  }
  return status;
}

static PyObject *swap_inferring(PyObject *Py_UNUSED(module), PyObject *mode) {
  bool was = infers;
  infers = mode == Py_True;
  tnpy_inferring_threads += infers - was;
  return PyBool_FromLong(was);
}

static PyMethodDef functions[] = {
    {"swap_inferring", swap_inferring, METH_O, NULL},
    {0},
};

bool tnpy_inference_init(PyObject *module) {
  return PyModule_AddFunctions(module, functions) == 0;
}
