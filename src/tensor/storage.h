/* A block of memory on a device, shared by a tensor and its views. */
#ifndef TENON_TENSOR_STORAGE_H
#define TENON_TENSOR_STORAGE_H

#include <stdatomic.h>
#include <tenon/tensor.h>

#include "tensor/device.h"
#include "tensor/size.h"

typedef struct tni_storage {
  atomic_long references;
  _Atomic uint64_t version; /* counts writes, so that autograd can tell that data has changed */
  const tni_device *device;
  char *memory;
  tni_size bytes;
  bool borrowed;
  bool immutable; /* nothing may write to it */
  tn_deleter deleter;
  void *context;
} tni_storage;

/* Gives up one of `references`, and says whether it was the last. A sole owner cannot race with
 * anyone, and skips the locked instruction. */
static inline bool tni_unreference(atomic_long *references) {
  return atomic_load_explicit(references, memory_order_acquire) == 1 ||
         atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

static inline void tni_reference(atomic_long *references) {
  atomic_fetch_add_explicit(references, 1, memory_order_relaxed);
}

tn_error *tni_storage_new(const tni_device *device, tni_size bytes, tni_storage **storage);

/* Over host memory of the caller's. The deleter is not run on failure. */
tn_error *tni_storage_borrow(void *memory, int64_t bytes, tn_deleter deleter, void *context,
                             tni_storage **storage);

void tni_storage_release(tni_storage *storage);

#endif
