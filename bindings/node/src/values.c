#include "values.h"

#include <stdlib.h>
#include <string.h>

napi_value tnjs_null(tnjs *js) {
  napi_value value;
  return tnjs_ok(js, napi_get_null(js->env, &value)) ? value : NULL;
}

napi_value tnjs_bool(tnjs *js, bool truth) {
  napi_value value;
  return tnjs_ok(js, napi_get_boolean(js->env, truth, &value)) ? value : NULL;
}

napi_value tnjs_number(tnjs *js, double number) {
  napi_value value;
  return tnjs_ok(js, napi_create_double(js->env, number, &value)) ? value : NULL;
}

napi_value tnjs_array(tnjs *js, size_t length) {
  napi_value value;
  return tnjs_ok(js, napi_create_array_with_length(js->env, length, &value)) ? value : NULL;
}

napi_value tnjs_bigint(tnjs *js, int64_t integer) {
  napi_value value;
  return tnjs_ok(js, napi_create_bigint_int64(js->env, integer, &value)) ? value : NULL;
}

napi_value tnjs_integer(tnjs *js, int64_t integer) {
  bool is_safe = integer >= -TNJS_SAFE_INTEGER && integer <= TNJS_SAFE_INTEGER;
  return is_safe ? tnjs_number(js, (double)integer) : tnjs_bigint(js, integer);
}

napi_value tnjs_integers(tnjs *js, tn_ints list) {
  napi_value array = tnjs_array(js, (size_t)list.count);
  for (int32_t i = 0; array && i < list.count; i++)
    if (!tnjs_set_item(js, array, i, tnjs_integer(js, list.data[i]))) return NULL;
  return array;
}

napi_value tnjs_string(tnjs *js, const char *text) {
  if (!text) return tnjs_null(js);
  napi_value value;
  return tnjs_ok(js, napi_create_string_utf8(js->env, text, strlen(text), &value)) ? value : NULL;
}

static napi_value complex_object(tnjs *js, const double *parts) {
  napi_value class;
  napi_value object;
  napi_value args[] = {tnjs_number(js, parts[0]), tnjs_number(js, parts[1])};
  bool made = args[0] && args[1] &&
              tnjs_ok(js, napi_get_reference_value(js->env, js->complex_class, &class)) &&
              tnjs_ok(js, napi_new_instance(js->env, class, 2, args, &object));
  return made ? object : NULL;
}

napi_value tnjs_scalar(tnjs *js, tn_value value) {
  switch (value.tag) {
  case TN_TAG_BOOL: return tnjs_bool(js, value.integer);
  case TN_TAG_INT: return tnjs_integer(js, value.integer);
  case TN_TAG_FLOAT: return tnjs_number(js, value.real);
  case TN_TAG_COMPLEX: return complex_object(js, value.parts);
  case TN_TAG_STRING: return tnjs_string(js, value.string);
  case TN_TAG_DTYPE: return tnjs_string(js, tn_dtype_name((tn_dtype)value.integer));
  default: return tnjs_null(js);
  }
}

bool tnjs_set(tnjs *js, napi_value object, const char *name, napi_value value) {
  return value && tnjs_ok(js, napi_set_named_property(js->env, object, name, value));
}

bool tnjs_set_item(tnjs *js, napi_value array, int64_t index, napi_value value) {
  return value && tnjs_ok(js, napi_set_element(js->env, array, (uint32_t)index, value));
}

napi_value tnjs_item(tnjs *js, napi_value array, uint32_t index) {
  napi_value item;
  return tnjs_ok(js, napi_get_element(js->env, array, index, &item)) ? item : NULL;
}

napi_valuetype tnjs_type_of(tnjs *js, napi_value value) {
  napi_valuetype type = napi_undefined;
  napi_typeof(js->env, value, &type);
  return type;
}

bool tnjs_read_bool(tnjs *js, const char *what, napi_value value, bool *truth) {
  if (napi_get_value_bool(js->env, value, truth) == napi_ok) return true;
  tnjs_throw(js, TN_ERROR_ARGUMENT, "%s must be a boolean", what);
  return false;
}

char *tnjs_read_text(tnjs *js, const char *what, napi_value value) {
  size_t length;
  if (napi_get_value_string_utf8(js->env, value, NULL, 0, &length) != napi_ok)
    return tnjs_throw(js, TN_ERROR_ARGUMENT, "%s must be a string", what);
  char *text = calloc(length + 1, 1);
  if (!text) return tnjs_out_of_memory(js);
  napi_get_value_string_utf8(js->env, value, text, length + 1, NULL);
  if (strlen(text) == length) return text;
  free(text);
  return tnjs_throw(js, TN_ERROR_VALUE, "%s contains a null character", what);
}

tn_dtype tnjs_dtype_named(const char *name) {
  for (tn_dtype dtype = TN_BOOL; tn_dtype_name(dtype); dtype++)
    if (strcmp(name, tn_dtype_name(dtype)) == 0) return dtype;
  return TN_NO_DTYPE;
}
