#include "dispatch/callbacks.h"

#include <string.h>

#include "dispatch/gpu_kernels.h"
#include "dispatch/invocation.h"
#include "dispatch/writing.h"
#include "tensor/layout.h"
#include "tensor/meta.h"
#include "tensor/overlap.h"
#include "tensor/transfer.h"

typedef struct run {
  tni_call *call;
  const tn_native *native;
  int32_t count; /* of results */
  tn_value args[TNI_MAX_PARAMS];
  tni_spec specs[TNI_MAX_RESULTS];
  tn_tensor *results[TNI_MAX_RESULTS], *given[TNI_MAX_RESULTS];
} run;

static tn_error *give_result(tni_invocation *invocation, int32_t index, tn_tensor *tensor) {
  if (invocation->stage != TNI_IN_SHAPE && invocation->stage != TNI_IN_FORWARD)
    return tni_fail(TN_ERROR_CALLBACK, "only a shape or forward callback can give a result");
  if (index < 0 || index >= invocation->shown.result_count)
    return tni_fail(TN_ERROR_INDEX, "result %d was given, but there are %d", index,
                    invocation->shown.result_count);
  TNI_TRY(tni_check_given(tensor, "give_result", "the result"));
  TNI_TRY(tni_check_strided(tensor, "a result"));
  tn_keep(tensor);
  tn_release(invocation->given[index]);
  invocation->given[index] = tensor;
  return NULL;
}

void tn_give_result(tn_invocation *call, int32_t index, tn_tensor *tensor) {
  tni_invocation *invocation = (tni_invocation *)call;
  if (invocation) tni_note_mistake(invocation, give_result(invocation, index, tensor));
}

static tn_error *invoke(run *run, tni_stage stage) {
  tni_invocation invocation = {.shown = {.arg_count = run->call->frame.entry->param_count,
                                         .result_count = run->count,
                                         .args = run->args,
                                         .results = stage == TNI_IN_FORWARD ? run->results : NULL},
                               .stage = stage,
                               .unscoped = run->native->unscoped,
                               .given = run->given};
  return tni_run_callback(run->call->frame.context, &invocation,
                          stage == TNI_IN_FORWARD ? run->native->forward : run->native->shape,
                          run->native->context);
}

static tn_error *like_first_tensor(run *run) {
  const tni_frame *frame = &run->call->frame;
  for (int32_t param = 0; param < frame->entry->param_count; param++) {
    tn_tensors tensors = tni_tensors_in(&frame->args[param]);
    for (int32_t i = 0; tensors.count && i < run->count; i++)
      run->specs[i] = tensors.data[0]->spec;
    if (tensors.count) return NULL;
  }
  return tni_fail(TN_ERROR_ARGUMENT, "there is no tensor for the result to take its shape from");
}

static tn_error *infer(run *run) {
  tni_call *call = run->call;
  tni_frame *frame = &call->frame;
  for (int32_t i = 0; i < call->target_count; i++) {
    run->specs[i] = call->targets[i]->spec;
    TNI_TRY(tni_fit_target(call->targets[i], &run->specs[i], call->device, false, NULL));
  }
  if (call->target_count) return NULL;
  if (!run->native->shape) return like_first_tensor(run);
  for (int32_t i = 0; i < frame->entry->param_count; i++) {
    run->args[i] = frame->args[i];
    TNI_TRY(tni_convert_tensors(frame, &run->args[i], tni_meta_twin));
  }
  TNI_TRY(invoke(run, TNI_IN_SHAPE));
  for (int32_t i = 0; i < run->count; i++) {
    if (!run->given[i])
      return tni_fail(TN_ERROR_CALLBACK, "the shape callback did not give result %d", i);
    run->specs[i] = run->given[i]->spec;
    tn_release(run->given[i]);
    run->given[i] = NULL;
  }
  return NULL;
}

static tn_error *allocate_results(run *run) {
  const tni_call *call = run->call;
  const tni_device *device = call->device->gpu ? &tni_cpu_device : call->device;
  for (int32_t i = 0; i < run->count; i++) {
    tni_spec spec = run->specs[i];
    for (int32_t axis = 0; axis < spec.rank && call->device != &tni_meta_device; axis++)
      if (spec.sizes[axis] == TNI_SIZE_UNKNOWN) spec.sizes[axis] = 0;
    TNI_TRY(call->target_count ? tni_as_contiguous(call->targets[i], &run->results[i])
                               : tni_tensor_new(device, &spec, NULL, &run->results[i]));
  }
  return NULL;
}

static tn_error *show_arguments(run *run) {
  tni_frame *frame = &run->call->frame;
  const tni_entry *entry = frame->entry;
  for (int32_t i = 0; i < entry->param_count; i++) {
    tn_value *arg = &run->args[i];
    *arg = frame->args[i];
    if (entry->params[i].flags & TNI_WRITTEN) continue;
    for (int32_t item = 0; item < tni_tensors_in(arg).count; item++)
      if (tni_device_of(tni_tensors_in(arg).data[item]) == &tni_meta_device)
        return tni_fail(TN_ERROR_DEVICE, "a tensor on the meta device has no data to read");
    TNI_TRY(tni_protect_operand(run->call, arg, false));
    TNI_TRY(tni_convert_tensors(frame, arg, tni_as_contiguous));
  }
  for (int32_t i = 0; i < run->call->target_count; i++)
    run->args[entry->results[i].written] = tn_value_tensor(run->results[i]);
  return NULL;
}

static bool is_as_promised(const tn_tensor *tensor, const tni_spec *spec) {
  return tni_device_of(tensor) == &tni_cpu_device && tensor->spec.dtype == spec->dtype &&
         tni_same_sizes(&tensor->spec, spec);
}

/* Whether nothing but the call can see the elements of `tensor`, or has a claim on it. */
static bool is_private(const tn_tensor *tensor) {
  return tensor->references == 1 && tensor->storage->references == 1 &&
         !tensor->storage->borrowed && !tensor->tracking.requires_grad && !tensor->tracking.grad;
}

/* Makes a result of what the forward filled or gave, which it may have changed in any way. */
static tn_error *settle(run *run, int32_t index) {
  tn_tensor **result = &run->results[index];
  if (run->given[index]) {
    tn_release(*result);
    *result = run->given[index];
    run->given[index] = NULL;
  }
  const tni_spec *spec = &run->specs[index];
  if (!is_as_promised(*result, spec))
    return tni_fail(TN_ERROR_CALLBACK, "result %d should be %s on cpu, but forward gave %s on %s",
                    index, tni_spec_phrase(spec).text, tni_describe(*result).text,
                    tni_device_of(*result)->name);
  const tn_tensor *target = run->call->target_count ? run->call->targets[index] : NULL;
  if (target && (!target->numel || tni_same_elements(target, *result))) return NULL;
  if (!(*result)->contiguous || !is_private(*result)) {
    tn_tensor *copy;
    TNI_TRY(tni_plain_copy(*result, spec->dtype, &copy));
    tn_release(*result);
    *result = copy;
  }
  memcpy((*result)->spec.names, spec->names, sizeof spec->names);
  return NULL;
}

/* Puts a result in its target, or on the call's GPU. */
static tn_error *deliver(run *run, int32_t index) {
  const tni_call *call = run->call;
  tn_tensor *result = run->results[index];
  if (call->target_count)
    return result->storage == call->targets[index]->storage
               ? NULL
               : tni_copy_on_device(call->targets[index], result);
  TNI_TRY(tni_tensor_on(call->device, result, &run->results[index]));
  tn_release(result);
  return NULL;
}

static tn_error *run_forward(run *run) {
  tni_call *call = run->call;
  TNI_TRY(infer(run));
  if (call->device->gpu) TNI_TRY(tni_fall_back(call->device));
  TNI_TRY(allocate_results(run));
  if (call->device == &tni_meta_device) return NULL;
  TNI_TRY(tni_check_sizes_are_known(&call->frame));
  TNI_TRY(show_arguments(run));
  /* A forward that fails may already have written. */
  for (int32_t i = 0; i < call->target_count; i++)
    call->targets[i]->storage->version++;
  TNI_TRY(invoke(run, TNI_IN_FORWARD));
  for (int32_t i = 0; i < run->count; i++)
    TNI_TRY(settle(run, i));
  for (int32_t i = 0; i < run->count; i++)
    TNI_TRY(deliver(run, i));
  return NULL;
}

tn_error *tni_call_callbacks(tni_call *call, tn_value *result) {
  const tni_entry *entry = call->frame.entry;
  run run = {.call = call, .native = &entry->callbacks->native, .count = entry->result_count};
  tn_error *error = run_forward(&run);
  for (int32_t i = 0; i < run.count; i++) {
    tn_release(run.given[i]);
    if (call->target_count) tn_release(run.results[i]);
  }
  return call->target_count ? error : tni_gather_results(run.results, run.count, error, result);
}
