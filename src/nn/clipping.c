/* Clipping the gradients of a collection. */
#include "base/memory.h"
#include "nn/calls.h"
#include "nn/parameters.h"
#include "tensor/scope.h"

/* The array is for tni_free. */
static tn_error *gather_grads(const tn_parameters *parameters, tn_tensors *grads) {
  TNI_TRY(tni_check_ready(parameters, "collection"));
  int64_t total = tn_parameters_count(parameters);
  tn_tensor **found = tni_allocate_zeroed((size_t)total + 1, sizeof(tn_tensor *));
  if (!found) return tni_out_of_memory();
  int32_t count = 0;
  for (int64_t i = 0; i < total; i++) {
    tn_tensor *grad = tn_parameters_at(parameters, i)->tracking.grad;
    if (grad && tn_parameters_is_trained(parameters, i)) found[count++] = grad;
  }
  *grads = (tn_tensors){found, count};
  return NULL;
}

static tn_error *check_bound(const char *name, double bound) {
  if (bound >= 0) return NULL;
  return tni_fail(TN_ERROR_VALUE, "%s must not be negative, got %g", name, bound);
}

static tn_error *clip_by_norm(tn_tensors grads, double max_norm,
                              const tn_clip_grad_norm_options *options, tn_tensor **norm) {
  TNI_TRY(check_bound("max_norm", max_norm));
  TNI_TRY(TNI_UNTRACKED(norm, total_norm, tn_value_of_tensors(grads),
                        tn_value_float(options->norm_type),
                        tn_value_bool(options->error_if_nonfinite)));
  for (int32_t i = 0; i < grads.count; i++)
    TNI_TRY(TNI_UNTRACKED(NULL, clip_by_norm_, tn_value_tensor(grads.data[i]),
                          tn_value_tensor(*norm), tn_value_float(max_norm)));
  return NULL;
}

tn_tensor *tn_clip_grad_norm(tn_parameters *parameters, double max_norm,
                             const tn_clip_grad_norm_options *options) {
  static const tn_clip_grad_norm_options defaults = {tn_clip_grad_norm_defaults};
  if (!options) options = &defaults;
  tn_error *error = tni_check_fields(options, defaults.field_count, "clip_grad_norm");
  if (error) return tni_deliver(NULL, error);
  tn_tensors grads = {0};
  tn_tensor *norm = NULL;
  error = gather_grads(parameters, &grads);
  if (!error) error = clip_by_norm(grads, max_norm, options, &norm);
  tni_free((void *)grads.data);
  if (!error) return tni_deliver(norm, NULL);
  tn_release(norm);
  return tni_deliver(NULL, tni_blame("clip_grad_norm", error));
}

static tn_error *clip_by_value(tn_tensors grads, double clip_value) {
  TNI_TRY(check_bound("clip_value", clip_value));
  for (int32_t i = 0; i < grads.count; i++)
    if (tni_category_of(grads.data[i]->spec.dtype) == TNI_COMPLEX)
      return tni_fail(TN_ERROR_DTYPE, "cannot clamp the complex gradient %s",
                      tni_describe(grads.data[i]).text);
  for (int32_t i = 0; i < grads.count; i++)
    TNI_TRY(TNI_UNTRACKED(NULL, clip_by_value_, tn_value_tensor(grads.data[i]),
                          tn_value_float(clip_value)));
  return NULL;
}

tn_status tn_clip_grad_value(tn_parameters *parameters, double clip_value, tn_error **error) {
  tn_tensors grads = {0};
  tn_error *failure = gather_grads(parameters, &grads);
  if (!failure) failure = clip_by_value(grads, clip_value);
  tni_free((void *)grads.data);
  return tni_report(tni_blame("clip_grad_value", failure), error);
}
