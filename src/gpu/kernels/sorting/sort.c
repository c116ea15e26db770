/* The kernels that give the start of each line's order, or all of it. */
#include "generated/natives.h"
#include "gpu/kernels/sorting.h"

/* `values` may be NULL. */
static tn_error *sort_along(const tn_tensor *values, const tn_tensor *indices,
                            const tn_tensor *input, int64_t dim, bool descending) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(indices));
  tni_array sorted = tni_rows_along(values ? values : indices, dim);
  tni_plan_sort(&plan, tni_rows_along(input, dim), descending, values ? &sorted : NULL,
                tni_rows_along(indices, dim));
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_sort(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                       bool descending) {
  return sort_along(results[0], results[1], input, dim, descending);
}

tn_error *tni_gpu_argsort(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                          bool descending) {
  return sort_along(NULL, results[0], input, dim, descending);
}

tn_error *tni_gpu_topk(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                       bool largest) {
  return sort_along(results[0], results[1], input, dim, largest);
}
