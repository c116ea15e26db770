#include "autograd/callback_step.h"

#include <string.h>

#include "autograd/step.h"
#include "cpu/copy.h"
#include "dispatch/callbacks.h"
#include "dispatch/gpu_kernels.h"
#include "dispatch/invocation.h"
#include "generated/natives.h"
#include "tensor/meta.h"

static bool has_edge(const tni_input *input) {
  return input->edge.node || input->edge.leaf;
}

static const tni_device *device_behind(const tni_edge *edge) {
  return edge->node ? edge->node->outputs[edge->output].device : tni_device_of(edge->leaf);
}

/* "weight", "item 2 of tensors" or "input 1". */
static tni_phrase input_phrase(const tni_node *node, const tni_input *input) {
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  if (node->custom) {
    tni_text_add(&text, "input %d", (int)(input - node->inputs));
    return phrase;
  }
  if (node->args[input->param].tag == TN_TAG_TENSORS)
    tni_text_add(&text, "item %d of ", input->item);
  tni_text_add(&text, "%s", node->entry->params[input->param].name);
  return phrase;
}

/* Before the callback. */

typedef struct callback_step {
  tni_invocation invocation;
  tn_callback *callback;
  void *data;
  tni_frame frame;
} callback_step;

static tn_error *zeros(const tni_device *device, const tni_spec *spec, tn_tensor **tensor) {
  TNI_TRY(tni_tensor_new(device, spec, NULL, tensor));
  if (device == &tni_cpu_device) tni_fill_elements(*tensor, tn_value_int(0));
  tn_error *error = device->gpu ? tni_gpu_fill(tensor, tn_value_int(0)) : NULL;
  if (error) tn_release(*tensor);
  if (error) *tensor = NULL;
  return error;
}

static tn_error *zeros_like(const tn_tensor *tensor, tn_tensor **made) {
  return zeros(&tni_cpu_device, &tensor->spec, made);
}

/* What was saved without its elements is shown on the meta device, where nothing can read it. */
static tn_error *unpack(callback_step *step, const tni_saved *saved, tni_edge edge,
                        const char *name, tn_tensor **tensor) {
  TNI_TRY(saved->has_elements
              ? tni_unpack_saved(saved, step->frame.context->grad ? &edge : NULL, name, tensor)
              : tni_meta_twin(saved->tensor, tensor));
  return tni_frame_hold(&step->frame, tn_value_tensor(*tensor));
}

static tn_error *show_arguments_and_results(callback_step *step) {
  tni_node *node = step->invocation.node;
  tni_frame *frame = &step->frame;
  size_t bytes = (size_t)node->entry->param_count * sizeof(tn_value);
  tn_value *args = tni_arena_take(&frame->arena, bytes);
  if (!args) return tni_out_of_memory();
  memcpy(args, node->args, bytes);
  for (const tni_input *input = node->inputs; input < node->inputs + node->input_count; input++) {
    tn_value *arg = &args[input->param];
    if (arg->tag == TN_TAG_TENSORS && input->item == 0)
      TNI_TRY(tni_frame_list(frame, TN_TAG_TENSORS, arg->count, arg));
    TNI_TRY(unpack(step, &input->saved, input->edge, node->entry->params[input->param].name,
                   tni_tensor_slot(arg, input->item)));
  }
  tn_value results;
  TNI_TRY(tni_frame_list(frame, TN_TAG_TENSORS, node->output_count, &results));
  for (int32_t i = 0; i < node->output_count; i++)
    TNI_TRY(unpack(step, &node->outputs[i].saved, (tni_edge){node, .output = i}, "the result",
                   (tn_tensor **)&results.tensors[i]));
  step->invocation.shown.args = args;
  step->invocation.shown.results = results.tensors;
  return NULL;
}

static tn_error *show_grads(callback_step *step, tn_tensor *const *grads) {
  const tni_node *node = step->invocation.node;
  tn_value list;
  TNI_TRY(tni_frame_list(&step->frame, TN_TAG_TENSORS, node->output_count, &list));
  tn_tensor **shown = (tn_tensor **)list.tensors;
  for (int32_t i = 0; i < node->output_count; i++) {
    const tni_output *output = &node->outputs[i];
    shown[i] = output->is_constant ? NULL : grads[i];
    bool stands_in = node->custom ? !node->custom->sparing : tni_is_inexact(output->spec.dtype);
    if (shown[i] || !output->device || !stands_in) continue;
    TNI_TRY(zeros(output->device, &output->spec, &shown[i]));
    TNI_TRY(tni_frame_hold(&step->frame, tn_value_tensor(shown[i])));
  }
  step->invocation.shown.grads = shown;
  return NULL;
}

static tn_error *make_contiguous(tni_frame *frame, tn_tensor *const **tensors, int32_t count) {
  tn_value list = tn_value_tensors(*tensors, count);
  TNI_TRY(tni_convert_tensors(frame, &list, tni_as_contiguous));
  *tensors = list.tensors;
  return NULL;
}

/* A kernel gets contiguous tensors, and adds to gradients that are made for it. */
static tn_error *prepare_kernel(callback_step *step) {
  tn_invocation *shown = &step->invocation.shown;
  const tni_node *node = step->invocation.node;
  tni_frame *frame = &step->frame;
  tn_value *arg_grads = tni_arena_take(&frame->arena, (size_t)shown->arg_count * sizeof(tn_value));
  if (!arg_grads) return tni_out_of_memory();
  for (int32_t i = 0; i < shown->arg_count; i++) {
    TNI_TRY(tni_convert_tensors(frame, (tn_value *)&shown->args[i], tni_as_contiguous));
    if (shown->wanted[i]) arg_grads[i] = shown->args[i];
    TNI_TRY(tni_convert_tensors(frame, &arg_grads[i], zeros_like));
  }
  for (int32_t i = 0; i < node->input_count; i++) {
    const tni_input *input = &node->inputs[i];
    if (shown->wanted[input->param])
      step->invocation.given[i] = tn_keep(*tni_tensor_slot(&arg_grads[input->param], input->item));
  }
  shown->arg_grads = arg_grads;
  TNI_TRY(make_contiguous(frame, &shown->results, shown->result_count));
  return make_contiguous(frame, &shown->grads, shown->result_count);
}

/* After the callback. */

static bool sums_to(const tni_spec *gradient, const tni_spec *spec) {
  int32_t added = gradient->rank - spec->rank;
  for (int32_t axis = 0; added >= 0 && axis < spec->rank; axis++)
    if (spec->sizes[axis] != 1 &&
        tni_sizes_differ(spec->sizes[axis], gradient->sizes[added + axis]))
      return false;
  return added >= 0;
}

static tn_error *fit(callback_step *step, const tni_input *input, tn_tensor *gradient,
                     tn_tensor **fitted) {
  const tni_node *node = step->invocation.node;
  const tni_edge *edge = &input->edge;
  if (edge->leaf && edge->leaf->tracking.reshapings != edge->reshapings)
    return tni_fail(TN_ERROR_AUTOGRAD,
                    "%s has changed its shape or data in place since it was used",
                    input_phrase(node, input).text);
  const tni_spec *spec = tni_edge_spec(edge);
  const tni_device *device = device_behind(edge);
  bool is_complex = tni_category_of(gradient->spec.dtype) == TNI_COMPLEX;
  bool kinds_agree = is_complex == (tni_category_of(spec->dtype) == TNI_COMPLEX) ||
                     (!is_complex && tni_is_inexact(gradient->spec.dtype));
  if (!sums_to(&gradient->spec, spec) || !kinds_agree)
    return tni_fail(kinds_agree ? TN_ERROR_SHAPE : TN_ERROR_DTYPE,
                    "the gradient %s does not fit %s, which is %s", tni_describe(gradient).text,
                    input_phrase(node, input).text, tni_spec_phrase(spec).text);
  if (tni_device_of(gradient) != device && step->invocation.stage != TNI_IN_BACKWARD_KERNEL)
    return tni_fail(TN_ERROR_DEVICE, "the gradient is on %s, but %s is on %s",
                    tni_device_of(gradient)->name, input_phrase(node, input).text, device->name);
  return tni_fit_gradient(step->frame.context, tn_value_tensor(gradient), spec, device, fitted);
}

static tn_error *refuse_again(tn_invocation *call, void *context) {
  (void)call;
  (void)context;
  return tni_fail(TN_ERROR_AUTOGRAD, "its backward is not made of recorded operators alone, so it "
                                     "cannot be differentiated twice");
}

/* The edges of `barrier` are those of the step's node, and those of the gradients that reached it.
 */
static tn_error *raise_barrier(const tni_invocation *invocation, tni_node *barrier,
                               tn_tensor **gradients) {
  const tni_node *node = invocation->node;
  for (int32_t i = 0; i < node->input_count; i++)
    barrier->inputs[i].edge = tni_share_edge(node->inputs[i].edge);
  for (int32_t i = 0; i < node->output_count; i++)
    if (invocation->shown.grads[i])
      TNI_TRY(
          tni_hold_edge(invocation->shown.grads[i], &barrier->inputs[node->input_count + i].edge));
  tni_node_date(barrier);
  for (int32_t i = 0; i < node->input_count; i++) {
    if (!gradients[i]) continue;
    tn_tensor *alias;
    TNI_TRY(tni_tensor_alias(gradients[i], &alias));
    tn_release(gradients[i]);
    gradients[i] = alias;
    barrier->outputs[i] = (tni_output){.device = tni_device_of(alias), .spec = alias->spec};
    tni_set_history(alias, barrier, i);
  }
  return NULL;
}

/* Has the gradients depend on all that they could have been computed from, through a step that
 * fails. */
static tn_error *forbid_higher_orders(const tni_invocation *invocation, tn_tensor **gradients) {
  const tni_node *node = invocation->node;
  tni_custom custom = {tni_node_name(node), refuse_again, .sparing = true};
  tni_node *barrier;
  TNI_TRY(tni_custom_node_new(&custom, node->input_count + node->output_count, 0, node->input_count,
                              &barrier));
  tn_error *error = raise_barrier(invocation, barrier, gradients);
  tni_node_release(barrier);
  return error;
}

/* The step as a whole. */

static void choose_callback(callback_step *step) {
  tni_invocation *invocation = &step->invocation;
  const tni_node *node = invocation->node;
  invocation->stage = TNI_IN_BACKWARD;
  invocation->shown.recording = step->frame.context->grad;
  if (node->custom) {
    step->callback = node->custom->backward;
    step->data = node->custom->context;
    invocation->unscoped = node->custom->unscoped;
    return;
  }
  const tn_native *callbacks = &node->entry->callbacks->native;
  step->callback = callbacks->backward;
  step->data = callbacks->context;
  invocation->unscoped = callbacks->unscoped;
  if (callbacks->backward && (!callbacks->backward_kernel || invocation->shown.recording)) return;
  step->callback = callbacks->backward_kernel;
  invocation->stage = TNI_IN_BACKWARD_KERNEL;
  invocation->shown.recording = false;
}

static tn_error *compute(callback_step *step) {
  tni_invocation *invocation = &step->invocation;
  const tni_node *node = invocation->node;
  if (!node->custom) TNI_TRY(show_arguments_and_results(step));
  if (invocation->stage == TNI_IN_BACKWARD)
    return tni_run_callback(step->frame.context, invocation, step->callback, step->data);
  if (node->outputs[0].device == &tni_meta_device) {
    for (int32_t i = 0; i < node->input_count; i++) {
      const tni_input *input = &node->inputs[i];
      if (invocation->shown.wanted[input->param] && has_edge(input))
        TNI_TRY(
            zeros(device_behind(&input->edge), tni_edge_spec(&input->edge), &invocation->given[i]));
    }
    return NULL;
  }
  tn_tensor *const *grads = invocation->shown.grads;
  if (node->outputs[0].device->gpu) TNI_TRY(tni_fall_back(node->outputs[0].device));
  TNI_TRY(prepare_kernel(step));
  TNI_TRY(tni_run_callback(step->frame.context, invocation, step->callback, step->data));
  invocation->shown.grads = grads; /* the contiguous copies have no history */
  return NULL;
}

/* An entry's text may give the gradients of some of its parameters. */
static bool is_for_callback(const tni_node *node, const tni_input *input) {
  if (node->custom) return true;
  const tn_native *callbacks = &node->entry->callbacks->native;
  return (callbacks->backward || callbacks->backward_kernel) && node->form->kind == TNI_NATIVE &&
         !node->form->constant && !node->form->gradients[input->param].expr;
}

static tn_error *run_step(callback_step *step, tn_tensor *const *grads, bool *wanted,
                          tn_tensor **input_grads) {
  tni_invocation *invocation = &step->invocation;
  tn_invocation *shown = &invocation->shown;
  const tni_node *node = invocation->node;
  shown->arg_count = node->custom ? node->input_count : node->entry->param_count;
  shown->result_count = node->output_count;
  shown->saved_count = node->extra_count;
  bool *wanted_args = tni_arena_take(&step->frame.arena, (size_t)shown->arg_count);
  invocation->given =
      tni_arena_take(&step->frame.arena, (size_t)node->input_count * sizeof(tn_tensor *));
  if (!wanted_args || !invocation->given) return tni_out_of_memory();
  shown->wanted = wanted_args;
  bool any = false;
  for (int32_t i = 0; i < node->input_count; i++) {
    const tni_input *input = &node->inputs[i];
    if (wanted[i] && has_edge(input) && is_for_callback(node, input))
      any = wanted_args[node->custom ? i : input->param] = true;
  }
  if (!any) return NULL;
  choose_callback(step);
  TNI_TRY(show_grads(step, grads));
  TNI_TRY(compute(step));
  for (int32_t i = 0; i < node->input_count; i++) {
    const tni_input *input = &node->inputs[i];
    if (!is_for_callback(node, input)) continue;
    if (wanted[i] && has_edge(input) && invocation->given[i])
      TNI_TRY(fit(step, input, invocation->given[i], &input_grads[i]));
    wanted[i] = false;
  }
  bool once = shown->once || invocation->stage == TNI_IN_BACKWARD_KERNEL ||
              (invocation->read_elements && !node->custom);
  return once && step->frame.context->grad ? forbid_higher_orders(invocation, input_grads) : NULL;
}

tn_error *tni_step_back_by_callback(tni_context *context, tni_node *node, tn_tensor *const *grads,
                                    bool *wanted, tn_tensor **input_grads) {
  callback_step step = {.invocation.node = node};
  tni_frame_open(&step.frame, context, node->entry, NULL);
  tn_error *error = run_step(&step, grads, wanted, input_grads);
  for (int32_t i = 0; step.invocation.given && i < node->input_count; i++)
    tn_release(step.invocation.given[i]);
  tni_frame_close(&step.frame);
  if (error) return tni_blame_gradient(node, error);
  return node->custom ? NULL : tni_step_back(context, node, grads, false, wanted, input_grads);
}
