#include "numbers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tenon/tenon.h>

#include "failure.h"
#include "schema.h"

tn_value number_of(const json_t *json) {
  const json_t *parts = json_object_get(json, "complex");
  if (parts)
    return tn_value_complex(real_part(number_of(json_array_get(parts, 0))),
                            real_part(number_of(json_array_get(parts, 1))));
  if (text_of(json, "float")) return tn_value_float(strtod(text_of(json, "float"), NULL));
  if (json_is_boolean(json)) return tn_value_bool(json_is_true(json));
  if (json_is_integer(json)) return tn_value_int(json_integer_value(json));
  if (json_is_real(json)) return tn_value_float(json_real_value(json));
  return tn_value_of_tag(TN_TAG_NONE);
}

static json_t *float_json(double value) {
  if (isfinite(value)) return json_real(value);
  return json_pack("{ss}", "float", isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

json_t *number_json(tn_value number) {
  if (number.tag == TN_TAG_BOOL) return json_boolean(number.integer);
  if (number.tag == TN_TAG_INT) return json_integer(number.integer);
  if (number.tag == TN_TAG_FLOAT) return float_json(number.real);
  return json_pack("{s[oo]}", "complex", float_json(number.parts[0]), float_json(number.parts[1]));
}

tn_dtype dtype_named(const char *name) {
  static const char *const others[][2] = {
      [TN_BOOL] = {"bool", "bool"},       [TN_UINT8] = {"u8", "byte"},
      [TN_INT8] = {"i8", "char"},         [TN_INT16] = {"i16", "short"},
      [TN_INT32] = {"i32", "int"},        [TN_INT64] = {"i64", "long"},
      [TN_FLOAT16] = {"f16", "half"},     [TN_BFLOAT16] = {"bf16", "bf16"},
      [TN_FLOAT32] = {"f32", "float"},    [TN_FLOAT64] = {"f64", "double"},
      [TN_COMPLEX64] = {"c64", "cfloat"}, [TN_COMPLEX128] = {"c128", "cdouble"},
  };
  static const char *const modules[] = {"tenon.", "tn.", "torch."};
  for (size_t i = 0; i < COUNT_OF(modules); i++)
    if (strncmp(name, modules[i], strlen(modules[i])) == 0) name += strlen(modules[i]);
  for (tn_dtype dtype = TN_BOOL; dtype < COUNT_OF(others); dtype++)
    if (strcasecmp(name, tn_dtype_name(dtype)) == 0 || strcasecmp(name, others[dtype][0]) == 0 ||
        strcasecmp(name, others[dtype][1]) == 0)
      return dtype;
  return TN_NO_DTYPE;
}

tn_dtype tensor_dtype_of(const json_t *json) {
  const char *name = text_of(json, "dtype");
  return name && json_object_get(json, "tensor") ? dtype_named(name) : TN_NO_DTYPE;
}

static void survey(const json_t *json, int32_t axis, outline *outline) {
  static const tn_dtype natural[] = {[TN_TAG_BOOL] = TN_BOOL,
                                     [TN_TAG_INT] = TN_INT64,
                                     [TN_TAG_FLOAT] = TN_FLOAT32,
                                     [TN_TAG_COMPLEX] = TN_COMPLEX64};
  if (!json_is_array(json) && !is_number(json)) {
    outline->problem = "the elements of a tensor must be numbers";
  } else if (json_is_array(json) != (axis < outline->rank) ||
             (axis < outline->rank && (int64_t)json_array_size(json) != outline->sizes[axis])) {
    outline->problem = "the lists of a tensor must be of one length and depth";
  } else if (axis == outline->rank) {
    outline->count++;
    if (natural[number_of(json).tag] > outline->dtype)
      outline->dtype = natural[number_of(json).tag];
  }
  for (size_t i = 0; i < json_array_size(json) && !outline->problem; i++)
    survey(json_array_get(json, i), axis + 1, outline);
}

outline outline_of(const json_t *lists) {
  outline outline = {0};
  for (const json_t *level = lists; json_is_array(level); level = json_array_get(level, 0)) {
    if (outline.rank == TN_MAX_RANK)
      return (struct outline){.problem = "a tensor has at most 16 axes"};
    outline.sizes[outline.rank++] = (int64_t)json_array_size(level);
  }
  survey(lists, 0, &outline);
  if (!outline.dtype) outline.dtype = TN_FLOAT32;
  return outline;
}

static tn_dtype widest_of_kind(tn_dtype dtype) {
  return is_complex(dtype)   ? TN_COMPLEX128
         : is_inexact(dtype) ? TN_FLOAT64
         : dtype == TN_BOOL  ? TN_BOOL
                             : TN_INT64;
}

static void store(const json_t *json, tn_tensor *wide, int64_t *next) {
  for (size_t i = 0; i < json_array_size(json); i++)
    store(json_array_get(json, i), wide, next);
  if (json_is_array(json)) return;
  tn_value number = number_of(json);
  double real = real_part(number);
  void *data = tn_tensor_data(wide);
  int64_t at = (*next)++;
  switch (tn_tensor_dtype(wide)) {
  case TN_BOOL: ((bool *)data)[at] = real != 0 || imaginary_part(number) != 0; break;
  case TN_INT64:
    ((int64_t *)data)[at] = number.tag <= TN_TAG_INT ? number.integer
                            : fabs(real) < 0x1p63    ? (int64_t)real
                                                     : INT64_MIN;
    break;
  case TN_FLOAT64: ((double *)data)[at] = real; break;
  default: ((double *)data)[2 * at] = real; ((double *)data)[2 * at + 1] = imaginary_part(number);
  }
}

tn_tensor *tensor_of(const json_t *lists, tn_dtype dtype) {
  outline outline = outline_of(lists);
  if (!dtype) dtype = outline.dtype;
  tn_ints sizes = {outline.sizes, outline.rank};
  tn_tensor *wide = checked(tn_empty(sizes, .dtype = widest_of_kind(dtype)));
  store(lists, wide, &(int64_t){0});
  return checked(tn_to(wide, dtype));
}

tn_tensor *widened(tn_tensor *tensor) {
  tn_tensor *plain = tn_to_dense(tn_detach(tensor));
  return checked(tn_contiguous(tn_to(plain, widest_of_kind(tn_tensor_dtype(tensor)))));
}

tn_value element_of(const tn_tensor *wide, int64_t position) {
  const void *data = tn_tensor_data(wide);
  const double *reals = data;
  switch (tn_tensor_dtype(wide)) {
  case TN_BOOL: return tn_value_bool(((const bool *)data)[position]);
  case TN_INT64: return tn_value_int(((const int64_t *)data)[position]);
  case TN_FLOAT64: return tn_value_float(reals[position]);
  default: return tn_value_complex(reals[2 * position], reals[2 * position + 1]);
  }
}

static json_t *axis_json(const tn_tensor *wide, int32_t axis, int64_t *next) {
  if (axis == tn_tensor_rank(wide)) return number_json(element_of(wide, (*next)++));
  json_t *list = json_array();
  for (int64_t i = 0; i < tn_tensor_size(wide, axis); i++)
    json_array_append_new(list, axis_json(wide, axis + 1, next));
  return list;
}

json_t *elements_json(tn_tensor *tensor) {
  return axis_json(widened(tensor), 0, &(int64_t){0});
}

json_t *index_json(tn_ints sizes, int64_t position) {
  json_t *index = json_array();
  for (int32_t axis = sizes.count - 1; axis >= 0; position /= sizes.data[axis--])
    json_array_insert_new(index, 0, json_integer(position % sizes.data[axis]));
  return index;
}
