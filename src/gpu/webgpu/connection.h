/* The library, and the device that was opened through it. */
#ifndef TENON_GPU_WEBGPU_CONNECTION_H
#define TENON_GPU_WEBGPU_CONNECTION_H

#include "gpu/backend.h"
#include "gpu/webgpu/abi.h"

enum { TNI_WGPU_MOST_WINDOWS = 64 };

extern tni_wgpu_functions tni_wgpu;
extern void *tni_wgpu_device;

tn_error *tni_wgpu_connect(tni_gpu_facts *facts);

/* The first error that the library has reported since this was last called, or NULL. An object
 * whose making failed must only be released: the library aborts on some uses of one. */
tn_error *tni_wgpu_failure(void);

#endif
