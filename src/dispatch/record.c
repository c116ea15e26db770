#include "dispatch/record.h"

#include "dispatch/writing.h"
#include "graph/views.h"
#include "tensor/overlap.h"
#include "tensor/unpacked.h"

static bool depends_on_tracked(const tni_call *call) {
  const tni_frame *frame = &call->frame;
  for (int32_t param = 0; param < frame->entry->param_count; param++) {
    tn_tensors tensors = tni_tensors_in(&frame->args[param]);
    for (int32_t item = 0; item < tensors.count; item++)
      if (tni_is_tracked(tensors.data[item]) &&
          tni_is_differentiable(frame->entry, call->form, param))
        return true;
  }
  return false;
}

static bool is_doomed(const tni_call *call, const tn_tensor *tensor) {
  for (int32_t i = 0; i < call->target_count; i++)
    if (tensor->storage == call->targets[i]->storage || tni_may_overlap(tensor, call->targets[i]))
      return true;
  return tensor->storage == call->frame.context->doomed;
}

static tn_error *start_node(tni_call *call, int32_t output_count) {
  TNI_TRY(tni_node_new(call->frame.entry, call->form, call->frame.args, output_count, &call->node));
  for (int32_t i = 0; i < call->node->input_count; i++) {
    tni_saved *saved = &call->node->inputs[i].saved;
    if (!saved->has_elements || !is_doomed(call, saved->tensor)) continue;
    tn_tensor *copy;
    TNI_TRY(tni_plain_copy(saved->tensor, saved->tensor->spec.dtype, &copy));
    tn_release(saved->tensor);
    *saved = (tni_saved){copy, copy->storage->version, true};
  }
  return NULL;
}

static tn_tensor *argument_sharing(const tni_frame *frame, const tn_tensor *result) {
  for (int32_t param = 0; param < frame->entry->param_count; param++) {
    tn_tensors tensors = tni_tensors_in(&frame->args[param]);
    for (int32_t item = 0; item < tensors.count; item++)
      if (tensors.data[item]->storage == result->storage) return tensors.data[item];
  }
  return NULL;
}

/* A composite with its own backward ran with gradients off, and may have returned an argument, or a
 * view made then. Its result must be a tensor of its own. A write to shared memory would replace
 * that backward with a view's, so unless the two are the same thing, the result is copied. */
static tn_error *adopt_result(tni_call *call, tn_tensor **result) {
  tn_tensor *source = argument_sharing(&call->frame, *result);
  if (!source && !(*result)->tracking.base) return NULL;
  bool is_view = source && call->frame.entry->returns_views;
  bool must_copy = source && !is_view && !call->form->constant;
  if (is_view && (*result)->references == 1 && !(*result)->tracking.requires_grad) {
    tni_unlink_view(*result);
    tni_link_view(*result, source, true);
    return NULL;
  }
  tn_tensor *own;
  TNI_TRY(must_copy ? tni_plain_copy(*result, (*result)->spec.dtype, &own)
                    : tni_tensor_alias(*result, &own));
  tn_release(*result);
  *result = own;
  if (is_view) tni_link_view(own, source, true);
  return NULL;
}

tn_error *tni_record_results(tni_call *call, tn_value *results) {
  tn_tensors outputs = tni_tensors_in(results);
  bool has_gradient = false;
  /* So that a new view is known by its one reference. */
  if (call->frame.entry->returns_views) tni_frame_release_values(&call->frame);
  for (int32_t i = 0; i < outputs.count; i++) {
    if (!outputs.data[i]) continue;
    if (call->form->kind == TNI_COMPOSITE)
      TNI_TRY(adopt_result(call, (tn_tensor **)&outputs.data[i]));
    has_gradient |= tni_is_inexact(outputs.data[i]->spec.dtype);
  }
  if (!has_gradient || !depends_on_tracked(call)) return NULL;
  TNI_TRY(start_node(call, outputs.count));
  call->node->common = call->common;
  for (int32_t i = 0; i < outputs.count; i++) {
    tn_tensor *output = outputs.data[i];
    if (!output) continue;
    TNI_TRY(tni_node_describe_output(call->node, i, output));
    TNI_TRY(tni_check_unpacked(output, "a result that has a gradient"));
    if (tni_is_inexact(output->spec.dtype)) tni_set_history(output, call->node, i);
  }
  return NULL;
}

tn_error *tni_record_before_writing(tni_call *call) {
  if (!call->frame.context->grad) return NULL;
  bool recorded = depends_on_tracked(call);
  bool any = false;
  for (int32_t i = 0; i < call->target_count; i++) {
    const tn_tensor *target = call->targets[i];
    /* Even a constant that replaces a tracked value has to cut its gradient off. */
    bool tracked = tni_is_tracked(target) || (recorded && tni_is_inexact(target->spec.dtype));
    if (tracked && call->request->out.tag != TN_TAG_NONE) return tni_out_needs_no_grad();
    TNI_TRY(tni_check_recordable(target, tracked));
    any |= tracked;
  }
  return any ? start_node(call, call->target_count) : NULL;
}

tn_error *tni_record_after_writing(tni_call *call) {
  for (int32_t i = 0; i < call->target_count; i++)
    atomic_fetch_add_explicit(&call->targets[i]->storage->version, 1, memory_order_relaxed);
  if (!call->node) return NULL;
  call->node->common = call->common;
  for (int32_t i = 0; i < call->target_count; i++) {
    tn_tensor *target = call->targets[i];
    TNI_TRY(tni_node_describe_output(call->node, i, target));
    if (tni_is_inexact(target->spec.dtype) && (!call->form->constant || tni_is_tracked(target)))
      TNI_TRY(tni_record_write(target, call->node, i));
  }
  return NULL;
}

tn_error *tni_track_leaf(tn_tensor *tensor, bool requires_grad) {
  bool derived = tensor->tracking.history || (tensor->tracking.base && tni_is_tracked(tensor));
  if (derived && !requires_grad)
    return tni_fail(TN_ERROR_AUTOGRAD, "only a leaf can stop requiring a gradient; use detach");
  if (derived) return NULL;
  if (requires_grad && !tni_is_inexact(tensor->spec.dtype))
    return tni_fail(TN_ERROR_DTYPE,
                    "only a floating or complex tensor can require a gradient, got %s",
                    tni_describe(tensor).text);
  if (requires_grad) TNI_TRY(tni_check_unpacked(tensor, "a tensor that requires a gradient"));
  if (requires_grad) tni_unlink_view(tensor);
  tensor->tracking.requires_grad = requires_grad;
  return NULL;
}
