#include <tenon/autograd.h>

#include "graph/node.h"

static _Thread_local bool disabled;

bool tn_grad_enabled(void) {
  return !disabled;
}

bool tn_set_grad_enabled(bool enabled) {
  bool was = !disabled;
  disabled = !enabled;
  return was;
}

bool tni_grad_mode_is_on(int32_t mode) {
  return mode == TN_GRAD_OF_THREAD ? tn_grad_enabled() : mode == TN_GRAD_ON;
}
