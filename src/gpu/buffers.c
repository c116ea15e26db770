/* The caching allocator. Sizes are rounded up to four classes for each power of two. */
#include "base/memory.h"
#include "gpu/gpu.h"

enum { SMALLEST = 1024 };

static size_t rounded(size_t bytes) {
  if (bytes <= SMALLEST) return SMALLEST;
  size_t step = (size_t)1 << (61 - __builtin_clzll(bytes - 1));
  return (bytes + step - 1) & -step;
}

/* Of a rounded size, or of the largest that there may be. */
static tni_buffer **spare_list(tni_gpu *gpu, size_t bytes) {
  int shift = 61 - __builtin_clzll(bytes - 1);
  return &gpu->spare[4 * shift + ((bytes - 1) >> shift & 3)];
}

static tn_error *make_buffer(tni_gpu *gpu, size_t bytes, void **handle) {
  tn_error *error = gpu->backend->allocate(bytes, handle);
  if (tn_error_status(error) != TN_ERROR_MEMORY || !gpu->spare_bytes) return error;
  tn_error_release(error);
  tni_buffers_free_spare(gpu);
  TNI_TRY(gpu->backend->finish());
  return gpu->backend->allocate(bytes, handle);
}

tn_error *tni_buffer_take(tni_gpu *gpu, size_t bytes, tni_buffer **buffer) {
  size_t largest = (size_t)gpu->facts.largest_buffer & -(size_t)SMALLEST;
  if (bytes > largest)
    return tni_fail(TN_ERROR_MEMORY, "a tensor may have at most %zu bytes on %s, got %zu", largest,
                    gpu->facts.description.text, bytes);
  bytes = rounded(bytes) < largest ? rounded(bytes) : largest;
  tni_buffer **list = spare_list(gpu, bytes);
  if ((*buffer = *list)) {
    *list = (*buffer)->next;
    gpu->spare_bytes -= bytes;
    return NULL;
  }
  tni_buffer *made = tni_allocate(sizeof *made);
  if (!made) return tni_out_of_memory();
  made->bytes = bytes;
  tn_error *error = make_buffer(gpu, bytes, &made->handle);
  if (error) tni_free(made);
  *buffer = error ? NULL : made;
  return error;
}

void tni_buffer_give(tni_gpu *gpu, tni_buffer *buffer) {
  tni_buffer **list = spare_list(gpu, buffer->bytes);
  buffer->next = *list;
  *list = buffer;
  gpu->spare_bytes += buffer->bytes;
}

void tni_buffers_free_spare(tni_gpu *gpu) {
  for (tni_buffer **list = gpu->spare; list < gpu->spare + TNI_BUFFER_CLASSES; list++) {
    while (*list) {
      tni_buffer *buffer = *list;
      *list = buffer->next;
      gpu->backend->free(buffer->handle);
      tni_free(buffer);
    }
  }
  gpu->spare_bytes = 0;
}
