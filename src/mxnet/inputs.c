#include "mxnet/inputs.h"

#include "base/spelling.h"
#include "mxnet/weight_shapes.h"
#include "tensor/meta.h"

static tn_error *refuse_input(const tn_mxnet_model *model, const char *name) {
  tni_phrase known;
  tni_text text = tni_text_in(known.text, sizeof known.text);
  tni_guess guess = {.typed = name};
  for (int64_t i = 0; i < model->inputs.count + model->labels.count; i++) {
    const char *input = tni_mx_input_or_label(model, i);
    tni_text_add(&text, "%s%s", i ? ", " : "", input);
    tni_consider(&guess, input);
  }
  return tni_fail(TN_ERROR_ARGUMENT, "the model has no input '%.100s' among (%s)%s", name,
                  known.text, tni_did_you_mean(&guess).text);
}

tn_error *tni_mx_check_inputs(const tn_mxnet_model *model, const tn_dict *inputs) {
  if (!model) return tni_fail(TN_ERROR_ARGUMENT, "the model is NULL");
  for (int64_t i = 0; i < tn_dict_count(inputs); i++) {
    const tni_row *row = tni_table_find(&model->nodes, tn_dict_name(inputs, i));
    const tni_mx_node *node = row ? row->value : NULL;
    if (!node || node->kind != TNI_MX_VARIABLE || node->position < 0 || node->weight)
      return refuse_input(model, tn_dict_name(inputs, i));
  }
  return NULL;
}

static tn_error *find_variable(const tni_mx_node *variable, const tn_dict *inputs, bool infers,
                               tn_tensor **value) {
  tn_tensor *given = variable->weight ? variable->weight : tn_dict_find(inputs, variable->name);
  if (given && infers) return tni_meta_twin(given, value);
  *value = tn_keep(given);
  if (given || !variable->is_needed) return NULL;
  if (infers) return tni_mx_imagine_variable(variable, value);
  return tni_fail(TN_ERROR_ARGUMENT, "the input '%.100s' is missing", variable->name);
}

tn_error *tni_mx_feed(const tn_mxnet_model *model, const tn_dict *inputs, tni_mx_run run,
                      tn_value *heads) {
  const tni_mx_graph *graph = &model->graph;
  tn_value variables = {0};
  tn_error *error = tni_mx_new_list(graph->variable_count, &variables);
  for (int32_t i = 0; !error && i < graph->variable_count; i++)
    error =
        find_variable(graph->variables[i], inputs, run.context.infers, &tni_mx_items(variables)[i]);
  if (!error) error = tni_mx_evaluate(&run, graph, variables.tensors, heads);
  tni_value_release(&variables);
  return error;
}

tn_error *tni_mx_infer(const tn_mxnet_model *model, const tn_dict *inputs, int64_t open_size,
                       tn_dict **layers) {
  tn_error *error = NULL;
  if (!(*layers = tn_dict_new(&error))) return error;
  tni_mx_run run = {.context.infers = true, .open_size = open_size, .layers = *layers};
  tn_value heads = {0};
  error = tni_mx_feed(model, inputs, run, &heads);
  tni_value_release(&heads);
  return error;
}
