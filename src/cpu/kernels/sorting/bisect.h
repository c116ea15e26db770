/* Binary search among keys. */
#ifndef TENON_CPU_KERNELS_SORTING_BISECT_H
#define TENON_CPU_KERNELS_SORTING_BISECT_H

#include <stdbool.h>
#include <stdint.h>

/* Replaces each of `count` keys with the number of `sorted` keys that are less than it, or with
 * `right`, not greater. There is at least one of those. */
void tni_bisect_keys(uint64_t *keys, int64_t count, const uint64_t *sorted, int64_t length,
                     bool right);

#endif
