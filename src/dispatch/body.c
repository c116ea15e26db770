#include "dispatch/body.h"

#include "dispatch/naming.h"

tn_value tni_body_call(tni_body *body, const tni_entry *entry, const tn_value *args,
                       int32_t count) {
  tn_value all[TNI_MAX_PARAMS];
  for (int32_t i = 0; i < entry->param_count; i++)
    all[i] = i < count ? args[i] : entry->params[i].fallback;
  tni_request request = {.entry = entry, .args = all, .from_table = true};
  tn_value result;
  if (!body->error) body->error = tni_invoke(body->frame->context, &request, &result);
  if (!body->error) body->error = tni_frame_hold(body->frame, result);
  return body->error ? tn_value_of_tag(TN_TAG_NONE) : result;
}

void tni_body_drop(tni_body *body, tn_value value) {
  tni_frame_drop(body->frame, value, body->inherited);
}

tn_value tni_body_rename(tni_body *body, tn_value tensor, const tni_spec *wanted) {
  if (body->error || tni_same_names(&tensor.tensor->spec, wanted)) return tensor;
  tn_keep(tensor.tensor);
  tni_body_drop(body, tensor);
  body->error = tni_rename(body->frame->context, &tensor.tensor, wanted);
  if (body->error)
    tn_release(tensor.tensor);
  else
    body->error = tni_frame_hold(body->frame, tensor);
  return body->error ? tn_value_of_tag(TN_TAG_NONE) : tensor;
}

tn_error *tni_run_body(tni_frame *frame, const tni_native *function, tn_value *value) {
  tn_value args[TNI_MAX_PARAMS];
  TNI_TRY(tni_evaluate_arguments(frame, function, args));
  tni_body body = {.frame = frame, .inherited = frame->kept};
  tn_error *error = function->thunk(&body, args);
  *value = body.result;
  if (!body.error) return error;
  if (error != body.error) tn_error_release(error);
  return body.error;
}
