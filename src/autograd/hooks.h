/* Running the hooks of a tensor. */
#ifndef TENON_AUTOGRAD_HOOKS_H
#define TENON_AUTOGRAD_HOOKS_H

#include "dispatch/call.h"

/* Shows each of `hooks` the complete gradient of a tensor with `spec`, which they may replace. */
tn_error *tni_run_hooks(tni_context *context, tni_history *hooks, const tni_spec *spec,
                        tn_tensor **grad);

#endif
