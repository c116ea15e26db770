#include "dist/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/extension.h>

bool tni_refuse(tn_status status, const char *format, ...) {
  char message[TNI_MESSAGE_BYTES];
  va_list values;
  va_start(values, format);
  vsnprintf(message, sizeof message, format, values);
  va_end(values);
  tn_report(tn_error_new(status, message), NULL);
  return false;
}

bool tni_has_failed(void) {
  tn_error *failure = tn_pending_failure();
  bool failed = failure != NULL;
  tn_error_release(failure);
  return failed;
}

void *tni_zeroed(int64_t count, size_t item_bytes) {
  void *block = calloc(count ? (size_t)count : 1, item_bytes);
  if (!block) tni_refuse(TN_ERROR_MEMORY, "out of memory");
  return block;
}

bool tni_check_sendable(const char *caller, const char *role, tn_tensor *tensor) {
  if (!tensor) return tni_refuse(TN_ERROR_ARGUMENT, "%s: %s must not be NULL", caller, role);
  if (tn_tensor_error(tensor)) {
    tn_detach(tensor); /* any operator passes the failure on to the scope */
    return false;
  }
  if (strcmp(tn_tensor_device(tensor), "cpu") != 0)
    return tni_refuse(TN_ERROR_DEVICE, "%s: %s must be on cpu, got %s", caller, role,
                      tn_tensor_device(tensor));
  if (strcmp(tn_tensor_layout(tensor), "strided") != 0)
    return tni_refuse(TN_ERROR_VALUE, "%s: %s must be strided, got %s", caller, role,
                      tn_tensor_layout(tensor));
  return true;
}

static tn_error *close_and_take_failure(tn_scope *scope) {
  tn_error *failure = tn_pending_failure();
  tn_scope_clear_error(scope);
  tn_scope_close(scope);
  return failure;
}

tn_tensor *tni_close_with_tensor(tn_scope *scope, tn_tensor *result) {
  tn_keep(result);
  return tn_deliver(result, close_and_take_failure(scope));
}

tn_status tni_close_with_status(tn_scope *scope, tn_error **error) {
  return tn_report(close_and_take_failure(scope), error);
}
