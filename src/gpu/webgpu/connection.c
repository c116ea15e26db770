#include "gpu/webgpu/connection.h"

#include <stdatomic.h>
#include <string.h>
#include <tenon/device.h>

#include "base/dynamic.h"
#include "base/memory.h"
#include "base/system.h"
#include "tensor/scope.h"

enum { NEEDED_WORKGROUP_BYTES = 16384, LARGEST_WINDOW_BITS = 30 };

tni_wgpu_functions tni_wgpu;
void *tni_wgpu_device;

static char *suggested_path;
static _Atomic(tn_error *) pending, loss;

tn_status tn_set_webgpu_library(const char *path, tn_error **error) {
  char *copy = path ? tni_copy_text(path) : NULL;
  if (path && !copy) return tni_report(tni_out_of_memory(), error);
  tni_lock(TNI_LOCK_SHADERS);
  tni_free(suggested_path);
  suggested_path = copy;
  tni_unlock(TNI_LOCK_SHADERS);
  return tni_report(NULL, error);
}

static tn_error *load(void) {
  static const tni_symbol_slot slots[] = {
#define FUNCTION(result, name, ...) {"wgpu" #name, &tni_wgpu.name},
#include "gpu/webgpu/functions.def"
#undef FUNCTION
  };
  void *library;
  tni_lock(TNI_LOCK_SHADERS);
  const char *const names[] = {suggested_path, "libwgpu_native.so", NULL};
  tn_error *error =
      tni_load_library("wgpu-native 27", "TENON_WGPU_LIBRARY", names + !suggested_path, &library);
  tni_unlock(TNI_LOCK_SHADERS);
  TNI_TRY(error);
  TNI_TRY(tni_load_symbols("wgpu-native", library, slots, TNI_COUNT_OF(slots)));
  uint32_t major = tni_wgpu.GetVersion() >> 24;
  if (major == TNI_WGPU_VERSION) return NULL;
  return tni_fail(TN_ERROR_DEVICE, "wgpu-native must be version %d, got %u", TNI_WGPU_VERSION,
                  major);
}

/* A message is one line. */
static tn_error *error_of(tn_status status, const char *what, tni_wgpu_string message) {
  char line[1024];
  size_t length = 0;
  for (size_t at = 0; message.data && at < message.length && message.data[at]; at++) {
    char c = (unsigned char)message.data[at] < ' ' ? ' ' : message.data[at];
    if (length == sizeof line) break;
    if (c != ' ' || (length && line[length - 1] != ' ')) line[length++] = c;
  }
  if (length == sizeof line) /* it may end within a character */
    while (length && line[length - 1] & 0x80)
      length--;
  return tni_fail(status, "%s: %.*s", what, (int)length, line);
}

static void keep_first(_Atomic(tn_error *) *kept, tn_error *error) {
  tn_error *none = NULL;
  if (!atomic_compare_exchange_strong(kept, &none, error)) tn_error_release(error);
}

static void on_error(const void *device, uint32_t kind, tni_wgpu_string message, void *first,
                     void *second) {
  (void)device, (void)first, (void)second;
  keep_first(&pending, error_of(kind == TNI_WGPU_OUT_OF_MEMORY ? TN_ERROR_MEMORY : TN_ERROR_DEVICE,
                                "wgpu-native", message));
}

static void on_loss(const void *device, uint32_t kind, tni_wgpu_string message, void *first,
                    void *second) {
  (void)device, (void)kind, (void)first, (void)second;
  keep_first(&loss, error_of(TN_ERROR_DEVICE, "the webgpu device is lost", message));
}

tn_error *tni_wgpu_failure(void) {
  tn_error *error = atomic_exchange(&pending, NULL);
  return error || !loss ? error : tni_error_retain(loss);
}

/* The library answers a request before it returns from it. */
static void on_request(uint32_t status, void *made, tni_wgpu_string message, void *result,
                       void *complaint) {
  if (status == TNI_WGPU_SUCCESS)
    *(void **)result = made;
  else
    keep_first(&pending, error_of(TN_ERROR_DEVICE, complaint, message));
}

static tn_error *learn(void *adapter, tni_wgpu_limits *limits, tni_gpu_facts *facts) {
  tni_wgpu_adapter_info info = {0};
  tni_wgpu.AdapterGetInfo(adapter, &info);
  tni_text text = tni_text_in(facts->description.text, sizeof facts->description.text);
  tni_text_add(&text, "%.*s", (int)info.device.length, info.device.data ? info.device.data : "");
  facts->is_software = facts->cuts_loops = info.type == TNI_WGPU_CPU_ADAPTER;
  tni_wgpu.AdapterInfoFreeMembers(info);
  tni_wgpu.AdapterGetLimits(adapter, limits);
  if (!tni_wgpu.AdapterHasFeature(adapter, TNI_WGPU_SHADER_INT64) ||
      limits->workgroup_threads < TNI_GROUP_LANES ||
      limits->workgroup_bytes < NEEDED_WORKGROUP_BYTES)
    return tni_fail(TN_ERROR_DEVICE,
                    "%s lacks 64-bit integers, or workgroups of %d threads and %d bytes", text.data,
                    TNI_GROUP_LANES, NEEDED_WORKGROUP_BYTES);
  int bits = 63 - __builtin_clzll(limits->storage_binding_bytes);
  facts->window_bits = (uint8_t)(bits < LARGEST_WINDOW_BITS ? bits : LARGEST_WINDOW_BITS);
  facts->most_windows = limits->storage_buffers < TNI_WGPU_MOST_WINDOWS
                            ? (int32_t)limits->storage_buffers
                            : TNI_WGPU_MOST_WINDOWS;
  facts->most_groups = limits->workgroups;
  facts->largest_buffer = (int64_t)facts->most_windows << facts->window_bits;
  if (limits->buffer_bytes < (uint64_t)facts->largest_buffer)
    facts->largest_buffer = (int64_t)limits->buffer_bytes;
  return NULL;
}

/* With all that the adapter allows, since the defaults are as few as 8 buffers. */
static tn_error *request_device(void *adapter, tni_gpu_facts *facts) {
  tni_wgpu_limits limits = {0};
  TNI_TRY(learn(adapter, &limits, facts));
  tni_wgpu_device_descriptor wanted = {.feature_count = 1,
                                       .features = &(uint32_t){TNI_WGPU_SHADER_INT64},
                                       .limits = &limits,
                                       .lost = {.mode = TNI_WGPU_SPONTANEOUS, .on_loss = on_loss},
                                       .on_error = on_error};
  tni_wgpu.AdapterRequestDevice(adapter, &wanted,
                                (tni_wgpu_callback){NULL,
                                                    TNI_WGPU_SPONTANEOUS,
                                                    {on_request},
                                                    &tni_wgpu_device,
                                                    "its adapter gave no device"});
  return tni_wgpu_failure();
}

tn_error *tni_wgpu_connect(tni_gpu_facts *facts) {
  if (tni_wgpu_device) return NULL;
  TNI_TRY(load());
  tni_wgpu_instance_extras extras = {{NULL, TNI_WGPU_INSTANCE_EXTRAS},
                                     .backends = TNI_WGPU_PRIMARY_BACKENDS,
                                     .flags = TNI_WGPU_DISCARD_LABELS};
  void *instance = tni_wgpu.CreateInstance(&(tni_wgpu_instance_descriptor){.next = &extras});
  if (!instance) return tni_fail(TN_ERROR_DEVICE, "wgpu-native did not start");
  void *adapter = NULL;
  tni_wgpu_adapter_options options = {.level = TNI_WGPU_CORE_LEVEL,
                                      .power = TNI_WGPU_HIGH_PERFORMANCE};
  tni_wgpu.InstanceRequestAdapter(
      instance, &options,
      (tni_wgpu_callback){
          NULL, TNI_WGPU_SPONTANEOUS, {on_request}, &adapter, "no Vulkan driver has a device"});
  tn_error *error = adapter ? request_device(adapter, facts) : tni_wgpu_failure();
  if (!error && !tni_wgpu_device) error = tni_fail(TN_ERROR_DEVICE, "wgpu-native did not answer");
  if (adapter) tni_wgpu.AdapterRelease(adapter);
  tni_wgpu.InstanceRelease(instance);
  return error;
}
