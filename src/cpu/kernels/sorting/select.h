/* Finding one place in the order of some keys, in linear time on every input. */
#ifndef TENON_CPU_KERNELS_SORTING_SELECT_H
#define TENON_CPU_KERNELS_SORTING_SELECT_H

#include "cpu/kernels/sorting/keys.h"

/* A key, and how many that are equal to it come before the one meant. */
typedef struct tni_selected {
  uint64_t key;
  int64_t earlier_ties;
} tni_selected;

/* What a stable sort would put at `rank`, counted from 0. `spare` has room for `count` keys, and
 * may be `keys` if those are not needed again. */
tni_selected tni_select_key(const uint64_t *keys, uint64_t *spare, int64_t count, int64_t rank);

#endif
