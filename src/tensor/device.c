#include "tensor/device.h"

#include <string.h>
#include <tenon/runtime.h>

#include "base/memory.h"
#include "tensor/cache.h"
#include "tensor/usage.h"

static tni_usage host_usage, meta_usage;

static tn_error *allocate_on_host(const tni_device *device, size_t bytes, void **memory) {
  (void)device;
  *memory = tni_cache_take_for_tensor(bytes);
  return *memory ? NULL : tni_fail(TN_ERROR_MEMORY, "out of memory for %zu bytes", bytes);
}

static void release_on_host(const tni_device *device, void *memory, size_t bytes) {
  (void)device;
  tni_cache_give_for_tensor(memory, bytes);
}

static tn_error *read_on_host(const tni_device *device, const void *memory, size_t offset,
                              void *host, size_t bytes) {
  (void)device;
  memcpy(host, (const char *)memory + offset, bytes);
  return NULL;
}

static tn_error *write_on_host(const tni_device *device, void *memory, size_t offset,
                               const void *host, size_t bytes) {
  (void)device;
  memcpy((char *)memory + offset, host, bytes);
  return NULL;
}

const tni_device tni_cpu_device = {"cpu",        allocate_on_host, release_on_host,
                                   read_on_host, write_on_host,    .usage = &host_usage};

static tn_error *allocate_nothing(const tni_device *device, size_t bytes, void **memory) {
  (void)device, (void)bytes;
  *memory = NULL;
  return NULL;
}

static void release_nothing(const tni_device *device, void *memory, size_t bytes) {
  (void)device, (void)memory, (void)bytes;
}

static tn_error *read_nothing(const tni_device *device, const void *memory, size_t offset,
                              void *host, size_t bytes) {
  (void)device, (void)memory, (void)offset, (void)host, (void)bytes;
  return tni_fail(TN_ERROR_DEVICE, "a tensor on the meta device has no data to read");
}

static tn_error *write_nothing(const tni_device *device, void *memory, size_t offset,
                               const void *host, size_t bytes) {
  (void)device, (void)memory, (void)offset, (void)host, (void)bytes;
  return NULL;
}

const tni_device tni_meta_device = {"meta",       allocate_nothing, release_nothing,
                                    read_nothing, write_nothing,    .usage = &meta_usage};

static const tni_device *const devices[] = {&tni_cpu_device, &tni_meta_device, &tni_webgpu_device,
                                            &tni_cuda_device};

int32_t tn_device_count(void) {
  return TNI_COUNT_OF(devices);
}

const char *tn_device_name(int32_t index) {
  return index >= 0 && index < tn_device_count() ? devices[index]->name : NULL;
}

tn_error *tni_device_named(const char *name, const tni_device **device) {
  for (size_t i = 0; i < TNI_COUNT_OF(devices); i++) {
    *device = devices[i];
    size_t length = strlen(devices[i]->name);
    if (strncmp(name, devices[i]->name, length) != 0) continue;
    if (!name[length] || strcmp(name + length, ":0") == 0) return NULL;
    if (name[length] == ':')
      return tni_fail(TN_ERROR_DEVICE, "a process has one device of each kind, got \"%.64s\"",
                      name);
  }
  return tni_fail(TN_ERROR_DEVICE,
                  "device must be \"cpu\", \"meta\", \"webgpu\" or \"cuda\", got \"%.64s\"", name);
}
