#include "dispatch/infer.h"

#include "tensor/meta.h"

static tn_error *replace_tensor(tni_frame *frame, tn_tensor **tensor) {
  TNI_TRY(tni_meta_twin(*tensor, tensor));
  return tni_frame_hold(frame, tn_value_tensor(*tensor));
}

/* The twins last as long as `frame`. */
static tn_error *replace_with_twins(tni_frame *frame, tn_value *value) {
  if (value->tag == TN_TAG_TENSOR) return replace_tensor(frame, &value->tensor);
  if (value->tag != TN_TAG_TENSORS) return NULL;
  tn_tensors given = tni_as_tensors(*value);
  TNI_TRY(tni_frame_list(frame, TN_TAG_TENSORS, given.count, value));
  tn_tensor **twins = (tn_tensor **)value->tensors;
  for (int32_t i = 0; i < given.count; i++) {
    twins[i] = given.data[i];
    TNI_TRY(replace_tensor(frame, &twins[i]));
  }
  return NULL;
}

static tn_error *invoke_on_twins(tni_frame *frame, tni_request request, tn_value *result) {
  for (int32_t i = 0; i < request.entry->param_count; i++)
    TNI_TRY(replace_with_twins(frame, &request.args[i]));
  TNI_TRY(replace_with_twins(frame, &request.out));
  return tni_invoke(frame->context, &request, result);
}

tn_error *tni_infer(const tni_request *request, tn_value *result) {
  tni_context context = {.infers = true};
  tni_frame frame;
  tni_frame_open(&frame, &context, request->entry, request->args);
  tn_error *error = invoke_on_twins(&frame, *request, result);
  tni_frame_close(&frame);
  if (error || !tni_is_scalar(*result)) return error;
  if (result->count && result->tag != TN_TAG_INT) *result = tn_value_of_tag(TN_TAG_NONE);
  return NULL;
}
