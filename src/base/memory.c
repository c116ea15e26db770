#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static _Atomic int64_t allocations_left = -1;
static atomic_bool refused;

bool tni_fail_allocations_after(int64_t count) {
  allocations_left = count;
  return atomic_exchange(&refused, false);
}

static bool may_allocate(size_t bytes) {
  int64_t left = atomic_load_explicit(&allocations_left, memory_order_relaxed);
  if (left > 0) allocations_left--;
  if (left == 0) refused = true;
  return left != 0 && bytes <= PTRDIFF_MAX;
}

void *tni_allocate(size_t bytes) {
  return may_allocate(bytes) ? malloc(bytes ? bytes : 1) : NULL;
}

void *tni_allocate_zeroed(size_t count, size_t item_bytes) {
  size_t bytes;
  if (__builtin_mul_overflow(count, item_bytes, &bytes) || !may_allocate(bytes)) return NULL;
  return calloc(1, bytes ? bytes : 1);
}

void *tni_allocate_aligned(size_t bytes) {
  bool huge = bytes >= HUGE_PAGE;
  void *block;
  if (!may_allocate(bytes) || posix_memalign(&block, huge ? HUGE_PAGE : CACHE_LINE, bytes))
    return NULL;
#ifdef MADV_HUGEPAGE
  if (huge) (void)madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

void tni_free(void *block) {
  free(block);
}

bool tni_reserve(void *array, size_t *capacity, size_t needed, size_t item_bytes) {
  if (needed <= *capacity) return true;
  size_t grown = needed > 2 * *capacity ? needed + 16 : 2 * *capacity;
  size_t bytes;
  if (__builtin_mul_overflow(grown, item_bytes, &bytes) || !may_allocate(bytes)) return false;
  void *items;
  memcpy(&items, array, sizeof items);
  items = realloc(items, bytes ? bytes : 1);
  if (!items) return false;
  memcpy(array, &items, sizeof items);
  *capacity = grown;
  return true;
}
