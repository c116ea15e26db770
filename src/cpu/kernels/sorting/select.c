/* Radix selection: a histogram over the range of the keys shows which bin holds the rank, and the
 * search goes on among the keys of that bin. */
#include "cpu/kernels/sorting/select.h"

#include <string.h>

enum { FEW_KEYS = 8, FEWEST_BIN_BITS = 4, MOST_BIN_BITS = 12 };

static tni_selected select_by_counting(const uint64_t *keys, int64_t count, int64_t rank) {
  tni_selected found = {0, rank};
  for (int64_t i = 0; i < count; i++) {
    int64_t below = 0;
    for (int64_t j = 0; j < count; j++)
      below += keys[j] < keys[i];
    bool nearer = (below <= rank) & (keys[i] >= found.key);
    found.key = nearer ? keys[i] : found.key;
    found.earlier_ties = nearer ? rank - below : found.earlier_ties;
  }
  return found;
}

tni_selected tni_select_key(const uint64_t *keys, uint64_t *spare, int64_t count, int64_t rank) {
  int64_t sizes[1 << MOST_BIN_BITS];
  while (count > FEW_KEYS) {
    tni_key_range range = tni_range_of(keys, count);
    uint64_t span = range.greatest - range.least;
    if (span == 0) return (tni_selected){range.least, rank};
    int bits = tni_clamp_bits(tni_bit_width((uint64_t)count) - 1, FEWEST_BIN_BITS, MOST_BIN_BITS);
    int shift = tni_clamp_bits(tni_bit_width(span) - bits, 0, 63);
    memset(sizes, 0, ((span >> shift) + 1) * sizeof *sizes);
    for (int64_t i = 0; i < count; i++)
      sizes[(keys[i] - range.least) >> shift]++;

    uint64_t bin = 0;
    for (; rank >= sizes[bin]; bin++)
      rank -= sizes[bin];
    if (shift == 0) return (tni_selected){range.least + bin, rank};
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
      uint64_t key = keys[i];
      spare[kept] = key;
      kept += (key - range.least) >> shift == bin;
    }
    keys = spare;
    count = kept;
  }
  return select_by_counting(keys, count, rank);
}
