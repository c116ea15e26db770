/* Random fractions for kernels in which an item may need any number of them.
 *
 * Item i owns block i of the reserved stretch in every stream, and takes the streams in turn. So
 * what it draws depends neither on the other items nor on the thread that it falls to. */
#ifndef TENON_CPU_KERNELS_FRACTIONS_H
#define TENON_CPU_KERNELS_FRACTIONS_H

#include "cpu/kernels/philox.h"
#include "tensor/generator.h"

/* All zeros, but for `blocks`, is a new supply. Each thread has its own. */
typedef struct tni_fractions {
  tni_random_blocks blocks;
  uint64_t item, taken;
  /* The latest run of blocks from the first stream, and from any other. */
  struct {
    bool is_made;
    uint64_t run, stream;
    uint32_t words[TNI_RANDOM_RUN];
  } latest[2];
} tni_fractions;

static inline void tni_fractions_start(tni_fractions *supply, int64_t item) {
  supply->item = (uint64_t)item;
  supply->taken = 0;
}

/* The item's next fraction, which has 52 bits and is neither 0 nor 1. */
static inline double tni_next_fraction(tni_fractions *supply) {
  enum { BLOCKS = TNI_RANDOM_RUN / 4 };
  uint64_t stream = supply->taken / 2, run = supply->item / BLOCKS;
  __typeof__(&supply->latest[0]) made = &supply->latest[stream > 0];
  if (!made->is_made || made->run != run || made->stream != stream) {
    TNI_FOR_ISA(tni_random_loops)
        ->blocks(made->words, BLOCKS, supply->blocks.seed, supply->blocks.first + run * BLOCKS,
                 stream);
    made->is_made = true;
    made->run = run;
    made->stream = stream;
  }
  const uint32_t *pair = made->words + supply->item % BLOCKS * 4 + supply->taken++ % 2 * 2;
  return ((double)(int64_t)((pair[0] | (uint64_t)pair[1] << 32) >> 12) + 0.5) * 0x1p-52;
}

#endif
