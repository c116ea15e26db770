#include "dispatch/sparse_forms.h"

#include "dispatch/writing.h"
#include "generated/entries.h"
#include "lang/dialects.h"
#include "tensor/layout.h"
#include "tensor/sparse.h"

static bool takes_layouts(const tni_param *param, const tn_value *value) {
  unsigned layouts = param->layouts ? param->layouts : 1u << TNI_STRIDED;
  tn_tensors tensors = tni_tensors_in(value);
  for (int32_t i = 0; i < tensors.count; i++)
    if (!(layouts >> tensors.data[i]->layout & 1)) return false;
  return true;
}

static bool has_tracked_argument(const tni_frame *frame) {
  for (int32_t i = 0; i < frame->entry->param_count && frame->context->grad; i++) {
    tn_tensors tensors = tni_tensors_in(&frame->args[i]);
    for (int32_t item = 0; item < tensors.count; item++)
      if (tni_is_tracked(tensors.data[item])) return true;
  }
  return false;
}

/* Gives none if `form` does not take these layouts, or declines. */
static tn_error *try_form(tni_frame *frame, const tni_entry *form, tn_value *result) {
  tn_value args[TNI_MAX_PARAMS];
  for (int32_t i = 0; i < form->param_count; i++) {
    int32_t given = tni_param_named(frame->entry, form->params[i].name);
    args[i] = given == TNI_NO_PARAM ? form->params[i].fallback : frame->args[given];
    if (!takes_layouts(&form->params[i], &args[i])) return NULL;
  }
  return tni_invoke(frame->context, &(tni_request){.entry = form, .args = args}, result);
}

static tn_error *make_strided(tni_frame *frame, tn_value *value) {
  tn_value given = *value;
  tn_tensors tensors = tni_tensors_in(&given);
  if (given.tag == TN_TAG_TENSORS)
    TNI_TRY(tni_frame_list(frame, TN_TAG_TENSORS, tensors.count, value));
  for (int32_t i = 0; i < tensors.count; i++) {
    tn_tensor **dense = tni_tensor_slot(value, i);
    TNI_TRY(tni_apply(frame->context, &tni_entry_to_dense,
                      TNI_VALUES(tn_value_tensor(tensors.data[i])), dense));
    TNI_TRY(tni_frame_hold(frame, tn_value_tensor(*dense)));
  }
  return NULL;
}

static tn_error *make_all_strided(tni_call *call, uint32_t sparse) {
  call->frame.traits = 0;
  call->sets_precedent = false;
  for (; sparse; sparse &= sparse - 1)
    TNI_TRY(make_strided(&call->frame, &call->frame.args[__builtin_ctz(sparse)]));
  return NULL;
}

/* Gives the sparse `result` of a form without a gradient that of the same call on dense tensors. */
static tn_error *borrow_gradient(tni_call *call, uint32_t sparse, tn_value *result) {
  tni_frame *frame = &call->frame;
  tn_value stored = *result;
  *result = tn_value_of_tag(TN_TAG_NONE);
  TNI_TRY(tni_frame_hold(frame, stored));
  TNI_TRY(make_all_strided(call, sparse));
  tn_value dense;
  TNI_TRY(tni_invoke(frame->context, &(tni_request){.entry = frame->entry, .args = frame->args},
                     &dense));
  if (!tni_is_sparse(stored.tensor)) {
    *result = dense;
    return NULL;
  }
  TNI_TRY(tni_frame_hold(frame, dense));
  tn_tensor *tied;
  TNI_TRY(tni_apply(frame->context, &tni_entry_with_gradient_of, TNI_VALUES(stored, dense), &tied));
  *result = tn_value_tensor(tied);
  return NULL;
}

static tn_error *move_to_out(const tni_call *call, tn_value *result) {
  const tn_value *out = &call->request->out;
  if (out->tag == TN_TAG_NONE) return NULL;
  TNI_TRY(tni_write_results(call->frame.context, out, true, result));
  tni_value_release(result);
  *result = *out;
  return tni_value_own(result);
}

static tn_error *check_fallback(const tni_call *call, int32_t index) {
  const tni_entry *entry = call->frame.entry;
  const tni_param *param = &entry->params[index];
  bool is_written = param->flags & TNI_WRITTEN || (index == 0 && call->request->in_place);
  if (!is_written && tni_converts_arguments(entry->name)) return NULL;
  tn_tensors tensors = tni_tensors_in(&call->frame.args[index]);
  for (int32_t i = 0; i < tensors.count; i++)
    TNI_TRY(tni_check_layout(tensors.data[i], param->layouts, param->name));
  return NULL;
}

tn_error *tni_serve_sparse(tni_call *call, uint32_t sparse, tn_value *result) {
  tni_frame *frame = &call->frame;
  for (const tni_sparse_form *each = tni_sparse_forms; each->served; each++) {
    if (each->served != frame->entry || call->request->in_place) continue;
    TNI_TRY(try_form(frame, each->form, result));
    if (result->tag == TN_TAG_NONE) continue;
    if (each->form->cases[0].constant && has_tracked_argument(frame))
      TNI_TRY(borrow_gradient(call, sparse, result));
    return move_to_out(call, result);
  }
  for (uint32_t rest = sparse; rest; rest &= rest - 1)
    TNI_TRY(check_fallback(call, __builtin_ctz(rest)));
  return make_all_strided(call, sparse);
}
