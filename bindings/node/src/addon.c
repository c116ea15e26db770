/* Loading and unloading, and errors. */
#include "addon.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "handles.h"
#include "loans.h"
#include "values.h"

static void throw_message(tnjs *js, int status, const char *message) {
  napi_value make;
  napi_value error;
  napi_value args[] = {tnjs_integer(js, status), tnjs_string(js, message)};
  if (args[0] && args[1] && napi_get_reference_value(js->env, js->make_error, &make) == napi_ok &&
      napi_call_function(js->env, make, make, 2, args, &error) == napi_ok)
    napi_throw(js->env, error);
}

void *tnjs_throw(tnjs *js, int status, const char *format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  throw_message(js, status, message);
  return NULL;
}

void *tnjs_out_of_memory(tnjs *js) {
  return tnjs_throw(js, TN_ERROR_MEMORY, "out of memory");
}

bool tnjs_succeeded(tnjs *js, tn_error *error) {
  if (!error) return true;
  throw_message(js, tn_error_status(error), tn_error_message(error));
  tn_error_release(error);
  return false;
}

/* Node-API throws nothing while an exception is pending, so an earlier one stands. */
void tnjs_throw_last_failure(tnjs *js) {
  const napi_extended_error_info *info = NULL;
  napi_get_last_error_info(js->env, &info);
  napi_throw_type_error(js->env, NULL,
                        info && info->error_message ? info->error_message : "failed");
}

static napi_value run_function(napi_env env, napi_callback_info info) {
  napi_value args[TNJS_MOST_ARGUMENTS];
  size_t count = TNJS_MOST_ARGUMENTS;
  void *function;
  void *js;
  if (napi_get_cb_info(env, info, &count, args, NULL, &function) != napi_ok ||
      napi_get_instance_data(env, &js) != napi_ok)
    return NULL;
  return ((const tnjs_function *)function)->run(js, args);
}

static napi_value connect(tnjs *js, const napi_value *args) {
  napi_ref *references[] = {&js->slot_key, &js->tensor_class, &js->complex_class, &js->make_error};
  for (size_t i = 0; i < sizeof references / sizeof *references; i++)
    if (!tnjs_ok(js, napi_create_reference(js->env, args[i], 1, references[i]))) break;
  return NULL;
}

static bool export_functions(tnjs *js, napi_value exports, const tnjs_function *functions) {
  for (const tnjs_function *function = functions; function->name; function++) {
    napi_value value;
    if (!tnjs_ok(js, napi_create_function(js->env, function->name, NAPI_AUTO_LENGTH, run_function,
                                          (void *)function, &value)) ||
        !tnjs_set(js, exports, function->name, value))
      return false;
  }
  return true;
}

/* Tensors go first, since they hold the loans. */
static void unload(napi_env env, void *state, void *hint) {
  (void)hint;
  tnjs *js = state;
  tnjs_free_handles(js);
  tnjs_abandon_loans(js);
  napi_delete_reference(env, js->slot_key);
  napi_delete_reference(env, js->tensor_class);
  napi_delete_reference(env, js->complex_class);
  napi_delete_reference(env, js->make_error);
  free(js);
}

NAPI_MODULE_INIT() {
  static const tnjs_function own[] = {{"connect", connect}, {0}};
  static const tnjs_function *const lists[] = {
      own,
      tnjs_autograd_functions,
      tnjs_buffer_functions,
      tnjs_call_functions,
      tnjs_file_functions,
      tnjs_handle_functions,
      tnjs_runtime_functions,
      tnjs_tensor_functions,
  };
  tnjs *js = malloc(sizeof *js);
  if (js) *js = (tnjs){.env = env, .handles = tnjs_new_handles()};
  if (!js || !js->handles || napi_set_instance_data(env, js, unload, NULL) != napi_ok) {
    if (js) unload(env, js, NULL);
    napi_throw_error(env, NULL, "out of memory");
    return NULL;
  }
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    if (!export_functions(js, exports, lists[i])) return NULL;
  return exports;
}
