#include "dispatch/overflow.h"

#include <string.h>

#include "dispatch/body.h"
#include "generated/natives.h"
#include "lang/op.h"

atomic_int tni_overflow_status;

/* Clears `*finite` unless all that can be read of `value` is. */
static tn_error *check_finite(const tni_context *context, const tn_value *value, bool *finite) {
  if (value->tag == TN_TAG_FLOAT) *finite &= isfinite(value->real) != 0;
  tn_tensors tensors = tni_tensors_in(value);
  for (int32_t i = 0; i < tensors.count && *finite; i++) {
    tn_tensor *tensor = tensors.data[i];
    if (!tensor || !tni_is_inexact(tensor->spec.dtype) || tensor->layout != TNI_STRIDED ||
        tni_device_of(tensor) == &tni_meta_device)
      continue;
    tni_context inner = {.depth = context->depth + 1};
    tn_tensor *verdict;
    TNI_TRY(
        tni_apply(&inner, &tni_entry_all_finite, TNI_VALUES(tn_value_tensor(tensor)), &verdict));
    tn_value item;
    tn_error *error = tni_read_item(verdict, &item);
    tn_release(verdict);
    TNI_TRY(error);
    *finite = item.integer;
  }
  return NULL;
}

static bool is_overwritten(const tni_request *request, int32_t param) {
  return request->entry->params[param].flags & TNI_WRITTEN || (param == 0 && request->in_place);
}

static bool leaves_elements_unset(const tni_entry *entry) {
  return !tni_is_users(entry) && strstr(entry->name, "empty");
}

tn_error *tni_watch_call(tni_frame *frame, const tni_request *request, const tn_value *result) {
  bool finite = true;
  if (frame->context->infers || leaves_elements_unset(frame->entry)) return NULL;
  TNI_TRY(check_finite(frame->context, result, &finite));
  for (int32_t i = 0; i < frame->entry->param_count; i++)
    if (frame->entry->params[i].flags & TNI_WRITTEN)
      TNI_TRY(check_finite(frame->context, &frame->args[i], &finite));
  if (finite) return NULL;
  finite = true;
  for (int32_t i = 0; i < frame->entry->param_count; i++)
    if (!is_overwritten(request, i))
      TNI_TRY(check_finite(frame->context, &frame->args[i], &finite));
  if (finite) tni_overflow_status = TNI_OVERFLOWED;
  return NULL;
}

tn_error *tni_watch_gradients(tni_context *context, tn_tensors gradients) {
  bool finite = true;
  tn_value list = tn_value_tensors(gradients.data, gradients.count);
  TNI_TRY(check_finite(context, &list, &finite));
  if (!finite) tni_overflow_status = TNI_OVERFLOWED;
  return NULL;
}

tn_error *tni_body_overflow_status(tni_body *body, bool clear) {
  int status = TNI_UNWATCHED;
  if (clear)
    status = atomic_exchange(&tni_overflow_status, TNI_NO_OVERFLOW);
  else
    atomic_compare_exchange_strong(&tni_overflow_status, &status, TNI_NO_OVERFLOW);
  body->result = tn_value_bool(status == TNI_OVERFLOWED);
  return NULL;
}
