#include "autograd/step.h"

#include <string.h>

#include "cpu/interpreter/interpreter.h"
#include "dispatch/formulas.h"
#include "dispatch/naming.h"
#include "dispatch/overflow.h"
#include "dispatch/writing.h"
#include "generated/entries.h"
#include "gpu/formulas.h"

typedef struct step {
  tni_node *node;
  tni_uses mentions; /* of the gradients that are wanted now */
  tn_value args[TNI_MAX_PARAMS], results[TNI_MAX_RESULTS], grads[TNI_MAX_RESULTS];
  tn_tensor *anchor; /* a tracked tensor that the gradients read, if this step is being recorded */
  tn_tensor *spent;  /* the gradient of a lone result, if the pass has no further use for it */
  uint32_t wanted;   /* the parameters whose gradients are */
  tn_tensor *gradients[TNI_MAX_PARAMS]; /* those that a formula has computed */
  tni_frame frame;
} step;

static tn_error *filled(tni_context *context, tn_value number, const tni_spec *spec,
                        const tni_device *device, tn_tensor **tensor) {
  tn_tensor *one;
  if (spec->rank == 0) return tni_scalar_tensor(device, number, spec->dtype, tensor);
  TNI_TRY(tni_scalar_tensor(device, number, spec->dtype, &one));
  tn_error *error =
      tni_apply(context, &tni_entry_expand,
                TNI_VALUES(tn_value_tensor(one), tn_value_ints(spec->sizes, spec->rank)), tensor);
  tn_release(one);
  return error;
}

static tn_error *fit_sizes(tni_context *context, tn_tensor *gradient, const tni_spec *spec,
                           tn_dtype dtype, tn_tensor **fitted) {
  if (gradient->spec.dtype == dtype && tni_identical_sizes(&gradient->spec, spec)) {
    *fitted = tn_keep(gradient);
    return NULL;
  }
  return tni_apply(context, &tni_entry_fit_gradient,
                   TNI_VALUES(tn_value_tensor(gradient), tn_value_ints(spec->sizes, spec->rank),
                              tn_value_dtype(dtype)),
                   fitted);
}

/* A CPU tensor without axes goes with a GPU's tensors, so a gradient may arise on the wrong side.
 * It is summed where it is, and cast as it crosses, since the GPU may lack the dtype. */
static tn_error *fit_tensor(tni_context *context, tn_tensor *gradient, const tni_spec *spec,
                            const tni_device *device, tn_tensor **fitted) {
  const tni_device *own = tni_device_of(gradient);
  if (own == device || !(own->gpu || device->gpu))
    return fit_sizes(context, gradient, spec, spec->dtype, fitted);
  tn_tensor *summed;
  TNI_TRY(fit_sizes(context, gradient, spec, gradient->spec.dtype, &summed));
  tn_error *error = tni_apply(context, &tni_entry_to_device,
                              TNI_VALUES(tn_value_tensor(summed), tn_value_string(device->name),
                                         tn_value_dtype(spec->dtype)),
                              fitted);
  tn_release(summed);
  return error;
}

tn_error *tni_fit_gradient(tni_context *context, tn_value gradient, const tni_spec *spec,
                           const tni_device *device, tn_tensor **fitted) {
  tn_tensor *sized;
  TNI_TRY(gradient.tag == TN_TAG_TENSOR ? fit_tensor(context, gradient.tensor, spec, device, &sized)
                                        : filled(context, gradient, spec, device, &sized));
  tn_error *error = tni_rename(context, &sized, spec);
  if (error)
    tn_release(sized);
  else
    *fitted = sized;
  return error;
}

/* If this step is being recorded, a saved tensor gets back the place in the graph that it had. */
static tn_error *unpack(step *step, const tni_saved *saved, tni_edge edge, const char *name,
                        tn_tensor **tensor) {
  TNI_TRY(tni_unpack_saved(saved, step->frame.context->grad ? &edge : NULL, name, tensor));
  if (*tensor == edge.leaf || tni_node_of(*tensor)) step->anchor = *tensor;
  return tni_frame_hold(&step->frame, tn_value_tensor(*tensor));
}

static tn_error *unpack_arguments(step *step) {
  const tni_node *node = step->node;
  memcpy(step->args, node->args, (size_t)node->entry->param_count * sizeof *step->args);
  for (const tni_input *input = node->inputs; input < node->inputs + node->input_count; input++) {
    tn_value *arg = &step->args[input->param];
    if (!(step->mentions & TNI_USES_PARAM(input->param))) continue;
    if (arg->tag == TN_TAG_TENSORS && input->item == 0)
      TNI_TRY(tni_frame_list(&step->frame, TN_TAG_TENSORS, arg->count, arg));
    TNI_TRY(unpack(step, &input->saved, input->edge, node->entry->params[input->param].name,
                   tni_tensor_slot(arg, input->item)));
  }
  return NULL;
}

static tn_error *unpack_results(step *step, tn_tensor *const *grads) {
  tni_node *node = step->node;
  bool is_list = node->entry->results[0].types == TNI_TYPE_TENSORS;
  if (is_list) {
    TNI_TRY(tni_frame_list(&step->frame, TN_TAG_TENSORS, node->output_count, &step->results[0]));
    TNI_TRY(tni_frame_list(&step->frame, TN_TAG_TENSORS, node->output_count, &step->grads[0]));
  }
  for (int32_t i = 0; i < node->output_count; i++) {
    const tni_output *output = &node->outputs[i];
    int32_t named = is_list ? 0 : i;
    tn_tensor *result = NULL;
    tn_tensor *grad = grads[i];
    if (output->device && step->mentions & TNI_USES_RESULT(named))
      TNI_TRY(unpack(step, &output->saved, (tni_edge){node, .output = i}, "the result", &result));
    if (!grad && output->device && step->mentions & TNI_USES_GRAD(named)) {
      TNI_TRY(tni_fit_gradient(step->frame.context, tn_value_int(0), &output->spec, output->device,
                               &grad));
      TNI_TRY(tni_frame_hold(&step->frame, tn_value_tensor(grad)));
    }
    if (is_list) {
      ((tn_tensor **)step->results[0].tensors)[i] = result;
      ((tn_tensor **)step->grads[0].tensors)[i] = grad;
    } else {
      step->results[i] = tn_value_tensor(result);
      step->grads[i] = tn_value_tensor(grad);
      if (!grads[i]) step->frame.absent_grads |= 1u << i;
    }
  }
  return NULL;
}

static tn_error *bring_to(step *step, tn_value *value, bool has_elements, tn_dtype dtype) {
  if (value->tag == TN_TAG_NONE ||
      (value->tag == TN_TAG_TENSOR && value->tensor->spec.dtype == dtype))
    return NULL;
  tn_tensor *tensor;
  if (value->tag == TN_TAG_TENSOR && has_elements)
    TNI_TRY(tni_apply(step->frame.context, &tni_entry_to, TNI_VALUES(*value, tn_value_dtype(dtype)),
                      &tensor));
  else
    TNI_TRY(tni_scalar_tensor(step->node->outputs[0].device,
                              tni_is_scalar(*value) ? *value : tn_value_int(0), dtype, &tensor));
  *value = tn_value_tensor(tensor);
  return tni_frame_hold(&step->frame, *value);
}

/* For a pointwise gradient to run as operators, its operands take the type that its loop has. */
static tn_error *prepare_formula(step *step) {
  const tni_node *node = step->node;
  const tni_entry *entry = node->entry;
  tn_dtype dtype = tni_compute_dtype(tni_compute_type(node->common));
  for (int32_t i = 0; i < entry->param_count; i++) {
    const tni_gradient *gradient = &node->form->gradients[i];
    tni_bound_kernel unused; /* binding computes the lets that need the arguments as they were */
    if (gradient->kernel && !(gradient->mentions & ~step->mentions))
      TNI_TRY(tni_bind_kernel(&step->frame, gradient->kernel, node->common, 0, &unused));
  }
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!(entry->operands >> i & 1) || !(step->mentions & TNI_USES_PARAM(i)) ||
        entry->params[i].flags & TNI_IS_MASK)
      continue;
    bool has_elements = node->elements & TNI_USES_PARAM(i);
    tn_dtype rounded = tni_rounding_of(step->args[i], node->common, node->form->rule);
    if (rounded) TNI_TRY(bring_to(step, &step->args[i], has_elements, rounded));
    TNI_TRY(bring_to(step, &step->args[i], has_elements, dtype));
  }
  for (int32_t i = 0; i < entry->result_count; i++) {
    TNI_TRY(bring_to(step, &step->results[i], node->elements & TNI_USES_RESULT(i), dtype));
    TNI_TRY(bring_to(step, &step->grads[i], true, dtype));
  }
  step->frame.formula_dtype = dtype;
  return NULL;
}

/* Whether the last gradient of a step can be written over the one that came in, which is already in
 * the cache. */
static bool can_reuse(const tn_tensor *spent, const tni_spec *spec) {
  return spent && spent->spec.dtype == spec->dtype && tni_is_private(spent) &&
         tni_identical_sizes(&spent->spec, spec) && tni_is_number(spent->numel) &&
         spent->numel * tni_element_bytes(spec->dtype) == spent->storage->bytes;
}

/* Sets the `gradients` that are among the `chosen` outputs of `kernel`. The frame holds them.
 * `is_last` says that there is just one, and that no other of this step is still to be computed. */
static tn_error *run_fused(step *step, const tni_kernel *kernel, uint32_t chosen, bool is_last,
                           tn_tensor **gradients) {
  const tni_output *output = &step->node->outputs[0];
  tni_spec spec = output->spec;
  spec.dtype = step->node->common;
  tni_bound_kernel bound;
  TNI_TRY(tni_bind_kernel(&step->frame, kernel, spec.dtype, 0, &bound));
  for (int32_t i = 0; i < kernel->operand_count; i++) {
    const tn_tensor *operand = tni_as_tensor(bound.operands[i]);
    if (operand && !operand->storage->memory)
      bound.operands[i] = tn_value_int(0); /* it is hollow */
  }
  TNI_TRY(tni_round_operands(&step->frame, &bound, spec.dtype, step->node->form->rule));
  for (; chosen; chosen &= chosen - 1) {
    tn_tensor **gradient = &gradients[__builtin_ctz(chosen)];
    if (is_last && can_reuse(step->spent, &spec))
      *gradient = tn_keep(step->spent);
    else
      TNI_TRY(tni_allocate_like(output->device, &spec, bound.operands, kernel->operand_count,
                                gradient));
    TNI_TRY(tni_frame_hold(&step->frame, tn_value_tensor(*gradient)));
  }
  if (output->device->gpu) return tni_run_pointwise_on_gpu(step->node->entry, &bound, gradients);
  return output->device == &tni_meta_device ? NULL : tni_run_pointwise(&bound, gradients);
}

/* Computes the wanted gradients of `joint` in one pass, if there are several. What only the others
 * read may not have been saved, so zeros stand in for it. */
static tn_error *run_joint(step *step, const tni_joint_gradient *joint) {
  static const tni_expr zero = {TNI_LITERAL, .types = TNI_TYPE_INT, .value.tag = TN_TAG_INT};
  uint32_t chosen = 0;
  uint32_t reads = 0;
  for (int32_t i = 0; i < joint->kernel.output_count; i++) {
    if (!(step->wanted >> joint->params[i] & 1)) continue;
    chosen |= 1u << i;
    reads |= joint->reads[i];
  }
  if (!(chosen & (chosen - 1))) return NULL;
  const tni_expr *operands[TNI_MAX_OPERANDS];
  for (int32_t i = 0; i < joint->kernel.operand_count; i++)
    operands[i] = reads >> i & 1 ? joint->kernel.operands[i] : &zero;
  tni_kernel kernel = joint->kernel;
  kernel.operands = operands;
  tn_tensor *gradients[TNI_MAX_RESULTS] = {0};
  TNI_TRY(run_fused(step, &kernel, chosen, false, gradients));
  for (int32_t i = 0; i < kernel.output_count; i++)
    step->gradients[joint->params[i]] = gradients[i];
  return NULL;
}

static tn_error *compute_gradient(step *step, int32_t param, tn_value *value) {
  const tni_node *node = step->node;
  *value = tn_value_int(0);
  if (node->form->constant) return NULL;
  const tni_gradient *gradient = node->form->gradients ? &node->form->gradients[param] : NULL;
  if (!gradient || !gradient->expr)
    return tni_fail(TN_ERROR_AUTOGRAD, "there is no gradient with respect to %s",
                    node->entry->params[param].name);
  if (gradient->kernel && !step->frame.context->grad) {
    if (!step->gradients[param])
      TNI_TRY(run_fused(step, gradient->kernel, 1, step->wanted >> param == 1,
                        &step->gradients[param]));
    *value = tn_value_tensor(step->gradients[param]);
    return NULL;
  }
  TNI_TRY(tni_evaluate(&step->frame, gradient->expr, value));
  if (!gradient->kernel || (value->tag != TN_TAG_TENSOR && tni_real_part(*value) == 0)) return NULL;
  /* A formula gives a value for every element of the result, even if it used only a smaller
   * operand. */
  tni_spec spec = node->outputs[0].spec;
  spec.dtype = value->tag == TN_TAG_TENSOR ? value->tensor->spec.dtype : node->common;
  tn_tensor *whole;
  TNI_TRY(tni_fit_gradient(step->frame.context, *value, &spec, node->outputs[0].device, &whole));
  *value = tn_value_tensor(whole);
  TNI_TRY(tni_frame_hold(&step->frame, *value));
  if (!step->anchor || tni_is_tracked(whole)) return NULL;
  TNI_TRY(tni_apply(step->frame.context, &tni_entry_piecewise_constant,
                    TNI_VALUES(*value, tn_value_tensor(step->anchor)), &value->tensor));
  return tni_frame_hold(&step->frame, *value);
}

static tn_error *check_gradient(const tni_node *node, int32_t param, tn_value gradient) {
  tn_value arg = node->args[param];
  tni_types types = arg.tag == TN_TAG_TENSORS ? TNI_TYPE_LIST : TNI_TYPE_TENSOR;
  if (!((types | TNI_TYPE_NUMBER | TNI_TYPE_NONE) >> gradient.tag & 1))
    return tni_fail(TN_ERROR_DEFINITION, "the backward for %s must give %s, but gives %s",
                    node->entry->params[param].name,
                    tni_types_phrase((tni_types)(1 << arg.tag)).text,
                    tni_types_phrase((tni_types)(1 << gradient.tag)).text);
  if (!tni_is_list(gradient) || gradient.count == arg.count) return NULL;
  return tni_fail(TN_ERROR_DEFINITION, "the backward gives %d gradients for %d tensors",
                  gradient.count, arg.count);
}

static tn_error *fit_to_input(const step *step, const tni_input *input, tn_value gradient,
                              tn_tensor **fitted) {
  const tni_edge *edge = &input->edge;
  const tni_spec *spec = tni_edge_spec(edge);
  const tni_device *device =
      edge->node ? edge->node->outputs[edge->output].device : tni_device_of(edge->leaf);
  tn_error *error = tni_fit_gradient(step->frame.context, gradient, spec, device, fitted);
  if (tn_error_status(error) != TN_ERROR_SHAPE || gradient.tag != TN_TAG_TENSOR) return error;
  tn_error_release(error);
  return tni_fail(TN_ERROR_SHAPE, "the backward for %s gives %s, which does not fit %s",
                  step->node->entry->params[input->param].name, tni_describe(gradient.tensor).text,
                  tni_spec_phrase(spec).text);
}

static tn_error *run_step(step *step, tn_tensor *const *grads, const bool *wanted,
                          tn_tensor **input_grads) {
  const tni_node *node = step->node;
  tni_context *context = step->frame.context;
  TNI_TRY(unpack_arguments(step));
  TNI_TRY(unpack_results(step, grads));
  if (context->grad && node->form->kind == TNI_POINTWISE && node->form->gradients)
    TNI_TRY(prepare_formula(step));
  bool joins = !context->grad && !node->outputs[0].device->gpu;
  for (const tni_joint_gradient *joint = node->form->joint; joint && joins; joint = joint->next)
    TNI_TRY(run_joint(step, joint));
  tn_value value = {0};
  for (int32_t i = 0, computed = TNI_NO_PARAM; i < node->input_count; i++) {
    const tni_input *input = &node->inputs[i];
    if (!wanted[i] || (!input->edge.node && !input->edge.leaf)) continue;
    if (input->edge.leaf && input->edge.leaf->tracking.reshapings != input->edge.reshapings)
      return tni_fail(TN_ERROR_AUTOGRAD,
                      "%s has changed its shape or data in place since it was used",
                      node->entry->params[input->param].name);
    if (input->param != computed) TNI_TRY(compute_gradient(step, input->param, &value));
    computed = input->param;
    TNI_TRY(check_gradient(node, input->param, value));
    tn_value item = tni_is_list(value) ? tni_list_item(value, input->item) : value;
    if (item.tag != TN_TAG_NONE) TNI_TRY(fit_to_input(step, input, item, &input_grads[i]));
  }
  return NULL;
}

tn_error *tni_step_back(tni_context *context, tni_node *node, tn_tensor *const *grads, bool spent,
                        const bool *wanted, tn_tensor **input_grads) {
  step step;
  memset(&step, 0, offsetof(struct step, frame));
  step.node = node;
  step.spent = spent && node->output_count == 1 ? grads[0] : NULL;
  for (int32_t i = 0; i < node->input_count && node->form->gradients; i++) {
    const tni_input *input = &node->inputs[i];
    if (!wanted[i]) continue;
    step.mentions |= node->form->gradients[input->param].mentions;
    if (input->edge.node || input->edge.leaf) step.wanted |= 1u << input->param;
  }
  tni_frame_open(&step.frame, context, node->entry, step.args);
  step.frame.results = step.results;
  step.frame.grads = step.grads;
  tn_error *error = run_step(&step, grads, wanted, input_grads);
  tni_frame_close(&step.frame);
  /* The incoming gradients may have been overwritten, and were themselves watched. */
  if (TNI_RARELY(tni_watches_overflow()) && !error)
    error = tni_watch_gradients(context, (tn_tensors){input_grads, node->input_count});
  return error ? tni_blame_gradient(node, error) : NULL;
}

tn_error *tni_blame_gradient(const tni_node *node, tn_error *error) {
  tni_phrase subject;
  tni_text text = tni_text_in(subject.text, sizeof subject.text);
  tni_text_add(&text, "the gradient of %s", tni_node_name(node));
  return tni_error_about(subject.text, error);
}
