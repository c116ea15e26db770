/* Finding the libraries that come with CUDA's toolkit, or in NVIDIA's wheels. */
#ifndef TENON_GPU_CUDA_LIBRARIES_H
#define TENON_GPU_CUDA_LIBRARIES_H

#include "base/dynamic.h"

/* As tni_load_library, but each of `names` is first looked for in the folders that
 * tn_add_cuda_folder was given. */
tn_error *tni_cuda_load(const char *title, const char *variable, const char *const *names,
                        void **library);

/* For a library that Tenon can do without. `*is_loaded` is false if it is absent, or if `variable`
 * is "none"; but a file that the variable names must load. */
tn_error *tni_cuda_load_optional(const char *title, const char *variable, const char *const *names,
                                 const tni_symbol_slot *slots, size_t count, bool *is_loaded);

#endif
