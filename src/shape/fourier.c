/* Shape rules for the transforms between real rows and the first half of their spectra. */
#include "generated/natives.h"
#include "shape/rules.h"

/* The last axis changes its meaning, so it loses its name. */
tn_error *tni_shape_with_rows_of(tni_spec *results, const tn_tensor *input, int64_t length,
                                 tn_dtype dtype) {
  results[0] = input->spec;
  results->dtype = dtype;
  results->rank--;
  tni_spec_push(results, length, 0);
  return NULL;
}
