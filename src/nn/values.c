/* A collection's values, from and to a dictionary. */
#include <stdarg.h>
#include <string.h>

#include "base/memory.h"
#include "dispatch/writing.h"
#include "nn/calls.h"
#include "nn/parameters.h"
#include "shape/rules.h"
#include "tensor/overlap.h"
#include "tensor/scope.h"

/* A file of another model has hundreds, of which the first tell the story. */
enum { MOST_LISTED = 100 };

typedef struct mismatches {
  tni_text text;
  int64_t count;
  tn_status status; /* of the first */
} mismatches;

TNI_PRINTF(3) static void note(mismatches *found, tn_status status, const char *format, ...) {
  if (found->count++ == 0) found->status = status;
  if (found->count > MOST_LISTED) return;
  if (found->count > 1) tni_text_add(&found->text, "; ");
  va_list arguments;
  va_start(arguments, format);
  tni_text_add_list(&found->text, format, arguments);
  va_end(arguments);
}

/* Notes why copy_ would refuse, or should. */
static tn_error *compare(mismatches *found, const char *name, const tn_tensor *own,
                         const tn_tensor *value, bool same_dtypes) {
  bool repeats;
  TNI_TRY(tni_repeats_elements(own, &repeats));
  bool same_sizes = tni_identical_sizes(&own->spec, &value->spec);
  tn_error *clash = same_sizes ? tni_match_names(name, &own->spec, name, &value->spec) : NULL;
  bool loses_part = tni_category_of(value->spec.dtype) == TNI_COMPLEX &&
                    tni_category_of(own->spec.dtype) != TNI_COMPLEX;
  if (!same_sizes || clash || loses_part || (same_dtypes && own->spec.dtype != value->spec.dtype))
    note(found, same_sizes && !clash ? TN_ERROR_DTYPE : TN_ERROR_SHAPE, "'%s' must be %s, got %s",
         name, tni_describe(own).text, tni_describe(value).text);
  else if (own->storage->immutable || repeats)
    note(found, TN_ERROR_VALUE, "'%s' cannot be written to", name);
  else if (value->layout != TNI_STRIDED)
    note(found, TN_ERROR_VALUE, "the value for '%s' is %s", name, tn_tensor_layout(value));
  else if (tni_device_of(value) == &tni_meta_device && tni_device_of(own) != &tni_meta_device)
    note(found, TN_ERROR_DEVICE, "the value for '%s' is on the meta device", name);
  tn_error_release(clash);
  return NULL;
}

/* Two names of a tied tensor must bring one value. */
static tn_error *compare_tied(mismatches *found, const tn_dict *values, const char *name,
                              const char *other) {
  tn_tensor *one = tn_dict_find(values, name), *two = tn_dict_find(values, other);
  if (one == two || tni_device_of(one) == &tni_meta_device ||
      tni_device_of(two) == &tni_meta_device)
    return NULL;
  tn_tensor *same = NULL, *all = NULL;
  tn_value agrees = tn_value_bool(false);
  tn_error *error = NULL;
  if (one->spec.dtype == two->spec.dtype) {
    error = TNI_UNTRACKED(&same, isclose, tn_value_tensor(one), tn_value_tensor(two),
                          tn_value_float(0), tn_value_float(0), tn_value_bool(true));
    if (!error) error = TNI_UNTRACKED(&all, all, tn_value_tensor(same));
    if (!error) tn_tensor_item(all, &agrees, &error);
  }
  tn_release(same);
  tn_release(all);
  if (!error && !agrees.integer)
    note(found, TN_ERROR_VALUE, "'%s' is tied to '%s', but their values differ", name, other);
  return error;
}

/* `sources` receives, at the first name of each tensor, a name that brings it a value. */
static tn_error *compare_all(mismatches *found, const tn_parameters *parameters,
                             const tn_dict *values, const tni_load_rules *rules,
                             const char **sources) {
  for (int64_t i = 0; i < tn_parameters_count(parameters); i++) {
    const tni_member *member = tni_member_at(parameters, i);
    const char *name = tn_parameters_name(parameters, i);
    const tn_tensor *value = tn_dict_find(values, name);
    if (!value) continue;
    TNI_TRY(compare(found, name, member->tensor, value, rules->same_dtypes));
    if (sources[member->first] && !found->count)
      TNI_TRY(compare_tied(found, values, name, sources[member->first]));
    sources[member->first] = name;
  }
  return NULL;
}

static void compare_names(mismatches *found, const tn_parameters *parameters, const tn_dict *values,
                          const tni_load_rules *rules, const char *const *sources) {
  for (int64_t i = 0; i < tn_parameters_count(parameters); i++) {
    const char *name = tn_parameters_name(parameters, i);
    if (tni_member_at(parameters, i)->first == i && !sources[i] &&
        !(rules->left_out && tni_table_find(rules->left_out, name)))
      note(found, TN_ERROR_VALUE, "'%s' is missing", name);
  }
  for (int64_t i = 0; i < tn_dict_count(values); i++) {
    const char *name = tn_dict_name(values, i);
    bool is_reserved = rules->reserved && !strncmp(name, rules->reserved, strlen(rules->reserved));
    if (!is_reserved && !tn_parameters_find(parameters, name))
      note(found, TN_ERROR_VALUE, "'%s' is unexpected", name);
  }
}

tn_error *tni_check_values(const tn_parameters *parameters, const tn_dict *values,
                           const tni_load_rules *rules) {
  const char **sources =
      tni_allocate_zeroed((size_t)tn_parameters_count(parameters) + 1, sizeof *sources);
  if (!sources) return tni_out_of_memory();
  mismatches found = {0};
  tn_error *error = compare_all(&found, parameters, values, rules, sources);
  if (!error && rules->same_names) compare_names(&found, parameters, values, rules, sources);
  if (found.count > MOST_LISTED)
    tni_text_add(&found.text, "; and %lld more", (long long)(found.count - MOST_LISTED));
  if (!error && found.count)
    error = tni_text_is_whole(&found.text)
                ? tni_fail(found.status, "%s", tni_text_string(&found.text))
                : tni_out_of_memory();
  tni_text_free(&found.text);
  tni_free((void *)sources);
  return error;
}

tn_error *tni_copy_values(const tn_parameters *parameters, const tn_dict *values) {
  for (int64_t i = 0; i < tn_parameters_count(parameters); i++) {
    tn_tensor *value = tn_dict_find(values, tn_parameters_name(parameters, i));
    if (value)
      TNI_TRY(TNI_UNTRACKED(NULL, copy_, tn_value_tensor(tn_parameters_at(parameters, i)),
                            tn_value_tensor(value)));
  }
  return NULL;
}

static tn_error *load(tn_parameters *parameters, const tn_dict *values, bool strict) {
  TNI_TRY(tni_check_ready(parameters, "collection"));
  TNI_TRY(tni_check_values(parameters, values, &(tni_load_rules){.same_names = strict}));
  return tni_copy_values(parameters, values);
}

tn_status tn_parameters_load(tn_parameters *parameters, const tn_dict *values, bool strict,
                             tn_error **error) {
  return tni_report(tni_blame("parameters_load", load(parameters, values, strict)), error);
}

static tn_error *add_alias(tn_dict *dict, const char *name, const tn_tensor *tensor) {
  tn_tensor *alias;
  TNI_TRY(tni_tensor_alias(tensor, &alias));
  tn_error *error;
  tn_dict_set(dict, name, alias, &error);
  tn_release(alias);
  return error;
}

tn_dict *tn_parameters_to_dict(const tn_parameters *parameters, tn_error **error) {
  tn_error *failure;
  tn_dict *dict = tn_dict_new(&failure);
  for (int64_t i = 0; i < tn_parameters_count(parameters) && !failure; i++)
    failure = add_alias(dict, tn_parameters_name(parameters, i), tn_parameters_at(parameters, i));
  if (tni_report(failure, error) == TN_OK) return dict;
  tn_dict_free(dict);
  return NULL;
}
