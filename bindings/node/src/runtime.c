/* Random generators, devices and the settings of the process. */
#include <stdlib.h>
#include <tenon/device.h>
#include <tenon/memory.h>
#include <tenon/random.h>
#include <tenon/runtime.h>

#include "handles.h"
#include "values.h"

static napi_value new_generator(tnjs *js, const napi_value *args) {
  tn_generator *generator = tn_generator_new(0);
  return generator ? tnjs_adopt_generator(js, args[0], generator) : tnjs_out_of_memory(js);
}

/* Null stands for the default generator. */
static bool read_generator(tnjs *js, napi_value object, tn_generator **generator) {
  tnjs_contents contents;
  if (!tnjs_open(js, object, &contents)) return false;
  *generator = contents.generator;
  if (*generator || tnjs_type_of(js, object) == napi_null) return true;
  tnjs_throw(js, TN_ERROR_ARGUMENT, "expected a generator");
  return false;
}

/* Both take a generator, and a BigUint64Array for its seed and position. */
static uint64_t *state_in(tnjs *js, const napi_value *args, tn_generator **generator) {
  void *state;
  bool read =
      read_generator(js, args[0], generator) &&
      tnjs_ok(js, napi_get_typedarray_info(js->env, args[1], NULL, NULL, &state, NULL, NULL));
  return read ? state : NULL;
}

static napi_value get_state(tnjs *js, const napi_value *args) {
  tn_generator *generator;
  uint64_t *state = state_in(js, args, &generator);
  if (state) tn_generator_get_state(generator, &state[0], &state[1]);
  return NULL;
}

static napi_value set_state(tnjs *js, const napi_value *args) {
  tn_generator *generator;
  const uint64_t *state = state_in(js, args, &generator);
  if (state) tn_generator_set_state(generator, state[0], state[1]);
  return NULL;
}

static napi_value run_on_text(tnjs *js, const char *what, napi_value string,
                              tn_status (*run)(const char *, tn_error **)) {
  char *text = tnjs_read_text(js, what, string);
  tn_error *error = NULL;
  if (text) run(text, &error);
  free(text);
  tnjs_succeeded(js, error);
  return NULL;
}

static napi_value open_device(tnjs *js, const napi_value *args) {
  return run_on_text(js, "the device", args[0], tn_device_open);
}

static napi_value synchronize(tnjs *js, const napi_value *args) {
  return run_on_text(js, "the device", args[0], tn_device_synchronize);
}

static napi_value describe_device(tnjs *js, const napi_value *args) {
  char *device = tnjs_read_text(js, "the device", args[0]);
  napi_value description = device ? tnjs_string(js, tn_device_description(device)) : NULL;
  free(device);
  return description;
}

static napi_value live_bytes(tnjs *js, const napi_value *args) {
  char *device = tnjs_read_text(js, "the device", args[0]);
  if (!device) return NULL;
  int64_t bytes = tn_device_live_bytes(device);
  if (bytes < 0) tnjs_throw(js, TN_ERROR_DEVICE, "liveBytes: there is no device '%.64s'", device);
  free(device);
  return bytes < 0 ? NULL : tnjs_integer(js, bytes);
}

static napi_value empty_cache(tnjs *js, const napi_value *args) {
  (void)js;
  (void)args;
  tn_empty_cache();
  return NULL;
}

static napi_value set_cpu_fallback(tnjs *js, const napi_value *args) {
  bool allowed;
  if (tnjs_read_bool(js, "setCpuFallback: allowed", args[0], &allowed))
    tn_set_cpu_fallback(allowed);
  return NULL;
}

static napi_value get_num_threads(tnjs *js, const napi_value *args) {
  (void)args;
  return tnjs_integer(js, tn_get_num_threads());
}

static napi_value set_num_threads(tnjs *js, const napi_value *args) {
  int32_t count;
  if (tnjs_ok(js, napi_get_value_int32(js->env, args[0], &count))) tn_set_num_threads(count);
  return NULL;
}

static napi_value version(tnjs *js, const napi_value *args) {
  (void)args;
  return tnjs_string(js, tn_version());
}

static napi_value isa(tnjs *js, const napi_value *args) {
  (void)args;
  return tnjs_string(js, tn_isa());
}

const tnjs_function tnjs_runtime_functions[] = {
    {"newGenerator", new_generator},
    {"getState", get_state},
    {"setState", set_state},
    {"openDevice", open_device},
    {"synchronize", synchronize},
    {"describeDevice", describe_device},
    {"liveBytes", live_bytes},
    {"emptyCache", empty_cache},
    {"setCpuFallback", set_cpu_fallback},
    {"getNumThreads", get_num_threads},
    {"setNumThreads", set_num_threads},
    {"version", version},
    {"isa", isa},
    {0},
};
