#include "base/pool.h"

#include <pthread.h>

#ifdef __SANITIZE_ADDRESS__
enum { LIST_BYTES = 0 }; /* so that the sanitiser sees each block's true end and life */
#else
enum { LIST_BYTES = 32 << 10 };
#endif

_Thread_local tni_free_list tni_free_lists[TNI_POOL_SIZES];

/* It stays set once the thread has closed its lists, since later destructors may free tensors. */
static _Thread_local bool opened;

static pthread_key_t closer;
static atomic_bool has_closer;

void tni_pool_empty(void) {
  for (tni_free_list *list = tni_free_lists; list < tni_free_lists + TNI_POOL_SIZES; list++) {
    for (void **block; (block = list->first); list->room++) {
      list->first = *block;
      tni_free(block);
    }
  }
}

static void close_lists(void *unused) {
  (void)unused;
  tni_pool_empty();
  for (size_t size = 0; size < TNI_POOL_SIZES; size++)
    tni_free_lists[size].room = 0;
}

static void open_lists(void) {
  opened = true;
  if (!has_closer || pthread_setspecific(closer, tni_free_lists)) return;
  for (int64_t size = 0; size < TNI_POOL_SIZES; size++)
    tni_free_lists[size].room = LIST_BYTES / ((size + 1) * TNI_POOL_STEP);
}

__attribute__((constructor(101))) static void make_closer(void) {
  has_closer = pthread_key_create(&closer, close_lists) == 0;
}

/* A thread that outlives the library must not call into it. */
__attribute__((destructor(101))) static void delete_closer(void) {
  close_lists(NULL);
  if (atomic_exchange(&has_closer, false)) pthread_key_delete(closer);
}

void *tni_pool_allocate(size_t bytes) {
  return tni_allocate(LIST_BYTES ? ((bytes - 1) / TNI_POOL_STEP + 1) * TNI_POOL_STEP : bytes);
}

void tni_pool_free(void *block) {
  if (!opened) open_lists();
  tni_free(block);
}
