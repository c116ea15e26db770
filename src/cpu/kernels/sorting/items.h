/* Items: what sorting moves about. An item is one integer, with an element's key in its high bits
 * and the element's position in its low bits. No two are equal, so every sort of them is stable.
 *
 * A key that does not fit loses its low bits. The few elements that then seem to tie are sorted
 * again, on keys that now span less. */
#ifndef TENON_CPU_KERNELS_SORTING_ITEMS_H
#define TENON_CPU_KERNELS_SORTING_ITEMS_H

#include "cpu/kernels/sorting/keys.h"

/* With the next bit set, an item is a positive normal double, and every instruction set has the
 * minimum and maximum of those. */
enum { TNI_ITEM_BITS = 61 };

typedef struct tni_item_packing {
  uint64_t least_key;
  int dropped_bits, position_bits;
} tni_item_packing;

static inline tni_item_packing tni_packing_for(tni_key_range range, int64_t length) {
  int position_bits = tni_bit_width((uint64_t)length - 1);
  int excess = tni_bit_width(range.greatest - range.least) + position_bits - TNI_ITEM_BITS;
  return (tni_item_packing){range.least, excess > 0 ? excess : 0, position_bits};
}

static inline uint64_t tni_pack(tni_item_packing packing, uint64_t key, uint64_t position) {
  return (key - packing.least_key) >> packing.dropped_bits << packing.position_bits | position;
}

/* In all of these, `spare` has room for `count` words. */

/* Sorts items whose positions are in ascending order. */
void tni_sort_items(uint64_t *items, uint64_t *spare, int64_t count, int position_bits);

/* Turns sorted items into the positions of `sequence`, in the order of their whole keys. */
void tni_unpack_items(const tni_sequence *sequence, tni_item_packing packing, uint64_t *items,
                      uint64_t *spare, int64_t count);

/* Puts ascending positions of `sequence` in the order of their keys. */
void tni_sort_positions(const tni_sequence *sequence, uint64_t *positions, uint64_t *spare,
                        int64_t count);

/* Stores the stable order of a whole sequence, with `spare` as long as it. */
void tni_sort_sequence(const tni_sequence *sequence, uint64_t *order, uint64_t *spare);

/* The same for one that outgrows the caches, on several threads. False if there is no memory. */
bool tni_sort_long_sequence(const tni_sequence *sequence, uint64_t *order);

/* Replaces rows of keys, `tni_network_lanes` at a time, with their sorted items in `orders`, which
 * may be `keys`. Unless bits are dropped, just the positions are kept. */
typedef struct tni_short_rows {
  const uint64_t *keys;
  uint64_t *orders;
  int64_t count, length;
  tni_item_packing packing;
  uint64_t *matrix; /* room for a row of each lane, and TNI_NETWORK_BLOCK more words each */
} tni_short_rows;
enum { TNI_NETWORK_BLOCK = 8 };
typedef void tni_network(const tni_short_rows *rows);
TNI_DECLARE_PER_ISA(tni_network, tni_sort_in_lanes);
TNI_DECLARE_PER_ISA(const int, tni_network_lanes);

/* Up to this many items, the network is the fastest way even with its other lanes idle. */
enum { TNI_MOST_IN_ONE_LANE = 384 };
typedef void tni_lone_network(uint64_t *items, int64_t count);
TNI_DECLARE_PER_ISA(tni_lone_network, tni_sort_in_one_lane);

#endif
