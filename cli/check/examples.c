#include "check/examples.h"

#include <stdlib.h>
#include <tenon/core.h>

#include "arguments.h"
#include "literal.h"
#include "numbers.h"
#include "results.h"
#include "schema.h"

/* A float counts as rounded to the decimals that it was written with, but to no fewer than the four
 * that a tensor prints with. */
static bool is_close(double got, double expected, tn_dtype dtype) {
  if (!isfinite(expected)) return isnan(expected) ? isnan(got) : got == expected;
  double unit = 1e-4;
  while (unit > 1e-300 && fabs(remainder(expected, unit)) > 1e-6 * fmin(unit, fabs(expected)))
    unit /= 10;
  double precision = dtype == TN_BFLOAT16 ? 1e-2 : dtype == TN_FLOAT16 ? 2e-3 : 1e-4;
  return fabs(got - expected) <= unit / 2 + precision * fabs(expected);
}

static bool matches(tn_value got, tn_value expected, tn_dtype dtype) {
  if (is_inexact(dtype))
    return is_close(real_part(got), real_part(expected), dtype) &&
           is_close(imaginary_part(got), imaginary_part(expected), dtype);
  if (expected.tag <= TN_TAG_INT) return got.integer == expected.integer;
  return real_part(got) == real_part(expected) && imaginary_part(expected) == 0;
}

/* Lists cannot show the sizes that follow an empty axis. */
static bool has_shape(const tn_tensor *tensor, const outline *outline) {
  for (int32_t axis = 0; axis < outline->rank; axis++)
    if (tn_tensor_size(tensor, axis) != outline->sizes[axis]) return false;
  return tn_tensor_rank(tensor) == outline->rank || outline->count == 0;
}

static json_t *shape_json(tn_ints sizes) {
  json_t *list = json_array();
  for (int32_t i = 0; i < sizes.count; i++)
    json_array_append_new(list, json_integer(sizes.data[i]));
  return list;
}

static const json_t *item_at(const json_t *lists, const json_t *index) {
  for (size_t axis = 0; axis < json_array_size(index); axis++)
    lists = json_array_get(lists, (size_t)json_integer_value(json_array_get(index, axis)));
  return lists;
}

/* Returns the failure that it reports, if any. */
static json_t *compare(const subject *subject, const char *label, tn_tensor *tensor,
                       const json_t *expected) {
  outline outline = outline_of(expected);
  if (!has_shape(tensor, &outline)) {
    json_t *failure = remark(subject, "failures", "an example's %s has another shape", label);
    json_object_set_new(failure, "expected", shape_json((tn_ints){outline.sizes, outline.rank}));
    json_object_set_new(failure, "got", shape_json(tn_tensor_sizes(tensor)));
    return failure;
  }
  tn_tensor *wide = widened(tensor);
  for (int64_t at = 0; at < outline.count; at++) {
    json_t *index = index_json(tn_tensor_sizes(tensor), at);
    const json_t *wanted = item_at(expected, index);
    if (matches(element_of(wide, at), number_of(wanted), tn_tensor_dtype(tensor))) {
      json_decref(index);
      continue;
    }
    json_t *failure = remark(subject, "failures", "an example gives another value");
    json_object_update_new(failure,
                           json_pack("{ss so sO so}", "argument", label, "position", index,
                                     "expected", wanted, "got", number_json(element_of(wide, at))));
    return failure;
  }
  return NULL;
}

static json_t *compare_all(const subject *subject, results results, const json_t *expected) {
  const json_t *declared = json_object_get(subject->overload, "results");
  if (json_array_size(declared) == 1 && !takes(json_array_get(declared, 0), "tensors"))
    return compare(subject, "result", result_tensor(&results.items[0]), expected);
  if ((size_t)results.count != json_array_size(expected))
    return remark(subject, "failures", "an example gives %d results, but expects %zu",
                  (int)results.count, json_array_size(expected));
  json_t *failure = NULL;
  for (int32_t i = 0; i < results.count && !failure; i++) {
    char item[32];
    (void)snprintf(item, sizeof item, "result[%d]", (int)i);
    const result *result = &results.items[i];
    failure = compare(subject, result->name ? result->name : item, result_tensor(result),
                      json_array_get(expected, (size_t)i));
  }
  return failure;
}

/* Returns whether it has expected values, and gives them. */
static bool check_example(const subject *subject, const json_t *example) {
  tn_scope *scope = tn_scope_open();
  arguments given = arguments_from(subject->overload, json_object_get(example, "args"));
  const json_t *expected = json_object_get(example, "expected");
  json_t *failure = NULL;
  tn_result returned;
  if (tn_call(subject->op, given.values, given.keywords, given.count, NULL, &returned) != TN_OK) {
    failure = remark(subject, "failures", "an example fails: %s", tn_error_message(returned.error));
  } else if (expected) {
    results results = results_of(subject->op, &returned);
    failure = compare_all(subject, results, expected);
    free(results.items);
  }
  if (failure) json_object_set(failure, "call", json_object_get(example, "text"));
  tn_result_release(&returned);
  free_arguments(&given);
  tn_scope_close(scope);
  return expected && !failure;
}

void check_examples(const subject *subject) {
  const json_t *examples = json_object_get(subject->overload, "examples");
  int matched = 0;
  for (size_t i = 0; i < json_array_size(examples); i++)
    matched += check_example(subject, json_array_get(examples, i));
  json_object_set_new(
      subject->report, "examples",
      json_pack("{sisi}", "run", (int)json_array_size(examples), "matched", matched));
}
