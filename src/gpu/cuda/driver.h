/* The driver, and the device that was opened through it. */
#ifndef TENON_GPU_CUDA_DRIVER_H
#define TENON_GPU_CUDA_DRIVER_H

#include "gpu/backend.h"
#include "gpu/cuda/abi.h"

typedef struct tni_cuda_state {
  int version;      /* the newest CUDA that the driver runs: 12 or more */
  int architecture; /* 90 for compute capability 9.0 */
  void *context, *stream;
} tni_cuda_state;

extern tni_cu_functions tni_cu;
extern tni_cuda_state tni_cuda;

tn_error *tni_cuda_connect(tni_gpu_facts *facts);

/* NULL if the driver's `result` is success. The message reads "cannot `action`: why". */
tn_error *tni_cuda_check(int result, const char *action);

/* Whatever touches the device goes between these two. The first makes its context the thread's,
 * and the second gives the thread back the one that it had, and passes `error` on. */
tn_error *tni_cuda_enter(void);
tn_error *tni_cuda_leave(tn_error *error);

#endif
