#include "tensor/storage_block.h"

tn_error *tni_storage_new(const tni_device *device, tni_size bytes, tni_storage **storage) {
  bool is_attached = tni_is_attached(device, bytes);
  tni_storage *made = is_attached ? tni_attached_storage(tni_pool(), bytes)
                                  : tni_pool_take(tni_pool(), sizeof *made);
  if (!made) return tni_out_of_memory();
  if (!is_attached) {
    void *memory;
    tn_error *error = device->allocate(device, tni_is_number(bytes) ? (size_t)bytes : 0, &memory);
    if (error) {
      tni_pool_give(tni_pool(), made, sizeof *made);
      return error;
    }
    *made = (tni_storage){.references = 1, .device = device, .memory = memory, .bytes = bytes};
    tni_usage_add(device->usage, bytes);
  }
  *storage = made;
  return NULL;
}

tn_error *tni_storage_borrow(void *memory, int64_t bytes, tn_deleter deleter, void *context,
                             tni_storage **storage) {
  *storage = tni_pool_take(tni_pool(), sizeof **storage);
  if (!*storage) return tni_out_of_memory();
  **storage = (tni_storage){.references = 1,
                            .device = &tni_cpu_device,
                            .memory = memory,
                            .bytes = bytes,
                            .borrowed = true,
                            .deleter = deleter,
                            .context = context};
  return NULL;
}

void tni_free_detached_storage(tni_storage *storage) {
  if (!storage->borrowed) {
    tni_usage_remove(storage->device->usage, storage->bytes);
    storage->device->release(storage->device, storage->memory, (size_t)storage->bytes);
  } else if (storage->deleter) {
    storage->deleter(storage->context);
  }
  tni_pool_give(tni_pool(), storage, sizeof *storage);
}

void tni_storage_release(tni_storage *storage) {
  tni_release_storage_to(tni_pool(), storage);
}
