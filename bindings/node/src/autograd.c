/* Gradients. */
#include <tenon/autograd.h>

#include "arguments.h"
#include "handles.h"
#include "loans.h"
#include "values.h"

static napi_value grad_enabled(tnjs *js, const napi_value *args) {
  (void)args;
  return tnjs_bool(js, tn_grad_enabled());
}

static napi_value set_grad_enabled(tnjs *js, const napi_value *args) {
  bool enabled;
  if (!tnjs_read_bool(js, "setGradEnabled: the mode", args[0], &enabled)) return NULL;
  return tnjs_bool(js, tn_set_grad_enabled(enabled));
}

static napi_value set_requires_grad(tnjs *js, const napi_value *args) {
  tnjs_contents contents;
  bool required;
  if (!tnjs_open_tensor(js, "the tensor", args[0], &contents) ||
      !tnjs_read_bool(js, "requiresGrad", args[1], &required))
    return NULL;
  tn_tensor *outcome = tn_requires_grad_(contents.tensor, required);
  const tn_error *error = tn_tensor_error(outcome);
  if (error) tnjs_throw(js, tn_error_status(error), "%s", tn_error_message(error));
  tn_release(outcome);
  return NULL;
}

/* A gradient may be one that the user gave, and so lie in a loan. */
static napi_value gradient_object(tnjs *js, tn_tensor *gradient) {
  if (!gradient) return tnjs_null(js);
  return tnjs_wrap(js, tn_keep(gradient), tnjs_retained_loan_of(js, gradient));
}

static napi_value get_grad(tnjs *js, const napi_value *args) {
  tnjs_contents contents;
  if (!tnjs_open_tensor(js, "the tensor", args[0], &contents)) return NULL;
  return gradient_object(js, tn_tensor_grad(contents.tensor));
}

static napi_value set_grad(tnjs *js, const napi_value *args) {
  tnjs_contents contents;
  tnjs_contents gradient = {0};
  if ((tnjs_type_of(js, args[1]) != napi_null &&
       !tnjs_open_tensor(js, "grad", args[1], &gradient)) ||
      !tnjs_open_tensor(js, "the tensor", args[0], &contents))
    return NULL;
  tn_error *error = NULL;
  tn_tensor_set_grad(contents.tensor, gradient.tensor, &error);
  if (tnjs_succeeded(js, error)) tnjs_retain_loan(js, gradient.loan);
  return NULL;
}

static napi_value retain_grad(tnjs *js, const napi_value *args) {
  tnjs_contents contents;
  if (!tnjs_open_tensor(js, "the tensor", args[0], &contents)) return NULL;
  tn_error *error = NULL;
  tn_tensor_retain_grad(contents.tensor, &error);
  tnjs_succeeded(js, error);
  return NULL;
}

/* The outputs, their gradients, the inputs, and then the three flags of the options. */
static bool read_pass(tnjs_arguments *arguments, const napi_value *args, tn_tensors *outputs,
                      tn_backward_options *options) {
  tnjs *js = arguments->js;
  *options = (tn_backward_options){.field_count = TN_BACKWARD_FIELDS};
  bool read = tnjs_read_tensors(arguments, "an output", args[0], false, outputs) &&
              tnjs_read_tensors(arguments, "a gradient", args[1], true, &options->output_grads) &&
              tnjs_read_tensors(arguments, "an input", args[2], false, &options->inputs) &&
              tnjs_read_bool(js, "retain_graph", args[3], &options->retain_graph) &&
              tnjs_read_bool(js, "create_graph", args[4], &options->create_graph) &&
              tnjs_read_bool(js, "allow_unused", args[5], &options->allow_unused);
  if (!read || !tnjs_check_operands(arguments)) return false;
  for (const tnjs_operand *operand = arguments->operands; operand; operand = operand->next)
    tnjs_retain_loan(js, operand->loan);
  return tnjs_check_retained_loans(js, arguments->name);
}

static napi_value differentiate_with(tnjs_arguments *arguments, const napi_value *args,
                                     bool accumulates) {
  tnjs *js = arguments->js;
  tn_tensors outputs;
  tn_backward_options options;
  if (!read_pass(arguments, args, &outputs, &options)) return NULL;
  size_t count = accumulates ? 0 : (size_t)options.inputs.count;
  tn_tensor **gradients = tnjs_reserve(arguments, count, sizeof *gradients);
  if (!gradients) return NULL;
  tn_error *error = NULL;
  tn_differentiate(outputs.data, outputs.count, &options, accumulates ? NULL : gradients, &error);
  if (!tnjs_succeeded(js, error)) return NULL;
  napi_value array = tnjs_array(js, count);
  for (size_t i = 0; i < count; i++) {
    if (array && !tnjs_set_item(js, array, (int64_t)i, gradient_object(js, gradients[i])))
      array = NULL;
    tn_release(gradients[i]);
  }
  return array;
}

static napi_value differentiate(tnjs *js, const napi_value *args, bool accumulates) {
  tnjs_arguments arguments;
  tnjs_start_arguments(&arguments, js, accumulates ? "backward" : "grad", NULL);
  napi_value gradients = differentiate_with(&arguments, args, accumulates);
  tnjs_release_arguments(&arguments);
  return gradients;
}

static napi_value backward(tnjs *js, const napi_value *args) {
  return differentiate(js, args, true);
}

static napi_value gradients(tnjs *js, const napi_value *args) {
  return differentiate(js, args, false);
}

const tnjs_function tnjs_autograd_functions[] = {
    {"gradEnabled", grad_enabled},
    {"setGradEnabled", set_grad_enabled},
    {"setRequiresGrad", set_requires_grad},
    {"getGrad", get_grad},
    {"setGrad", set_grad},
    {"retainGrad", retain_grad},
    {"backward", backward},
    {"gradients", gradients},
    {0},
};
