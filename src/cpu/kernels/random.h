/* What the random kernels of every device must agree on. */
#ifndef TENON_CPU_KERNELS_RANDOM_H
#define TENON_CPU_KERNELS_RANDOM_H

#include <tenon/error.h>
#include <tenon/tensor.h>
#include <tenon/value.h>

#include "cpu/kernels/philox.h"
#include "tensor/generator.h"

/* The blocks that hold so many `words` for each element. */
static inline tni_random_blocks tni_reserve_words(tn_generator *generator, int64_t elements,
                                                  int64_t words) {
  return tni_generator_reserve(generator, ((uint64_t)elements * (uint64_t)words + 3) / 4);
}

/* A trial has one word, so a probability counts to the nearest multiple of 2^-32. */
static inline uint64_t tni_successful_words(double probability) {
  return (uint64_t)(int64_t)(probability * 0x1p32 + 0.5);
}

/* For a real `dtype`. Values that would round up to `to` stop just short of it. */
tni_random_scale tni_uniform_scale(tn_dtype dtype, double from, double to);

/* One device's kernels for the laws of keyed draws. */
typedef struct tni_laws {
  tn_error *(*uniform)(tn_tensor *const *, double, double, tn_generator *);
  tn_error *(*normal)(tn_tensor *const *, double, double, tn_generator *);
  tn_error *(*bernoulli)(tn_tensor *const *, double, tn_generator *);
  tn_error *(*permutation)(tn_tensor *const *, tn_generator *);
} tni_laws;

tn_error *tni_draw_by_key(const tni_laws *laws, tn_tensor *const *results, const char *law,
                          double first, double second, tn_value seed, tn_value offset,
                          tn_generator *generator);

#endif
