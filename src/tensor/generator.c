#include "tensor/generator.h"

#include "base/memory.h"
#include "base/system.h"

struct tn_generator {
  tni_random_blocks next;
  bool seeded;
};

static tn_generator default_generator;
static _Thread_local tni_draws *open_draws;

tn_generator *tn_generator_new(uint64_t seed) {
  tn_generator *generator = tni_allocate(sizeof *generator);
  if (generator) *generator = (tn_generator){{seed, 0}, true};
  return generator;
}

void tn_generator_free(tn_generator *generator) {
  tni_free(generator);
}

static tni_random_blocks advance(tn_generator *generator, uint64_t count) {
  if (!generator) generator = &default_generator;
  tni_lock(TNI_LOCK_GENERATORS);
  if (!generator->seeded) *generator = (tn_generator){{tni_entropy(), 0}, true};
  tni_random_blocks reserved = generator->next;
  generator->next.first += count;
  tni_unlock(TNI_LOCK_GENERATORS);
  return reserved;
}

static tni_random_blocks repeat(tni_draws *draws, uint64_t count) {
  const tni_draws *original = draws->original;
  draws->strayed |= draws->count == original->count || original->log[draws->count].count != count;
  return draws->strayed ? (tni_random_blocks){0} : original->log[draws->count++].blocks;
}

static tni_random_blocks draw(tni_draws *draws, tn_generator *generator, uint64_t count) {
  if (!draws) return advance(generator, count);
  if (draws->original) return repeat(draws, count);
  tni_random_blocks blocks = draw(draws->outer, generator, count);
  if (tni_reserve(&draws->log, &draws->capacity, draws->count + 1, sizeof(tni_draw)))
    draws->log[draws->count++] = (tni_draw){blocks, count};
  else
    draws->lacks_memory = true;
  return blocks;
}

tni_random_blocks tni_generator_reserve(tn_generator *generator, uint64_t count) {
  return draw(open_draws, generator, count);
}

void tni_draws_open(tni_draws *draws) {
  draws->outer = open_draws;
  open_draws = draws;
}

bool tni_draws_close(tni_draws *draws) {
  open_draws = draws->outer;
  return !draws->lacks_memory;
}

void tn_generator_get_state(tn_generator *generator, uint64_t *seed, uint64_t *position) {
  tni_random_blocks next = advance(generator, 0);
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
