#include "graph/views.h"

#include "base/system.h"
#include "generated/entries.h"

void tni_link_view(tn_tensor *view, tn_tensor *source, bool grad_enabled) {
  tni_tracking *tracking = &view->tracking;
  tracking->base = tn_keep(source->tracking.base ? source->tracking.base : source);
  tracking->untracked_view = !grad_enabled || source->tracking.untracked_view;
}

void tni_unlink_view(tn_tensor *view) {
  tn_release(view->tracking.base);
  view->tracking.base = NULL;
  view->tracking.untracked_view = false;
}

/* Gives `result` the history of a call that is never run. */
static tn_error *pretend(const tni_entry *entry, const tn_value *args, tn_tensor *result) {
  tni_node *node;
  TNI_TRY(tni_node_new(entry, &entry->cases[0], args, 1, &node));
  tn_error *error = tni_node_describe_output(node, 0, result);
  if (!error) tni_set_history(result, node, 0);
  tni_node_release(node);
  return error;
}

/* Threads that only read a view may get here together. The old history is let go of outside the
 * lock, since that can run a caller's deleter. */
tn_error *tni_refresh_view(tn_tensor *view) {
  const tni_tracking *tracking = &view->tracking;
  tn_tensor *base = tracking->base;
  if (tracking->untracked_view || !base->tracking.requires_grad || base->storage != view->storage)
    return NULL;
  const tn_value args[] = {tn_value_tensor(base), tn_value_ints(view->spec.sizes, view->spec.rank),
                           tn_value_ints(view->strides, view->spec.rank),
                           tn_value_int(view->offset), tn_value_dtype(view->spec.dtype)};
  tni_lock(TNI_LOCK_GRAPH);
  tni_node *old = tni_node_of(view);
  if (old) tni_reference(&old->history.references);
  bool stale = !old || tracking->view_version != view->storage->version;
  tn_error *error = stale ? pretend(&tni_entry_window, args, view) : NULL;
  tni_unlock(TNI_LOCK_GRAPH);
  tni_node_release(old);
  return error;
}

tn_error *tni_check_recordable(const tn_tensor *target, bool recorded) {
  const tni_tracking *tracking = &target->tracking;
  const tni_tracking *root = tracking->base ? &tracking->base->tracking : tracking;
  if (tracking->untracked_view && (recorded || root->requires_grad))
    return tni_fail(
        TN_ERROR_AUTOGRAD,
        "cannot write to %s with gradients on: it is a view that was made with them off",
        tni_describe(target).text);
  if (root->requires_grad && !root->history)
    return tni_fail(
        TN_ERROR_AUTOGRAD,
        "cannot write to %s, %sa leaf that requires a gradient; turn gradients off first",
        tni_describe(target).text, tracking->base ? "a view of " : "");
  const tni_node *sharing = tni_sharing_node(tracking->base ? tracking->base : target);
  if (sharing)
    return tni_fail(TN_ERROR_AUTOGRAD,
                    "cannot write to %s with gradients on: it comes from %s, and shares its memory "
                    "with another tensor; clone it first",
                    tni_describe(target).text, tni_node_name(sharing));
  return NULL;
}

tn_error *tni_record_write(tn_tensor *target, tni_node *node, int32_t output) {
  tni_set_history(target, node, output);
  tn_tensor *base = target->tracking.base;
  if (!base || base->storage != target->storage) return NULL;
  return pretend(&tni_entry_overwritten,
                 (tn_value[]){tn_value_tensor(base), tn_value_tensor(target)}, base);
}
