/* Products through cuBLASLt and convolutions through cuDNN, and what the two have in common. */
#ifndef TENON_GPU_CUDA_ADAPTERS_H
#define TENON_GPU_CUDA_ADAPTERS_H

#include "gpu/cuda/driver.h"
#include "gpu/gpu.h"

/* As in tni_backend. */
tn_error *tni_cuda_multiply(tni_gpu *gpu, const tni_offered_product *product, bool *taken);
tn_error *tni_cuda_convolve(tni_gpu *gpu, const tni_offered_convolution *convolution, bool *taken);

/* Loads cuBLASLt if it is there and has not been tried. The context is current. */
tn_error *tni_cuda_open_cublaslt(void);

/* What a library's heuristics said of one geometry. */
typedef struct tni_cuda_choice {
  bool is_made, is_possible;
  size_t workspace_bytes;
  union {
    tni_cublaslt_algorithm product;
    tni_cudnn_candidate convolution;
  };
} tni_cuda_choice;

enum { TNI_CUDA_LONGEST_KEY = 32 };

/* The choice that is kept under `key`, which is all zeros at first. It lasts until the next call.
 */
tn_error *tni_cuda_choice_for(const int64_t key[TNI_CUDA_LONGEST_KEY], tni_cuda_choice **choice);

/* False if the device has no room. The buffer is given back at once, and so lasts for the work that
 * is queued before another is taken. */
bool tni_cuda_borrow_workspace(tni_gpu *gpu, size_t bytes, void **workspace);

static inline void *tni_cuda_pointer(tni_address address) {
  return (void *)((uintptr_t)address.buffer + address.offset);
}

/* In bytes, up to the 256 of an allocation. */
static inline uint32_t tni_cuda_alignment(tni_address address) {
  return 1u << __builtin_ctzll(address.offset | 256);
}

/* A factor, in the type that sums of `dtype` are kept in. */
typedef union tni_cuda_scale {
  float narrow;
  double wide;
} tni_cuda_scale;

static inline tni_cuda_scale tni_cuda_scale_of(double number, tn_dtype dtype) {
  return dtype == TN_FLOAT64 ? (tni_cuda_scale){.wide = number}
                             : (tni_cuda_scale){.narrow = (float)number};
}

#endif
