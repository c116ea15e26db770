/* Work is done at once, but the host must act as if it were not: a read arrives only when the
 * stream is waited for, and until then no buffer may be freed and no source of a write may change.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stand_in.h"

#define FUNCTION(result, name, ...) EXPORTED result cu##name(__VA_ARGS__);
#include "gpu/cuda/driver.def"

/* An address on the device is the host's with this bit, so that the host cannot follow it. */
static const uint64_t ON_DEVICE = (uint64_t)1 << 55;

enum { MOST_NESTED = 2 }; /* a library takes its workspace from within its own call */

typedef struct allocation {
  struct allocation *next;
  char *start;
  size_t bytes;
} allocation;

typedef struct transfer {
  struct transfer *next;
  void *target;       /* of a read */
  const void *source; /* of a write */
  size_t bytes;
  char copy[];
} transfer;

static char reason[1024], the_context, the_stream;
static bool is_started, has_work;
static _Thread_local int contexts_pushed;
static allocation *allocations;
static size_t allocated;
static transfer *transfers;

int refuse_with_list(const char *format, va_list arguments) {
  vsnprintf(reason, sizeof reason, format, arguments);
  fprintf(stderr, "CUDA stand-in: %s\n", reason);
  return REFUSED;
}

int refuse(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  refuse_with_list(format, arguments);
  va_end(arguments);
  return REFUSED;
}

const char *last_refusal(void) {
  return reason;
}

long long setting(const char *name, long long otherwise) {
  char variable[64];
  snprintf(variable, sizeof variable, "TENON_STAND_IN_%s", name);
  const char *value = getenv(variable);
  return value ? strtoll(value, NULL, 10) : otherwise;
}

int need_context(void) {
  return contexts_pushed ? 0 : refuse("this thread has no current context");
}

int queue_on(const void *stream) {
  TRY(need_context());
  has_work = true;
  return stream == &the_stream ? 0 : refuse("that is not the stream that was made");
}

char *device_bytes(uint64_t address, size_t bytes) {
  for (const allocation *known = allocations; known; known = known->next) {
    uint64_t offset = address - ((uintptr_t)known->start | ON_DEVICE);
    if (offset < known->bytes && bytes <= known->bytes - offset) return known->start + offset;
  }
  refuse("no allocation has the %zu bytes at %#llx", bytes, (unsigned long long)address);
  return NULL;
}

static int need_device(int device) {
  return is_started && device == 0 ? 0 : refuse("there is no device %d, or no cuInit", device);
}

static size_t total_memory(void) {
  return (size_t)setting("MEMORY", 8LL << 30);
}

static int architecture(void) {
  return (int)setting("ARCHITECTURE", 90);
}

int cuGetErrorString(int result, const char **text) {
  *text = result == TNI_CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : reason;
  return 0;
}

int cuInit(unsigned flags) {
  if (flags) return refuse("cuInit takes no flags");
  is_started = setting("DEVICES", 1) > 0;
  return is_started ? 0 : TNI_CUDA_ERROR_NO_DEVICE;
}

int cuDriverGetVersion(int *version) {
  *version = (int)setting("DRIVER", 13000);
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return need_device(ordinal);
}

int cuDeviceGetName(char *name, int bytes, int device) {
  snprintf(name, (size_t)bytes, "CUDA stand-in");
  return need_device(device);
}

int cuDeviceGetAttribute(int *answer, int attribute, int device) {
  switch (attribute) {
  case TNI_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: *answer = INT32_MAX; break;
  case TNI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *answer = architecture() / 10; break;
  case TNI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *answer = architecture() % 10; break;
  default: return refuse("attribute %d is not known", attribute);
  }
  return need_device(device);
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
  *bytes = total_memory();
  return need_device(device);
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
  *context = &the_context;
  return need_device(device);
}

int cuCtxPushCurrent_v2(void *context) {
  if (context != &the_context) return refuse("that is no context");
  if (contexts_pushed == MOST_NESTED) return refuse("the context was left current");
  contexts_pushed++;
  return 0;
}

int cuCtxPopCurrent_v2(void **context) {
  if (need_context()) abort(); /* it would have taken the host's own */
  contexts_pushed--;
  *context = &the_context;
  return 0;
}

int cuStreamCreate(void **stream, unsigned flags) {
  *stream = &the_stream;
  return flags > TNI_CU_STREAM_NON_BLOCKING ? refuse("unknown flags") : need_context();
}

int cuStreamSynchronize(void *stream) {
  int result = queue_on(stream);
  for (transfer *done; (done = transfers); free(done)) {
    transfers = done->next;
    if (done->target)
      memcpy(done->target, done->copy, done->bytes);
    else if (memcmp(done->source, done->copy, done->bytes) != 0)
      result = refuse("the source of a queued write was changed");
  }
  has_work = false;
  return result;
}

/* New memory holds NaN, or -1. */
int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
  TRY(need_context());
  if (!bytes) return refuse("an allocation cannot be empty");
  allocation *made = bytes <= total_memory() - allocated ? malloc(sizeof *made) : NULL;
  char *start = made ? aligned_alloc(256, bytes) : NULL;
  if (!start) {
    free(made);
    return TNI_CUDA_ERROR_OUT_OF_MEMORY;
  }
  *made = (allocation){allocations, memset(start, 0xFF, bytes), bytes};
  allocations = made;
  allocated += bytes;
  *address = (uintptr_t)start | ON_DEVICE;
  return 0;
}

/* Tenon cannot report a failure of this, so none is survived. */
int cuMemFree_v2(uint64_t address) {
  allocation **link = &allocations;
  while (*link && ((uintptr_t)(*link)->start | ON_DEVICE) != address)
    link = &(*link)->next;
  allocation *found = *link;
  if (!found || has_work) refuse("what is freed is no allocation, or may still be in use");
  if (!found || has_work || need_context()) abort();
  *link = found->next;
  allocated -= found->bytes;
  free(found->start);
  free(found);
  return 0;
}

int cuMemHostAlloc(void **host, size_t bytes, unsigned flags) {
  TRY(flags ? refuse("unknown flags") : need_context());
  *host = malloc(bytes);
  return *host ? 0 : TNI_CUDA_ERROR_OUT_OF_MEMORY;
}

static int note_transfer(void *target, const void *source, size_t bytes) {
  transfer *made = malloc(sizeof *made + bytes);
  if (!made) return TNI_CUDA_ERROR_OUT_OF_MEMORY;
  *made = (transfer){transfers, target, source, bytes};
  memcpy(made->copy, source, bytes);
  transfers = made;
  return 0;
}

int cuMemcpyHtoDAsync_v2(uint64_t address, const void *host, size_t bytes, void *stream) {
  char *target = device_bytes(address, bytes);
  TRY(!target || queue_on(stream));
  memcpy(target, host, bytes);
  return note_transfer(NULL, host, bytes);
}

int cuMemcpyDtoHAsync_v2(void *host, uint64_t address, size_t bytes, void *stream) {
  const char *source = device_bytes(address, bytes);
  TRY(!source || queue_on(stream));
  return note_transfer(host, source, bytes);
}

int cuModuleLoadData(void **loaded, const void *data) {
  TRY(need_context());
  module found = {0};
  memcpy(&found.image, data, sizeof found.image);
  int wanted = found.image.architecture;
  if (wanted > architecture() || (!found.image.is_ptx && wanted / 10 != architecture() / 10))
    return refuse("code for %d does not run on %d", wanted, architecture());
  if (!(found.kernel = load_kernel(&found.image, false))) return refuse("the image is not valid");
  if (!(*loaded = malloc(sizeof found))) return TNI_CUDA_ERROR_OUT_OF_MEMORY;
  memcpy(*loaded, &found, sizeof found);
  return 0;
}

int cuModuleGetFunction(void **function, void *loaded, const char *name) {
  *function = loaded;
  return strcmp(name, "tenon_main") == 0 ? need_context() : refuse("there is no %s", name);
}

/* The parameter is within a tni_launch, which tells just what the kernel is meant to reach. An
 * allocation is larger than that, and would hide a short overrun. */
int cuLaunchKernel(void *function, unsigned columns, unsigned rows, unsigned layers, unsigned lanes,
                   unsigned lanes_y, unsigned lanes_z, unsigned shared_bytes, void *stream,
                   void **parameters, void **extra) {
  module *loaded = function;
  TRY(queue_on(stream));
  if (!columns || columns > INT32_MAX || !rows || rows > 65535 || layers != 1)
    return refuse("a grid cannot be %u by %u by %u", columns, rows, layers);
  if (lanes != TNI_GROUP_LANES || lanes_y != 1 || lanes_z != 1 || shared_bytes)
    return refuse("that is not the block that kernels are written for");
  if (parameters || !extra || (uintptr_t)extra[0] != TNI_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT ||
      (uintptr_t)extra[2] != TNI_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT || extra[4])
    return refuse("the parameter must come as a buffer and its size");
  size_t bytes = *(size_t *)extra[3];
  if (bytes != loaded->kernel->parameter_bytes || bytes > 4096)
    return refuse("the parameter has %lu bytes, got %zu", loaded->kernel->parameter_bytes, bytes);
  const tni_launch *launch = (void *)((char *)extra[1] - offsetof(tni_launch, words));
  return run_grid(loaded, launch, (stand_in_place){columns, rows});
}
