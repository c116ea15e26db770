/* Random numbers for frameworks that pass a seed and an offset in place of a generator. */
#include <string.h>
#include <tenon/random.h>

#include "cpu/kernels/random.h"
#include "generated/natives.h"
#include "tensor/scalar.h"

static tn_error *read_word(tn_value value, uint64_t *word) {
  if (value.tag == TN_TAG_TENSOR) TNI_TRY(tni_read_item(value.tensor, &value));
  *word = (uint64_t)value.integer;
  return NULL;
}

static tn_error *draw(const tni_laws *laws, tn_tensor *const *results, const char *law,
                      double first, double second, tn_generator *generator) {
  if (strcmp(law, "uniform") == 0) return laws->uniform(results, first, second, generator);
  if (strcmp(law, "normal") == 0) return laws->normal(results, first, second, generator);
  if (strcmp(law, "bernoulli") == 0) return laws->bernoulli(results, first, generator);
  return laws->permutation(results, generator);
}

/* Their offset grows by the same few steps however much was drawn, so it cannot be a position: each
 * picks a stream of its own. The multiplier is 2^64 over the golden ratio. */
tn_error *tni_draw_by_key(const tni_laws *laws, tn_tensor *const *results, const char *law,
                          double first, double second, tn_value seed, tn_value offset,
                          tn_generator *generator) {
  if (seed.tag == TN_TAG_NONE) return draw(laws, results, law, first, second, generator);
  uint64_t key;
  uint64_t stream;
  TNI_TRY(read_word(seed, &key));
  TNI_TRY(read_word(offset, &stream));
  tn_generator *own = tn_generator_new(key + stream * UINT64_C(0x9E3779B97F4A7C15));
  if (!own) return tni_out_of_memory();
  tn_error *error = draw(laws, results, law, first, second, own);
  tn_generator_free(own);
  return error;
}

tn_error *tni_cpu_keyed_draws(tn_tensor *const *results, const char *law, double first,
                              double second, tn_value seed, tn_value offset,
                              tn_generator *generator) {
  static const tni_laws laws = {tni_cpu_uniform, tni_cpu_normal, tni_cpu_bernoulli,
                                tni_cpu_permutation};
  return tni_draw_by_key(&laws, results, law, first, second, seed, offset, generator);
}
