/* Shape rules for counting by bin. */
#include "generated/natives.h"
#include "shape/rules.h"

tn_error *tni_shape_bincount(tni_spec *results, tn_dtype dtype) {
  results[0] = (tni_spec){.dtype = dtype, .rank = 1, .sizes = {TNI_SIZE_UNKNOWN}};
  return NULL;
}

tn_error *tni_shape_even_bins(tni_spec *results, tn_dtype dtype, int64_t bins, bool edges) {
  if (bins < 1)
    return tni_fail(TN_ERROR_VALUE, "bins must be positive, got %s", tni_size_phrase(bins).text);
  return tni_spec_of_sizes(results, dtype, TN_INTS(tni_size_add(bins, edges)));
}

tn_error *tni_shape_count_among_edges(tni_spec *results, const tn_tensor *points,
                                      tn_tensors edges) {
  TNI_TRY(tni_check_rank(edges.count));
  results[0] = (tni_spec){.dtype = points->spec.dtype};
  for (int32_t i = 0; i < edges.count; i++) {
    const tni_spec *own = &edges.data[i]->spec;
    if (own->dtype != results->dtype)
      return tni_fail(TN_ERROR_DTYPE, "bins must be %s like input, got %s",
                      tn_dtype_name(results->dtype), tni_spec_phrase(own).text);
    if (own->rank != 1 || (tni_is_number(own->sizes[0]) && own->sizes[0] < 2))
      return tni_fail(TN_ERROR_SHAPE, "bins must be a vector of at least two edges, got %s",
                      tni_spec_phrase(own).text);
    tni_spec_push(results, tni_size_subtract(own->sizes[0], 1), 0);
  }
  return NULL;
}
