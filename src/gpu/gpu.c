/* A back end as a device. */
#include "gpu/gpu.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/device.h>

#include "base/dynamic.h"
#include "tensor/scope.h"
#include "tensor/transfer.h"
#include "tensor/usage.h"

static tn_error *clear_alarm(tni_gpu *gpu) {
  const tni_buffer *buffer = (const tni_buffer *)gpu->alarm.memory;
  return gpu->backend->write(buffer->handle, 0, &(int32_t){0}, sizeof(int32_t));
}

/* Whatever is read after the alarm has been raised may be wrong. */
static tn_error *check_alarm(const tni_device *device) {
  tni_gpu *gpu = device->gpu;
  const tni_buffer *buffer = (const tni_buffer *)gpu->alarm.memory;
  int32_t raised = 0;
  if (buffer) TNI_TRY(gpu->backend->read(buffer->handle, 0, &raised, sizeof raised));
  if (!raised) return NULL;
  TNI_TRY(clear_alarm(gpu));
  return tni_fail(TN_ERROR_DEVICE,
                  "a kernel on %s ran past the 65,535 rounds that %s allows a thread's loops, so "
                  "what has been computed since the last read may be wrong",
                  device->name, gpu->facts.description.text);
}

static tn_error *open_gpu(const tni_device *device) {
  tni_gpu *gpu = device->gpu;
  const char *bits = getenv("TENON_GPU_INDEX_BITS");
  gpu->always_wide = bits && strcmp(bits, "64") == 0;
  tn_error *error = gpu->backend->open(&gpu->facts);
  if (error) {
    tn_error *absence =
        tni_fail(TN_ERROR_DEVICE, "%s is not available: %s", device->name, tn_error_message(error));
    tn_error_release(error);
    return absence;
  }
  const char *tiles = getenv("TENON_GPU_TILES");
  if (tiles && strcmp(tiles, "hardware") == 0) gpu->facts.is_software = false;
  if (gpu->facts.cuts_loops) {
    tni_buffer *buffer;
    TNI_TRY(tni_buffer_take(gpu, sizeof(int32_t), &buffer));
    gpu->alarm.device = device;
    gpu->alarm.memory = (char *)buffer;
    TNI_TRY(clear_alarm(gpu));
  }
  gpu->owner = tni_process_id();
  return NULL;
}

/* A fork in the midst of opening has the mutex locked for good. */
static bool is_inherited(const tni_gpu *gpu) {
  long process = gpu->owner ? gpu->owner : gpu->opener;
  return process && process != tni_process_id();
}

tn_error *tni_gpu_enter(const tni_device *device) {
  tni_gpu *gpu = device->gpu;
  if (is_inherited(gpu))
    return tni_fail(TN_ERROR_DEVICE, "%s cannot be used in a fork of the process that opened it",
                    device->name);
  if (!gpu->owner) gpu->opener = tni_process_id();
  pthread_mutex_lock(&gpu->mutex);
  tn_error *error = gpu->owner ? NULL : open_gpu(device);
  if (!error) return NULL;
  gpu->opener = 0;
  return tni_gpu_leave(device, error);
}

tn_error *tni_gpu_leave(const tni_device *device, tn_error *error) {
  if (error) device->gpu->failures++;
  pthread_mutex_unlock(&device->gpu->mutex);
  return error;
}

/* Enters it only if this process has it open. */
static bool enter_if_open(const tni_device *device) {
  bool is_open = device->gpu->owner && !is_inherited(device->gpu);
  if (is_open) pthread_mutex_lock(&device->gpu->mutex);
  return is_open;
}

static tn_error *allocate(const tni_device *device, size_t bytes, void **memory) {
  TNI_TRY(tni_gpu_enter(device));
  tni_buffer *buffer = NULL;
  tn_error *error = tni_buffer_take(device->gpu, bytes, &buffer);
  *memory = buffer;
  return tni_gpu_leave(device, error ? tni_error_about(device->name, error) : NULL);
}

static void release(const tni_device *device, void *memory, size_t bytes) {
  (void)bytes;
  if (!enter_if_open(device)) return;
  tni_buffer_give(device->gpu, memory);
  tni_gpu_leave(device, NULL);
}

static tn_error *read_bytes(const tni_device *device, const void *memory, size_t offset, void *host,
                            size_t bytes) {
  if (!bytes) return NULL;
  TNI_TRY(tni_gpu_enter(device));
  const tni_buffer *buffer = memory;
  tn_error *error = device->gpu->backend->read(buffer->handle, offset, host, bytes);
  return tni_gpu_leave(device, error ? error : check_alarm(device));
}

static tn_error *write_bytes(const tni_device *device, void *memory, size_t offset,
                             const void *host, size_t bytes) {
  if (!bytes) return NULL;
  TNI_TRY(tni_gpu_enter(device));
  const tni_buffer *buffer = memory;
  return tni_gpu_leave(device, device->gpu->backend->write(buffer->handle, offset, host, bytes));
}

static tn_error *check_dtype(const tni_device *device, tn_dtype dtype) {
  if (device->gpu->backend->dialect->dtypes >> dtype & 1) return NULL;
  return tni_fail(TN_ERROR_DTYPE, "%s has no %s%s", device->name, tn_dtype_name(dtype),
                  dtype == TN_FLOAT64 ? "; use float32" : "");
}

#define GPU_DEVICE(name, chosen)                                                                   \
  {                                                                                                \
    name, allocate, release, read_bytes, write_bytes, &(tni_usage){0},                             \
        &(tni_gpu){.backend = &(chosen), .mutex = PTHREAD_MUTEX_INITIALIZER}, check_dtype,         \
        tni_gpu_transfer                                                                           \
  }

const tni_device tni_webgpu_device = GPU_DEVICE("webgpu", tni_webgpu_backend);
const tni_device tni_cuda_device = GPU_DEVICE("cuda", tni_cuda_backend);

void tni_empty_gpu_caches(void) {
  const tni_device *const devices[] = {&tni_webgpu_device, &tni_cuda_device};
  for (size_t i = 0; i < sizeof devices / sizeof *devices; i++) {
    if (!enter_if_open(devices[i])) continue;
    tni_buffers_free_spare(devices[i]->gpu);
    tni_gpu_leave(devices[i], NULL);
  }
}

static tn_error *open_named(const char *name, const tni_device **device) {
  TNI_TRY(tni_device_named(name ? name : "", device));
  if (!(*device)->gpu) return NULL;
  TNI_TRY(tni_gpu_enter(*device));
  return tni_gpu_leave(*device, NULL);
}

tn_status tn_device_open(const char *device, tn_error **error) {
  const tni_device *found;
  return tni_report(open_named(device, &found), error);
}

const char *tn_device_description(const char *device) {
  const tni_device *found;
  tn_error *error = open_named(device, &found);
  tn_error_release(error);
  return error ? NULL : found->gpu ? found->gpu->facts.description.text : found->name;
}

static tn_error *synchronize(const char *name) {
  const tni_device *device;
  TNI_TRY(tni_device_named(name ? name : "", &device));
  if (!device->gpu) return NULL;
  TNI_TRY(tni_gpu_enter(device));
  tn_error *error = device->gpu->backend->finish();
  return tni_gpu_leave(device, error ? error : check_alarm(device));
}

tn_status tn_device_synchronize(const char *device, tn_error **error) {
  return tni_report(synchronize(device), error);
}
