/* The backward pass. Nodes run from the newest to the oldest, with no recursion, and no tensor's
 * grad changes until all of them have succeeded. */
#include <string.h>
#include <tenon/autograd.h>

#include "autograd/callback_step.h"
#include "autograd/hooks.h"
#include "autograd/recompute.h"
#include "autograd/schedule.h"
#include "autograd/step.h"
#include "autograd/tracking.h"
#include "base/memory.h"
#include "base/system.h"
#include "dispatch/naming.h"
#include "generated/entries.h"
#include "shape/rules.h"
#include "tensor/checks.h"
#include "tensor/layout.h"
#include "tensor/overlap.h"
#include "tensor/scope.h"
#include "tensor/sparse.h"

typedef struct pass {
  tni_context context;
  tni_schedule schedule;
  const tn_backward_options *options;
} pass;

static tn_error *add_in_place(tn_tensor *total, tn_tensor *term) {
  tn_value args[] = {tn_value_tensor(total), tn_value_tensor(term), tn_value_int(1)};
  tn_value same;
  TNI_TRY(
      tni_invoke(&(tni_context){0}, &(tni_request){&tni_entry_add, args, .in_place = true}, &same));
  tni_value_release(&same);
  return NULL;
}

static tn_error *add_anew(pass *pass, tn_tensor **total, tn_tensor *term) {
  tn_tensor *sum;
  bool is_sparse = tni_is_sparse(*total) || tni_is_sparse(term);
  TNI_TRY(tni_apply(&pass->context, is_sparse ? &tni_entry_gradient_sum : &tni_entry_add,
                    TNI_VALUES(tn_value_tensor(*total), tn_value_tensor(term)), &sum));
  tn_release(*total);
  *total = sum;
  return NULL;
}

static tn_tensor **total_at(pass *pass, const tni_edge *edge) {
  return &tni_schedule_find(&pass->schedule, edge)->grads[edge->node ? edge->output : 0];
}

/* Takes over `grad`. Only a leaf gets a sparse one, so no backward has to take it. */
static tn_error *send(pass *pass, const tni_edge *edge, tn_tensor *grad) {
  if (edge->node && tni_is_sparse(grad)) {
    tn_tensor *sparse = grad;
    tn_error *error =
        tni_apply(&pass->context, &tni_entry_to_dense, TNI_VALUES(tn_value_tensor(sparse)), &grad);
    tn_release(sparse);
    if (error) return error;
  }
  tn_tensor **total = total_at(pass, edge);
  if (!*total) {
    *total = grad;
    return NULL;
  }
  bool may_write = !pass->context.grad && !tni_is_sparse(*total) && !tni_is_sparse(grad);
  if (may_write && !tni_is_private(*total) && tni_is_private(grad)) {
    tn_tensor *shared = *total;
    *total = grad;
    grad = shared;
  }
  tn_error *error = may_write && tni_is_private(*total) ? add_in_place(*total, grad)
                                                        : add_anew(pass, total, grad);
  tn_release(grad);
  return error;
}

/* The gradient of a part of a tensor is zero elsewhere, so it is added to just that part of a sum
 * that has begun. A loop over the rows of a tensor then costs one pass over it, and not one for
 * each row. Gives that sum, or NULL. */
static tn_tensor *total_around(pass *pass, const tni_node *node) {
  if (pass->context.grad || (node->entry != &tni_entry_select && node->entry != &tni_entry_slice &&
                             node->entry != &tni_entry_narrow))
    return NULL;
  const tni_edge *edge = &node->inputs[0].edge;
  if (edge->leaf && edge->leaf->tracking.reshapings != edge->reshapings) return NULL;
  tn_tensor *total = *total_at(pass, edge);
  return total && tni_is_private(total) ? total : NULL;
}

static tn_error *add_to_part(pass *pass, const tni_node *node, tn_tensor *total, tn_tensor *grad) {
  tn_value args[TNI_MAX_PARAMS];
  memcpy(args, node->args, (size_t)node->entry->param_count * sizeof *args);
  args[0].tensor = total;
  tn_tensor *part;
  TNI_TRY(tni_apply(&pass->context, node->entry, args, node->entry->param_count, &part));
  tn_error *error = add_in_place(part, grad);
  tn_release(part);
  return error;
}

static tn_error *step_back(pass *pass, tni_task *task, bool *wanted, tn_tensor **grads) {
  tni_node *node = task->node;
  if (node->custom || node->entry->callbacks)
    return tni_step_back_by_callback(&pass->context, node, task->grads, wanted, grads);
  tn_tensor *total = total_around(pass, node);
  if (total) return add_to_part(pass, node, total, task->grads[0]);
  return tni_step_back(&pass->context, node, task->grads, !task->is_goal, wanted, grads);
}

static tn_error *run_task(pass *pass, tni_task *task) {
  tni_node *node = task->node;
  if (node->region) TNI_TRY(tni_recompute_saved(node));
  size_t count = (size_t)node->input_count;
  char space[256] __attribute__((aligned(8)));
  tni_arena arena = {space, sizeof space, NULL};
  tn_tensor **grads = tni_arena_take(&arena, count * (sizeof(tn_tensor *) + sizeof(bool)));
  if (!grads) return tni_out_of_memory();
  bool *wanted = (bool *)(grads + count);
  for (size_t i = 0; i < count; i++) {
    const tni_task *behind = tni_schedule_find(&pass->schedule, &node->inputs[i].edge);
    wanted[i] = behind && (behind->is_goal || behind->passes_on);
  }
  tn_error *error = step_back(pass, task, wanted, grads);
  for (int32_t i = 0; i < node->output_count && !task->is_goal; i++) {
    tn_release(task->grads[i]);
    task->grads[i] = NULL;
  }
  for (size_t i = 0; i < count; i++) {
    if (error)
      tn_release(grads[i]);
    else if (grads[i])
      error = send(pass, &node->inputs[i].edge, grads[i]);
  }
  tni_arena_free(&arena);
  if (!error && !pass->options->retain_graph) tni_node_forget(node);
  if (node->region) tni_node_hollow(node);
  return error;
}

/* A callback may have given a leaf other elements since its gradient was sent. */
static tn_error *check_leaf(const tni_task *task) {
  const tn_tensor *leaf = task->leaf, *grad = leaf ? task->grads[0] : NULL;
  if (!grad || !leaf->tracking.reshapings || tni_can_be_grad_of(grad, leaf)) return NULL;
  return tni_fail(TN_ERROR_AUTOGRAD, "a leaf became %s during the pass, but its gradient is %s",
                  tni_describe(leaf).text, tni_describe(grad).text);
}

/* For a task to which no more gradients will be sent. */
static tn_error *complete(pass *pass, tni_task *task) {
  if (task->is_complete) return NULL;
  task->is_complete = true;
  for (int32_t i = 0; i < (task->node ? task->node->output_count : 1); i++) {
    tni_history *hooks = task->node ? task->node->outputs[i].hooks : task->leaf->tracking.hooks;
    if (!hooks || !task->grads[i]) continue;
    TNI_TRY(check_leaf(task));
    tni_spec spec = *tni_edge_spec(&(tni_edge){task->node, task->leaf, .output = i});
    TNI_TRY(tni_run_hooks(&pass->context, hooks, &spec, &task->grads[i]));
  }
  return NULL;
}

/* Leaves come last in the order, but their hooks are to run as early as they can. */
static tn_error *complete_leaves_behind(pass *pass, const tni_task *task) {
  for (int32_t i = 0; task->node && i < task->node->input_count; i++) {
    const tni_edge *edge = &task->node->inputs[i].edge;
    if (!edge->leaf || !edge->leaf->tracking.hooks) continue;
    tni_task *behind = tni_schedule_find(&pass->schedule, edge);
    if (behind->oldest_user == task) TNI_TRY(complete(pass, behind));
  }
  return NULL;
}

static tn_error *run_tasks(pass *pass) {
  tni_schedule_order(&pass->schedule);
  for (size_t at = pass->schedule.count; at-- > 0;) {
    tni_task *task = pass->schedule.tasks[at];
    TNI_TRY(complete(pass, task));
    bool reached = false;
    for (int32_t i = 0; task->passes_on && i < task->node->output_count; i++)
      reached |= task->grads[i] != NULL;
    if (reached) TNI_TRY(run_task(pass, task));
    TNI_TRY(complete_leaves_behind(pass, task));
  }
  for (size_t at = 0; at < pass->schedule.count; at++)
    TNI_TRY(check_leaf(pass->schedule.tasks[at]));
  return NULL;
}

static tn_error *start_from(pass *pass, tn_tensor *output, tn_tensor *grad) {
  tni_edge edge;
  TNI_TRY(tni_edge_of(output, &edge));
  if (!edge.node && !edge.leaf)
    return tni_fail(TN_ERROR_AUTOGRAD,
                    "the output %s does not depend on a tensor that requires a gradient",
                    tni_describe(output).text);
  bool is_complex = tni_category_of(output->spec.dtype) == TNI_COMPLEX;
  if (!grad && (output->numel != 1 || is_complex))
    return tni_fail(TN_ERROR_AUTOGRAD,
                    "the output must be one real number unless its gradient is given, got %s",
                    tni_describe(output).text);
  if (grad && (!tni_same_sizes(&grad->spec, &output->spec) ||
               tni_device_of(grad) != tni_device_of(output) ||
               is_complex != (tni_category_of(grad->spec.dtype) == TNI_COMPLEX)))
    return tni_fail(TN_ERROR_SHAPE, "the gradient %s on %s does not fit the output %s on %s",
                    tni_describe(grad).text, tni_device_of(grad)->name, tni_describe(output).text,
                    tni_device_of(output)->name);
  if (grad) TNI_TRY(tni_match_names("gradient", &grad->spec, "output", &output->spec));
  TNI_TRY(tni_schedule_add(&pass->schedule, &edge));
  tn_tensor *fitted;
  TNI_TRY(tni_fit_gradient(&pass->context, grad ? tn_value_tensor(grad) : tn_value_int(1),
                           &output->spec, tni_device_of(output), &fitted));
  return send(pass, &edge, fitted);
}

/* Where the gradient of `input` is gathered; NULL if the outputs do not depend on it. */
static tn_error *find_input(pass *pass, tn_tensor *input, tn_tensor ***grad) {
  tni_edge edge;
  TNI_TRY(tni_edge_of(input, &edge));
  if (!edge.node && !edge.leaf)
    return tni_fail(TN_ERROR_AUTOGRAD, "the input %s does not require a gradient",
                    tni_describe(input).text);
  tni_task *task = tni_schedule_find(&pass->schedule, &edge);
  if (task) task->is_goal = true;
  *grad = task ? &task->grads[edge.node ? edge.output : 0] : NULL;
  return NULL;
}

/* The tensor that keeps gradient `index` of a task, in a pass over every leaf; or NULL. */
static tn_tensor *keeper_of(const tni_task *task, int32_t index) {
  if (task->node) return task->node->outputs[index].retainer;
  return task->leaf->tracking.requires_grad ? task->leaf : NULL;
}

static tn_error *choose_goals(pass *pass) {
  tn_tensors inputs = pass->options->inputs;
  for (int32_t i = 0; i < inputs.count; i++)
    TNI_TRY(find_input(pass, inputs.data[i], &(tn_tensor **){NULL}));
  for (size_t at = 0; at < pass->schedule.count && !inputs.count; at++) {
    tni_task *task = pass->schedule.tasks[at];
    for (int32_t i = 0; i < (task->node ? task->node->output_count : 1); i++)
      task->is_goal |= keeper_of(task, i) != NULL;
  }
  return NULL;
}

/* A first gradient is laid out like its tensor, as optimisers expect, and shares no memory. */
static tn_error *keep_first(pass *pass, tn_tensor *keeper, tn_tensor *grad) {
  int64_t strides[TN_MAX_RANK];
  tni_dense_strides(keeper, strides);
  bool laid_out = (grad->contiguous && keeper->contiguous) ||
                  !memcmp(grad->strides, strides, (size_t)keeper->spec.rank * sizeof *strides);
  if (tni_is_sparse(grad) || (laid_out && tni_is_private(grad))) {
    keeper->tracking.grad = tn_keep(grad);
    return NULL;
  }
  return tni_apply(&pass->context, &tni_entry_duplicate,
                   TNI_VALUES(tn_value_tensor(grad), tn_value_dtype(keeper->spec.dtype),
                              tn_value_string(tni_device_of(keeper)->name),
                              tn_value_ints(strides, keeper->spec.rank)),
                   &keeper->tracking.grad);
}

static tn_error *add_to_kept(pass *pass, tn_tensor *keeper, tn_tensor *grad) {
  tn_tensor **total = &keeper->tracking.grad;
  TNI_TRY(tni_rename(&pass->context, total, &keeper->spec));
  bool is_sparse = tni_is_sparse(*total) || tni_is_sparse(grad);
  return pass->context.grad || is_sparse || tni_is_tracked(*total) ||
                 tni_may_repeat_elements(*total)
             ? add_anew(pass, total, grad)
             : add_in_place(*total, grad);
}

/* Empties `*grad`, so that a tensor which is listed twice gets its gradient once. */
static tn_error *accumulate(pass *pass, tn_tensor *keeper, tn_tensor **grad) {
  if (!keeper || !grad || !*grad) return NULL;
  TNI_TRY(tni_rename(&pass->context, grad, &keeper->spec));
  tni_lock(TNI_LOCK_GRADIENTS);
  /* Freeing it may run a deleter, so that waits for the unlock. */
  tn_tensor *old = tn_keep(keeper->tracking.grad);
  tn_error *error =
      keeper->tracking.grad ? add_to_kept(pass, keeper, *grad) : keep_first(pass, keeper, *grad);
  tni_unlock(TNI_LOCK_GRADIENTS);
  tn_release(old);
  tn_release(*grad);
  *grad = NULL;
  return error;
}

static tn_error *deliver(pass *pass, tn_tensor **grads) {
  tn_tensors inputs = pass->options->inputs;
  for (int32_t i = 0; i < inputs.count; i++) {
    tn_tensor **grad = NULL;
    TNI_TRY(find_input(pass, inputs.data[i], &grad));
    if (!grads)
      TNI_TRY(accumulate(pass, inputs.data[i], grad));
    else if (grad && *grad)
      grads[i] = tn_keep(*grad);
    else if (!pass->options->allow_unused)
      return tni_fail(
          TN_ERROR_AUTOGRAD,
          "the outputs do not depend on input %d, %s; set allow_unused if that is meant", i,
          tni_describe(inputs.data[i]).text);
    if (grads && grads[i]) TNI_TRY(tni_rename(&pass->context, &grads[i], &inputs.data[i]->spec));
  }
  for (size_t at = 0; at < pass->schedule.count && !inputs.count; at++) {
    tni_task *task = pass->schedule.tasks[at];
    for (int32_t i = 0; task->is_goal && i < (task->node ? task->node->output_count : 1); i++)
      TNI_TRY(accumulate(pass, keeper_of(task, i), &task->grads[i]));
  }
  return NULL;
}

static tn_error *run_pass(pass *pass, tn_tensors outputs, tn_tensor **grads) {
  tn_tensors given = pass->options->output_grads;
  if (given.count && given.count != outputs.count)
    return tni_fail(TN_ERROR_ARGUMENT, "expected a gradient for each of %d outputs, got %d",
                    outputs.count, given.count);
  if (grads && !pass->options->inputs.count)
    return tni_fail(TN_ERROR_ARGUMENT, "inputs must not be empty");
  for (int32_t i = 0; i < given.count; i++)
    if (given.data[i]) TNI_TRY(tni_check_strided(given.data[i], "a gradient"));
  for (int32_t i = 0; i < outputs.count; i++)
    TNI_TRY(start_from(pass, outputs.data[i], given.count ? given.data[i] : NULL));
  TNI_TRY(choose_goals(pass));
  /* The forward pass has judged the names, and each gradient is given those of its tensor. */
  bool forgave = tni_forgive_names(true);
  tn_error *error = run_tasks(pass);
  if (!error) error = deliver(pass, grads);
  tni_forgive_names(forgave);
  return error;
}

static tn_error *differentiate(tn_tensors outputs, const tn_backward_options *options,
                               tn_tensor **grads) {
  TNI_TRY(tni_check_fields(options, TN_BACKWARD_FIELDS, "backward"));
  for (int32_t i = 0; grads && i < options->inputs.count; i++)
    grads[i] = NULL;
  TNI_TRY(tni_check_list(outputs, "backward", "the output", false));
  TNI_TRY(tni_check_list(options->inputs, "backward", "an input", false));
  TNI_TRY(tni_check_list(options->output_grads, "backward", "a gradient", true));
  pass pass;
  pass.context = (tni_context){.grad = options->create_graph, .in_backward = true};
  pass.options = options;
  tni_schedule_start(&pass.schedule);
  tn_error *error = run_pass(&pass, outputs, grads);
  tni_schedule_free(&pass.schedule);
  if (!error) return NULL;
  for (int32_t i = 0; grads && i < options->inputs.count; i++) {
    tn_release(grads[i]);
    grads[i] = NULL;
  }
  return tni_error_about("backward", error);
}

tn_status tn_differentiate(tn_tensor *const *outputs, int32_t output_count,
                           const tn_backward_options *options, tn_tensor **grads,
                           tn_error **error) {
  static const tn_backward_options plain = {.field_count = TN_BACKWARD_FIELDS};
  tn_error *failure = error || grads ? NULL : tni_pending_failure();
  if (!failure)
    failure = differentiate((tn_tensors){outputs, output_count}, options ? options : &plain, grads);
  return tni_report(failure, error);
}

tn_status tn_backward(tn_tensor *loss) {
  return tn_differentiate(&loss, 1, NULL, NULL, NULL);
}

tn_tensor *tn_grad_of(tn_tensor *output, tn_tensor *input, bool create_graph) {
  tn_backward_options options = {TN_BACKWARD_FIELDS, .inputs = {&input, 1}, .retain_graph = true,
                                 .create_graph = create_graph};
  tn_tensor *grad = NULL;
  tn_error *error = differentiate((tn_tensors){&output, 1}, &options, &grad);
  return tni_deliver(grad, error);
}
