/* Small blocks that every call makes and frees: tensors, their storages and gradient nodes. Each
 * thread keeps some freed ones of each size, which takes a fifth of the work of malloc and free. A
 * block may be given back on any thread. */
#ifndef TENON_BASE_POOL_H
#define TENON_BASE_POOL_H

#include <stdatomic.h>

#include "base/memory.h"

enum { TNI_POOL_STEP = 64, TNI_POOL_SIZES = 20 };

typedef struct tni_free_list {
  void **first; /* each block starts with the address of the next */
  int64_t room; /* for more blocks; none until the thread is sure to empty the list as it ends */
} tni_free_list;

#pragma GCC visibility push(hidden)
extern _Thread_local tni_free_list tni_free_lists[TNI_POOL_SIZES];
extern _Atomic int64_t tni_allocations_left; /* see tni_fail_allocations_after */
#pragma GCC visibility pop

/* Finding a thread's own variable takes a call, which compilers repeat rather than keep the
 * address. This hides from them where an address came from. */
static inline void *tni_once(void *address) {
  __asm__("" : "+r"(address));
  return address;
}

static inline tni_free_list *tni_pool(void) {
  return tni_once(tni_free_lists);
}

/* For the two functions below, where a list cannot serve. */
void *tni_pool_allocate(size_t bytes);
void tni_pool_free(void *block);

/* As tni_allocate, for at least one byte. */
static inline void *tni_pool_take(tni_free_list *lists, size_t bytes) {
  size_t size = (bytes - 1) / TNI_POOL_STEP;
  if (size >= TNI_POOL_SIZES) return tni_allocate(bytes);
  tni_free_list *list = &lists[size];
  void **block = list->first;
  if (!block || atomic_load_explicit(&tni_allocations_left, memory_order_relaxed) >= 0)
    return tni_pool_allocate(bytes);
  list->first = *block;
  list->room++;
  return block;
}

/* `bytes` is what was asked for. */
static inline void tni_pool_give(tni_free_list *lists, void *block, size_t bytes) {
  size_t size = (bytes - 1) / TNI_POOL_STEP;
  if (size >= TNI_POOL_SIZES || !lists[size].room) {
    tni_pool_free(block);
    return;
  }
  tni_free_list *list = &lists[size];
  *(void **)block = list->first;
  list->first = block;
  list->room--;
}

/* Frees the blocks that this thread keeps. */
void tni_pool_empty(void);

#endif
