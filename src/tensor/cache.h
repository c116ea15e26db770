/* The caching allocator for host buffers. Fresh pages cost several times a pass over them, so freed
 * buffers are kept, up to a cap. Kernels take their scratch space here too. */
#ifndef TENON_TENSOR_CACHE_H
#define TENON_TENSOR_CACHE_H

#include <stddef.h>

/* Aligned to 16 bytes, and to a cache line unless small. NULL if there is no memory. */
void *tni_cache_take(size_t bytes);

/* `bytes` is what was asked for. Accepts NULL. */
void tni_cache_give(void *buffer, size_t bytes);

/* The same for a tensor's data, which its storage counts. */
void *tni_cache_take_for_tensor(size_t bytes);
void tni_cache_give_for_tensor(void *buffer, size_t bytes);

#endif
