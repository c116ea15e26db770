#include "tensor/checks.h"

tn_error *tni_check_list(tn_tensors list, const char *function, const char *argument,
                         bool items_may_be_null) {
  if (list.count < 0 || (list.count && !list.data))
    return tni_fail(TN_ERROR_ARGUMENT, "%s: %s is not a valid list", function, argument);
  for (int32_t i = 0; i < list.count; i++)
    if (list.data[i] || !items_may_be_null)
      TNI_TRY(tni_check_given(list.data[i], function, argument));
  return NULL;
}

tn_error *tni_check_fields(const void *options, uint32_t known, const char *function) {
  if (!options) return tni_fail(TN_ERROR_ARGUMENT, "%s: the options must not be NULL", function);
  uint32_t count = *(const uint32_t *)options;
  if (count == known) return NULL;
  return tni_fail(TN_ERROR_ARGUMENT, "%s: the options have %u fields, but this library knows %u",
                  function, count, known);
}
