#include "tensor/generator.h"

#include "base/memory.h"
#include "base/system.h"

struct tn_generator {
  tni_random_blocks next;
  bool seeded;
};

static tn_generator default_generator;

tn_generator *tn_generator_new(uint64_t seed) {
  tn_generator *generator = tni_allocate(sizeof *generator);
  if (generator) *generator = (tn_generator){{seed, 0}, true};
  return generator;
}

void tn_generator_free(tn_generator *generator) {
  tni_free(generator);
}

tni_random_blocks tni_generator_reserve(tn_generator *generator, uint64_t count) {
  if (!generator) generator = &default_generator;
  tni_lock(TNI_LOCK_GENERATORS);
  if (!generator->seeded) *generator = (tn_generator){{tni_entropy(), 0}, true};
  tni_random_blocks reserved = generator->next;
  generator->next.first += count;
  tni_unlock(TNI_LOCK_GENERATORS);
  return reserved;
}

void tn_generator_get_state(tn_generator *generator, uint64_t *seed, uint64_t *position) {
  tni_random_blocks next = tni_generator_reserve(generator, 0);
  if (seed) *seed = next.seed;
  if (position) *position = next.first;
}

void tn_generator_set_state(tn_generator *generator, uint64_t seed, uint64_t position) {
  tni_lock(TNI_LOCK_GENERATORS);
  *(generator ? generator : &default_generator) = (tn_generator){{seed, position}, true};
  tni_unlock(TNI_LOCK_GENERATORS);
}

void tn_manual_seed(uint64_t seed) {
  tn_generator_set_state(NULL, seed, 0);
}
