/* Shape rules for losses against class indices. */
#include <string.h>

#include "generated/natives.h"
#include "shape/rules.h"
#include "shape/statistics.h"

static tn_error *check_weight(const tn_tensor *weight, const tn_tensor *input, int32_t class_axis) {
  if (weight->spec.dtype != input->spec.dtype)
    return tni_fail(TN_ERROR_DTYPE, "weight must have the dtype of input %s, got %s",
                    tni_describe(input).text, tni_describe(weight).text);
  if (weight->spec.rank != 1)
    return tni_fail(TN_ERROR_SHAPE, "weight must have one axis, got %s", tni_describe(weight).text);
  tni_size classes = input->spec.sizes[class_axis];
  tni_name name = input->spec.names[class_axis];
  tn_error *reason = tni_merge_axis(&classes, &name, weight->spec.sizes[0], weight->spec.names[0]);
  return tni_explain_mismatch(reason, "match the classes of", "input", &input->spec, "weight",
                              &weight->spec);
}

/* `samples` is the spec of `input` without its classes. */
static tn_error *match_target(tni_spec *samples, const tn_tensor *input, const tn_tensor *target) {
  const tni_spec *given = &target->spec;
  if (given->dtype != TN_INT64 && given->dtype != TN_UINT8)
    return tni_fail(TN_ERROR_DTYPE, "a target of class indices must be int64 or uint8, got %s",
                    tni_describe(target).text);
  if (samples->rank == 0 && given->rank == 1 && !tni_sizes_differ(given->sizes[0], 1)) return NULL;
  if (given->rank != samples->rank)
    return tni_fail(TN_ERROR_SHAPE, "target must have one axis fewer than input %s, got %s",
                    tni_describe(input).text, tni_describe(target).text);
  for (int32_t axis = 0; axis < given->rank; axis++) {
    tn_error *reason = tni_merge_axis(&samples->sizes[axis], &samples->names[axis],
                                      given->sizes[axis], given->names[axis]);
    TNI_TRY(tni_explain_mismatch(reason, "match", "input", &input->spec, "target", given));
  }
  return NULL;
}

tn_error *tni_shape_class_loss(tni_spec *results, const tn_tensor *input, const tn_tensor *target,
                               const tn_tensor *weight, const char *reduction) {
  if (input->spec.rank == 0)
    return tni_fail(TN_ERROR_SHAPE, "input must have an axis of classes, got %s",
                    tni_describe(input).text);
  int32_t class_axis = input->spec.rank > 1;
  tni_reduce_spec(results, &input->spec, 1u << class_axis, false);
  TNI_TRY(match_target(results, input, target));
  if (weight) TNI_TRY(check_weight(weight, input, class_axis));
  if (strcmp(reduction, "none") != 0) *results = (tni_spec){.dtype = input->spec.dtype};
  return NULL;
}

tn_error *tni_shape_logit_loss(tni_spec *results, const tn_tensor *input, const tn_tensor *target,
                               const tn_tensor *weight, const char *reduction) {
  results[1] = (tni_spec){tni_widest_float(input), 2, .sizes = {input->spec.sizes[0], 2}};
  return tni_shape_class_loss(results, input, target, weight, reduction);
}

tn_error *tni_shape_class_loss_backward(tni_spec *results, const tn_tensor *upstream,
                                        tn_ints sizes) {
  return tni_spec_of_sizes(results, upstream->spec.dtype, sizes);
}

tn_error *tni_shape_label_margins(tni_spec *results, const tn_tensor *input) {
  results[0] = results[1] = input->spec;
  results[0].rank = 1;
  return NULL;
}
