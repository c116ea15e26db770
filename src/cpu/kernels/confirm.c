/* The kernel through which a composite refuses the elements of an argument. */
#include "generated/natives.h"
#include "tensor/tensor.h"

tn_error *tni_cpu_confirm(tn_tensor *const *results, const char *message) {
  return *tni_data(results[0]) ? NULL : tni_fail(TN_ERROR_VALUE, "%s", message);
}
