/* All host memory comes through here, so that tests can make each allocation fail in turn. */
#ifndef TENON_BASE_MEMORY_H
#define TENON_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TNI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These return NULL if there is no memory. */
void *tni_allocate(size_t bytes);
void *tni_allocate_zeroed(size_t count, size_t item_bytes);

/* Aligned to a cache line, and backed by huge pages when large. The second function frees such a
 * block, or one from tni_allocate of under a megabyte. */
void *tni_allocate_aligned(size_t bytes);
void tni_free_aligned(void *block, size_t bytes);

void tni_free(void *block);

/* Makes room for `needed` items in the array that `array` points to. On failure, leaves it be. */
bool tni_reserve(void *array, size_t *capacity, size_t needed, size_t item_bytes);

/* For tests: lets `count` allocations succeed and fails all later ones; negative turns that off.
 * Returns whether any failed since the last call. */
bool tni_fail_allocations_after(int64_t count);

#endif
