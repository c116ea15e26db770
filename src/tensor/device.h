/* Where a tensor's data lives. Nothing outside a device's own kernels touches that memory except
 * through these functions. */
#ifndef TENON_TENSOR_DEVICE_H
#define TENON_TENSOR_DEVICE_H

#include <stddef.h>

#include "base/error.h"

typedef struct tni_device {
  const char *name;
  /* `memory` is an address on the host, and whatever the device likes elsewhere. */
  tn_error *(*allocate)(size_t bytes, void **memory);
  void (*release)(void *memory, size_t bytes);
  tn_error *(*read)(const void *memory, size_t offset, void *host, size_t bytes);
  tn_error *(*write)(void *memory, size_t offset, const void *host, size_t bytes);
  struct tni_usage *usage;
} tni_device;

extern const tni_device tni_cpu_device;

/* Holds no data: operators on it infer their results and run no kernel. */
extern const tni_device tni_meta_device;

tn_error *tni_device_named(const char *name, const tni_device **device);

#endif
