/* Calls of native entries. */
#include <string.h>

#include "dispatch/callbacks.h"
#include "dispatch/gpu_kernels.h"
#include "dispatch/writing.h"
#include "graph/views.h"
#include "shape/rules.h"

static inline tn_error *call_rule(tni_frame *frame, const tni_native *rule, void *target) {
  tn_value values[TNI_MAX_PARAMS];
  TNI_TRY(tni_evaluate_arguments(frame, rule, values));
  return rule->thunk(target, values);
}

TNI_APART tn_error *make_view(tni_call *call, tn_value *result) {
  tn_tensor *source = call->frame.args[0].tensor;
  const tni_context *context = call->frame.context;
  tni_view view = tni_view_of(source);
  tn_tensor *made;
  TNI_TRY(call_rule(&call->frame, &call->form->view, &view));
  /* The only view that may take another layout is the one that changes nothing. */
  TNI_TRY(source->layout == TNI_STRIDED ? tni_tensor_over(source->storage, &view, &made)
                                        : tni_tensor_alias(source, &made));
  if (!call->form->constant && (context->grad || !context->in_backward))
    tni_link_view(made, source, context->grad);
  *result = tn_value_tensor(made);
  return NULL;
}

/* The most negative integers stand for symbolic sizes, which a kernel cannot compute with. */
tn_error *tni_check_sizes_are_known(const tni_frame *frame) {
  for (int32_t i = 0; i < frame->entry->param_count; i++) {
    if (!(frame->entry->params[i].flags & TNI_IS_SIZE)) continue;
    const tn_value *value = &frame->args[i];
    bool symbolic = tni_is_symbolic(*value);
    for (int32_t item = 0; value->tag == TN_TAG_INTS && item < value->count; item++)
      symbolic |= !tni_is_number(value->ints[item]) && value->ints[item] != TN_NO_INT;
    if (symbolic)
      return tni_fail(TN_ERROR_SHAPE, "%s overflows, or is symbolic outside the meta device",
                      frame->entry->params[i].name);
  }
  return NULL;
}

static tn_error *run_kernel(tni_call *call, tn_tensor *const *outputs) {
  const tni_native *kernel = &call->form->kernel;
  if (call->device == &tni_meta_device) return NULL;
  TNI_TRY(tni_check_sizes_are_known(&call->frame));
  if (!kernel->arguments) return NULL;
  tn_value values[TNI_MAX_PARAMS];
  TNI_TRY(tni_evaluate_arguments(&call->frame, kernel, values));
  int64_t largest = outputs[0]->numel;
  const tni_device *device = call->device; /* or the GPU that a copy to the CPU comes from */
  for (int32_t i = 0; i < kernel->arguments->count; i++) {
    tn_tensors tensors = tni_tensors_in(&values[i]);
    for (int32_t item = 0; item < tensors.count; item++) {
      if (tni_device_of(tensors.data[item]) == &tni_meta_device)
        return tni_fail(TN_ERROR_DEVICE, "a tensor on the meta device has no data to read");
      if (!device->gpu) device = tni_device_of(tensors.data[item]);
      if (tensors.data[item]->numel > largest) largest = tensors.data[item]->numel;
    }
    if (!call->target_count) continue;
    const tni_expr *expr = kernel->arguments->items[i];
    if (expr->kind != TNI_PARAM || !(call->frame.entry->params[expr->slot].flags & TNI_WRITTEN))
      TNI_TRY(tni_protect_operand(call, &values[i], false));
  }
  TNI_TRY(tni_prepare_to_run(call->frame.context, largest));
  if (TNI_RARELY(device->gpu)) return tni_run_gpu_kernel(call, device, values, outputs);
  return kernel->thunk((void *)outputs, values);
}

static tn_error *allocate_result(tni_call *call, tni_spec *spec, tn_tensor **output) {
  /* A size that depends on the data is zero until the kernel settles it. */
  for (int32_t axis = 0; axis < spec->rank && call->device != &tni_meta_device; axis++)
    if (spec->sizes[axis] == TNI_SIZE_UNKNOWN) spec->sizes[axis] = 0;
  tn_value strides = {0};
  if (call->form->strides) TNI_TRY(tni_evaluate(&call->frame, call->form->strides, &strides));
  int64_t ordered[TN_MAX_RANK];
  if (strides.tag == TN_TAG_STRING && strstr(strides.string, "channels_last") && spec->rank > 2) {
    tni_channels_last_strides(spec, ordered);
    strides = tn_value_ints(ordered, spec->rank);
  }
  bool given = strides.tag == TN_TAG_INTS && strides.count == spec->rank;
  return tni_tensor_new(call->device, spec, given ? strides.ints : NULL, output);
}

static tn_error *run_into_targets(tni_call *call, const tni_spec *specs) {
  for (int32_t i = 0; i < call->target_count; i++)
    TNI_TRY(tni_fit_target(call->targets[i], &call->targets[i]->spec, call->device, false, NULL));
  TNI_TRY(run_kernel(call, call->targets));
  for (int32_t i = 0; i < call->target_count; i++)
    tni_adopt_names(&call->targets[i]->spec, &specs[i]);
  return NULL;
}

TNI_APART tn_error *make_results(tni_call *call, tn_value *result) {
  const tni_case *form = call->form;
  tni_spec specs[TNI_MAX_RESULTS];
  int32_t count = call->frame.entry->result_count;
  memset(specs, 0, (size_t)count * sizeof *specs);
  if (form->shape.arguments) TNI_TRY(call_rule(&call->frame, &form->shape, specs));
  if (call->target_count) return run_into_targets(call, specs);

  tn_tensor *outputs[TNI_MAX_RESULTS];
  int32_t made = 0;
  tn_error *error;
  do {
    error = allocate_result(call, &specs[made], &outputs[made]);
  } while (!error && ++made < count);
  return tni_gather_results(outputs, made, error ? error : run_kernel(call, outputs), result);
}

tn_error *tni_call_native(tni_call *call, tn_value *result) {
  if (!call->frame.entry->callbacks)
    return call->form->view.arguments ? make_view(call, result) : make_results(call, result);
  call->frame.traits = 0;
  return tni_call_callbacks(call, result);
}
