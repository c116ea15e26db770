/* Finding what does the work of a node. */
#include <string.h>

#include "base/memory.h"
#include "mxnet/control.h"

/* The operators of MXNet's engine, which no entry stands for. */
static const struct {
  const char *name;
  tni_mx_kind kind;
} plumbing[] = {
    {"_CrossDeviceCopy", TNI_MX_FIRST_INPUT},
    {"_identity_with_attr_like_rhs", TNI_MX_FIRST_INPUT},
    {"_CachedOp", TNI_MX_SUBGRAPH},
    {"_FusedOp", TNI_MX_SUBGRAPH},
    {"_sg_mkldnn_conv", TNI_MX_SUBGRAPH},
    {"_sg_mkldnn_fully_connected", TNI_MX_SUBGRAPH},
    {"_cond", TNI_MX_COND},
    {"_foreach", TNI_MX_FOREACH},
    {"_while_loop", TNI_MX_WHILE_LOOP},
};

static bool is_among(const char *name, const char *const *names) {
  while (*names && strcmp(name, *names) != 0)
    names++;
  return *names;
}

static void refuse_operator(tni_mx_problems *problems, const char *name) {
  static const char *const gradients[] = {"_NoGradient", "_FusedOpHelper", "_FusedOpOutHelper",
                                          NULL};
  static const char *const callbacks[] = {"_CustomFunction", "_Native", "_NDArray", NULL};
  tni_phrase full;
  tni_text text = tni_text_in(full.text, sizeof full.text);
  tni_text_add(&text, "mxnet::%s", name);
  const char *guess = tn_op_suggest(full.text);
  if (strstr(name, "_backward") || is_among(name, gradients))
    tni_mx_complain(problems, "that operator belongs to a backward pass; export the forward graph");
  else if (is_among(name, callbacks))
    tni_mx_complain(problems, "that operator calls Python code which the file lacks; use Custom");
  else if (guess && strncmp(guess, full.text, strlen("mxnet::")) == 0)
    tni_mx_complain(problems, "there is no such operator; did you mean '%s'?",
                    guess + strlen("mxnet::"));
  else
    tni_mx_complain(problems, "there is no such operator");
}

static bool is_any_of(const tni_mx_binding *binding, const char *const *names) {
  while (*names && !tni_mx_is(binding, *names))
    names++;
  return *names;
}

static void note_roles(tni_mx_reader *reader, tni_mx_node *node) {
  static const char *const losses[] = {"SoftmaxOutput",       "LinearRegressionOutput",
                                       "MAERegressionOutput", "LogisticRegressionOutput",
                                       "SVMOutput",           NULL};
  const tni_mx_binding *binding = &node->binding;
  if (is_any_of(binding, losses) && node->input_count == 2) node->label = 1;
  if (!reader->has_numpy_shapes && !node->input_count && tni_mx_has_open_shape(binding)) {
    node->open_shape = tni_param_named(binding->entry, "shape");
    reader->has_open_sizes = true;
  }
  for (int32_t i = 0; i < node->input_count; i++)
    if (tni_mx_param_of(binding, i)->flags & TNI_WRITTEN && node->inputs[i].node)
      node->inputs[i].node->is_state = true;
}

static void check_width(tni_mx_problems *problems, const tni_mx_node *node) {
  const tni_entry *entry = node->binding.entry;
  if (!(entry->results[0].types & TNI_TYPE_TENSORS) && node->width > entry->result_count)
    tni_mx_complain(problems, "its output %d is used, but it has only %d", node->width - 1,
                    entry->result_count);
}

static void resolve_plumbing(tni_mx_reader *reader, tni_mx_node *node, tni_mx_kind kind) {
  if (kind != TNI_MX_FIRST_INPUT)
    tni_mx_read_control(reader, node, kind);
  else if (node->input_count && node->width == 1)
    node->kind = kind;
  else
    tni_mx_complain(&reader->problems, "it must have an input, and one output");
}

void tni_mx_resolve(tni_mx_reader *reader, tni_mx_node *node) {
  tni_mx_problems *problems = &reader->problems;
  json_t *attributes = tni_mx_attributes(node);
  if (attributes && !json_is_object(attributes)) {
    tni_mx_complain(problems, "its attributes must be a JSON object");
    return;
  }
  for (size_t i = 0; i < TNI_COUNT_OF(plumbing); i++) {
    if (strcmp(node->operator_name, plumbing[i].name) != 0) continue;
    resolve_plumbing(reader, node, plumbing[i].kind);
    return;
  }
  const tn_op *op = tni_mx_find(node->operator_name);
  if (!op || op->flags & TN_OP_IN_PLACE) {
    refuse_operator(problems, node->operator_name);
    return;
  }
  const tni_mx_binding unbound = {.entry = op->overloads[0].entry};
  if (tni_mx_is(&unbound, "_cvimread")) {
    tni_mx_complain(problems, "a graph may not read files; make the image an input");
    return;
  }
  if (tni_mx_is(&unbound, "Custom") &&
      !tni_mx_passes(problems, tni_mx_find_custom(tni_mx_attribute(node, "op_type"), &op)))
    return;
  if (!tni_mx_bind(op, attributes, node->input_count, reader->arena, problems, &node->binding))
    return;
  node->kind = TNI_MX_CALL;
  check_width(problems, node);
  note_roles(reader, node);
}
