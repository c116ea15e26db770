#include "tensor/usage.h"

#include <tenon/memory.h>

#include "tensor/device.h"

static tni_usage *usage_of(const char *name) {
  const tni_device *device;
  tn_error *error = tni_device_named(name ? name : "", &device);
  tn_error_release(error);
  return error ? NULL : device->usage;
}

int64_t tn_device_live_bytes(const char *device) {
  const tni_usage *usage = usage_of(device);
  return usage ? usage->live_bytes : -1;
}

int64_t tn_device_peak_bytes(const char *device) {
  const tni_usage *usage = usage_of(device);
  return usage ? usage->peak_bytes : -1;
}

int64_t tn_device_uncounted(const char *device) {
  const tni_usage *usage = usage_of(device);
  return usage ? usage->uncounted : -1;
}

int64_t tn_device_reset_peak(const char *device) {
  tni_usage *usage = usage_of(device);
  if (!usage) return -1;
  int64_t live = atomic_load(&usage->live_bytes);
  atomic_store(&usage->uncounted, atomic_load(&usage->live_uncounted));
  atomic_store(&usage->peak_bytes, live);
  return live;
}
