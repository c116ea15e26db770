/* NVRTC, which turns a kernel's source into what the driver loads. */
#ifndef TENON_GPU_CUDA_COMPILER_H
#define TENON_GPU_CUDA_COMPILER_H

#include "base/error.h"

/* After the device has been opened. */
tn_error *tni_cuda_open_compiler(void);

/* `*image` is for tni_free. */
tn_error *tni_cuda_compile(const char *name, const char *source, char **image);

#endif
