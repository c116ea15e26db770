#include "tensor/cache.h"

#include <stdatomic.h>
#include <tenon/runtime.h>

#include "base/pool.h"
#include "base/system.h"
#include "tensor/device.h"
#include "tensor/transfer.h"
#include "tensor/usage.h"

#ifdef __SANITIZE_ADDRESS__
#define LARGEST_UNCACHED SIZE_MAX /* so that the sanitiser sees each buffer's true end and life */
#else
#define LARGEST_UNCACHED 1024 /* malloc's own per-thread cache is quicker up to here */
#endif

#define CACHE_CAP ((size_t)1 << 30)

/* Each doubling of size has eight classes, so a buffer wastes at most an eighth. */
enum { CLASS_BITS = 3, CLASS_COUNT = 64 << CLASS_BITS };

typedef struct free_buffer {
  struct free_buffer *next;
  size_t bytes;
} free_buffer;

static free_buffer *free_lists[CLASS_COUNT];
static _Atomic size_t cached_bytes;
static _Atomic int64_t scratch_bytes;

static bool is_cached(size_t bytes) {
  return bytes > LARGEST_UNCACHED && bytes <= CACHE_CAP;
}

/* Rounds `*bytes` up to its class, and returns the list of that class. */
static free_buffer **list_for(size_t *bytes) {
  int shift = 63 - __builtin_clzll(*bytes - 1) - CLASS_BITS;
  size_t steps = ((*bytes - 1) >> shift) + 1;
  *bytes = steps << shift;
  return &free_lists[((size_t)shift << CLASS_BITS) + steps];
}

static void *allocate(size_t bytes) {
  if (bytes <= 1024) return tni_allocate(bytes);
  void *buffer = tni_allocate_aligned(bytes);
  if (buffer) return buffer;
  tn_empty_cache();
  return tni_allocate_aligned(bytes);
}

void *tni_cache_take_for_tensor(size_t bytes) {
  size_t rounded = bytes;
  free_buffer *buffer = NULL;
  if (is_cached(bytes)) {
    free_buffer **list = list_for(&rounded);
    tni_lock(TNI_LOCK_CACHE);
    buffer = *list;
    if (buffer) {
      *list = buffer->next;
      cached_bytes -= rounded;
    }
    tni_unlock(TNI_LOCK_CACHE);
  }
  return buffer ? buffer : allocate(rounded);
}

void tni_cache_give_for_tensor(void *buffer, size_t bytes) {
  if (!is_cached(bytes)) {
    tni_free_aligned(buffer, bytes);
    return;
  }
  free_buffer **list = list_for(&bytes);
  /* Starting afresh lets a program that has moved on to other sizes cache those. A large model
   * frees and takes back about as much in each step of training as it holds throughout. */
  size_t cached = cached_bytes + bytes;
  if (cached > CACHE_CAP && cached > (size_t)tn_live_bytes()) tn_empty_cache();
  tni_lock(TNI_LOCK_CACHE);
  *(free_buffer *)buffer = (free_buffer){*list, bytes};
  *list = buffer;
  cached_bytes += bytes;
  tni_unlock(TNI_LOCK_CACHE);
}

void *tni_cache_take(size_t bytes) {
  void *buffer = tni_cache_take_for_tensor(bytes);
  if (buffer) atomic_fetch_add_explicit(&scratch_bytes, (int64_t)bytes, memory_order_relaxed);
  return buffer;
}

void tni_cache_give(void *buffer, size_t bytes) {
  if (!buffer) return;
  atomic_fetch_sub_explicit(&scratch_bytes, (int64_t)bytes, memory_order_relaxed);
  tni_cache_give_for_tensor(buffer, bytes);
}

void tn_empty_cache(void) {
  tni_pool_empty();
  tni_empty_gpu_caches();
  tni_lock(TNI_LOCK_CACHE);
  for (size_t i = 0; i < CLASS_COUNT; i++) {
    while (free_lists[i]) {
      free_buffer *buffer = free_lists[i];
      free_lists[i] = buffer->next;
      tni_free_aligned(buffer, buffer->bytes);
    }
  }
  cached_bytes = 0;
  tni_unlock(TNI_LOCK_CACHE);
}

int64_t tn_live_bytes(void) {
  return tni_cpu_device.usage->live_bytes + scratch_bytes;
}

int64_t tn_cached_bytes(void) {
  return (int64_t)cached_bytes;
}
