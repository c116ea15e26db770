#include "graph/node.h"

#include <string.h>

#include "base/pool.h"
#include "base/system.h"
#include "graph/region.h"
#include "graph/views.h"

static _Atomic uint64_t nodes_made;

bool tni_is_differentiable(const tni_entry *entry, const tni_case *form, int32_t param) {
  if (form->constant || entry->params[param].flags & TNI_IS_MASK) return false;
  const tni_expr *gradient = form->gradients ? form->gradients[param].expr : NULL;
  return !gradient || gradient->types != TNI_TYPE_NONE;
}

static void free_node(tni_node *node) {
  if (node->region) tni_region_leave(node);
  const tni_input *end = node->inputs + node->input_count + node->extra_count;
  for (const tni_input *input = node->inputs; input < end; input++) {
    if (input->edge.node) tni_node_release(input->edge.node);
    if (input->edge.leaf) tn_release(input->edge.leaf);
    if (input->saved.tensor) tn_release(input->saved.tensor);
  }
  for (int32_t i = 0; i < node->output_count; i++) {
    tn_release(node->outputs[i].saved.tensor);
    tni_history_release(node->outputs[i].hooks);
  }
  if (node->custom && node->custom->deleter) node->custom->deleter(node->custom->context);
  tni_pool_give(tni_pool(), node, node->bytes);
}

/* A long chain of nodes would overflow the stack if each freed the next, so they queue instead. */
static void destroy(tni_history *history) {
  static _Thread_local struct queue {
    tni_node *first;
    bool draining;
  } own;
  struct queue *queue = tni_once(&own);
  tni_node *node = (tni_node *)history;
  node->next_to_free = queue->first;
  queue->first = node;
  if (queue->draining) return;
  queue->draining = true;
  while ((node = queue->first)) {
    queue->first = node->next_to_free;
    free_node(node);
  }
  queue->draining = false;
}

void tni_node_release(tni_node *node) {
  if (node && tni_unreference(&node->history.references)) destroy(&node->history);
}

static void forget(tni_saved *saved) {
  if (!saved->has_elements) return;
  tni_lock(TNI_LOCK_GRAPH);
  tn_tensor *tensor = saved->tensor;
  saved->tensor = NULL;
  tni_unlock(TNI_LOCK_GRAPH);
  tn_release(tensor);
}

void tni_node_hollow(tni_node *node) {
  for (int32_t i = 0; i < tni_saved_count(node); i++)
    forget(tni_saved_at(node, i));
}

void tni_node_forget(tni_node *node) {
  if (node->region) tni_region_leave(node);
  tni_node_hollow(node);
}

static inline tn_error *save(const tni_node *node, tni_uses use, const tn_tensor *tensor,
                             tni_saved *saved) {
  if (!(node->mentions & use)) return NULL;
  saved->has_elements = (node->elements & use) != 0;
  saved->version = tensor->storage->version;
  return (saved->has_elements ? tni_tensor_alias : tni_tensor_hollow)(tensor, &saved->tensor);
}

/* The bytes that `value` points to, which a node must copy. */
static size_t borrowed_bytes(tn_value value) {
  if (value.tag == TN_TAG_STRING) return strlen(value.string) + 1;
  return tni_is_list(value) ? (size_t)value.count * sizeof(int64_t) : 0;
}

static size_t aligned(size_t bytes) {
  return (bytes + 7) & ~(size_t)7;
}

/* Without inputs or arguments yet, in a block of `bytes`. NULL if there is no memory. */
static inline tni_node *start_node(size_t bytes, int32_t output_count) {
  static const tni_node empty = {.history = {1, destroy}};
  tni_node *node = tni_pool_take(tni_pool(), bytes);
  if (!node) return NULL;
  memcpy(node, &empty, sizeof empty);
  node->bytes = bytes;
  node->output_count = output_count;
  node->inputs = (tni_input *)(node + 1);
  return node;
}

/* One block holds the node and all its arrays. */
static tni_node *allocate(const tni_entry *entry, const tn_value *args, int32_t output_count) {
  size_t inputs = 0;
  size_t borrowed = 0;
  for (int32_t i = 0; i < entry->param_count; i++) {
    inputs += args[i].tag == TN_TAG_TENSOR;
    if (args[i].tag < TN_TAG_STRING) continue;
    inputs += (size_t)tni_tensors_in(&args[i]).count;
    borrowed += aligned(borrowed_bytes(args[i]));
  }
  size_t bytes = sizeof(tni_node) + inputs * sizeof(tni_input) +
                 (size_t)output_count * sizeof(tni_output) +
                 (size_t)entry->param_count * sizeof(tn_value) + borrowed;
  tni_node *node = start_node(bytes, output_count);
  if (!node) return NULL;
  node->entry = entry;
  node->outputs = (tni_output *)(node->inputs + inputs);
  node->args = (tn_value *)(node->outputs + output_count);
  for (tni_output *output = node->outputs; output < node->outputs + output_count; output++) {
    memset(output, 0, offsetof(tni_output, spec.names));
  }
  char *room = (char *)(node->args + entry->param_count);
  for (int32_t i = 0; i < entry->param_count; i++) {
    tn_value *kept = &node->args[i];
    *kept = args[i].tag == TN_TAG_TENSOR ? (tn_value){.tag = TN_TAG_TENSOR} : args[i];
    if (args[i].tag < TN_TAG_STRING) continue;
    size_t length = borrowed_bytes(args[i]);
    if (kept->tag == TN_TAG_GENERATOR) *kept = tn_value_generator(NULL);
    if (!length) continue;
    kept->string =
        kept->tag == TN_TAG_TENSORS ? memset(room, 0, length) : memcpy(room, kept->string, length);
    room += aligned(length);
  }
  return node;
}

static tn_error *link_inputs(tni_node *node, const tn_value *args) {
  const tni_case *form = node->form;
  for (int32_t param = 0; param < node->entry->param_count; param++) {
    tn_tensors tensors = tni_tensors_in(&args[param]);
    for (int32_t item = 0; item < tensors.count; item++) {
      tni_input *input = &node->inputs[node->input_count++];
      *input = (tni_input){.param = param, .item = item};
      if (!tni_is_tracked(tensors.data[item]) ||
          (!form->constant && !tni_is_differentiable(node->entry, form, param)))
        continue;
      TNI_TRY(tni_hold_edge(tensors.data[item], &input->edge));
      if (!form->gradients) continue;
      node->elements |= form->gradients[param].elements;
      node->mentions |= form->gradients[param].mentions;
    }
  }
  if (!node->mentions) return NULL;
  for (tni_input *input = node->inputs; input < node->inputs + node->input_count; input++) {
    const tn_value *arg = &args[input->param];
    const tn_tensor *tensor = arg->tag == TN_TAG_TENSORS ? arg->tensors[input->item] : arg->tensor;
    TNI_TRY(save(node, TNI_USES_PARAM(input->param), tensor, &input->saved));
  }
  return NULL;
}

tn_error *tni_node_new(const tni_entry *entry, const tni_case *form, const tn_value *args,
                       int32_t output_count, tni_node **node) {
  tni_node *made = allocate(entry, args, output_count);
  if (!made) return tni_out_of_memory();
  made->form = form;
  tn_error *error = link_inputs(made, args);
  tni_node_date(made);
  if (error)
    tni_node_release(made);
  else
    *node = made;
  return error;
}

tn_error *tni_custom_node_new(const tni_custom *custom, int32_t input_count, int32_t extra_count,
                              int32_t output_count, tni_node **node) {
  size_t inputs = (size_t)input_count + (size_t)extra_count;
  size_t length = strlen(custom->name) + 1;
  size_t arrays = inputs * sizeof(tni_input) + (size_t)output_count * sizeof(tni_output);
  tni_node *made = *node =
      start_node(sizeof(tni_node) + arrays + sizeof(tni_custom) + length, output_count);
  if (!made) return tni_out_of_memory();
  memset(made + 1, 0, arrays);
  made->input_count = input_count;
  made->extra_count = extra_count;
  made->outputs = (tni_output *)(made->inputs + inputs);
  tni_custom *copy = (tni_custom *)(made->outputs + output_count);
  *copy = *custom;
  copy->name = memcpy(copy + 1, custom->name, length);
  made->custom = copy;
  return NULL;
}

void tni_node_date(tni_node *node) {
  node->age = atomic_fetch_add_explicit(&nodes_made, 1, memory_order_relaxed);
  tni_region_join(node);
}

tn_error *tni_node_describe_output(tni_node *node, int32_t index, const tn_tensor *result) {
  tni_output *output = &node->outputs[index];
  output->spec = result->spec;
  output->device = tni_device_of(result);
  int32_t named = node->entry->result_count > 1 ? index : 0;
  return save(node, TNI_USES_RESULT(named), result, &output->saved);
}

void tni_set_history(tn_tensor *tensor, tni_node *node, int32_t output) {
  tni_tracking *tracking = &tensor->tracking;
  tni_node *old = tni_node_of(tensor);
  tni_reference(&node->history.references);
  tracking->history = &node->history;
  tracking->output = output;
  tracking->requires_grad = true;
  tracking->view_version = tensor->storage->version;
  if (tracking->retained) {
    *tracking->retained = NULL;
    tracking->retained = &node->outputs[output].retainer;
    *tracking->retained = tensor;
  }
  tni_node_release(old);
}

tn_error *tni_edge_of(tn_tensor *tensor, tni_edge *edge) {
  if (tensor->tracking.base) TNI_TRY(tni_refresh_view(tensor));
  tni_node *node = tni_node_of(tensor);
  if (tni_sharing_node(tensor) && tensor->tracking.view_version != tensor->storage->version)
    return tni_fail(TN_ERROR_AUTOGRAD,
                    "%s, from %s, shares its memory with another tensor, and that memory has since "
                    "been overwritten in place; clone it first",
                    tni_describe(tensor).text, tni_node_name(node));
  *edge = (tni_edge){node, node || !tensor->tracking.requires_grad ? NULL : tensor,
                     tensor->tracking.output, tensor->tracking.reshapings};
  return NULL;
}

tni_edge tni_share_edge(tni_edge edge) {
  if (edge.node) tni_reference(&edge.node->history.references);
  tn_keep(edge.leaf);
  return edge;
}

tn_error *tni_hold_edge(tn_tensor *tensor, tni_edge *edge) {
  TNI_TRY(tni_edge_of(tensor, edge));
  tni_share_edge(*edge);
  return NULL;
}
