/* Keys: unsigned integers that are in the order of the elements that they stand for, so that one
 * algorithm serves every real dtype. Both zeros have one key, and every NaN has the greatest. */
#ifndef TENON_CPU_KERNELS_SORTING_KEYS_H
#define TENON_CPU_KERNELS_SORTING_KEYS_H

#include <stddef.h>

#include "base/dtype.h"
#include "cpu/isa.h"

/* Contiguous elements. With `descending`, their keys are in the opposite order. */
typedef struct tni_sequence {
  const char *elements;
  int64_t length;
  tn_dtype dtype;
  bool descending;
} tni_sequence;

/* The sequence `index` places on from `first`, among several that lie end to end. */
static inline tni_sequence tni_nth_sequence(const tni_sequence *first, int64_t index) {
  tni_sequence sequence = *first;
  sequence.elements += index * first->length * tni_element_bytes(first->dtype);
  return sequence;
}

/* Stores the keys of `count` elements: those at `positions`, or if that is NULL, from `first` on.
 */
typedef void tni_key_loader(uint64_t *keys, const tni_sequence *sequence, const uint64_t *positions,
                            int64_t first, int64_t count);
TNI_DECLARE_PER_ISA(tni_key_loader, tni_key_loop);

static inline void tni_load_keys(uint64_t *keys, const tni_sequence *sequence, int64_t first,
                                 int64_t count) {
  TNI_FOR_ISA(tni_key_loop)(keys, sequence, NULL, first, count);
}

static inline void tni_load_keys_at(uint64_t *keys, const tni_sequence *sequence,
                                    const uint64_t *positions, int64_t count) {
  TNI_FOR_ISA(tni_key_loop)(keys, sequence, positions, 0, count);
}

/* Keys are as wide as their elements. In ascending order, this is the key of NaN. */
static inline uint64_t tni_greatest_key(tn_dtype dtype) {
  return UINT64_MAX >> (64 - 8 * tni_element_bytes(dtype));
}

typedef struct tni_key_range {
  uint64_t least, greatest;
} tni_key_range;

static inline tni_key_range tni_join_ranges(tni_key_range a, tni_key_range b) {
  return (tni_key_range){a.least < b.least ? a.least : b.least,
                         a.greatest > b.greatest ? a.greatest : b.greatest};
}

/* There is at least one key. They are read from both ends, as two independent chains. */
static inline tni_key_range tni_range_of(const uint64_t *keys, int64_t count) {
  tni_key_range front = {UINT64_MAX, 0}, back = front;
  for (int64_t i = 0, j = count - 1; i <= j; i++, j--) {
    front = tni_join_ranges(front, (tni_key_range){keys[i], keys[i]});
    back = tni_join_ranges(back, (tni_key_range){keys[j], keys[j]});
  }
  return tni_join_ranges(front, back);
}

/* How many bits it takes to write `number`. */
static inline int tni_bit_width(uint64_t number) {
  return number ? 64 - __builtin_clzll(number) : 0;
}

static inline int tni_clamp_bits(int bits, int fewest, int most) {
  return bits < fewest ? fewest : bits > most ? most : bits;
}

#endif
