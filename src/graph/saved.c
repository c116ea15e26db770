/* Getting back what a node saved. */
#include <inttypes.h>

#include "base/system.h"
#include "graph/node.h"
#include "tensor/overlap.h"

static tn_error *restore(const tni_saved *saved, tn_tensor *kept, const tni_edge *edge,
                         const char *name, tn_tensor **tensor) {
  uint64_t version = kept->storage->version;
  if (saved->has_elements && version != saved->version)
    return tni_fail(TN_ERROR_AUTOGRAD,
                    "%s %s was saved for the gradient, and has since been overwritten in place "
                    "(version %" PRIu64 ", saved at %" PRIu64 ")",
                    name, tni_describe(kept).text, version, saved->version);
  if (!edge || !saved->has_elements || !tni_is_inexact(kept->spec.dtype)) return NULL;
  if (edge->leaf && kept->storage->memory && !tni_same_elements(edge->leaf, kept))
    return tni_fail(TN_ERROR_AUTOGRAD, "%s was changed in place after it was saved", name);
  *tensor = tn_keep(edge->leaf);
  if (!edge->node) return NULL;
  TNI_TRY(tni_tensor_alias(kept, tensor));
  tni_set_history(*tensor, edge->node, edge->output);
  return NULL;
}

tn_error *tni_unpack_saved(const tni_saved *saved, const tni_edge *edge, const char *name,
                           tn_tensor **tensor) {
  /* A pass on another thread may be letting go of it. */
  tni_lock(TNI_LOCK_GRAPH);
  tn_tensor *kept = tn_keep(saved->tensor);
  tni_unlock(TNI_LOCK_GRAPH);
  *tensor = NULL;
  if (!kept)
    return tni_fail(TN_ERROR_AUTOGRAD,
                    "%s was freed by an earlier backward pass; give that one retain_graph", name);
  tn_error *error = restore(saved, kept, edge, name, tensor);
  if (error || *tensor)
    tn_release(kept);
  else
    *tensor = kept;
  return error;
}
