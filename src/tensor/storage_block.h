/* Making and freeing a storage, inline so that a tensor and its storage share one look at the
 * thread's pool. */
#ifndef TENON_TENSOR_STORAGE_BLOCK_H
#define TENON_TENSOR_STORAGE_BLOCK_H

#include <string.h>

#include "base/pool.h"
#include "tensor/tensor.h"
#include "tensor/usage.h"

/* Up to here, host memory is in the same block as its storage. It is padded to a whole round of any
 * loop's lanes, at first with zeros; but the sanitiser should see its true end. */
#ifdef __SANITIZE_ADDRESS__
enum { TNI_MOST_ATTACHED = 1024, TNI_PADDING = 1 };
#else
enum { TNI_MOST_ATTACHED = 1024, TNI_PADDING = 128 };
#endif

_Static_assert(sizeof(tni_storage) % 16 == 0, "what is attached is aligned for any dtype");

static inline bool tni_is_attached(const tni_device *device, tni_size bytes) {
  return device == &tni_cpu_device && (uint64_t)bytes <= TNI_MOST_ATTACHED;
}

/* Whether `storage`, which is on the CPU, has just these bytes, and then the padding. */
static inline bool tni_is_padded(const tni_storage *storage, int64_t bytes) {
  return TNI_PADDING > 1 && bytes == storage->bytes && bytes <= TNI_MOST_ATTACHED &&
         !storage->borrowed;
}

static inline size_t tni_attached_block_bytes(int64_t bytes) {
  return sizeof(tni_storage) + (size_t)((bytes + TNI_PADDING - 1) & -TNI_PADDING);
}

/* NULL if there is no memory. */
static inline tni_storage *tni_attached_storage(tni_free_list *lists, int64_t bytes) {
  size_t block_bytes = tni_attached_block_bytes(bytes);
  tni_storage *made = tni_pool_take(lists, block_bytes);
  if (!made) return NULL;
  tni_usage_add(tni_cpu_device.usage, bytes); /* early, since it waits for all stores before it */
  if (TNI_PADDING > 1 && bytes) {             /* in halves, each of which is a few stores */
    memset((char *)made + block_bytes - TNI_PADDING, 0, TNI_PADDING / 2);
    memset((char *)made + block_bytes - TNI_PADDING / 2, 0, TNI_PADDING / 2);
  }
  *made = (tni_storage){
      .references = 1, .device = &tni_cpu_device, .memory = (char *)(made + 1), .bytes = bytes};
  return made;
}

/* As tni_tensor_new, with the axes of a tensor on the CPU that has some elements, all of them in
 * memory. NULL if there is no memory. */
tn_tensor *tni_tensor_like(const tn_tensor *model, tn_dtype dtype);

/* Frees one that has no references left, and whose memory is not attached. */
void tni_free_detached_storage(tni_storage *storage);

static inline void tni_release_storage_to(tni_free_list *lists, tni_storage *storage) {
  if (!storage || !tni_unreference(&storage->references)) return;
  if (storage->borrowed || !tni_is_attached(storage->device, storage->bytes)) {
    tni_free_detached_storage(storage);
    return;
  }
  tni_usage_remove(tni_cpu_device.usage, storage->bytes);
  tni_pool_give(lists, storage, tni_attached_block_bytes(storage->bytes));
}

#endif
