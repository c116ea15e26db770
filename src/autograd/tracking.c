/* The public ways to read and set a tensor's part in gradients. */
#include <tenon/autograd.h>

#include <string.h>

#include "autograd/tracking.h"
#include "dispatch/call.h"
#include "dispatch/writing.h"
#include "graph/views.h"
#include "shape/rules.h"
#include "tensor/layout.h"
#include "tensor/scope.h"
#include "tensor/unpacked.h"

tn_tensor *tn_requires_grad_(tn_tensor *tensor, bool requires_grad) {
  tn_error *error = tni_check_given(tensor, "requires_grad_", "input");
  if (!error && (error = tni_track_leaf(tensor, requires_grad)))
    error = tni_error_about("requires_grad_", error);
  return tni_deliver(error ? NULL : tn_keep(tensor), error);
}

bool tn_tensor_requires_grad(const tn_tensor *tensor) {
  return tensor && tni_is_tracked(tensor);
}

const char *tn_tensor_grad_fn(const tn_tensor *tensor) {
  if (!tn_tensor_requires_grad(tensor)) return NULL;
  if (tni_node_of(tensor)) return tni_node_name(tni_node_of(tensor));
  return tensor->tracking.base ? "window" : NULL;
}

tn_tensor *tn_tensor_grad(const tn_tensor *tensor) {
  return tensor ? tensor->tracking.grad : NULL;
}

bool tni_can_be_grad_of(const tn_tensor *grad, const tn_tensor *tensor) {
  return grad->spec.dtype == tensor->spec.dtype && tni_same_sizes(&grad->spec, &tensor->spec) &&
         tni_device_of(grad) == tni_device_of(tensor);
}

static tn_error *set_grad(tn_tensor *tensor, tn_tensor *grad) {
  TNI_TRY(tni_check_given(tensor, "set_grad", "tensor"));
  if (grad) TNI_TRY(tni_check_given(grad, "set_grad", "grad"));
  if (grad) TNI_TRY(tni_check_unpacked(tensor, "set_grad: tensor"));
  if (grad) TNI_TRY(tni_check_unpacked(grad, "set_grad: grad"));
  if (grad == tensor)
    return tni_fail(TN_ERROR_VALUE, "set_grad: a tensor cannot be its own gradient");
  if (grad && !tni_can_be_grad_of(grad, tensor))
    return tni_fail(TN_ERROR_SHAPE, "set_grad: grad must be %s on %s, got %s on %s",
                    tni_describe(tensor).text, tni_device_of(tensor)->name, tni_describe(grad).text,
                    tni_device_of(grad)->name);
  tn_error *clash = grad ? tni_match_names("grad", &grad->spec, "its tensor", &tensor->spec) : NULL;
  if (clash) return tni_error_about("set_grad", clash);
  tn_tensor *old = tensor->tracking.grad;
  tensor->tracking.grad = tn_keep(grad);
  tn_release(old);
  return NULL;
}

tn_status tn_tensor_set_grad(tn_tensor *tensor, tn_tensor *grad, tn_error **error) {
  return tni_report(set_grad(tensor, grad), error);
}

static bool sees_the_same(const tn_tensor *a, const tn_tensor *b) {
  size_t rank = (size_t)a->spec.rank;
  return a->storage == b->storage && a->offset == b->offset && a->spec.dtype == b->spec.dtype &&
         tni_identical_sizes(&a->spec, &b->spec) && tni_same_names(&a->spec, &b->spec) &&
         memcmp(a->strides, b->strides, rank * sizeof *a->strides) == 0;
}

static tn_error *set_data(tn_tensor *tensor, const tn_tensor *source) {
  TNI_TRY(tni_pending_failure());
  TNI_TRY(tni_check_given(tensor, "set_data", "tensor"));
  TNI_TRY(tni_check_given(source, "set_data", "source"));
  TNI_TRY(tni_check_strided(tensor, "set_data: tensor"));
  TNI_TRY(tni_check_strided(source, "set_data: source"));
  if (sees_the_same(tensor, source)) return NULL; /* as at the end of `x.data -= step` in Python */
  if (tn_tensor_grad_fn(tensor))
    return tni_fail(TN_ERROR_AUTOGRAD, "set_data: %s is not a leaf", tni_describe(tensor).text);
  if (tensor->tracking.requires_grad && !tni_is_inexact(source->spec.dtype))
    return tni_fail(TN_ERROR_DTYPE,
                    "set_data: a tracked tensor must stay floating or complex, got %s",
                    tni_describe(source).text);
  tni_tensor_repoint(tensor, source);
  tni_unlink_view(tensor);
  tn_tensor *grad = tensor->tracking.grad;
  return grad && !tni_can_be_grad_of(grad, tensor) ? set_grad(tensor, NULL) : NULL;
}

tn_status tn_tensor_set_data(tn_tensor *tensor, const tn_tensor *source, tn_error **error) {
  return tni_report(set_data(tensor, source), error);
}

static tn_error *retain_grad(tn_tensor *tensor) {
  TNI_TRY(tni_check_given(tensor, "retain_grad", "tensor"));
  if (!tni_is_tracked(tensor))
    return tni_fail(TN_ERROR_AUTOGRAD, "retain_grad: %s does not require a gradient",
                    tni_describe(tensor).text);
  tni_edge edge;
  TNI_TRY(tni_edge_of(tensor, &edge));
  if (!edge.node) return NULL;
  tn_tensor **retainer = &edge.node->outputs[edge.output].retainer;
  if (*retainer) (*retainer)->tracking.retained = NULL;
  tensor->tracking.retained = retainer;
  *retainer = tensor;
  return NULL;
}

tn_status tn_tensor_retain_grad(tn_tensor *tensor, tn_error **error) {
  return tni_report(retain_grad(tensor), error);
}
