#include "dispatch/infer.h"

#include "tensor/meta.h"

static tn_error *invoke_on_twins(tni_frame *frame, tni_request request, tn_value *result) {
  for (int32_t i = 0; i < request.entry->param_count; i++)
    TNI_TRY(tni_convert_tensors(frame, &request.args[i], tni_meta_twin));
  TNI_TRY(tni_convert_tensors(frame, &request.out, tni_meta_twin));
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
