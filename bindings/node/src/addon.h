/* What every part of the addon shares. A function that fails leaves a JavaScript exception pending,
 * and returns false or NULL. */
#ifndef TENON_NODE_ADDON_H
#define TENON_NODE_ADDON_H

#include <node_api.h>
#include <tenon/call.h>

/* The addon's state for one thread of JavaScript: the main one, or a worker. */
typedef struct tnjs {
  napi_env env;
  napi_ref slot_key, tensor_class, complex_class, make_error; /* from lib/tensor.js */
  struct tnjs_handles *handles;
  struct tnjs_loan *loans;
  int64_t lent_bytes;
  int32_t retained_loans;
} tnjs;

/* The status of DisposedError, which the library does not have. */
enum { TNJS_ERROR_DISPOSED = -1 };

/* Throws the error class of `status`, a tn_status. Returns NULL. */
void *tnjs_throw(tnjs *js, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void *tnjs_out_of_memory(tnjs *js);

/* Throws and releases `error`, if there is one. Returns whether there was none. */
bool tnjs_succeeded(tnjs *js, tn_error *error);

void tnjs_throw_last_failure(tnjs *js);

/* Whether a call of Node-API succeeded. */
static inline bool tnjs_ok(tnjs *js, napi_status status) {
  if (status != napi_ok) tnjs_throw_last_failure(js);
  return status == napi_ok;
}

/* A function for the package's own JavaScript. Missing arguments are undefined, and a result of
 * NULL is too. A list of them ends with one that has no name. */
enum { TNJS_MOST_ARGUMENTS = 6 };
typedef struct tnjs_function {
  const char *name;
  napi_value (*run)(tnjs *js, const napi_value *args);
} tnjs_function;

extern const tnjs_function tnjs_autograd_functions[], tnjs_buffer_functions[],
    tnjs_call_functions[], tnjs_file_functions[], tnjs_handle_functions[], tnjs_runtime_functions[],
    tnjs_tensor_functions[];

#endif
