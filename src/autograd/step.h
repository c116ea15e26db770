/* One step of a backward pass: from the gradients of a node's results to those of its arguments. */
#ifndef TENON_AUTOGRAD_STEP_H
#define TENON_AUTOGRAD_STEP_H

#include "dispatch/call.h"
#include "tensor/overlap.h"

/* `grads` has an item or NULL for each result, which may be overwritten if `spent` says that the
 * pass has no further use for them. For each input that is `wanted`, `input_grads` gets a tensor
 * that fits it, or stays NULL; the caller owns these even after a failure. The step is itself
 * recorded if the context's gradients are on. */
tn_error *tni_step_back(tni_context *context, tni_node *node, tn_tensor *const *grads, bool spent,
                        const bool *wanted, tn_tensor **input_grads);

/* Whether the one who holds `grad` can change it, or give it away, without anyone else seeing. */
static inline bool tni_is_private(const tn_tensor *grad) {
  return grad->references == 1 && grad->storage->references == 1 && !grad->storage->borrowed &&
         !grad->storage->immutable && !grad->tracking.requires_grad &&
         !tni_may_repeat_elements(grad);
}

/* Replaces `error` with one that says whose gradient failed. */
TNI_MAKES_ERROR tn_error *tni_blame_gradient(const tni_node *node, tn_error *error);

static inline const tni_spec *tni_edge_spec(const tni_edge *edge) {
  return edge->node ? &edge->node->outputs[edge->output].spec : &edge->leaf->spec;
}

/* Makes a tensor or a number into a gradient of `spec` on `device`, summing over broadcast axes. */
tn_error *tni_fit_gradient(tni_context *context, tn_value gradient, const tni_spec *spec,
                           const tni_device *device, tn_tensor **fitted);

#endif
