/* Where a tensor's data lives. Nothing outside a device's own kernels touches that memory except
 * through these functions. */
#ifndef TENON_TENSOR_DEVICE_H
#define TENON_TENSOR_DEVICE_H

#include <stddef.h>
#include <tenon/value.h>

#include "base/error.h"

typedef struct tni_device tni_device;

struct tni_device {
  const char *name;
  /* `memory` is an address on the host, and whatever the device likes elsewhere. */
  tn_error *(*allocate)(const tni_device *device, size_t bytes, void **memory);
  void (*release)(const tni_device *device, void *memory, size_t bytes);
  tn_error *(*read)(const tni_device *device, const void *memory, size_t offset, void *host,
                    size_t bytes);
  tn_error *(*write)(const tni_device *device, void *memory, size_t offset, const void *host,
                     size_t bytes);
  struct tni_usage *usage;
  /* Only a GPU has the rest. */
  struct tni_gpu *gpu;
  /* Fails if its tensors cannot have that dtype. */
  tn_error *(*check_dtype)(const tni_device *device, tn_dtype dtype);
  /* Broadcasts and casts `from` into `to`, one of which is on this device. */
  tn_error *(*copy)(tn_tensor *to, const tn_tensor *from);
};

extern const tni_device tni_cpu_device;

/* Holds no data: operators on it infer their results and run no kernel. */
extern const tni_device tni_meta_device;

/* src/gpu supplies these. Each finds its libraries and its hardware when it is first used. */
extern const tni_device tni_webgpu_device, tni_cuda_device;

tn_error *tni_device_named(const char *name, const tni_device **device);

#endif
