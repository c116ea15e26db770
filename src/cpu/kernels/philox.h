/* Random bits, and the vector loops that shape them into distributions.
 *
 * The bits are Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as
 * 1, 2, 3", 2011). A block is four 32-bit words, and depends only on its key and counter. */
#ifndef TENON_CPU_KERNELS_PHILOX_H
#define TENON_CPU_KERNELS_PHILOX_H

#include <stdint.h>

#include "cpu/isa.h"

/* Every loop rounds its count up, and touches at most a whole multiple of this many words. */
enum { TNI_RANDOM_RUN = 64 };

/* The loops work in place, on words that become values of the same size. */
enum { TNI_RANDOM_CHUNK = 1024 };
typedef union tni_random_chunk {
  _Alignas(64) uint32_t words[2 * TNI_RANDOM_CHUNK];
  uint64_t pairs[TNI_RANDOM_CHUNK];
  int64_t integers[TNI_RANDOM_CHUNK];
  float floats[TNI_RANDOM_CHUNK];
  double doubles[TNI_RANDOM_CHUNK];
  uint8_t flags[TNI_RANDOM_CHUNK];
} tni_random_chunk;

/* Gives `offset + scale * x`, or `most` if that is less. Only uniform values have a limit. */
typedef struct tni_random_scale {
  double offset, scale, most;
} tni_random_scale;

typedef void tni_random_shaper(tni_random_chunk *chunk, int64_t count, tni_random_scale scale);

typedef struct tni_random_loops {
  /* The blocks whose counters have `first`, `first + 1`, ... in the low half and `stream` in the
   * high half. */
  void (*blocks)(uint32_t *words, int64_t count, uint64_t key, uint64_t first, uint64_t stream);
  tni_random_shaper *uniform_floats, *uniform_doubles;         /* x is in [0, 1) */
  tni_random_shaper *normal_floats, *normal_doubles;           /* x is standard normal */
  tni_random_shaper *exponential_floats, *exponential_doubles; /* x has the mean 1, and is not 0 */
  /* Flags the words that are less than `limit`. */
  void (*below)(tni_random_chunk *chunk, int64_t count, uint32_t limit);
} tni_random_loops;

TNI_DECLARE_PER_ISA(const tni_random_loops, tni_random_loops);

#endif
