/* The part of CUDA's binary interface that Tenon uses, which is the same in versions 12 and 13, so
 * that building needs none of its files. tests/gpu/abi holds it to the real headers. */
#ifndef TENON_GPU_CUDA_ABI_H
#define TENON_GPU_CUDA_ABI_H

#include <stddef.h>
#include <stdint.h>

/* A constant is its real name after "TNI_". Every library gives 0 for success. */
enum {
  TNI_CUDA_ERROR_OUT_OF_MEMORY = 2,
  TNI_CUDA_ERROR_STUB_LIBRARY = 34,
  TNI_CUDA_ERROR_NO_DEVICE = 100,
  TNI_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
  TNI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  TNI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  TNI_CU_STREAM_NON_BLOCKING = 1,
  TNI_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT = 1,
  TNI_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT = 2,
  TNI_NVRTC_ERROR_OUT_OF_MEMORY = 1
};

/* A function is its name here after the prefix in its struct's. Every object is a plain pointer. */
#define FUNCTION(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(*-macro-parentheses)

typedef struct tni_cu_functions {
#include "gpu/cuda/driver.def"
} tni_cu_functions;

typedef struct tni_nvrtc_functions {
#include "gpu/cuda/nvrtc.def"
} tni_nvrtc_functions;

#undef FUNCTION

#endif
