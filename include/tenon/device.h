/* The GPUs, "webgpu" and "cuda". Tensors move with tn_to_device, and are made there with `.device`.
 *
 * A function that can fail stores an error that the caller owns in `*error`; if `error` is NULL, it
 * records it on the scope. */
#ifndef TENON_DEVICE_H
#define TENON_DEVICE_H

#include <stdbool.h>
#include <stdint.h>
#include <tenon/error.h>

/* Loads the libraries of `device` and finds its hardware, as its first tensor would. The message of
 * a failure says what is missing. */
TN_API tn_status tn_device_open(const char *device, tn_error **error);

/* The name of its hardware, which lasts as long as the process. NULL if it cannot be opened. */
TN_API const char *tn_device_description(const char *device);

/* Waits for all the work that has been queued on `device`. Reading a tensor does so by itself. */
TN_API tn_status tn_device_synchronize(const char *device, tn_error **error);

/* Where to look for wgpu-native, after the environment variable TENON_WGPU_LIBRARY and before the
 * system's own search. It has no effect once the device is open. NULL forgets it. */
TN_API tn_status tn_set_webgpu_library(const char *path, tn_error **error);

/* Adds a folder in which to look for NVRTC, cuBLASLt and cuDNN, after the environment variables
 * TENON_NVRTC_LIBRARY, TENON_CUBLASLT_LIBRARY and TENON_CUDNN_LIBRARY and before the system's own
 * search. It has no effect on a library that is already in use. */
TN_API tn_status tn_add_cuda_folder(const char *folder, tn_error **error);

/* Whether an operator that has no kernel for a GPU is run through the CPU, with its tensors copied
 * there and back. If not, as at first, it is refused. The setting and the count of such runs are of
 * the whole process. */
TN_API void tn_set_cpu_fallback(bool allowed);
TN_API bool tn_get_cpu_fallback(void);
TN_API int64_t tn_cpu_fallback_count(void);

#endif
