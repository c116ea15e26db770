/* Random generators. A generator is a seed and a position in the Philox4x32-10 stream of that seed,
 * so what it gives does not depend on the number of threads. Threads may share one. Wherever a
 * generator is taken, NULL means the default one. */
#ifndef TENON_RANDOM_H
#define TENON_RANDOM_H

#include <tenon/value.h>

/* NULL if there is no memory. */
TN_API tn_generator *tn_generator_new(uint64_t seed);
TN_API void tn_generator_free(tn_generator *generator);

TN_API void tn_generator_get_state(tn_generator *generator, uint64_t *seed, uint64_t *position);
TN_API void tn_generator_set_state(tn_generator *generator, uint64_t seed, uint64_t position);

/* Restarts the default generator, which otherwise takes its seed from the operating system. */
TN_API void tn_manual_seed(uint64_t seed);

#endif
