#include "results.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/core.h>

#include "failure.h"
#include "literal.h"
#include "numbers.h"
#include "schema.h"

results results_of(const tn_op *op, const tn_result *returned) {
  tn_value value = returned->value;
  bool is_list = value.tag == TN_TAG_TENSORS;
  results results = {allocate((size_t)(is_list ? value.count : 1) * sizeof(result)), 0};
  if (!is_list) results.items[results.count++] = (result){NULL, value};
  for (int32_t i = 0; is_list && i < value.count; i++)
    if (value.tensors[i])
      results.items[results.count++] =
          (result){tn_op_result_name(op, returned->overload, i), tn_value_tensor(value.tensors[i])};
  return results;
}

tn_tensor *result_tensor(const result *result) {
  tn_value value = result->value;
  if (value.tag == TN_TAG_TENSOR) return value.tensor;
  if (value.tag == TN_TAG_INTS)
    return checked(tn_tensor_copy_of(value.ints, TN_INT64, TN_INTS(value.count)));
  if (value.tag == TN_TAG_BOOL)
    return checked(tn_tensor_copy_of(&(bool){value.integer}, TN_BOOL, TN_EMPTY_INTS));
  tn_dtype dtype = value.tag == TN_TAG_INT     ? TN_INT64
                   : value.tag == TN_TAG_FLOAT ? TN_FLOAT64
                                               : TN_COMPLEX128;
  return checked(tn_tensor_copy_of(value.parts, dtype, TN_EMPTY_INTS));
}

static char *tensor_text(const tn_tensor *tensor, bool elements) {
  size_t (*format)(const tn_tensor *, char *, size_t) =
      elements ? tn_tensor_format : tn_tensor_format_spec;
  size_t capacity = format(tensor, NULL, 0) + 1;
  char *text = allocate(capacity);
  format(tensor, text, capacity);
  return text;
}

/* A number; or as a word, an expression in symbols or "?". */
static json_t *size_json(int64_t size) {
  if (tn_size_kind_of(size) == TN_SIZE_NUMBER) return json_integer(size);
  size_t capacity = tn_size_format(size, NULL, 0) + 1;
  char *text = allocate(capacity);
  tn_size_format(size, text, capacity);
  json_t *string = text_json(text);
  free(text);
  return string;
}

static json_t *sizes_json(tn_ints sizes) {
  json_t *list = json_array();
  for (int32_t i = 0; i < sizes.count; i++)
    json_array_append_new(list, size_json(sizes.data[i]));
  return list;
}

/* Of a result that is no tensor. */
static json_t *value_json(tn_value value) {
  if (value.tag == TN_TAG_NONE) return json_null();
  if (value.tag == TN_TAG_INTS) return sizes_json((tn_ints){value.ints, value.count});
  return value.tag == TN_TAG_INT && value.count ? size_json(value.integer) : number_json(value);
}

static void print_value(const json_t *value) {
  if (json_is_array(value)) {
    putchar('[');
    for (size_t i = 0; i < json_array_size(value); i++) {
      printf("%s", i ? ", " : "");
      print_value(json_array_get(value, i));
    }
    putchar(']');
  } else if (json_is_boolean(value)) {
    printf("%s", json_is_true(value) ? "True" : "False");
  } else if (is_number(value)) {
    print_literal(stdout, value);
  } else {
    printf("%s", json_is_null(value) ? "?" : json_string_value(value));
  }
}

static void print_result(const result *result, bool elements) {
  int indent = result->name ? printf("%s: ", result->name) : 0;
  if (result->value.tag == TN_TAG_TENSOR) {
    char *text = tensor_text(result->value.tensor, elements);
    for (const char *at = text; *at; at++) {
      putchar(*at);
      if (*at == '\n' && at[1] != '\n') printf("%*s", indent, "");
    }
    free(text);
  } else {
    json_t *value = value_json(result->value);
    print_value(value);
    json_decref(value);
  }
  putchar('\n');
}

static json_t *result_json(const result *result, bool elements) {
  if (result->value.tag != TN_TAG_TENSOR)
    return json_pack("{so}", "value", value_json(result->value));
  tn_tensor *tensor = result->value.tensor;
  json_t *names = json_array();
  for (int32_t axis = 0; axis < tn_tensor_rank(tensor); axis++)
    json_array_append_new(names, json_pack("s?", tn_tensor_name(tensor, axis)));
  char *spec = tensor_text(tensor, false);
  bool has_data = strcmp(tn_tensor_device(tensor), "meta") != 0;
  json_t *json = json_pack("{ss* so ss so so so*}", "name", result->name, "spec", text_json(spec),
                           "dtype", tn_dtype_name(tn_tensor_dtype(tensor)), "shape",
                           sizes_json(tn_tensor_sizes(tensor)), "names", names, "tensor",
                           elements && has_data ? elements_json(tensor) : NULL);
  free(spec);
  return json;
}

void print_results(results results, bool as_json, bool elements) {
  if (!as_json) {
    for (int32_t i = 0; i < results.count; i++)
      print_result(&results.items[i], elements);
    return;
  }
  json_t *list = json_array();
  for (int32_t i = 0; i < results.count; i++)
    json_array_append_new(list, result_json(&results.items[i], elements));
  print_json(json_pack("{so}", "results", list));
}
