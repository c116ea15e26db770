#include "dispatch/c_function.h"

#include <tenon/autograd.h>

#include "base/memory.h"
#include "dispatch/bind.h"
#include "dispatch/precedent.h"
#include "tensor/scope.h"

/* From 2^53 up, a double may be a rounded int, so it stays a float, which integer tensors refuse.
 */
TNI_INLINE tn_value number_value(double number, const tni_param *param) {
  bool whole = fabs(number) < 0x1p53 && (double)(int64_t)number == number &&
               (number != 0 || !signbit(number));
  if (!whole && isnan(number) && param->fallback.tag != TN_TAG_INT &&
      param->fallback.tag != TN_TAG_FLOAT)
    return param->fallback;
  return whole && param->types & TNI_TYPE_INT ? tn_value_int((int64_t)number)
                                              : tn_value_float(number);
}

static bool is_optional(const tni_param *param) {
  return param->types & TNI_TYPE_NONE;
}

static tn_error *read_list(const tni_c_function *function, const tni_param *param, tn_value list,
                           tn_value *value) {
  if (!list.ints)
    return tni_fail(TN_ERROR_ARGUMENT, "%s: %s must be a list, such as TN_INTS(0), got NULL",
                    function->name, param->name);
  list = tn_value_optional_list(list);
  *value = list.tag == TN_TAG_NONE ? param->fallback : list;
  return NULL;
}

TNI_INLINE tn_error *read_option(const tni_c_function *function, const void *field,
                                 tn_option_kind kind, const tni_param *param, tn_value *value) {
  const tn_value none = {0};
  const int64_t *integer = field;
  const double *real = field;
  const int32_t *truth = field;
  const char *const *string = field;
  const tn_value *any = field;
  switch (kind) {
  case TN_OPTION_TENSOR: *value = tn_value_tensor(*(tn_tensor *const *)field); break;
  case TN_OPTION_BOOL: *value = tn_value_bool(*(const bool *)field); break;
  case TN_OPTION_OPTIONAL_BOOL: *value = *truth < 0 ? none : tn_value_bool(*truth); break;
  case TN_OPTION_INT:
    *value = *integer == TN_NO_INT && is_optional(param) ? none : tn_value_int(*integer);
    break;
  case TN_OPTION_FLOAT:
    *value = isnan(*real) && is_optional(param) ? none : tn_value_float(*real);
    break;
  case TN_OPTION_NUMBER: *value = number_value(*real, param); break;
  case TN_OPTION_NAME:
    if (*string) *value = tn_value_string(*string);
    break;
  case TN_OPTION_STRING: *value = tn_value_string(*string); break;
  case TN_OPTION_DTYPE: *value = tn_value_dtype(*(const tn_dtype *)field); break;
  case TN_OPTION_GENERATOR: *value = tn_value_generator(*(tn_generator *const *)field); break;
  case TN_OPTION_INTS:
    return read_list(function, param, tn_value_of_ints(*(const tn_ints *)field), value);
  case TN_OPTION_FLOATS:
    return read_list(function, param, tn_value_of_floats(*(const tn_floats *)field), value);
  case TN_OPTION_TENSORS:
    return read_list(function, param, tn_value_of_tensors(*(const tn_tensors *)field), value);
  default: *value = any->tag == TN_TAG_NONE ? param->fallback : *any;
  }
  return NULL;
}

/* Names come first among the fields, and replace the positions that they stand for. */
TNI_INLINE tn_error *read_options(const tni_c_function *function, const void *options,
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
    if (i < given)
      TNI_TRY(read_option(function, (const char *)options + option->offset,
                          (tn_option_kind)option->kind, param, value));
    else if (option->kind != TN_OPTION_NAME)
      *value = param->fallback;
  }
  return NULL;
}

static bool writes(const tni_request *request) {
  int8_t inplace = request->entry->roles.inplace;
  return request->in_place || request->out.tag != TN_TAG_NONE || request->entry->writes ||
         (inplace != TNI_NO_PARAM && request->args[inplace].integer);
}

TNI_APART tn_error *admit_and_invoke(const char *name, tni_context *context, tni_request *request,
                                     bool sets_precedent, tn_value *result) {
  const tni_entry *entry = request->entry;
  for (int32_t i = 0; i < entry->param_count; i++)
    if (!tni_is_admitted(&request->args[i]))
      TNI_TRY(tni_admit(name, entry->params[i].name, &request->args[i]));
  if (writes(request)) {
    TNI_TRY(tni_admit(name, "out", &request->out));
    TNI_TRY(tni_pending_failure());
  }
  return tni_invoke_in_full(context, request, sets_precedent, result);
}

TNI_INLINE tn_error *call_inline(const tni_c_function *function, tn_value *args,
                                 const void *options, tn_value *result) {
  const tni_entry *entry = function->overload.entry;
  tni_request request = {.entry = entry, .args = args, .in_place = function->overload.in_place};
  *result = tn_value_of_tag(TN_TAG_NONE);
  TNI_TRY(read_options(function, options, &request));
  tni_context context = {.grad = tn_grad_enabled()};
  tni_ruling ruling = entry->kind == TNI_POINTWISE
                          ? tni_follow_precedent(&context, &request, result)
                          : TNI_OUT_OF_SCOPE;
  if (ruling == TNI_FOLLOWED) return NULL;
  return admit_and_invoke(function->name, &context, &request, ruling == TNI_UNPRECEDENTED, result);
}

TNI_APART tn_error *call(const tni_c_function *function, tn_value *args, const void *options,
                         tn_value *result) {
  return call_inline(function, args, options, result);
}

tn_tensor *tni_call_for_tensor(const tni_c_function *function, tn_value *args,
                               const void *options) {
  tn_value result;
  tn_error *error = call_inline(function, args, options, &result);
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
