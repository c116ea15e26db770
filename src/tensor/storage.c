#include "tensor/storage.h"

#include "base/memory.h"
#include "tensor/usage.h"

tn_error *tni_storage_new(const tni_device *device, tni_size bytes, tni_storage **storage) {
  tni_storage *made = tni_allocate(sizeof *made);
  if (!made) return tni_out_of_memory();
  void *memory;
  tn_error *error = device->allocate(tni_is_number(bytes) ? (size_t)bytes : 0, &memory);
  if (error) {
    tni_free(made);
    return error;
  }
  *made = (tni_storage){.references = 1, .device = device, .memory = memory, .bytes = bytes};
  tni_usage_add(device->usage, bytes);
  *storage = made;
  return NULL;
}

tn_error *tni_storage_borrow(void *memory, int64_t bytes, tn_deleter deleter, void *context,
                             tni_storage **storage) {
  *storage = tni_allocate(sizeof **storage);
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

void tni_storage_release(tni_storage *storage) {
  if (!storage || !tni_unreference(&storage->references)) return;
  if (!storage->borrowed) {
    tni_usage_remove(storage->device->usage, storage->bytes);
    storage->device->release(storage->memory, (size_t)storage->bytes);
  } else if (storage->deleter) {
    storage->deleter(storage->context);
  }
  tni_free(storage);
}
