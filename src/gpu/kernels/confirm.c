/* The kernels through which a composite refuses the elements of an argument. */
#include <inttypes.h>

#include "generated/natives.h"
#include "gpu/kernels/indexing/indices.h"

tn_error *tni_gpu_confirm(tn_tensor *const *results, const char *message) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (!tni_plan_await_element(&plan, tni_array_of(results[0]), 0).integer)
    tni_plan_take(&plan, tni_fail(TN_ERROR_VALUE, "%s", message));
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_checked_rows(tn_tensor *const *results, const tn_tensor *indices,
                               const tn_tensor *table, const char *name, const char *table_name) {
  int64_t bad;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_copy(&plan, tni_array_of(results[0]), tni_array_of(indices));
  if (tni_plan_find_outside(&plan, indices, 0, table->spec.sizes[0], &bad))
    tni_plan_take(&plan, tni_fail(TN_ERROR_INDEX, "%s has %" PRId64 ", which is not a row of %s %s",
                                  name, bad, table_name, tni_describe(table).text));
  return tni_plan_close(&plan);
}
