#include "call.h"

#include "arguments.h"
#include "inference.h"
#include "package.h"
#include "results.h"

static void release_gil(void *thread_state) {
  *(PyThreadState **)thread_state = PyEval_SaveThread();
}

static inline tn_status execute(const tn_op *op, bool as_method, const tn_value *values,
                                const char *const *keywords, int32_t count, tn_result *result) {
  PyThreadState *thread_state = NULL;
  tn_context context = {.field_count = TN_CONTEXT_FIELDS,
                        .as_method = as_method,
                        .before_long_work = release_gil,
                        .data = (void *)&thread_state};
  tn_status status = tn_call(op, values, keywords, count, &context, result);
  if (thread_state) PyEval_RestoreThread(thread_state);
  return status;
}

static inline tn_status run(const tn_op *op, bool as_method, const tn_value *values,
                            const char *const *keywords, int32_t count, tn_result *result) {
  if (tnpy_inferring_threads && tnpy_thread_infers()) {
    return tnpy_infer(op, as_method, values, keywords, count, result);
  }
  return execute(op, as_method, values, keywords, count, result);
}

/* Whether [tensor(2), tensor(3)] holds tensors or sizes depends on the operator, so sizes are tried
 * once tensors have been refused. Takes over `refusal`, and raises it if neither fits. */
static PyObject *retry_with_sizes(tnpy_arguments *arguments, bool as_method, tn_error *refusal) {
  int converted = tnpy_arguments_tensors_to_ints(arguments);
  if (converted <= 0) return tnpy_raise_error(refusal);
  tn_result result;
  tn_status status = run(arguments->op, as_method, arguments->values, arguments->keywords,
                         arguments->count, &result);
  if (status == TN_ERROR_ARGUMENT) {
    tn_result_release(&result);
    return tnpy_raise_error(refusal);
  }
  tn_error_release(refusal);
  return status == TN_OK ? tnpy_result_object(&result, arguments) : tnpy_raise_error(result.error);
}

static PyObject *call_with(tnpy_arguments *arguments, bool as_method) {
  tn_result result;
  tn_status status = run(arguments->op, as_method, arguments->values, arguments->keywords,
                         arguments->count, &result);
  if (status == TN_OK) return tnpy_result_object(&result, arguments);
  if (status == TN_ERROR_ARGUMENT) return retry_with_sizes(arguments, as_method, result.error);
  return tnpy_raise_error(result.error);
}

PyObject *tnpy_call(const tn_op *op, bool as_method, PyObject *const *objects,
                    Py_ssize_t positional, PyObject *names) {
  tnpy_arguments arguments;
  bool read = tnpy_arguments_read(&arguments, op, objects, positional, names);
  PyObject *result = read ? call_with(&arguments, as_method) : NULL;
  tnpy_arguments_release(&arguments);
  return result;
}

const tn_op *tnpy_entry_resolve(tnpy_entry *entry) {
  if (!entry->op) entry->op = tn_op_find(entry->name);
  if (!entry->op) tnpy_raise(TN_ERROR_VALUE, "there is no operator named '%s'", entry->name);
  return entry->op;
}

tn_tensor *tnpy_entry_apply(tnpy_entry *entry, const tn_value *values, const char *const *keywords,
                            int32_t count) {
  const tn_op *op = tnpy_entry_resolve(entry);
  if (!op) return NULL;
  tn_result result;
  if (run(op, false, values, keywords, count, &result) == TN_OK) return result.value.tensor;
  return tnpy_raise_error(result.error);
}

/* For the calls that carry Python's own data, which run even within tenon.infer. */
static tn_tensor *apply_to_data(tnpy_entry *entry, const tn_value *values,
                                const char *const *keywords, int32_t count) {
  const tn_op *op = tnpy_entry_resolve(entry);
  if (!op) return NULL;
  tn_result result;
  if (execute(op, false, values, keywords, count, &result) == TN_OK) return result.value.tensor;
  return tnpy_raise_error(result.error);
}

tn_tensor *tnpy_empty(tn_ints sizes, tn_dtype dtype) {
  static tnpy_entry empty = {.name = "empty"};
  static const char *const keywords[] = {NULL, "dtype"};
  tn_value values[] = {tn_value_ints(sizes.data, sizes.count), tn_value_dtype(dtype)};
  return apply_to_data(&empty, values, keywords, 2);
}

tn_tensor *tnpy_cast(tn_tensor *tensor, tn_dtype dtype) {
  static tnpy_entry to = {.name = "to"};
  if (tn_tensor_dtype(tensor) == dtype) return tn_keep(tensor);
  return apply_to_data(&to, (tn_value[]){tn_value_tensor(tensor), tn_value_dtype(dtype)}, NULL, 2);
}

tn_tensor *tnpy_detach(tn_tensor *tensor) {
  static tnpy_entry detach = {.name = "detach"};
  return apply_to_data(&detach, (tn_value[]){tn_value_tensor(tensor)}, NULL, 1);
}
