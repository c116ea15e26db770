/* A graph of MXNet's, checked, in the order in which it runs, and bound to entries. All its memory
 * is an arena's, and its texts are those of the JSON that it was read from. */
#ifndef TENON_MXNET_GRAPH_H
#define TENON_MXNET_GRAPH_H

#include "base/table.h"
#include "mxnet/binding.h"

enum { TNI_MX_NOWHERE = -1, TNI_MX_MOST_OUTPUTS = 1 << 16 };

typedef enum tni_mx_kind {
  TNI_MX_BROKEN, /* there is a problem with it */
  TNI_MX_VARIABLE,
  TNI_MX_CALL,
  TNI_MX_FIRST_INPUT, /* which it passes on */
  TNI_MX_SUBGRAPH,
  TNI_MX_COND,
  TNI_MX_FOREACH,
  TNI_MX_WHILE_LOOP
} tni_mx_kind;

typedef struct tni_mx_edge {
  struct tni_mx_node *node;
  int32_t output;
} tni_mx_edge;

typedef struct tni_mx_node {
  json_t *json;
  const char *name;          /* outside subgraphs, no other node has it */
  const char *operator_name; /* NULL for a variable */
  struct tni_mx_node *same;  /* an earlier variable of that name, which stands for it */
  tni_mx_kind kind;
  int32_t position; /* in the order, or negative */
  int32_t input_count;
  tni_mx_edge *inputs;
  int32_t width, first_slot; /* its outputs, as far as they are used */
  bool is_needed;            /* for more than the label of a loss layer */

  tn_tensor *weight; /* of a variable that is no input; borrowed */
  bool is_state;     /* it is auxiliary: something writes to it */

  tni_mx_binding binding;
  int32_t label;      /* the input that only the gradient reads, or TNI_MX_NOWHERE */
  int32_t open_shape; /* the parameter in which 0 is a size to be inferred, or TNI_NO_PARAM */
  struct tni_mx_control *control;
  struct tni_mx_shortcut *shortcut;
} tni_mx_node;

typedef struct tni_mx_graph {
  json_t *json;
  const tni_mx_node *owner; /* of a subgraph */
  tni_mx_node *nodes;       /* as in the file */
  tni_mx_node **order;      /* those that the heads depend on, depth first, as MXNet lists them */
  tni_mx_node **variables;  /* likewise */
  tni_mx_edge *heads;
  int32_t *uses; /* of each slot, by nodes and heads */
  int32_t node_count, order_count, variable_count, head_count, slot_count, most_inputs;
} tni_mx_graph;

/* What reading a graph and its subgraphs shares. */
typedef struct tni_mx_reader {
  tni_arena *arena;
  tni_mx_problems problems;
  int32_t version; /* of the writer, as 10901 for 1.9.1 */
  bool has_numpy_shapes;
  bool has_open_sizes; /* some node has an `open_shape` */
  int32_t depth;
  int64_t slots;
} tni_mx_reader;

/* Reading has two steps, between which the heads are chosen. The first changes `graph->json` to the
 * latest form, and lists its nodes. Either returns whether it is worth going on. */
bool tni_mx_list_nodes(tni_mx_reader *reader, tni_mx_graph *graph);
bool tni_mx_link_nodes(tni_mx_reader *reader, tni_mx_graph *graph);

/* Gives the graph the heads that its file has. */
bool tni_mx_read_heads(tni_mx_reader *reader, tni_mx_graph *graph);

/* The parts of those steps that have files of their own. */
bool tni_mx_upgrade(json_t *nodes, int32_t version);
void tni_mx_borrow_shapes(tni_mx_reader *reader, json_t *nodes);
void tni_mx_resolve(tni_mx_reader *reader, tni_mx_node *node);

/* Makes `node` the subject of the next problems. */
void tni_mx_turn_to_node(tni_mx_reader *reader, const tni_mx_graph *graph, const tni_mx_node *node);

static inline int32_t tni_mx_slot(tni_mx_edge edge) {
  return edge.node->first_slot + edge.output;
}

static inline json_t *tni_mx_attributes(const tni_mx_node *node) {
  return json_object_get(node->json, "attrs");
}

/* NULL if it has none. */
static inline const char *tni_mx_attribute(const tni_mx_node *node, const char *key) {
  return json_string_value(json_object_get(tni_mx_attributes(node), key));
}

#endif
