/* Finding the libraries that come with CUDA's toolkit, or in NVIDIA's wheels. */
#ifndef TENON_GPU_CUDA_LIBRARIES_H
#define TENON_GPU_CUDA_LIBRARIES_H

#include "base/dynamic.h"

/* As tni_load_library, but each of `names` is first looked for in the folders that
 * tn_add_cuda_folder was given. */
tn_error *tni_cuda_load(const char *title, const char *variable, const char *const *names,
                        void **library);

#endif
