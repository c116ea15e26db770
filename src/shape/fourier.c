/* Shape rules for the transforms between real rows and the first half of their spectra. */
#include "generated/natives.h"
#include "shape/rules.h"

/* The last axis keeps its name, as it does in a complex transform, so a round trip restores it. */
tn_error *tni_shape_with_rows_of(tni_spec *results, const tn_tensor *input, int64_t length,
                                 tn_dtype dtype) {
  results[0] = input->spec;
  results->dtype = dtype;
  results->sizes[results->rank - 1] = length;
  return NULL;
}
