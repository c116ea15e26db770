/* The shapes of reductions over segments and bags. The table has checked their arguments. Results
 * have the dtype that they are computed in. */
#include "generated/natives.h"

tn_error *tni_shape_fold_segments(tni_spec *results, const tn_tensor *data,
                                  const tn_tensor *bounds) {
  int32_t axis = bounds->spec.rank - 1;
  *results = data->spec;
  results->dtype = tn_dtype_promote(data->spec.dtype, TN_FLOAT32);
  results->sizes[axis] = tni_size_subtract(bounds->spec.sizes[axis], 1);
  results->names[axis] = 0;
  return NULL;
}

tn_error *tni_shape_bag_maxima(tni_spec *results, const tn_tensor *weight,
                               const tn_tensor *bounds) {
  TNI_TRY(tni_shape_fold_segments(results, weight, bounds));
  results[1] = results[0];
  results[1].dtype = TN_INT64;
  return NULL;
}
