/* The state of a GPU: its back end, and the buffers and kernels that are kept for it. */
#ifndef TENON_GPU_GPU_H
#define TENON_GPU_GPU_H

#include <pthread.h>

#include "gpu/backend.h"
#include "tensor/tensor.h"

/* The `memory` of a storage on a GPU. */
typedef struct tni_buffer {
  void *handle; /* the back end's */
  size_t bytes;
  struct tni_buffer *next;
} tni_buffer;

enum { TNI_BUFFER_CLASSES = 256, TNI_KERNEL_BUCKETS = 1024 };

typedef struct tni_gpu {
  const tni_backend *backend;
  pthread_mutex_t mutex;
  _Atomic long owner;       /* the process that opened it, or 0 */
  _Atomic long opener;      /* the process that has begun to, or 0 */
  _Atomic int64_t failures; /* its own, as against a planner's refusals */
  tni_gpu_facts facts;      /* this and the next two do not change once it is open */
  bool always_wide;
  tni_storage alarm; /* see library/loop_watch.wgsl; without memory unless it cuts loops */
  tni_buffer *spare[TNI_BUFFER_CLASSES];
  size_t spare_bytes;
  struct tni_compiled *kernels[TNI_KERNEL_BUCKETS];
} tni_gpu;

/* Opens the GPU if need be, and gives this thread the use of it and of its back end. */
tn_error *tni_gpu_enter(const tni_device *device);

/* Ends that use, and passes `error` on, which counts as a failure. */
tn_error *tni_gpu_leave(const tni_device *device, tn_error *error);

/* Between those two: the caching allocator. There is one queue, so a buffer can be used again as
 * soon as it is given back. */
tn_error *tni_buffer_take(tni_gpu *gpu, size_t bytes, tni_buffer **buffer);
void tni_buffer_give(tni_gpu *gpu, tni_buffer *buffer);
void tni_buffers_free_spare(tni_gpu *gpu);

/* Between those two: the compiled kernel of `signature`, which is kept for good. */
tn_error *tni_kernel_for(tni_gpu *gpu, const tni_signature *signature, void **kernel);

/* The `copy` of each GPU's tni_device. The two must not overlap. */
tn_error *tni_gpu_transfer(tn_tensor *to, const tn_tensor *from);

#endif
