#include <tenon/autograd.h>

static _Thread_local bool disabled;

bool tn_grad_enabled(void) {
  return !disabled;
}

bool tn_set_grad_enabled(bool enabled) {
  bool was = !disabled;
  disabled = !enabled;
  return was;
}
