/* Operators as JavaScript functions. */
#include <stdlib.h>
#include <string.h>
#include <tenon/autograd.h>
#include <tenon/define.h>

#include "arguments.h"
#include "handles.h"
#include "loans.h"
#include "values.h"

enum { USUAL_ARGUMENTS = 8 };

typedef struct callee {
  tnjs *js;
  tnjs_signature signature;
} callee;

static bool is_asked_in_place(const tnjs_arguments *arguments) {
  for (int32_t i = 0; arguments->keywords && i < arguments->count; i++)
    if (arguments->keywords[i] && strcmp(arguments->keywords[i], "inplace") == 0)
      return arguments->values[i].tag == TN_TAG_BOOL && arguments->values[i].integer;
  return false;
}

/* The argument that was written to, if `tensor` is one. Any other result gets an object of its own,
 * even if it is an argument, so that disposing of `x.contiguous()` never disposes of `x`. */
static napi_value written_object(const tnjs_arguments *arguments, const tn_tensor *tensor) {
  napi_value first = NULL;
  for (const tnjs_operand *operand = arguments->operands; operand; operand = operand->next) {
    if (operand->tensor != tensor) continue;
    if (operand->is_out) return operand->object;
    first = operand->object;
  }
  bool written =
      first && (tnjs_returns_written(arguments->signature) || is_asked_in_place(arguments));
  return written ? first : NULL;
}

/* The loan that a result lies in, or NULL. Retains those that it may reach in other ways. */
static tnjs_loan *trace_loans(const tnjs_arguments *arguments, const tn_tensor *tensor) {
  tnjs *js = arguments->js;
  if (!js->loans) return NULL;
  tnjs_loan *found = NULL;
  bool retains = tn_tensor_requires_grad(tensor) || !tnjs_is_strided(tensor);
  for (const tnjs_operand *operand = arguments->operands; operand; operand = operand->next) {
    if (retains) tnjs_retain_loan(js, operand->loan);
    if (tnjs_lies_in(tensor, operand->loan)) found = operand->loan;
    if (!found && !tnjs_is_strided(operand->tensor)) found = tnjs_retained_loan_of(js, tensor);
  }
  return found;
}

static napi_value tensor_object(const tnjs_arguments *arguments, tn_tensor *tensor) {
  if (!tensor) return tnjs_null(arguments->js);
  tnjs_loan *loan = trace_loans(arguments, tensor);
  napi_value written = written_object(arguments, tensor);
  return written ? written : tnjs_wrap(arguments->js, tn_keep(tensor), loan);
}

/* Several results are an array that also has them by name. */
static napi_value list_object(const tnjs_arguments *arguments, const tn_result *result) {
  tnjs *js = arguments->js;
  tn_value list = result->value;
  napi_value array = tnjs_array(js, (size_t)list.count);
  for (int32_t i = 0; array && i < list.count; i++) {
    napi_value item = list.tag == TN_TAG_FLOATS ? tnjs_number(js, list.floats[i])
                                                : tensor_object(arguments, list.tensors[i]);
    napi_property_descriptor named = {
        .utf8name = tn_op_result_name(arguments->signature->op, result->overload, i),
        .value = item};
    if (!tnjs_set_item(js, array, i, item)) return NULL;
    if (named.utf8name && strcmp(named.utf8name, "length") != 0 &&
        !tnjs_ok(js, napi_define_properties(js->env, array, 1, &named)))
      return NULL;
  }
  return array;
}

static napi_value result_object(const tnjs_arguments *arguments, const tn_result *result) {
  tnjs *js = arguments->js;
  tn_value value = result->value;
  switch (value.tag) {
  case TN_TAG_TENSOR: return tensor_object(arguments, value.tensor);
  case TN_TAG_TENSORS:
  case TN_TAG_FLOATS: return list_object(arguments, result);
  case TN_TAG_INTS: return tnjs_integers(js, (tn_ints){value.ints, value.count});
  default: return tnjs_scalar(js, value);
  }
}

static napi_value call_with(tnjs_arguments *arguments, const napi_value *objects, size_t count) {
  if (!tnjs_read_arguments(arguments, objects, count)) return NULL;
  const tnjs_signature *signature = arguments->signature;
  tn_context context = {.field_count = TN_CONTEXT_FIELDS, .as_method = signature->as_method};
  tn_result result;
  tn_call(signature->op, arguments->values, arguments->keywords, arguments->count, &context,
          &result);
  if (!tnjs_succeeded(arguments->js, result.error)) return NULL;
  napi_value object = result_object(arguments, &result);
  tn_result_release(&result);
  return object;
}

static napi_value call_operator(napi_env env, napi_callback_info info) {
  napi_value usual[1 + USUAL_ARGUMENTS]; /* `this` comes first */
  napi_value *objects = usual;
  size_t count = USUAL_ARGUMENTS;
  void *data;
  if (napi_get_cb_info(env, info, &count, usual + 1, usual, &data) != napi_ok) return NULL;
  tnjs_signature *signature = &((callee *)data)->signature;
  tnjs_arguments arguments;
  tnjs_start_arguments(&arguments, ((callee *)data)->js, tn_op_name(signature->op), signature);
  if (count > USUAL_ARGUMENTS && (objects = tnjs_reserve(&arguments, 1 + count, sizeof *objects)))
    napi_get_cb_info(env, info, &count, objects + 1, objects, NULL);
  bool as_method = signature->as_method;
  napi_value result =
      objects ? call_with(&arguments, objects + !as_method, count + as_method) : NULL;
  tnjs_release_arguments(&arguments);
  return result;
}

static void free_callee(napi_env env, void *data, void *hint) {
  (void)env;
  (void)hint;
  tnjs_free_signature(&((callee *)data)->signature);
  free(data);
}

static napi_value function_of(tnjs *js, const tn_op *op, bool as_method) {
  callee *own = malloc(sizeof *own);
  if (!own) return tnjs_out_of_memory(js);
  *own = (callee){js, {.op = op, .as_method = as_method}};
  napi_value function;
  if (tnjs_ok(js, napi_create_function(js->env, tn_op_name(op), NAPI_AUTO_LENGTH, call_operator,
                                       own, &function)) &&
      tnjs_ok(js, napi_add_finalizer(js->env, function, own, free_callee, NULL, NULL)))
    return function;
  free(own);
  return NULL;
}

static const tn_op *find(tnjs *js, napi_value string) {
  char *name = tnjs_read_text(js, "the name of an operator", string);
  const tn_op *op = name ? tn_op_find(name) : NULL;
  if (name && !op) {
    const char *guess = tn_op_suggest(name);
    tnjs_throw(js, TN_ERROR_ARGUMENT, "there is no operator '%.200s'%s%s%s", name,
               guess ? "; did you mean '" : "", guess ? guess : "", guess ? "'?" : "");
  }
  free(name);
  return op;
}

static napi_value operator_function(tnjs *js, const napi_value *args) {
  const tn_op *op = find(js, args[0]);
  return op ? function_of(js, op, false) : NULL;
}

static napi_value operator_method(tnjs *js, const napi_value *args) {
  const tn_op *op = find(js, args[0]);
  return op ? function_of(js, op, true) : NULL;
}

/* A name may pass to another operator, through a definition on any thread. */
static napi_value identify(tnjs *js, const napi_value *args) {
  const tn_op *op = find(js, args[0]);
  return op ? tnjs_integer(js, (int64_t)(intptr_t)op) : NULL;
}

static napi_value define(tnjs *js, const napi_value *args) {
  char *text = tnjs_read_text(js, "define: the text", args[0]);
  if (!text) return NULL;
  tn_error *error = NULL;
  const tn_op *op = tn_define(text, &error);
  free(text);
  return tnjs_succeeded(js, error) ? function_of(js, op, false) : NULL;
}

static napi_value schema(tnjs *js, const napi_value *args) {
  const tn_op *op = NULL;
  if (tnjs_type_of(js, args[0]) != napi_undefined && !(op = find(js, args[0]))) return NULL;
  char *text = tn_op_schema(op);
  napi_value string = text ? tnjs_string(js, text) : tnjs_out_of_memory(js);
  tn_free_text(text);
  return string;
}

const tnjs_function tnjs_call_functions[] = {
    {"operator", operator_function},
    {"method", operator_method},
    {"identify", identify},
    {"define", define},
    {"schema", schema},
    {0},
};
