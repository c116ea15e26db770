/* Drawing from a random generator. */
#ifndef TENON_TENSOR_GENERATOR_H
#define TENON_TENSOR_GENERATOR_H

#include <stddef.h>
#include <tenon/random.h>

/* A stretch of a Philox stream: block i of it has the key `seed` and the counter `first + i`. */
typedef struct tni_random_blocks {
  uint64_t seed;
  uint64_t first;
} tni_random_blocks;

/* Reserves the next `count` blocks of 128 bits. NULL means the default generator. */
tni_random_blocks tni_generator_reserve(tn_generator *generator, uint64_t count);

typedef struct tni_draw {
  tni_random_blocks blocks;
  uint64_t count;
} tni_draw;

/* While it is open, this logs what its thread reserves from any generator. If it has an `original`,
 * it gives that one's stretches again instead, and no generator moves. */
typedef struct tni_draws {
  struct tni_draws *outer;
  const struct tni_draws *original;
  tni_draw *log; /* the owner frees it */
  size_t count, capacity;
  bool lacks_memory, strayed;
} tni_draws;

void tni_draws_open(tni_draws *draws);

/* Returns false if there was no memory for the log. */
bool tni_draws_close(tni_draws *draws);

static inline bool tni_draws_were_repeated(const tni_draws *draws) {
  return !draws->strayed && draws->count == draws->original->count;
}

#endif
