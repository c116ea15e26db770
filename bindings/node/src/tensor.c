/* Facts about a tensor. */
#include <stdlib.h>
#include <tenon/autograd.h>
#include <tenon/names.h>

#include "handles.h"
#include "loans.h"
#include "values.h"

static const tn_tensor *tensor_in(tnjs *js, napi_value object) {
  tnjs_contents contents;
  return tnjs_open_tensor(js, "the tensor", object, &contents) ? contents.tensor : NULL;
}

static napi_value shape(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = tensor_in(js, args[0]);
  return tensor ? tnjs_integers(js, tn_tensor_sizes(tensor)) : NULL;
}

static napi_value strides(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = tensor_in(js, args[0]);
  return tensor ? tnjs_integers(js, tn_tensor_strides(tensor)) : NULL;
}

static napi_value dtype(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = tensor_in(js, args[0]);
  return tensor ? tnjs_string(js, tn_dtype_name(tn_tensor_dtype(tensor))) : NULL;
}

static napi_value device(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = tensor_in(js, args[0]);
  return tensor ? tnjs_string(js, tn_tensor_device(tensor)) : NULL;
}

static napi_value layout(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = tensor_in(js, args[0]);
  return tensor ? tnjs_string(js, tn_tensor_layout(tensor)) : NULL;
}

static napi_value is_contiguous(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = tensor_in(js, args[0]);
  return tensor ? tnjs_bool(js, tn_tensor_is_contiguous(tensor)) : NULL;
}

static napi_value requires_grad(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = tensor_in(js, args[0]);
  return tensor ? tnjs_bool(js, tn_tensor_requires_grad(tensor)) : NULL;
}

static napi_value grad_fn(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = tensor_in(js, args[0]);
  return tensor ? tnjs_string(js, tn_tensor_grad_fn(tensor)) : NULL;
}

static napi_value names(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = tensor_in(js, args[0]);
  napi_value array = tensor ? tnjs_array(js, (size_t)tn_tensor_rank(tensor)) : NULL;
  for (int32_t axis = 0; array && axis < tn_tensor_rank(tensor); axis++)
    if (!tnjs_set_item(js, array, axis, tnjs_string(js, tn_tensor_name(tensor, axis)))) return NULL;
  return array;
}

static const tn_tensor *readable_in(tnjs *js, const char *name, napi_value object) {
  tnjs_contents contents;
  bool readable = tnjs_open_tensor(js, "the tensor", object, &contents) &&
                  tnjs_check_elements(js, name, contents.tensor, contents.loan);
  return readable ? contents.tensor : NULL;
}

static napi_value item(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = readable_in(js, "item", args[0]);
  if (!tensor) return NULL;
  tn_value value;
  tn_error *error = NULL;
  tn_tensor_item(tensor, &value, &error);
  if (!tnjs_succeeded(js, error)) return NULL;
  return tn_tensor_dtype(tensor) == TN_INT64 ? tnjs_bigint(js, value.integer)
                                             : tnjs_scalar(js, value);
}

static napi_value format(tnjs *js, const napi_value *args) {
  const tn_tensor *tensor = readable_in(js, "toString", args[0]);
  if (!tensor) return NULL;
  size_t capacity = tn_tensor_format(tensor, NULL, 0) + 1;
  char *text = malloc(capacity);
  if (!text) return tnjs_out_of_memory(js);
  tn_tensor_format(tensor, text, capacity);
  napi_value string = tnjs_string(js, text);
  free(text);
  return string;
}

const tnjs_function tnjs_tensor_functions[] = {
    {"shape", shape},
    {"strides", strides},
    {"dtype", dtype},
    {"device", device},
    {"layout", layout},
    {"isContiguous", is_contiguous},
    {"requiresGrad", requires_grad},
    {"gradFn", grad_fn},
    {"names", names},
    {"item", item},
    {"format", format},
    {0},
};
