/* The steps of a backward pass that a user's callback computes. */
#ifndef TENON_AUTOGRAD_CALLBACK_STEP_H
#define TENON_AUTOGRAD_CALLBACK_STEP_H

#include "dispatch/call.h"

/* As tni_step_back, for a node of tn_record or of an entry with callbacks. It clears `wanted` as it
 * goes. */
tn_error *tni_step_back_by_callback(tni_context *context, tni_node *node, tn_tensor *const *grads,
                                    bool *wanted, tn_tensor **input_grads);

#endif
