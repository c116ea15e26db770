#include "mxnet/layers.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mxnet/control.h"

enum { MOST_NAMED = 3 };

/* The operators whose outputs MXNet does not number, or numbers although only one is visible. */
static const struct {
  const char *operator_name;
  const char *outputs[MOST_NAMED];
} named[] = {
    {"BatchNorm", {"output", "mean", "var"}},
    {"BatchNorm_v1", {"output", "mean", "var"}},
    {"CTCLoss", {"output0"}},
    {"GroupNorm", {"output", "mean", "std"}},
    {"LayerNorm", {"output", "mean", "std"}},
    {"LeakyReLU", {"output", "mask"}},
    {"RNN", {"output", "state_output", "statecell_output"}},
    {"SliceChannel", {"output0"}},
    {"_contrib_BatchNormWithReLU", {"output", "mean", "var"}},
    {"_contrib_MultiBoxTarget", {"loc_target", "loc_mask", "cls_target"}},
    {"_contrib_MultiProposal", {"output", "score"}},
    {"_contrib_Proposal", {"output", "score"}},
    {"_contrib_SyncBatchNorm", {"output", "mean", "var"}},
    {"_contrib_box_nms", {"output0"}},
    {"_contrib_calibrate_entropy", {"threshold", "divergence"}},
    {"_contrib_hawkesll", {"output", "out_state"}},
    {"_linalg_det", {"output0"}},
    {"_npi_concatenate", {"out"}},
    {"_npi_dstack", {"out"}},
    {"_npi_normal", {"output0"}},
    {"_npi_std", {"std"}},
    {"_npi_var", {"var"}},
    {"make_loss", {"loss"}},
    {"sort", {"output0"}},
};

static const char *word_of_custom(const tni_mx_node *node, int32_t output) {
  const tn_op *op = NULL;
  tn_error *error = tni_mx_find_custom(tni_mx_attribute(node, "op_type"), &op);
  const tni_entry *entry = error ? NULL : op->overloads[0].entry;
  tn_error_release(error);
  return entry && entry->result_count > 1 && output < entry->result_count
             ? entry->results[output].name
             : NULL;
}

/* NULL for an output that is numbered, or is the only one. */
static const char *word_for(const tni_mx_node *node, int32_t output) {
  static const char quantized[] = "_contrib_quantized_";
  static const char *const with_range[MOST_NAMED] = {"output", "min_output", "max_output"};
  if (strcmp(node->operator_name, "Custom") == 0) return word_of_custom(node, output);
  if (output >= MOST_NAMED) return NULL;
  const char *kind =
      strcmp(node->operator_name, "topk") == 0 ? tni_mx_attribute(node, "ret_typ") : NULL;
  if (!output && kind && strcmp(kind, "value") == 0) return "output0"; /* its indices are hidden */
  if (strncmp(node->operator_name, quantized, strlen(quantized)) == 0) return with_range[output];
  for (size_t i = 0; i < TNI_COUNT_OF(named); i++)
    if (strcmp(node->operator_name, named[i].operator_name) == 0) return named[i].outputs[output];
  return NULL;
}

/* The first node of a name counts, in its `width`, how many have had it. */
static bool name_node(tni_mx_node *node, tni_table *names) {
  tni_row *row = tni_table_add(names, node->name);
  tni_mx_node *first = row ? row->value : NULL;
  if (first && node->kind == TNI_MX_VARIABLE) {
    node->same = first;
    return true;
  }
  while (row && row->value) {
    tni_text text = {0};
    tni_text_add(&text, "%s#%d", node->name, ++first->width);
    row = tni_text_is_whole(&text) ? tni_table_add(names, text.data) : NULL;
    tni_text_free(&text);
  }
  if (!row) return false;
  row->value = node;
  node->name = row->name;
  return true;
}

/* Variables go first, since their names must stay. */
bool tni_mx_name_nodes(tni_mx_graph *graph, tni_table *names) {
  tni_mx_node *end = graph->nodes + graph->node_count;
  for (int variables = 1; variables >= 0; variables--)
    for (tni_mx_node *node = graph->nodes; node < end; node++)
      if (node->name && (node->kind == TNI_MX_VARIABLE) == variables && !name_node(node, names))
        return false;
  for (tni_mx_node *node = graph->nodes; node < end; node++)
    node->width = 1;
  return true;
}

static int32_t output_called(const tni_mx_node *node, const char *word) {
  for (int32_t output = 0; output < TNI_MAX_RESULTS; output++)
    if (word_for(node, output) && strcmp(word, word_for(node, output)) == 0) return output;
  if (strncmp(word, "output", strlen("output")) != 0) return TNI_MX_NOWHERE;
  const char *digits = word + strlen("output");
  long output = strtol(digits, NULL, 10);
  bool is_number = !digits[strspn(digits, "0123456789")] && output < TNI_MX_MOST_OUTPUTS;
  return is_number ? (int32_t)output : TNI_MX_NOWHERE;
}

tni_mx_edge tni_mx_find_layer(const tni_table *names, const char *name) {
  const tni_row *row = tni_table_find(names, name);
  if (row) return (tni_mx_edge){row->value, 0};
  char stem[1024];
  if (strlen(name) >= sizeof stem) return (tni_mx_edge){0};
  memcpy(stem, name, strlen(name) + 1);
  for (char *mark; (mark = strrchr(stem, '_'));) {
    *mark = '\0';
    tni_mx_node *node = (row = tni_table_find(names, stem)) ? row->value : NULL;
    if (!node || !node->operator_name) continue;
    int32_t output = output_called(node, name + (mark - stem) + 1);
    if (output != TNI_MX_NOWHERE) return (tni_mx_edge){node, output};
  }
  return (tni_mx_edge){0};
}

static bool has_several(const tni_mx_node *node) {
  if (node->width > 1) return true;
  if (node->control) return node->control->output_count > 1;
  const tni_entry *entry = node->binding.entry;
  if (!entry) return false;
  return entry->results[0].types == TNI_TYPE_TENSORS ||
         (entry->result_count > 1 && !(entry->results[1].types & TNI_TYPE_NONE));
}

void tni_mx_print_output(tni_text *text, tni_mx_edge edge, bool is_one_of_several) {
  const tni_mx_node *node = edge.node;
  tni_text_add(text, "%s", node->name);
  if (!node->operator_name) return;
  const char *word = word_for(node, edge.output);
  tni_text_add(text, "_%s", word ? word : "output");
  if (!word && (is_one_of_several || has_several(node))) tni_text_add(text, "%d", edge.output);
}

tn_error *tni_mx_note_layer(tn_dict *layers, const tni_mx_node *node, int32_t output,
                            bool is_one_of_several, tn_tensor *value) {
  tni_text name = {0};
  tni_mx_print_output(&name, (tni_mx_edge){(tni_mx_node *)node, output}, is_one_of_several);
  tn_error *error = tni_text_is_whole(&name) ? NULL : tni_out_of_memory();
  if (!error) tn_dict_set(layers, tni_text_string(&name), value, &error);
  tni_text_free(&name);
  return error;
}
