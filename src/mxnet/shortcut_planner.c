/* Finding the shortcuts of a graph. */
#include <string.h>

#include "mxnet/shortcuts.h"

typedef struct planner {
  const tni_mx_graph *graph;
  tni_arena *arena;
  tni_mx_node **readers; /* for each slot, a node whose first input it is */
  tni_mx_shortcut *done_earlier;
  bool folds;
} planner;

static tn_value argument(const tni_mx_node *node, const char *name) {
  return tni_mx_argument(&node->binding, name);
}

static bool has_weights(const tni_mx_node *node, int32_t count) {
  for (int32_t i = 1; i < node->input_count; i++)
    if (!node->inputs[i].node->weight) return false;
  return node->input_count == 1 + count;
}

static bool is_norm(const planner *planner, const tni_mx_node *node) {
  const tni_mx_binding *binding = &node->binding;
  return planner->folds &&
         (tni_mx_is(binding, "BatchNorm") || tni_mx_is(binding, "BatchNorm_v1")) &&
         has_weights(node, 4) && node->width == 1 && !argument(node, "output_mean_var").integer;
}

/* Whether it is one whose channels are along axis 1. */
static bool is_layer(const tni_mx_node *node) {
  if (tni_mx_is(&node->binding, "FullyConnected")) return argument(node, "flatten").integer;
  if (!tni_mx_is(&node->binding, "Convolution")) return false;
  tn_value layout = argument(node, "layout");
  return layout.tag != TN_TAG_STRING || strncmp(layout.string, "NC", 2) == 0;
}

static bool find_bounds(const tni_mx_node *node, tni_mx_shortcut *shortcut) {
  const tni_mx_binding *binding = &node->binding;
  double low = 0;
  double high = INFINITY;
  if (tni_mx_is(binding, "clip")) {
    low = tni_real_part(argument(node, "a_min"));
    high = tni_real_part(argument(node, "a_max"));
  } else if (tni_mx_is(binding, "Activation")
                 ? strcmp(argument(node, "act_type").string, "relu") != 0
                 : !tni_mx_is(binding, "relu")) {
    return false;
  }
  if (!(low <= high)) return false;
  shortcut->low = low;
  shortcut->high = high;
  return true;
}

static tni_mx_node *only_reader(const planner *planner, const tni_mx_node *node) {
  return planner->graph->uses[node->first_slot] == 1 ? planner->readers[node->first_slot] : NULL;
}

static bool can_fold(const planner *planner, const tni_mx_node *layer, const tni_mx_node *next) {
  if (!next || !is_norm(planner, next)) return false;
  tn_value axis = argument(next, "axis");
  return has_weights(layer, argument(layer, "no_bias").integer ? 1 : 2) &&
         (axis.tag == TN_TAG_NONE || axis.integer == 1);
}

static bool find_sliding(const tni_mx_node *node, tn_value *sliding) {
  static const char *const names[] = {"stride", "pad", "dilate"};
  static const int64_t defaults[] = {1, 0, 1};
  if (!tni_mx_is(&node->binding, "Convolution") || argument(node, "kernel").count != 2 ||
      !has_weights(node, argument(node, "no_bias").integer ? 1 : 2))
    return false;
  tn_value layout = argument(node, "layout");
  for (int i = 0; i < 3; i++) {
    sliding[i] = argument(node, names[i]);
    if (!sliding[i].count)
      sliding[i] = tn_value_ints(&defaults[i], 1);
    else if (sliding[i].count != 2)
      return false;
  }
  sliding[3] = argument(node, "num_group");
  return layout.tag != TN_TAG_STRING || strcmp(layout.string, "NCHW") == 0;
}

static bool is_all(tn_value list, int64_t number) {
  return list.ints[0] == number && list.ints[list.count - 1] == number;
}

static bool has_one_tap(const tni_mx_node *node, const tn_value *sliding) {
  return is_all(argument(node, "kernel"), 1) && is_all(sliding[0], 1) && is_all(sliding[1], 0) &&
         is_all(sliding[2], 1) && sliding[3].integer == 1;
}

/* Returns whether there is one. */
static bool choose(const planner *planner, const tni_mx_node *node, tni_mx_shortcut *shortcut) {
  tni_mx_node *next = only_reader(planner, node);
  if (find_bounds(node, shortcut)) {
    shortcut->route = TNI_MX_CLAMP;
    return true;
  }
  if (is_layer(node)) {
    shortcut->route = TNI_MX_LAYER;
    shortcut->folding.layer = node;
    shortcut->is_planar = find_sliding(node, shortcut->sliding);
    shortcut->folding.wants_panels =
        planner->folds && shortcut->is_planar && has_one_tap(node, shortcut->sliding);
    if (can_fold(planner, node, next)) {
      shortcut->folding.norm = shortcut->followers[TNI_MX_NORM_FOLLOWER] = next;
      next = only_reader(planner, next);
    }
  } else if (is_norm(planner, node)) {
    shortcut->route = TNI_MX_NORMALISE;
    shortcut->folding.norm = node;
  } else if (tni_mx_is(&node->binding, "elemwise_add") ||
             tni_mx_is(&node->binding, "broadcast_add")) {
    shortcut->route = TNI_MX_ADD;
  } else {
    return false;
  }
  if (next && find_bounds(next, shortcut)) {
    shortcut->followers[TNI_MX_CLAMP_FOLLOWER] = next;
    next = only_reader(planner, next);
  }
  shortcut->next = next;
  return true;
}

static bool plan(const planner *planner, tni_mx_node *node) {
  tni_mx_shortcut shortcut = {.low = -INFINITY, .high = INFINITY};
  if (node->kind != TNI_MX_CALL || node->shortcut || !choose(planner, node, &shortcut)) return true;
  if (!(node->shortcut = tni_arena_take(planner->arena, sizeof shortcut))) return false;
  memcpy(node->shortcut, &shortcut, sizeof shortcut);
  if (planner->folds && shortcut.is_planar && !shortcut.folding.wants_panels)
    node->shortcut->folding.sliding = node->shortcut->sliding;
  for (int i = 0; i < TNI_MX_FOLLOWERS; i++)
    if (shortcut.followers[i]) shortcut.followers[i]->shortcut = planner->done_earlier;
  return true;
}

bool tni_mx_plan_shortcuts(tni_mx_graph *graph, tni_arena *arena, bool folds) {
  tni_mx_node **readers = tni_arena_take(arena, (size_t)graph->slot_count * sizeof(tni_mx_node *));
  tni_mx_shortcut *done_earlier = tni_arena_take(arena, sizeof *done_earlier);
  if (!readers || !done_earlier) return false;
  done_earlier->route = TNI_MX_DONE_EARLIER;
  for (int32_t i = 0; i < graph->order_count; i++)
    if (graph->order[i]->input_count)
      readers[tni_mx_slot(graph->order[i]->inputs[0])] = graph->order[i];
  for (int32_t i = 0; i < graph->order_count; i++)
    if (!plan(&(planner){graph, arena, readers, done_earlier, folds}, graph->order[i]))
      return false;
  return true;
}

void tni_mx_free_shortcuts(tni_mx_graph *graph) {
  for (int32_t i = 0; i < graph->order_count; i++)
    if (graph->order[i]->shortcut) tni_mx_forget_folding(&graph->order[i]->shortcut->folding);
}
