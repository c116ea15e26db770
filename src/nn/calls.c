#include "nn/calls.h"

#include "tensor/scope.h"

tn_error *tni_check_ready(const void *object, const char *noun) {
  TNI_TRY(tni_pending_failure());
  return object ? NULL : tni_fail(TN_ERROR_ARGUMENT, "the %s must not be NULL", noun);
}

tn_error *tni_blame(const char *function, tn_error *error) {
  tn_error *earlier = error ? tni_pending_failure() : NULL;
  bool is_new = error != earlier;
  tn_error_release(earlier);
  return is_new ? tni_error_about(function, error) : error;
}

tn_error *tni_apply_untracked(tn_tensor **result, const tni_entry *entry, const tn_value *args,
                              int32_t count) {
  tn_tensor *made;
  TNI_TRY(tni_apply(&(tni_context){.grad = false}, entry, args, count, &made));
  if (result)
    *result = made;
  else
    tn_release(made);
  return NULL;
}
