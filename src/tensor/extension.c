#include <tenon/extension.h>

#include "tensor/scope.h"

tn_error *tn_pending_failure(void) {
  return tni_pending_failure();
}

tn_status tn_report(tn_error *failure, tn_error **destination) {
  return tni_report(failure, destination);
}

tn_tensor *tn_deliver(tn_tensor *tensor, tn_error *failure) {
  if (failure) tn_release(tensor);
  return tni_deliver(failure ? NULL : tensor, failure);
}
