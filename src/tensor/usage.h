/* Counting the bytes of a device's tensors. */
#ifndef TENON_TENSOR_USAGE_H
#define TENON_TENSOR_USAGE_H

#include <stdatomic.h>

#include "tensor/size.h"

typedef struct tni_usage {
  _Atomic int64_t live_bytes, peak_bytes;
  _Atomic int64_t live_uncounted, uncounted; /* allocations whose size is not a number */
} tni_usage;

static inline void tni_usage_add(tni_usage *usage, tni_size bytes) {
  if (!tni_is_number(bytes)) {
    usage->live_uncounted++;
    usage->uncounted++;
    return;
  }
  int64_t live;
  if (__builtin_add_overflow(
          atomic_fetch_add_explicit(&usage->live_bytes, bytes, memory_order_relaxed), bytes, &live))
    live = INT64_MAX;
  int64_t peak = atomic_load_explicit(&usage->peak_bytes, memory_order_relaxed);
  while (peak < live && !atomic_compare_exchange_weak(&usage->peak_bytes, &peak, live)) {
  }
}

static inline void tni_usage_remove(tni_usage *usage, tni_size bytes) {
  if (tni_is_number(bytes))
    atomic_fetch_sub_explicit(&usage->live_bytes, bytes, memory_order_relaxed);
  else
    usage->live_uncounted--;
}

#endif
