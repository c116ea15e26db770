#include "dispatch/c_function.h"

#include <tenon/autograd.h>

#include "base/memory.h"
#include "dispatch/bind.h"
#include "dispatch/call.h"
#include "tensor/scope.h"

/* From 2^53 up, a double may be a rounded int, so it stays a float, which integer tensors refuse.
 */
static tn_value number_value(double number, const tni_param *param) {
  bool has_numeric_default =
      param->fallback.tag == TN_TAG_INT || param->fallback.tag == TN_TAG_FLOAT;
  if (isnan(number) && !has_numeric_default) return param->fallback;
  bool whole = fabs(number) < 0x1p53 && (double)(int64_t)number == number &&
               (number != 0 || !signbit(number));
  return whole && param->types & TNI_TYPE_INT ? tn_value_int((int64_t)number)
                                              : tn_value_float(number);
}

static tn_value read_option(const char *field, tn_option_kind kind, const tni_param *param) {
  tn_value none = tn_value_of_tag(TN_TAG_NONE);
  bool optional = param->types & TNI_TYPE_NONE;
  const int64_t *integer = (const void *)field;
  const double *real = (const void *)field;
  const int32_t *truth = (const void *)field;
  switch (kind) {
  case TN_OPTION_TENSOR: return tn_value_tensor(*(tn_tensor *const *)field);
  case TN_OPTION_BOOL: return tn_value_bool(*(const bool *)field);
  case TN_OPTION_OPTIONAL_BOOL: return *truth < 0 ? none : tn_value_bool(*truth);
  case TN_OPTION_INT: return optional && *integer == TN_NO_INT ? none : tn_value_int(*integer);
  case TN_OPTION_FLOAT: return optional && isnan(*real) ? none : tn_value_float(*real);
  case TN_OPTION_NUMBER: return number_value(*real, param);
  case TN_OPTION_NAME:
  case TN_OPTION_STRING: return tn_value_string(*(const char *const *)field);
  case TN_OPTION_DTYPE: return tn_value_dtype(*(const tn_dtype *)field);
  case TN_OPTION_GENERATOR: return tn_value_generator(*(tn_generator *const *)field);
  case TN_OPTION_INTS: return tn_value_optional_list(tn_value_of_ints(*(const tn_ints *)field));
  case TN_OPTION_FLOATS:
    return tn_value_optional_list(tn_value_of_floats(*(const tn_floats *)field));
  case TN_OPTION_TENSORS:
    return tn_value_optional_list(tn_value_of_tensors(*(const tn_tensors *)field));
  default: return *(const tn_value *)field;
  }
}

static tn_error *read_options(const tni_c_function *function, const void *options,
                              tni_request *request) {
  static const tni_param out = {.name = "out"};
  uint32_t given = options ? *(const uint32_t *)options : 0;
  if (given > function->option_count)
    return tni_fail(TN_ERROR_ARGUMENT, "%s: the options have %u fields, but this library knows %u",
                    function->name, given, function->option_count);
  for (uint32_t i = function->option_count; i-- > 0;) {
    const tn_option *option = &function->options[i];
    bool is_out = option->param == TNI_NO_PARAM;
    const tni_param *param = is_out ? &out : &request->entry->params[option->param];
    tn_value *value = is_out ? &request->out : &request->args[option->param];
    if (option->kind != TN_OPTION_NAME) *value = param->fallback;
    if (i >= given) continue;
    const char *field = (const char *)options + option->offset;
    if (option->kind == TN_OPTION_NAME && !*(const char *const *)field) continue;
    bool is_list = option->kind >= TN_OPTION_INTS && option->kind <= TN_OPTION_TENSORS;
    if (is_list && !((const tn_ints *)field)->data)
      return tni_fail(TN_ERROR_ARGUMENT, "%s: %s must be a list, such as TN_INTS(0), got NULL",
                      function->name, param->name);
    tn_value read = read_option(field, (tn_option_kind)option->kind, param);
    if (read.tag != TN_TAG_NONE || option->kind < TN_OPTION_INTS) *value = read;
  }
  return NULL;
}

static bool writes(const tni_request *request) {
  int8_t inplace = request->entry->roles.inplace;
  return request->in_place || request->out.tag != TN_TAG_NONE || request->entry->writes ||
         (inplace != TNI_NO_PARAM && request->args[inplace].integer);
}

static tn_error *call(const tni_c_function *function, tn_value *args, const void *options,
                      tn_value *result) {
  const tni_entry *entry = function->overload.entry;
  tni_request request = {.entry = entry, .args = args, .in_place = function->overload.in_place};
  *result = tn_value_of_tag(TN_TAG_NONE);
  TNI_TRY(read_options(function, options, &request));
  for (int32_t i = 0; i < entry->param_count; i++)
    TNI_TRY(tni_admit(function->name, entry->params[i].name, &args[i]));
  if (writes(&request)) {
    TNI_TRY(tni_admit(function->name, "out", &request.out));
    TNI_TRY(tni_pending_failure());
  }
  return tni_invoke(&(tni_context){.grad = tn_grad_enabled()}, &request, result);
}

tn_tensor *tni_call_for_tensor(const tni_c_function *function, tn_value *args,
                               const void *options) {
  tn_value result;
  tn_error *error = call(function, args, options, &result);
  return tni_deliver(result.tensor, error);
}

tn_tensors tni_call_for_list(const tni_c_function *function, tn_value *args, const void *options) {
  tn_value result;
  tn_error *error = call(function, args, options, &result);
  if (!error && result.tag == TN_TAG_TENSOR) { /* of an entry that gives a tensor or a list */
    tn_tensor *lone = result.tensor;
    result = tn_value_tensors(&lone, 1);
    error = tni_value_own(&result);
    tn_release(lone);
  }
  return tni_deliver_list(tni_as_tensors(result), error);
}

tn_ints tni_call_for_ints(const tni_c_function *function, tn_value *args, const void *options) {
  tn_value result;
  tn_error *error = call(function, args, options, &result);
  return tni_deliver_ints((tn_ints){result.ints, result.count}, error);
}

tn_value tni_call_for_number(const tni_c_function *function, tn_value *args, const void *options) {
  tn_value result;
  tni_report(call(function, args, options, &result), NULL);
  return result;
}

void tni_call_for_several(const tni_c_function *function, tn_value *args, const void *options,
                          tn_tensor **results) {
  tn_value list;
  tn_error *error = call(function, args, options, &list);
  for (int32_t i = 0; i < function->overload.entry->result_count; i++)
    results[i] = error             ? tni_deliver(NULL, tni_error_retain(error))
                 : list.tensors[i] ? tni_deliver(list.tensors[i], NULL)
                                   : NULL;
  if (!error) tni_free((void *)list.tensors);
  tn_error_release(error);
}
