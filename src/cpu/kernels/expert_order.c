/* Sorting tokens by expert, by counting. */
#include <inttypes.h>
#include <string.h>

#include "cpu/copy.h"
#include "generated/natives.h"

tn_error *tni_cpu_expert_order(tn_tensor *const *results, const tn_tensor *experts) {
  int64_t *tokens = (int64_t *)tni_data(results[0]), *offs = (int64_t *)tni_data(results[1]);
  int64_t *places = (int64_t *)tni_data(results[2]), groups = results[1]->numel;
  tni_copy_elements(results[2], experts);
  if (groups) memset(offs, 0, (size_t)groups * sizeof *offs);
  for (int64_t choice = 0; choice < experts->numel; choice++) {
    if (places[choice] < 0 || places[choice] >= groups)
      return tni_fail(TN_ERROR_INDEX, "expert %" PRId64 " is out of range for num_experts %" PRId64,
                      places[choice], groups);
    offs[places[choice]]++;
  }
  /* Each count becomes the start of its group, and moves on to the end as the group fills. */
  for (int64_t group = 0, start = 0; group < groups; group++) {
    int64_t count = offs[group];
    offs[group] = start;
    start += count;
  }
  for (int64_t choice = 0; choice < experts->numel; choice++) {
    places[choice] = offs[places[choice]]++;
    tokens[places[choice]] = choice / experts->spec.sizes[experts->spec.rank - 1];
  }
  return NULL;
}
