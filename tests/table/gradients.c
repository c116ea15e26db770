/* Gradients against central differences. The second order is the same check, applied to the
 * function that takes the inputs and the outputs' gradients to the inputs' gradients. */
#include "table/sample.h"

#include <string.h>

#include "tensor/tensor.h"

#define STEP 1e-6
#define TOLERANCE 2e-5

typedef struct problem {
  sample sample;
  tensors variables; /* the sample's inputs, then for the second order the outputs' gradients */
  int order;
} problem;

static bool is_wide(const tn_tensor *tensor) {
  return tensor && tni_real_dtype(tensor->spec.dtype) == TN_FLOAT64;
}

static double complex weight(int32_t output, int64_t position, const tn_tensor *tensor) {
  double phase = 1.0 + 2.3 * output + 0.9 * (double)position;
  return sin(phase) + (tensor->spec.dtype == TN_COMPLEX128 ? I * cos(1.7 * phase) : 0);
}

static tn_tensor *weights_for(int32_t output, const tn_tensor *tensor) {
  tn_tensor *weights = tn_empty(tn_tensor_sizes(tensor), .dtype = tensor->spec.dtype);
  for (int64_t i = 0; i < tensor->numel; i++)
    set_element(weights, i, weight(output, i, tensor));
  return weights;
}

/* The gradient of each of the first `count` variables that is tracked; NULL for the others. */
static tensors gradients(const problem *problem, int32_t count, const tensors *outputs,
                         tn_tensor *const *output_grads, bool create_graph) {
  tensors roots = {0};
  tensors seeds = {0};
  tensors inputs = {0};
  for (int32_t i = 0; i < outputs->count; i++) {
    if (!is_wide(outputs->items[i]) || !tn_tensor_requires_grad(outputs->items[i])) continue;
    roots.items[roots.count++] = outputs->items[i];
    seeds.items[seeds.count++] = output_grads ? output_grads[i] : weights_for(i, outputs->items[i]);
  }
  for (int32_t i = 0; i < count; i++)
    if (tn_tensor_requires_grad(problem->variables.items[i]))
      inputs.items[inputs.count++] = problem->variables.items[i];
  tn_backward_options options = {TN_BACKWARD_FIELDS,           {seeds.items, seeds.count},
                                 {inputs.items, inputs.count}, .retain_graph = true,
                                 .create_graph = create_graph, .allow_unused = true};
  tn_tensor *found[MOST];
  tn_error *error;
  if (tn_differentiate(roots.items, roots.count, &options, found, &error))
    fail_msg("%s, order %d: %s", text_of(problem->sample.example, "text"), problem->order,
             tn_error_message(error));
  tensors all = {.count = count};
  for (int32_t i = 0, next = 0; i < count; i++) {
    tn_tensor *variable = problem->variables.items[i];
    if (!tn_tensor_requires_grad(variable)) continue;
    all.items[i] = found[next] ? tn_to_dense(adopt(found[next])) : tn_zeros_like(variable);
    next++;
  }
  return all;
}

static tensors evaluate(const problem *problem, bool create_graph) {
  int32_t count = problem->sample.inputs.count;
  tensors inputs = problem->variables;
  inputs.count = count;
  tensors outputs = call_well_posed(&problem->sample, &inputs, NULL);
  if (problem->order == 1) return outputs;
  return gradients(problem, count, &outputs, problem->variables.items + count, create_graph);
}

static double loss_at(const problem *problem, tn_tensor *variable, int64_t position,
                      double complex value) {
  tn_scope *scope = tn_scope_open();
  double complex before = element_of(variable, position);
  set_element(variable, position, value);
  tensors outputs = evaluate(problem, false);
  double loss = 0;
  for (int32_t i = 0; i < outputs.count; i++)
    for (int64_t at = 0; is_wide(outputs.items[i]) && at < outputs.items[i]->numel; at++)
      loss += creal(conj(weight(i, at, outputs.items[i])) * element_of(outputs.items[i], at));
  set_element(variable, position, before);
  tn_scope_close(scope);
  return loss;
}

static tn_tensor *differences(const problem *problem, tn_tensor *variable) {
  tn_tensor *slopes = tn_zeros_like(variable);
  for (int64_t at = 0; at < variable->numel; at++) {
    double complex x = element_of(variable, at);
    double complex slope = 0;
    for (int part = 0; part <= (variable->spec.dtype == TN_COMPLEX128); part++) {
      double complex unit = part ? I : 1;
      slope += unit *
               (loss_at(problem, variable, at, x + STEP * unit) -
                loss_at(problem, variable, at, x - STEP * unit)) /
               (2 * STEP);
    }
    set_element(slopes, at, slope);
  }
  return slopes;
}

static void check_order(const problem *problem) {
  tensors outputs = evaluate(problem, true);
  int32_t count = problem->variables.count;
  tensors fused = gradients(problem, count, &outputs, NULL, false);
  tensors recorded = gradients(problem, count, &outputs, NULL, true);
  for (int32_t i = 0; i < count; i++) {
    if (!fused.items[i]) continue;
    tni_phrase what;
    tni_text text = tni_text_in(what.text, sizeof what.text);
    tni_text_add(&text, "order %d in %s", problem->order,
                 i < problem->sample.inputs.count ? text_of(param_of(&problem->sample, i), "name")
                                                  : "grad");
    assert_close(&problem->sample, what.text, fused.items[i],
                 differences(problem, problem->variables.items[i]), TOLERANCE);
    tni_text_add(&text, " with create_graph");
    assert_close(&problem->sample, what.text, recorded.items[i], fused.items[i], 1e-10);
  }
}

/* `make conformance` has the surrogate gradients. */
bool is_differentiable(const sample *sample, int32_t input) {
  if (json_is_true(json_object_get(sample->overload, "surrogate"))) return false;
  const json_t *cases = json_object_get(sample->overload, "cases");
  for (size_t i = 0; i < json_array_size(cases); i++)
    if (lists(json_object_get(json_array_get(cases, i), "differentiable"),
              text_of(param_of(sample, input), "name")))
      return true;
  return false;
}

/* Returns whether there is anything to differentiate, and the operator takes `dtype`. */
static bool pose(problem *problem, tn_dtype dtype) {
  sample *sample = &problem->sample;
  bool any = false;
  for (int32_t i = 0; i < sample->count; i++)
    if (sample->args[i].tag == TN_TAG_DTYPE && tni_is_inexact((tn_dtype)sample->args[i].integer))
      sample->args[i].integer = tn_dtype_promote((tn_dtype)sample->args[i].integer, dtype);
  for (int32_t i = 0; i < sample->inputs.count; i++) {
    tn_tensor **variable = &problem->variables.items[i];
    if (!tni_is_inexact((*variable)->spec.dtype)) continue;
    *variable = tn_to(*variable, tn_dtype_promote((*variable)->spec.dtype, dtype), .copy = true);
    /* Off the real axis, where branch cuts lie. */
    for (int64_t at = 0; at < (*variable)->numel && dtype == TN_COMPLEX128; at++)
      set_element(*variable, at, element_of(*variable, at) + I * (0.3 + 0.11 * (double)(at + i)));
    if (is_differentiable(sample, i)) any = tn_requires_grad_(*variable, true);
  }
  tn_status failure = TN_OK;
  if (any && dtype == TN_COMPLEX128) call_well_posed(sample, &problem->variables, &failure);
  return any && failure == TN_OK;
}

void check_gradients(const sample *sample, tn_dtype dtype) {
  problem problem = {*sample, sample->inputs, 1};
  if (!pose(&problem, dtype)) return;
  check_order(&problem);
  /* Like PyTorch's and MXNet's, these have no second derivative. */
  const char *name = tn_op_name(sample->op);
  if (strcmp(name, "nn.functional.ctc_loss") == 0 || strcmp(name, "mxnet::CTCLoss") == 0) return;
  tensors outputs = evaluate(&problem, false);
  assert_true(problem.variables.count + outputs.count <= MOST);
  for (int32_t i = 0; i < outputs.count; i++) {
    tn_tensor *grad = weights_for(i + 5, outputs.items[i]);
    problem.variables.items[problem.variables.count++] = tn_requires_grad_(grad, is_wide(grad));
  }
  problem.order = 2;
  check_order(&problem);
}
