/* The nodes and edges of a graph, and their order. */
#include "mxnet/graph.h"

#include <string.h>

enum { UNSEEN = -1, ON_PATH = -2, MOST_NODES = 1 << 20, MOST_SLOTS = 1 << 24, LONGEST_CYCLE = 6 };

typedef struct visit {
  tni_mx_node *node;
  int32_t next; /* input */
} visit;

void tni_mx_turn_to_node(tni_mx_reader *reader, const tni_mx_graph *graph,
                         const tni_mx_node *node) {
  const char *owner = graph->owner ? graph->owner->name : NULL;
  const char *kind = node->operator_name ? node->operator_name : "variable";
  if (node->name)
    tni_mx_turn_to(&reader->problems, "node '%.100s' (%.50s)%s%.80s%s", node->name, kind,
                   owner ? " in '" : "", owner ? owner : "", owner ? "'" : "");
  else
    tni_mx_turn_to(&reader->problems, "node %d", (int)(node - graph->nodes));
}

bool tni_mx_list_nodes(tni_mx_reader *reader, tni_mx_graph *graph) {
  tni_mx_problems *problems = &reader->problems;
  json_t *nodes = json_object_get(graph->json, "nodes");
  if (!json_array_size(nodes) || json_array_size(nodes) > MOST_NODES) {
    tni_mx_complain(problems, "a graph must have a list \"nodes\" of 1 to %d items", MOST_NODES);
    return false;
  }
  problems->lacks_memory |= !tni_mx_upgrade(nodes, reader->version);
  if (!reader->has_numpy_shapes && !problems->lacks_memory) tni_mx_borrow_shapes(reader, nodes);
  size_t count = json_array_size(nodes);
  graph->nodes = tni_mx_take(problems, reader->arena, count, sizeof *graph->nodes);
  if (problems->lacks_memory) return false;
  graph->node_count = (int32_t)count;
  for (size_t i = 0; i < count; i++) {
    json_t *json = json_array_get(nodes, i);
    const char *name = json_string_value(json_object_get(json, "name"));
    const char *op = json_string_value(json_object_get(json, "op"));
    bool is_variable = name && op && strcmp(op, "null") == 0;
    graph->nodes[i] = (tni_mx_node){.json = json,
                                    .name = op ? name : NULL,
                                    .operator_name = is_variable ? NULL : op,
                                    .kind = is_variable ? TNI_MX_VARIABLE : TNI_MX_BROKEN,
                                    .position = UNSEEN,
                                    .width = 1,
                                    .label = TNI_MX_NOWHERE,
                                    .open_shape = TNI_NO_PARAM};
  }
  return true;
}

/* An edge is a node, one of its outputs, and since 0.9 a count of writes that does not matter.
 * After a problem, it has no node. */
static tni_mx_edge read_edge(tni_mx_problems *problems, const tni_mx_graph *graph, json_t *list,
                             size_t index, const char *what) {
  json_t *json = json_array_get(list, index);
  json_int_t from = json_integer_value(json_array_get(json, 0));
  json_int_t output = json_integer_value(json_array_get(json, 1));
  if (json_array_size(json) > 3 || !json_is_integer(json_array_get(json, 0)) ||
      !json_is_integer(json_array_get(json, 1)))
    tni_mx_complain(problems, "%s %zu is not a list of two or three integers", what, index);
  else if (from < 0 || from >= graph->node_count)
    tni_mx_complain(problems, "%s %zu refers to node %lld, but there are only %d", what, index,
                    from, graph->node_count);
  else if (output < 0 ||
           output >= (graph->nodes[from].kind == TNI_MX_VARIABLE ? 1 : TNI_MX_MOST_OUTPUTS))
    tni_mx_complain(problems, "%s %zu refers to output %lld of node %lld, which has none such",
                    what, index, output, from);
  else
    return (tni_mx_edge){graph->nodes[from].same ? graph->nodes[from].same : &graph->nodes[from],
                         (int32_t)output};
  return (tni_mx_edge){0};
}

static tni_mx_edge *read_edges(tni_mx_reader *reader, const tni_mx_graph *graph, json_t *list,
                               const char *what, int32_t *count) {
  size_t size = json_array_size(list);
  tni_mx_edge *edges = tni_mx_take(&reader->problems, reader->arena, size, sizeof *edges);
  *count = edges ? (int32_t)size : 0;
  for (size_t i = 0; edges && i < size; i++)
    edges[i] = read_edge(&reader->problems, graph, list, i, what);
  return edges;
}

bool tni_mx_read_heads(tni_mx_reader *reader, tni_mx_graph *graph) {
  json_t *heads = json_object_get(graph->json, "heads");
  if (json_array_size(heads))
    graph->heads = read_edges(reader, graph, heads, "head", &graph->head_count);
  else
    tni_mx_complain(&reader->problems, "a graph must have its outputs in a list \"heads\"");
  return graph->heads;
}

static visit enter(tni_mx_reader *reader, const tni_mx_graph *graph, tni_mx_node *node) {
  node->position = ON_PATH;
  json_t *inputs = json_object_get(node->json, "inputs");
  tni_mx_turn_to_node(reader, graph, node);
  if (!node->name || (inputs && !json_is_array(inputs)))
    tni_mx_complain(&reader->problems, "it must have the texts \"op\" and \"name\", and a list "
                                       "\"inputs\"");
  else if (node->operator_name)
    node->inputs = read_edges(reader, graph, inputs, "input", &node->input_count);
  else if (json_array_size(inputs))
    tni_mx_complain(&reader->problems, "a variable cannot have inputs");
  return (visit){node, 0};
}

/* The last node of `path` has `start` as an input. */
static void report_cycle(tni_mx_reader *reader, const tni_mx_graph *graph, const visit *path,
                         int32_t length, const tni_mx_node *start) {
  tni_phrase between;
  tni_text text = tni_text_in(between.text, sizeof between.text);
  for (int32_t shown = 0; path[--length].node != start && shown <= LONGEST_CYCLE; shown++)
    tni_text_add(&text, shown < LONGEST_CYCLE ? "'%.30s' -> " : "... -> ", path[length].node->name);
  tni_mx_turn_to_node(reader, graph, start);
  tni_mx_complain(&reader->problems, "it is in a cycle: '%.30s' -> %s'%.30s'", start->name,
                  between.text, start->name);
}

static void visit_from(tni_mx_reader *reader, tni_mx_graph *graph, visit *path, tni_mx_node *head) {
  int32_t length = 0;
  path[length++] = enter(reader, graph, head);
  while (length) {
    visit *last = &path[length - 1];
    if (last->next < last->node->input_count) {
      tni_mx_node *source = last->node->inputs[last->next++].node;
      if (source && source->position == ON_PATH) report_cycle(reader, graph, path, length, source);
      if (source && source->position == UNSEEN) path[length++] = enter(reader, graph, source);
      continue;
    }
    last->node->position = graph->order_count;
    graph->order[graph->order_count++] = last->node;
    if (last->node->kind == TNI_MX_VARIABLE) graph->variables[graph->variable_count++] = last->node;
    length--;
  }
}

static void widen(const tni_mx_edge *edges, int32_t count) {
  for (const tni_mx_edge *edge = edges; count-- > 0; edge++)
    if (edge->node && edge->output >= edge->node->width) edge->node->width = edge->output + 1;
}

static void count_uses(tni_mx_graph *graph, const tni_mx_edge *edges, int32_t count) {
  for (int32_t i = 0; i < count; i++)
    graph->uses[tni_mx_slot(edges[i])]++;
}

static bool assign_slots(tni_mx_reader *reader, tni_mx_graph *graph) {
  for (int32_t i = 0; i < graph->order_count; i++) {
    tni_mx_node *node = graph->order[i];
    if ((reader->slots += node->width) > MOST_SLOTS) {
      tni_mx_turn_to_node(reader, graph, node);
      tni_mx_complain(&reader->problems, "the nodes have over %d outputs in all", MOST_SLOTS);
      return false;
    }
    node->first_slot = graph->slot_count;
    graph->slot_count += node->width;
    if (node->input_count > graph->most_inputs) graph->most_inputs = node->input_count;
  }
  graph->uses =
      tni_mx_take(&reader->problems, reader->arena, (size_t)graph->slot_count, sizeof *graph->uses);
  if (!graph->uses) return false;
  count_uses(graph, graph->heads, graph->head_count);
  for (int32_t i = 0; i < graph->order_count; i++)
    count_uses(graph, graph->order[i]->inputs, graph->order[i]->input_count);
  return true;
}

static void mark_needed(tni_mx_graph *graph) {
  for (int32_t i = 0; i < graph->head_count; i++)
    if (graph->heads[i].node) graph->heads[i].node->is_needed = true;
  for (int32_t i = graph->order_count; i-- > 0;) {
    const tni_mx_node *node = graph->order[i];
    for (int32_t input = 0; node->is_needed && input < node->input_count; input++)
      if (input != node->label && node->inputs[input].node)
        node->inputs[input].node->is_needed = true;
  }
}

bool tni_mx_link_nodes(tni_mx_reader *reader, tni_mx_graph *graph) {
  tni_mx_problems *problems = &reader->problems;
  size_t count = (size_t)graph->node_count;
  visit *path = tni_mx_take(problems, reader->arena, count, sizeof *path);
  graph->order = tni_mx_take(problems, reader->arena, count, sizeof(tni_mx_node *));
  graph->variables = tni_mx_take(problems, reader->arena, count, sizeof(tni_mx_node *));
  if (problems->lacks_memory) return false;
  for (int32_t i = 0; i < graph->head_count; i++)
    if (graph->heads[i].node && graph->heads[i].node->position == UNSEEN)
      visit_from(reader, graph, path, graph->heads[i].node);
  widen(graph->heads, graph->head_count);
  for (int32_t i = 0; i < graph->order_count; i++)
    widen(graph->order[i]->inputs, graph->order[i]->input_count);
  for (int32_t i = 0; i < graph->order_count && !problems->lacks_memory; i++) {
    if (!graph->order[i]->inputs) continue;
    tni_mx_turn_to_node(reader, graph, graph->order[i]);
    tni_mx_resolve(reader, graph->order[i]);
  }
  mark_needed(graph);
  if (tni_mx_is_sound(problems)) assign_slots(reader, graph);
  return !problems->lacks_memory;
}
