/* Reverse-mode differentiation. Where a function takes `tn_error **error`, a failure is stored
 * there for the caller to release, or recorded on the scope if `error` is NULL. */
#ifndef TENON_AUTOGRAD_H
#define TENON_AUTOGRAD_H

#include <tenon/tensor.h>

/* Whether operators record their gradients on this thread, as they do at first. The setter returns
 * the previous mode. */
TN_API bool tn_grad_enabled(void);
TN_API bool tn_set_grad_enabled(bool enabled);

/* Starts or stops tracking a leaf, which must be floating or complex. Returns it. */
TN_API tn_tensor *tn_requires_grad_(tn_tensor *tensor, bool requires_grad);

TN_API bool tn_tensor_requires_grad(const tn_tensor *tensor);

/* The name of the operator that recorded `tensor`, or NULL for a leaf. */
TN_API const char *tn_tensor_grad_fn(const tn_tensor *tensor);

/* The accumulated gradient, borrowed; NULL if there is none. */
TN_API tn_tensor *tn_tensor_grad(const tn_tensor *tensor);

/* Replaces the accumulated gradient with one of the same shape and dtype, or clears it (NULL). */
TN_API tn_status tn_tensor_set_grad(tn_tensor *tensor, tn_tensor *grad, tn_error **error);

/* Makes the leaf `tensor` share the elements of `source`, whatever their sizes, dtype and device,
 * so that everything which holds it sees them. It stays tracked if it was, and keeps its gradient
 * if that still fits. Its views keep the old elements, and graphs recorded earlier refuse to give
 * it a gradient. No other thread may be using it. In a scope that has failed, it does nothing. */
TN_API tn_status tn_tensor_set_data(tn_tensor *tensor, const tn_tensor *source, tn_error **error);

/* Has backward passes accumulate the gradient of `tensor` although it is not a leaf. */
TN_API tn_status tn_tensor_retain_grad(tn_tensor *tensor, tn_error **error);

/* Adds the gradient of the one-element `loss` to every leaf that it depends on, and frees what the
 * graph saved. A failure is recorded on the scope. */
TN_API tn_status tn_backward(tn_tensor *loss);

/* The gradient of the one-element `output` with respect to `input`, leaving the graph whole. With
 * `create_graph`, the result can be differentiated in turn. */
TN_API tn_tensor *tn_grad_of(tn_tensor *output, tn_tensor *input, bool create_graph);

typedef struct tn_backward_options {
  uint32_t field_count; /* TN_BACKWARD_FIELDS */
  /* One for each output. The list may be empty, or an item NULL, for outputs of one element. */
  tn_tensors output_grads;
  tn_tensors inputs; /* what to differentiate with respect to; empty for every leaf */
  bool retain_graph;
  /* A leaf's grad then refers back to the leaf, so neither is freed until the grad is cleared. */
  bool create_graph;
  bool allow_unused; /* an input that the outputs do not depend on gives NULL, not an error */
} tn_backward_options;
#define TN_BACKWARD_FIELDS 5

/* The general backward pass. If `grads` is NULL, gradients are accumulated as by tn_backward.
 * Otherwise it receives one for each input, which the caller owns, whatever scope is open. */
TN_API tn_status tn_differentiate(tn_tensor *const *outputs, int32_t output_count,
                                  const tn_backward_options *options, tn_tensor **grads,
                                  tn_error **error);

#endif
