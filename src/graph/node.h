/* The gradient graph. A node remembers one call: the entry, the arguments, and where the gradient
 * of each tensor among them goes. Edges point only to older nodes. */
#ifndef TENON_GRAPH_NODE_H
#define TENON_GRAPH_NODE_H

#include <tenon/callback.h>

#include "lang/entry.h"
#include "tensor/unpack.h"

/* A result of a node, or a leaf, or neither if no gradient is wanted. */
typedef struct tni_edge {
  struct tni_node *node;
  tn_tensor *leaf;
  int32_t output;
  uint32_t reshapings; /* of the leaf, when the edge was made */
} tni_edge;

/* An untracked alias, so that saving makes no cycle; or a hollow tensor if only facts are needed.
 */
typedef struct tni_saved {
  tn_tensor *tensor;
  uint64_t version;
  bool has_elements;
} tni_saved;

/* One for each tensor among the arguments, in order. */
typedef struct tni_input {
  tni_edge edge;
  tni_saved saved;
  int32_t param, item;
} tni_input;

typedef struct tni_output {
  tni_saved saved;
  tn_tensor *retainer; /* weak: the tensor whose grad is to be kept, if any */
  tni_history *hooks;  /* as a leaf's */
  const tni_device *device;
  /* Only a custom node has results like these. */
  bool is_constant;   /* no gradient flows through it */
  bool shares_memory; /* with a tensor whose history is another */
  tni_spec spec;
} tni_output;

/* What a node has in place of an entry, if tn_record made it; see tn_computation. */
typedef struct tni_custom {
  const char *name;
  tn_callback *backward;
  void *context;
  tn_deleter deleter;
  bool sparing, unscoped;
} tni_custom;

typedef struct tni_node {
  tni_history history;
  size_t bytes; /* of the block that holds it and its arrays */
  uint64_t age; /* later nodes have larger ones */
  struct tni_node *next_to_free;
  const tni_entry *entry;
  const tni_case *form;
  const tni_custom *custom;
  struct tni_region *region; /* which can make again what the node saved; see graph/region.h */
  int32_t place;             /* among the nodes of that region */
  tn_dtype common;           /* of a pointwise call */
  int32_t input_count, output_count;
  int32_t extra_count;         /* of a custom node's saved tensors, which follow its inputs */
  tni_uses elements, mentions; /* of the gradients that are wanted */
  tn_value *args;              /* with NULL in place of every tensor */
  tni_input *inputs;
  tni_output *outputs;
} tni_node;

static inline tni_node *tni_node_of(const tn_tensor *tensor) {
  return (tni_node *)tensor->tracking.history;
}

static inline const char *tni_node_name(const tni_node *node) {
  return node->custom ? node->custom->name : node->entry->name;
}

/* The node of which `tensor` is a result that shares memory, or NULL. */
static inline const tni_node *tni_sharing_node(const tn_tensor *tensor) {
  const tni_node *node = tni_node_of(tensor);
  return node && node->custom && node->outputs[tensor->tracking.output].shares_memory ? node : NULL;
}

/* A view is tracked as soon as its base is, as when a tracked value is written into it. */
static inline bool tni_is_tracked(const tn_tensor *tensor) {
  const tni_tracking *tracking = &tensor->tracking;
  return tracking->requires_grad ||
         (tracking->base && !tracking->untracked_view && tracking->base->tracking.requires_grad);
}

/* Whether gradients flow from the results of `form` to parameter `param`. */
bool tni_is_differentiable(const tni_entry *entry, const tni_case *form, int32_t param);

/* Records the arguments of a call, and saves what its gradients need of them. */
tn_error *tni_node_new(const tni_entry *entry, const tni_case *form, const tn_value *args,
                       int32_t output_count, tni_node **node);

/* A node with a copy of `custom`, and room that is all zeros. It takes over the context unless this
 * fails. */
tn_error *tni_custom_node_new(const tni_custom *custom, int32_t input_count, int32_t extra_count,
                              int32_t output_count, tni_node **node);

/* Gives a node its age, and its place in any open region, once it has all its edges. */
void tni_node_date(tni_node *node);

/* Records a result of the call, once it has been computed. */
tn_error *tni_node_describe_output(tni_node *node, int32_t index, const tn_tensor *result);

void tni_node_release(tni_node *node);

/* A new reference to a saved tensor, which messages call `name`. Given the `edge` that it had, it
 * gets back that place in the graph. Fails if it has been overwritten, or let go of. */
tn_error *tni_unpack_saved(const tni_saved *saved, const tni_edge *edge, const char *name,
                           tn_tensor **tensor);

/* Everything that a node may have saved: for its inputs, its extras and then its results. */
static inline int32_t tni_saved_count(const tni_node *node) {
  return node->input_count + node->extra_count + node->output_count;
}

static inline tni_saved *tni_saved_at(tni_node *node, int32_t index) {
  int32_t inputs = node->input_count + node->extra_count;
  return index < inputs ? &node->inputs[index].saved : &node->outputs[index - inputs].saved;
}

/* Both let go of the saved elements. After the first, the node's region can make them again; after
 * the second, a gradient that needs them is an error. */
void tni_node_hollow(tni_node *node);
void tni_node_forget(tni_node *node);

/* Whether a tn_grad_mode has gradients recorded on this thread. */
bool tni_grad_mode_is_on(int32_t mode);

/* Makes `tensor` result `output` of `node`, in place of its history so far. */
void tni_set_history(tn_tensor *tensor, tni_node *node, int32_t output);

/* Borrowed. A view's history is first brought up to date with writes to its base. */
tn_error *tni_edge_of(tn_tensor *tensor, tni_edge *edge);

/* These give an edge for a node to own. */
tn_error *tni_hold_edge(tn_tensor *tensor, tni_edge *edge);
tni_edge tni_share_edge(tni_edge edge);

#endif
