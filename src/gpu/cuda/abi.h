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

enum {
  TNI_CUDA_R_32F = 0,
  TNI_CUDA_R_64F = 1,
  TNI_CUDA_R_16F = 2,
  TNI_CUDA_R_16BF = 14,
  TNI_CUBLAS_STATUS_INVALID_VALUE = 7,
  TNI_CUBLAS_STATUS_ARCH_MISMATCH = 8,
  TNI_CUBLAS_STATUS_NOT_SUPPORTED = 15,
  TNI_CUBLAS_OP_N = 0,
  TNI_CUBLAS_OP_T = 1,
  TNI_CUBLAS_COMPUTE_32F = 68,
  TNI_CUBLAS_COMPUTE_64F = 70,
  TNI_CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 5,
  TNI_CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET = 6,
  TNI_CUBLASLT_MATMUL_DESC_TRANSA = 3,
  TNI_CUBLASLT_MATMUL_DESC_TRANSB = 4,
  TNI_CUBLASLT_MATMUL_DESC_EPILOGUE = 7,
  TNI_CUBLASLT_MATMUL_DESC_BIAS_POINTER = 8,
  TNI_CUBLASLT_EPILOGUE_BIAS = 4,
  TNI_CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES = 1,
  TNI_CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK = 3,
  TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES = 5,
  TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES = 6,
  TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES = 7,
  TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES = 8,
  TNI_CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE = 2
};

typedef struct tni_cublaslt_algorithm {
  uint64_t opaque[8];
} tni_cublaslt_algorithm;

typedef struct tni_cublaslt_heuristic {
  tni_cublaslt_algorithm algorithm;
  size_t workspace_bytes;
  int status;
  int unused[5];
} tni_cublaslt_heuristic;

/* Of cuDNN 8 and 9, but the statuses are those of 9. */
enum {
  TNI_CUDNN_STATUS_BAD_PARAM = 2000,
  TNI_CUDNN_STATUS_NOT_SUPPORTED = 3000,
  TNI_CUDNN_DATA_FLOAT = 0,
  TNI_CUDNN_DATA_DOUBLE = 1,
  TNI_CUDNN_DATA_HALF = 2,
  TNI_CUDNN_DATA_BFLOAT16 = 9,
  TNI_CUDNN_TENSOR_NCHW = 0,
  TNI_CUDNN_TENSOR_NHWC = 1,
  TNI_CUDNN_CROSS_CORRELATION = 1,
  TNI_CUDNN_DEFAULT_MATH = 0,
  TNI_CUDNN_TENSOR_OP_MATH = 1,
  TNI_CUDNN_FMA_MATH = 3,
  TNI_CUDNN_DETERMINISTIC = 1,
  TNI_CUDNN_CONVOLUTION_FWD_ALGO_GEMM = 2,
  TNI_CUDNN_CONVOLUTION_BWD_DATA_ALGO_1 = 1,
  TNI_CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1 = 1
};

typedef struct tni_cudnn_candidate {
  int algorithm, status;
  float time;
  size_t workspace_bytes;
  int determinism, math;
  int unused[3];
} tni_cudnn_candidate;

/* A function is its name here after the prefix in its struct's. Every object is a plain pointer. */
#define FUNCTION(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(*-macro-parentheses)

typedef struct tni_cu_functions {
#include "gpu/cuda/driver.def"
} tni_cu_functions;

typedef struct tni_nvrtc_functions {
#include "gpu/cuda/nvrtc.def"
} tni_nvrtc_functions;

typedef struct tni_cublaslt_functions {
#include "gpu/cuda/cublaslt.def"
} tni_cublaslt_functions;

typedef struct tni_cudnn_functions {
#include "gpu/cuda/cudnn.def"
} tni_cudnn_functions;

#undef FUNCTION

#endif
