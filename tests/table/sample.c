#include "table/sample.h"

#include <string.h>

#include "tensor/scope.h"
#include "tensor/unpack.h"

const char *text_of(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

bool lists(const json_t *array, const char *text) {
  for (size_t i = 0; i < json_array_size(array); i++)
    if (strcmp(json_string_value(json_array_get(array, i)), text) == 0) return true;
  return false;
}

const json_t *param_of(const sample *sample, int32_t input) {
  const json_t *params = json_object_get(sample->overload, "params");
  size_t at = 0;
  while (strcmp(text_of(json_array_get(params, at), "name"),
                sample->keywords[sample->owners[input]]) != 0)
    at++;
  return json_array_get(params, at);
}

tn_tensor *adopt(tn_tensor *tensor) {
  return tensor ? tni_deliver(tensor, NULL) : NULL;
}

static tn_value scalar_from_json(const json_t *json) {
  const json_t *parts = json_object_get(json, "complex");
  if (parts)
    return tn_value_complex(scalar_from_json(json_array_get(parts, 0)).real,
                            scalar_from_json(json_array_get(parts, 1)).real);
  if (text_of(json, "float")) return tn_value_float(tni_parse_float(text_of(json, "float"), NULL));
  if (text_of(json, "dtype")) return tn_value_dtype(tni_dtype_named(text_of(json, "dtype")));
  if (json_is_boolean(json)) return tn_value_bool(json_is_true(json));
  if (json_is_integer(json)) return tn_value_int(json_integer_value(json));
  if (json_is_real(json)) return tn_value_float(json_real_value(json));
  return tn_value_string(json_string_value(json));
}

static char *store_json(const json_t *values, tn_dtype dtype, char *next) {
  if (!json_is_array(values)) {
    tni_store_scalar(next, dtype, scalar_from_json(values));
    return next + tn_dtype_size(dtype);
  }
  for (size_t i = 0; i < json_array_size(values); i++)
    next = store_json(json_array_get(values, i), dtype, next);
  return next;
}

tn_tensor *tensor_from_json(const json_t *values, tn_dtype dtype) {
  int64_t sizes[TN_MAX_RANK];
  int32_t rank = 0;
  for (const json_t *level = values; json_is_array(level); level = json_array_get(level, 0))
    sizes[rank++] = (int64_t)json_array_size(level);
  tn_tensor *tensor = tn_empty(((tn_ints){sizes, rank}), .dtype = dtype);
  store_json(values, dtype, tn_tensor_data(tensor));
  return tensor;
}

static void add_input(sample *sample, const json_t *json) {
  assert_true(sample->inputs.count < MOST);
  sample->owners[sample->inputs.count] = sample->count;
  sample->inputs.items[sample->inputs.count++] =
      tensor_from_json(json_object_get(json, "tensor"), tni_dtype_named(text_of(json, "dtype")));
}

static tn_value read_argument(sample *sample, const json_t *json) {
  if (json_object_get(json, "tensor"))
    return add_input(sample, json), tn_value_of_tag(TN_TAG_TENSOR);
  if (!json_is_array(json)) return scalar_from_json(json);
  tn_value list = {.tag = TN_TAG_INTS, .count = (int32_t)json_array_size(json)};
  assert_true(list.count <= MOST);
  for (int32_t i = 0; i < list.count; i++) {
    const json_t *item = json_array_get(json, (size_t)i);
    if (json_object_get(item, "tensor")) {
      add_input(sample, item);
      list.tag = TN_TAG_TENSORS;
      continue;
    }
    if (json_is_string(item) || json_is_null(item)) {
      sample->ints[sample->count][i] = tn_axis(json_string_value(item));
      continue;
    }
    if (!json_is_integer(item)) list.tag = TN_TAG_FLOATS;
    sample->ints[sample->count][i] = json_integer_value(item);
    sample->floats[sample->count][i] = tni_real_part(scalar_from_json(item));
  }
  return list;
}

void read_sample(sample *sample, const tn_op *op, const json_t *overload, const json_t *example) {
  *sample = (struct sample){.op = op, .overload = overload, .example = example};
  const char *name;
  const json_t *value;
  json_object_foreach(json_object_get(example, "args"), name, value) {
    sample->keywords[sample->count] = name;
    sample->args[sample->count] = read_argument(sample, value);
    sample->count++;
  }
}

void call_into(const sample *sample, const tn_op *op, const tensors *inputs, const tensors *out,
               tn_result *result) {
  tn_value args[MOST + 1];
  const char *keywords[MOST + 1];
  int32_t count = 0;
  for (int32_t next = 0; count < sample->count; count++) {
    tn_value *arg = &args[count];
    *arg = sample->args[count];
    keywords[count] = sample->keywords[count];
    if (arg->tag == TN_TAG_INTS) arg->ints = sample->ints[count];
    if (arg->tag == TN_TAG_FLOATS) arg->floats = sample->floats[count];
    if (arg->tag == TN_TAG_TENSOR) arg->tensor = inputs->items[next];
    if (arg->tag == TN_TAG_TENSORS) arg->tensors = &inputs->items[next];
    next += tni_tensors_in(arg).count;
  }
  if (out) {
    const json_t *results = json_object_get(sample->overload, "results");
    bool single = json_array_size(results) == 1 &&
                  !lists(json_object_get(json_array_get(results, 0), "tags"), "tensors");
    keywords[count] = "out";
    args[count++] =
        single ? tn_value_tensor(out->items[0]) : tn_value_tensors(out->items, out->count);
  }
  tn_manual_seed(7);
  tn_call(op, args, keywords, count, NULL, result);
}

tensors call(const sample *sample, const tensors *inputs, tn_status *failure) {
  tensors given = *inputs;
  for (int32_t i = 0; i < given.count; i++)
    if (json_is_true(json_object_get(param_of(sample, i), "written")) &&
        !tn_tensor_is_immutable(given.items[i]))
      given.items[i] = tn_clone(given.items[i]);
  tn_result result;
  call_into(sample, sample->op, &given, NULL, &result);
  if (result.error && !failure)
    fail_msg("%s: %s", text_of(sample->example, "text"), tn_error_message(result.error));
  if (failure) *failure = tn_error_status(result.error);
  tensors outputs = {0};
  tn_tensors returned = tni_tensors_in(&result.value);
  assert_true(returned.count <= MOST);
  for (int32_t i = 0; i < returned.count; i++)
    if (returned.data[i]) outputs.items[outputs.count++] = adopt(tn_keep(returned.data[i]));
  for (int32_t i = 0; i < outputs.count; i++)
    if (outputs.items[i]->layout != TNI_STRIDED) outputs.items[i] = tn_to_dense(outputs.items[i]);
  if (tni_is_scalar(result.value))
    outputs.items[outputs.count++] =
        tn_full(TN_EMPTY_INTS, result.value, .dtype = tni_exact_dtype(result.value));
  if (result.value.tag == TN_TAG_INTS) {
    tn_tensor *ints = tn_empty(TN_INTS(result.value.count), .dtype = TN_INT64);
    memcpy(tn_tensor_data(ints), result.value.ints, (size_t)result.value.count * sizeof(int64_t));
    outputs.items[outputs.count++] = ints;
  }
  tn_result_release(&result);
  return outputs;
}

static char *address_of(const tn_tensor *tensor, int64_t position) {
  int64_t offset = 0;
  for (int32_t axis = tensor->spec.rank - 1; axis >= 0; axis--) {
    offset += position % tensor->spec.sizes[axis] * tensor->strides[axis];
    position /= tensor->spec.sizes[axis];
  }
  return tni_data(tensor) + offset * tni_element_bytes(tensor->spec.dtype);
}

double complex element_of(const tn_tensor *tensor, int64_t position) {
  tn_value value = tni_load_scalar(address_of(tensor, position), tensor->spec.dtype);
  return __builtin_complex(tni_real_part(value), tni_imaginary_part(value));
}

void set_element(tn_tensor *tensor, int64_t position, double complex value) {
  tni_store_scalar(address_of(tensor, position), tensor->spec.dtype,
                   tn_value_complex(creal(value), cimag(value)));
}

static bool is_close(double actual, double expected, double tolerance, double scale) {
  if (isnan(actual) || isnan(expected)) return isnan(actual) && isnan(expected);
  if (tolerance == 0) return actual == expected && signbit(actual) == signbit(expected);
  return actual == expected ||
         (isfinite(expected) && fabs(actual - expected) <= tolerance * fmax(1, scale));
}

void assert_close(const sample *sample, const char *what, const tn_tensor *actual,
                  const tn_tensor *expected, double tolerance) {
  const char *text = text_of(sample->example, "text");
  if (actual->error || expected->error)
    fail_msg("%s, %s: %s", text, what,
             tn_error_message(actual->error ? actual->error : expected->error));
  bool both_empty = actual->numel == 0 && expected->numel == 0; /* JSON cannot write [0, 3] */
  if (!tni_same_sizes(&actual->spec, &expected->spec) && !both_empty)
    fail_msg("%s, %s: got %s, expected %s", text, what, tni_describe(actual).text,
             tni_describe(expected).text);
  for (int64_t i = 0; i < actual->numel; i++) {
    double complex a = element_of(actual, i);
    double complex e = element_of(expected, i);
    if (!is_close(creal(a), creal(e), tolerance, cabs(e)) ||
        !is_close(cimag(a), cimag(e), tolerance, cabs(e)))
      fail_msg("%s, %s, %s element %d: got %.10g%+.10gj, expected %.10g%+.10gj", text, what,
               tni_describe(actual).text, (int)i, creal(a), cimag(a), creal(e), cimag(e));
  }
}

void assert_all_close(const sample *sample, const char *what, const tensors *actual,
                      const tensors *expected, double tolerance) {
  assert_int_equal(actual->count, expected->count);
  for (int32_t i = 0; i < actual->count; i++) {
    assert_int_equal(tn_tensor_dtype(actual->items[i]), tn_tensor_dtype(expected->items[i]));
    assert_close(sample, what, actual->items[i], expected->items[i], tolerance);
  }
}

tn_tensor *scattered(tn_tensor *tensor) {
  int64_t strides[TN_MAX_RANK];
  int64_t length = 2;
  for (int32_t axis = 0; axis < tensor->spec.rank; axis++) {
    strides[axis] = length;
    length *= tensor->spec.sizes[axis] + 1;
  }
  tn_tensor *room = tn_full(TN_INTS(length + 1), 1, .dtype = tensor->spec.dtype);
  tn_tensor *view =
      tn_as_strided(room, tn_tensor_sizes(tensor), ((tn_ints){strides, tensor->spec.rank}), 1);
  for (int64_t i = 0; i < tensor->numel; i++)
    memcpy(address_of(view, i), address_of(tensor, i), tn_dtype_size(tensor->spec.dtype));
  return view;
}

bool is_view(const tensors *inputs, const tensors *outputs) {
  return inputs->count && outputs->count && outputs->items[0]->storage == inputs->items[0]->storage;
}
