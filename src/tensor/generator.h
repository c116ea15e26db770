/* Drawing from a random generator. */
#ifndef TENON_TENSOR_GENERATOR_H
#define TENON_TENSOR_GENERATOR_H

#include <tenon/random.h>

/* A stretch of a Philox stream: block i of it has the key `seed` and the counter `first + i`. */
typedef struct tni_random_blocks {
  uint64_t seed;
  uint64_t first;
} tni_random_blocks;

/* Reserves the next `count` blocks of 128 bits. NULL means the default generator. */
tni_random_blocks tni_generator_reserve(tn_generator *generator, uint64_t count);

#endif
