/* Running a model on the user's inputs, and inferring its shapes from them. */
#include <tenon/autograd.h>

#include "generated/entries.h"
#include "mxnet/inputs.h"
#include "mxnet/open_size.h"
#include "tensor/checks.h"
#include "tensor/meta.h"
#include "tensor/scope.h"

/* Shortcuts leave the channels last, which the user did not ask for. */
static tn_error *put_in_order(tn_value heads) {
  for (int32_t i = 0; i < heads.count; i++) {
    tn_tensor *head = heads.tensors[i];
    if (head->contiguous || head->layout != TNI_STRIDED) continue;
    TNI_TRY(tni_apply(&(tni_context){0}, &tni_entry_contiguous, TNI_VALUES(tn_value_of(head)),
                      &tni_mx_items(heads)[i]));
    tn_release(head);
  }
  return NULL;
}

static tn_error *run_model(tn_mxnet_model *model, const tn_dict *inputs,
                           const tn_mxnet_run_options *options, tn_value *heads) {
  TNI_TRY(tni_pending_failure());
  TNI_TRY(tni_check_fields(options, TN_MXNET_RUN_FIELDS, "mxnet_model_run"));
  TNI_TRY(tni_mx_check_inputs(model, inputs));
  tni_mx_run run = {.training = options->training, .context.grad = options->record};
  for (int64_t i = 0; i < tn_dict_count(inputs); i++) {
    run.context.grad |= tn_tensor_requires_grad(tn_dict_at(inputs, i));
    run.context.infers |= tni_device_of(tn_dict_at(inputs, i)) == &tni_meta_device;
  }
  run.context.grad &= tn_grad_enabled() && !run.context.infers;
  run.takes_shortcuts = !run.training && !run.context.grad && !run.context.infers;
  TNI_TRY(tni_mx_find_open_size(model, inputs, &run.open_size));
  TNI_TRY(tni_mx_feed(model, inputs, run, heads));
  return run.takes_shortcuts ? put_in_order(*heads) : NULL;
}

tn_tensors tn_mxnet_model_run(tn_mxnet_model *model, const tn_dict *inputs,
                              const tn_mxnet_run_options *options) {
  static const tn_mxnet_run_options plain = {.field_count = TN_MXNET_RUN_FIELDS};
  tn_value heads = {0};
  tn_error *error = run_model(model, inputs, options ? options : &plain, &heads);
  if (error) tni_value_release(&heads);
  return tni_deliver_list((tn_tensors){heads.tensors, heads.count}, error);
}

tn_dict *tn_mxnet_model_infer(tn_mxnet_model *model, const tn_dict *inputs, tn_error **error) {
  tn_dict *layers = NULL;
  int64_t open_size = 0;
  tn_error *failure = tni_mx_check_inputs(model, inputs);
  if (!failure) failure = tni_mx_find_open_size(model, inputs, &open_size);
  if (!failure) failure = tni_mx_infer(model, inputs, open_size, &layers);
  if (tni_report(failure, error) == TN_OK) return layers;
  tn_dict_free(layers);
  return NULL;
}
