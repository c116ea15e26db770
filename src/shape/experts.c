/* The shape rule for sorting tokens by expert. */
#include "generated/natives.h"
#include "shape/rules.h"

tn_error *tni_shape_expert_order(tni_spec *results, const tn_tensor *experts, int64_t count) {
  results[0] = (tni_spec){.dtype = TN_INT64, .rank = 1, .sizes = {experts->numel}};
  results[2] = experts->spec;
  results[2].dtype = TN_INT64;
  return tni_spec_of_sizes(&results[1], TN_INT64, (tn_ints){&count, 1});
}
