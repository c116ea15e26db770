/* Tenon uses the primary context of the first device, as the CUDA runtime does, so that it shares
 * one with cuBLASLt, cuDNN and any other framework in the process. Its stream does not wait for
 * theirs. */
#include "gpu/cuda/driver.h"

#include "base/dynamic.h"
#include "base/memory.h"

/* Of CUDA, for C++20 in NVRTC; and of a device, for __grid_constant__. */
enum { OLDEST_VERSION = 12, OLDEST_ARCHITECTURE = 70 };

tni_cu_functions tni_cu;
tni_cuda_state tni_cuda;

tn_error *tni_cuda_check(int result, const char *action) {
  if (!result) return NULL;
  const char *reason = NULL;
  tni_cu.GetErrorString(result, &reason);
  return tni_fail(result == TNI_CUDA_ERROR_OUT_OF_MEMORY ? TN_ERROR_MEMORY : TN_ERROR_DEVICE,
                  "cannot %s: %s (CUDA error %d)", action, reason ? reason : "no reason is known",
                  result);
}

tn_error *tni_cuda_enter(void) {
  return tni_cuda_check(tni_cu.CtxPushCurrent_v2(tni_cuda.context), "use the device");
}

tn_error *tni_cuda_leave(tn_error *error) {
  void *ours;
  tni_cu.CtxPopCurrent_v2(&ours);
  return error;
}

static tn_error *start(void) {
  static const tni_symbol_slot slots[] = {
#define FUNCTION(result, name, ...) {"cu" #name, &tni_cu.name},
#include "gpu/cuda/driver.def"
#undef FUNCTION
  };
  static const char title[] = "NVIDIA's driver";
  void *library;
  TNI_TRY(tni_load_library(title, "TENON_CUDA_LIBRARY", (const char *[]){"libcuda.so.1", NULL},
                           &library));
  TNI_TRY(tni_load_symbols(title, library, slots, TNI_COUNT_OF(slots)));
  int result = tni_cu.Init(0), version = 0;
  if (result == TNI_CUDA_ERROR_STUB_LIBRARY)
    return tni_fail(TN_ERROR_DEVICE, "what was loaded as %s is the toolkit's stub of it", title);
  if (result == TNI_CUDA_ERROR_NO_DEVICE)
    return tni_fail(TN_ERROR_DEVICE, "%s finds no GPU, or CUDA_VISIBLE_DEVICES hides all", title);
  TNI_TRY(tni_cuda_check(result, "start NVIDIA's driver"));
  TNI_TRY(tni_cuda_check(tni_cu.DriverGetVersion(&version), "ask the driver's version"));
  tni_cuda.version = version / 1000;
  if (tni_cuda.version >= OLDEST_VERSION) return NULL;
  return tni_fail(TN_ERROR_DEVICE, "%s must be for CUDA %d or later, got %d.%d", title,
                  OLDEST_VERSION, tni_cuda.version, version % 1000 / 10);
}

static tn_error *ask(int device, int attribute, int *answer) {
  return tni_cuda_check(tni_cu.DeviceGetAttribute(answer, attribute, device), "query the device");
}

static tn_error *learn(int device, tni_gpu_facts *facts) {
  char *name = facts->description.text;
  size_t memory = 0;
  int major = 0, minor = 0, groups = 0;
  TNI_TRY(tni_cuda_check(tni_cu.DeviceGetName(name, sizeof facts->description.text, device),
                         "ask the device's name"));
  TNI_TRY(tni_cuda_check(tni_cu.DeviceTotalMem_v2(&memory, device), "ask the device's size"));
  TNI_TRY(ask(device, TNI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
  TNI_TRY(ask(device, TNI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
  TNI_TRY(ask(device, TNI_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &groups));
  facts->largest_buffer = (int64_t)memory;
  facts->most_groups = groups;
  facts->most_windows = TNI_MOST_SLOTS;
  facts->window_bits = 62; /* a pointer reaches all of a buffer */
  tni_cuda.architecture = 10 * major + minor;
  if (tni_cuda.architecture >= OLDEST_ARCHITECTURE) return NULL;
  return tni_fail(TN_ERROR_DEVICE, "the compute capability of %s must be at least %d.0, got %d.%d",
                  name, OLDEST_ARCHITECTURE / 10, major, minor);
}

tn_error *tni_cuda_connect(tni_gpu_facts *facts) {
  if (tni_cuda.stream) return NULL;
  TNI_TRY(start());
  int device = 0;
  TNI_TRY(tni_cuda_check(tni_cu.DeviceGet(&device, 0), "find a GPU"));
  TNI_TRY(learn(device, facts));
  void *made = NULL;
  if (!tni_cuda.context) {
    TNI_TRY(tni_cuda_check(tni_cu.DevicePrimaryCtxRetain(&made, device), "open the device"));
    tni_cuda.context = made;
  }
  TNI_TRY(tni_cuda_enter());
  TNI_TRY(tni_cuda_leave(
      tni_cuda_check(tni_cu.StreamCreate(&made, TNI_CU_STREAM_NON_BLOCKING), "make a stream")));
  tni_cuda.stream = made;
  return NULL;
}
