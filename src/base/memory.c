#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/pool.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

_Atomic int64_t tni_allocations_left = -1;
static atomic_bool refused;

bool tni_fail_allocations_after(int64_t count) {
  tni_allocations_left = count;
  return atomic_exchange(&refused, false);
}

static bool may_allocate(size_t bytes) {
  int64_t left = atomic_load_explicit(&tni_allocations_left, memory_order_relaxed);
  if (left > 0) tni_allocations_left--;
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

/* Arrays that all start on a huge page share cache sets at every index, so each starts a little
 * further on than the last. The sanitiser should see a block's true start. */
static size_t next_stagger(void) {
#ifdef __SANITIZE_ADDRESS__
  return 0;
#else
  static atomic_uint turn;
  return (size_t)(atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed) % 16) * 17 * CACHE_LINE;
#endif
}

void *tni_allocate_aligned(size_t bytes) {
  bool huge = bytes >= HUGE_PAGE;
  size_t stagger = huge ? next_stagger() : 0;
  void *block;
  if (!may_allocate(bytes) ||
      posix_memalign(&block, huge ? HUGE_PAGE : CACHE_LINE, bytes + stagger))
    return NULL;
#ifdef MADV_HUGEPAGE
  if (huge) (void)madvise(block, bytes + stagger, MADV_HUGEPAGE);
#endif
  return (char *)block + stagger;
}

void tni_free_aligned(void *block, size_t bytes) {
  free((char *)block - (bytes >= HUGE_PAGE ? (uintptr_t)block % HUGE_PAGE : 0));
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
