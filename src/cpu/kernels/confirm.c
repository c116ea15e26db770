/* The kernels through which a composite refuses the elements of an argument. */
#include <inttypes.h>

#include "cpu/copy.h"
#include "generated/natives.h"
#include "tensor/tensor.h"

tn_error *tni_cpu_confirm(tn_tensor *const *results, const char *message) {
  return *tni_data(results[0]) ? NULL : tni_fail(TN_ERROR_VALUE, "%s", message);
}

tn_error *tni_cpu_checked_rows(tn_tensor *const *results, const tn_tensor *indices,
                               const tn_tensor *table, const char *name, const char *table_name) {
  tni_copy_elements(results[0], indices);
  const int64_t *rows = (const int64_t *)tni_data(results[0]);
  for (int64_t i = 0; i < indices->numel; i++)
    if (rows[i] < 0 || rows[i] >= table->spec.sizes[0])
      return tni_fail(TN_ERROR_INDEX, "%s has %" PRId64 ", which is not a row of %s %s", name,
                      rows[i], table_name, tni_describe(table).text);
  return NULL;
}
