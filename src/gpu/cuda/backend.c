/* All work goes to one stream. A buffer is its address on the device. */
#include <string.h>

#include "base/memory.h"
#include "gpu/cuda/adapters.h"
#include "gpu/cuda/compiler.h"
#include "gpu/cuda/driver.h"

enum { OUTBOX_BYTES = 8 << 20, LONGEST_POSTED = OUTBOX_BYTES / 4, OUTBOX_ALIGNMENT = 64 };

/* Pinned memory, where a short write waits its turn so that the host need not. It is empty again
 * whenever the stream is. */
static char *outbox;
static size_t outbox_used;

static tn_error *open_device(tni_gpu_facts *facts) {
  TNI_TRY(tni_cuda_connect(facts));
  TNI_TRY(tni_cuda_open_compiler());
  if (outbox) return NULL;
  void *pinned = NULL;
  TNI_TRY(tni_cuda_enter());
  TNI_TRY(tni_cuda_leave(
      tni_cuda_check(tni_cu.MemHostAlloc(&pinned, OUTBOX_BYTES, 0), "pin host memory")));
  outbox = pinned;
  return NULL;
}

static tn_error *drain(void) {
  TNI_TRY(tni_cuda_check(tni_cu.StreamSynchronize(tni_cuda.stream), "finish the queued work"));
  outbox_used = 0;
  return NULL;
}

static tn_error *finish(void) {
  TNI_TRY(tni_cuda_enter());
  return tni_cuda_leave(drain());
}

static tn_error *allocate(size_t bytes, void **buffer) {
  uint64_t address = 0;
  TNI_TRY(tni_cuda_enter());
  int result = tni_cu.MemAlloc_v2(&address, bytes);
  *buffer = (void *)(uintptr_t)address;
  return tni_cuda_leave(result == TNI_CUDA_ERROR_OUT_OF_MEMORY
                            ? tni_fail(TN_ERROR_MEMORY, "out of memory for %zu bytes", bytes)
                            : tni_cuda_check(result, "allocate memory"));
}

/* The driver does not promise to wait by itself. What fails here has spoilt the context, so the
 * next call reports it. */
static void free_buffer(void *buffer) {
  tn_error *error = tni_cuda_enter();
  if (!error) {
    error = drain();
    tni_cu.MemFree_v2((uintptr_t)buffer);
    tni_cuda_leave(NULL);
  }
  tn_error_release(error);
}

static tn_error *read_bytes(void *buffer, size_t offset, void *host, size_t bytes) {
  TNI_TRY(tni_cuda_enter());
  int result = tni_cu.MemcpyDtoHAsync_v2(host, (uintptr_t)buffer + offset, bytes, tni_cuda.stream);
  return tni_cuda_leave(result ? tni_cuda_check(result, "read from the device") : drain());
}

static tn_error *send(uint64_t address, const void *host, size_t bytes) {
  bool is_posted = bytes <= LONGEST_POSTED;
  if (is_posted) {
    if (outbox_used + bytes > OUTBOX_BYTES) TNI_TRY(drain());
    host = memcpy(outbox + outbox_used, host, bytes);
    outbox_used += (bytes + OUTBOX_ALIGNMENT - 1) & -(size_t)OUTBOX_ALIGNMENT;
  }
  TNI_TRY(tni_cuda_check(tni_cu.MemcpyHtoDAsync_v2(address, host, bytes, tni_cuda.stream),
                         "write to the device"));
  return is_posted ? NULL : drain();
}

static tn_error *write_bytes(void *buffer, size_t offset, const void *host, size_t bytes) {
  TNI_TRY(tni_cuda_enter());
  return tni_cuda_leave(send((uintptr_t)buffer + offset, host, bytes));
}

static tn_error *load(const char *image, void **kernel) {
  void *module;
  TNI_TRY(tni_cuda_enter());
  int result = tni_cu.ModuleLoadData(&module, image);
  if (!result) result = tni_cu.ModuleGetFunction(kernel, module, "tenon_main");
  return tni_cuda_leave(tni_cuda_check(result, "load the kernel"));
}

static tn_error *compile(const tni_signature *signature, const char *source, void **kernel) {
  char *image = NULL;
  tn_error *error = tni_cuda_compile(signature->kernel, source, &image);
  if (!error) error = load(image, kernel);
  tni_free(image);
  return error ? tni_error_about(signature->kernel, error) : NULL;
}

/* The words are the kernel's one parameter, which the driver copies before it returns. */
static tn_error *launch_kernel(void *kernel, const tni_signature *signature,
                               const tni_launch *launch) {
  size_t bytes = (size_t)launch->word_count * sizeof *launch->words;
  void *parameters[] = {(void *)TNI_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, (void *)launch->words,
                        (void *)TNI_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, &bytes, NULL};
  TNI_TRY(tni_cuda_enter());
  int result = tni_cu.LaunchKernel(kernel, launch->grid[0], launch->grid[1], 1, TNI_GROUP_LANES, 1,
                                   1, 0, tni_cuda.stream, NULL, parameters);
  tn_error *error = tni_cuda_leave(tni_cuda_check(result, "run the kernel"));
  return error ? tni_error_about(signature->kernel, error) : NULL;
}

const tni_backend tni_cuda_backend = {.dialect = &tni_cuda_dialect,
                                      .open = open_device,
                                      .allocate = allocate,
                                      .free = free_buffer,
                                      .read = read_bytes,
                                      .write = write_bytes,
                                      .compile = compile,
                                      .launch = launch_kernel,
                                      .finish = finish,
                                      .multiply = tni_cuda_multiply,
                                      .convolve = tni_cuda_convolve};
