/* Gradients through views that are written to.
 *
 * A view starts with the history of the operator that made it. A write to any view is recorded on
 * the base, as "the base with this part replaced", and every view that then finds the storage's
 * version changed takes the history "this window on the base". Both are entries in ops/graph.ops.
 */
#ifndef TENON_GRAPH_VIEWS_H
#define TENON_GRAPH_VIEWS_H

#include "graph/node.h"

/* Notes that `view` was made from `source`, with gradients on or off. */
void tni_link_view(tn_tensor *view, tn_tensor *source, bool grad_enabled);

void tni_unlink_view(tn_tensor *view);

/* A view of a composite's own temporary, made with gradients off, is as good as a new tensor. */
static inline void tni_unlink_lone_view(tn_tensor *view) {
  if (view->tracking.untracked_view && view->references == 1 &&
      view->tracking.base->references == 1)
    tni_unlink_view(view);
}

tn_error *tni_refresh_view(tn_tensor *view);

/* Fails if the graph could not account for a write to `target` while gradients are on. `recorded`
 * says whether what is written depends on a tracked tensor. */
tn_error *tni_check_recordable(const tn_tensor *target, bool recorded);

/* Records that `target` has been overwritten with result `output` of `node`. */
tn_error *tni_record_write(tn_tensor *target, tni_node *node, int32_t output);

#endif
