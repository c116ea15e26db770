#include "autograd/hooks.h"

#include <tenon/hooks.h>

#include "base/memory.h"
#include "base/system.h"
#include "dispatch/invocation.h"
#include "dispatch/naming.h"
#include "shape/rules.h"
#include "tensor/checks.h"
#include "tensor/scope.h"

/* The links of lists and hooks are under TNI_LOCK_GRAPH, and deleters run outside it. */
typedef struct hook_list {
  tni_history history;
  tn_hook *first;
  uint64_t added;
} hook_list;

struct tn_hook {
  atomic_long references; /* the list, the handle, and any pass that is running it */
  hook_list *list;        /* weak; NULL once the hook has left it */
  tn_hook *next;
  uint64_t number; /* counted from 1 */
  tn_hook_options options;
};

void tn_hook_release(tn_hook *hook) {
  if (!hook || !tni_unreference(&hook->references)) return;
  if (hook->options.deleter) hook->options.deleter(hook->options.context);
  tni_free(hook);
}

/* The link that leads to the first hook with at least that number. */
static tn_hook **link_to(hook_list *list, uint64_t number) {
  tn_hook **link = &list->first;
  while (*link && (*link)->number < number)
    link = &(*link)->next;
  return link;
}

/* Whoever calls this takes over the list's reference. */
static tn_hook *unlink_hook(tn_hook *hook) {
  if (!hook || !hook->list) return NULL;
  *link_to(hook->list, hook->number) = hook->next;
  hook->list = NULL;
  return hook;
}

void tn_hook_remove(tn_hook *hook) {
  tni_lock(TNI_LOCK_GRAPH);
  /* The handle's reference keeps this one from being the last. */
  if (unlink_hook(hook)) hook->references--;
  tni_unlock(TNI_LOCK_GRAPH);
  tn_hook_release(hook);
}

static void destroy_list(tni_history *history) {
  hook_list *list = (hook_list *)history;
  tn_hook *hook;
  do {
    tni_lock(TNI_LOCK_GRAPH);
    hook = unlink_hook(list->first);
    tni_unlock(TNI_LOCK_GRAPH);
    tn_hook_release(hook);
  } while (hook);
  tni_free(list);
}

static bool append(tni_history **hooks, tn_hook *hook) {
  hook_list *list = (hook_list *)*hooks;
  if (!list) {
    if (!(list = tni_allocate(sizeof *list))) return false;
    *list = (hook_list){.history = {1, destroy_list}};
    *hooks = &list->history;
  }
  hook->list = list;
  hook->number = ++list->added;
  *link_to(list, hook->number) = hook;
  return true;
}

static tn_error *add_hook(tn_tensor *tensor, const tn_hook_options *options, tn_hook **handle) {
  TNI_TRY(tni_check_given(tensor, "add_hook", "tensor"));
  if (!options->callback) return tni_fail(TN_ERROR_ARGUMENT, "add_hook: callback must not be NULL");
  if (!tni_is_tracked(tensor))
    return tni_fail(TN_ERROR_AUTOGRAD, "add_hook: %s does not require a gradient",
                    tni_describe(tensor).text);
  tni_edge edge;
  TNI_TRY(tni_edge_of(tensor, &edge));
  tn_hook *hook = tni_allocate(sizeof *hook);
  if (!hook) return tni_out_of_memory();
  *hook = (tn_hook){.references = handle ? 2 : 1, .options = *options};
  tni_lock(TNI_LOCK_GRAPH);
  bool added =
      append(edge.node ? &edge.node->outputs[edge.output].hooks : &tensor->tracking.hooks, hook);
  tni_unlock(TNI_LOCK_GRAPH);
  if (!added) {
    tni_free(hook);
    return tni_out_of_memory();
  }
  if (handle) *handle = hook;
  return NULL;
}

tn_status tn_tensor_add_hook(tn_tensor *tensor, const tn_hook_options *options, tn_hook **hook,
                             tn_error **error) {
  if (hook) *hook = NULL;
  tn_error *failure = tni_check_fields(options, TN_HOOK_FIELDS, "add_hook");
  if (!failure && (failure = add_hook(tensor, options, hook)) && options->deleter)
    options->deleter(options->context);
  return tni_report(failure, error);
}

static tn_error *check_replacement(const tni_invocation *invocation, const tn_tensor *given) {
  const tn_tensor *grad = invocation->shown.grads[0];
  if (given->spec.dtype != grad->spec.dtype || !tni_same_sizes(&given->spec, &grad->spec) ||
      tni_device_of(given) != tni_device_of(grad) || given->layout != grad->layout)
    return tni_fail(given->spec.dtype != grad->spec.dtype ? TN_ERROR_DTYPE : TN_ERROR_SHAPE,
                    "the gradient is %s on %s, but it gave %s on %s", tni_describe(grad).text,
                    tni_device_of(grad)->name, tni_describe(given).text,
                    tni_device_of(given)->name);
  if (invocation->shown.once && invocation->shown.recording)
    return tni_fail(TN_ERROR_AUTOGRAD, "what it gave cannot be differentiated, so create_graph "
                                       "cannot be used");
  return NULL;
}

static tn_error *run_hook(tni_context *context, const tn_hook *hook, tn_tensor **grad) {
  tn_tensor *given = NULL;
  tni_invocation invocation = {.shown = {.arg_count = 1,
                                         .result_count = 1,
                                         .grads = grad,
                                         .wanted = &(bool){true},
                                         .recording = context->grad},
                               .stage = TNI_IN_BACKWARD,
                               .unscoped = hook->options.unscoped,
                               .given = &given};
  tn_error *error =
      tni_run_callback(context, &invocation, hook->options.callback, hook->options.context);
  if (!error && given) error = check_replacement(&invocation, given);
  if (error || !given) {
    tn_release(given);
    return error;
  }
  tn_release(*grad);
  *grad = given;
  return NULL;
}

/* A hook may add and remove hooks, so each is looked up by its number. Those that are added now
 * wait for the next pass. */
tn_error *tni_run_hooks(tni_context *context, tni_history *hooks, const tni_spec *spec,
                        tn_tensor **grad) {
  hook_list *list = (hook_list *)hooks;
  for (uint64_t number = 1, last = 0;;) {
    tni_lock(TNI_LOCK_GRAPH);
    if (!last) last = list->added;
    tn_hook *hook = *link_to(list, number);
    if (hook && hook->number > last) hook = NULL;
    if (hook) tni_reference(&hook->references);
    tni_unlock(TNI_LOCK_GRAPH);
    if (!hook) return NULL;
    number = hook->number + 1;
    tn_error *error = tni_rename(context, grad, spec);
    if (!error) error = run_hook(context, hook, grad);
    tn_hook_release(hook);
    if (error) return tni_error_about("a hook", error);
  }
}
