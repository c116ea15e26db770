#include "c_interface.h"

#include <string.h>

/* What follows a function's name in its own, and in those of its types and macros. */
static const char *const endings[] = {"", "_options", "_defaults", "_keywords", "_results"};

static bool holds(const tni_list *names, const char *name) {
  for (int32_t i = 0; i < names->count; i++)
    if (strcmp(names->items[i], name) == 0) return true;
  return false;
}

static void add_own_names(tni_compiler *compiler, const c_function *function, tni_list *names) {
  size_t count = sizeof endings / sizeof *endings - (function->entry->result_count == 1);
  for (size_t i = 0; i < count; i++)
    tni_append(compiler, names, tni_make_text(compiler, "%s%s", function->name, endings[i]));
}

/* A name in C for `name`, which differs from all that are `taken`, and is added to them. */
static const char *claim(tni_compiler *compiler, tni_list *taken, const char *name) {
  name = c_safe_name(compiler, name);
  while (holds(taken, name))
    name = tni_make_text(compiler, "%s_", name);
  tni_append(compiler, taken, name);
  return name;
}

/* Names that need no change go first, so that they keep theirs. */
static void name_params(tni_compiler *compiler, c_function *function, tni_list *taken) {
  const tni_entry *entry = function->entry;
  for (int changed = 0; changed < 2; changed++)
    for (int32_t i = 0; i < entry->param_count; i++) {
      const char *name = entry->params[i].name;
      if ((strcmp(c_safe_name(compiler, name), name) != 0) != changed) continue;
      function->params[i] = entry->params[i];
      function->params[i].name = claim(compiler, taken, name);
    }
}

static void add_option(c_function *function, int32_t target, tni_param option) {
  function->targets[function->option_count] = target;
  function->options[function->option_count++] = option;
}

static void list_options(tni_compiler *compiler, c_function *function, tni_list *taken) {
  const tni_entry *entry = function->entry;
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!has_name_field(&entry->params[i])) continue;
    const char *name = tni_make_text(compiler, "%s_name", entry->params[i].name);
    add_option(
        function, i,
        (tni_param){claim(compiler, taken, name), TNI_TYPE_STRING, .flags = TNI_HAS_DEFAULT});
  }
  function->name_count = function->option_count;
  tni_types types = entry->results[0].types;
  bool single = entry->result_count == 1 && types == TNI_TYPE_TENSOR;
  function->has_out = !function->binding->in_place && entry->results[0].written == TNI_NO_PARAM &&
                      types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS);
  if (function->has_out)
    add_option(
        function, TNI_NO_PARAM,
        (tni_param){"out", single ? TNI_TYPE_TENSOR : TNI_TYPE_TENSORS, .flags = TNI_HAS_DEFAULT});
  for (int32_t i = 0; i < entry->param_count; i++)
    if (is_option(&entry->params[i])) add_option(function, i, function->params[i]);
}

static c_function *describe(tni_compiler *compiler, const char *prefix,
                            const tni_binding *binding) {
  const tni_entry *entry = &binding->declaration->entry;
  c_function *function = tni_make(compiler, 1, sizeof *function);
  *function = (c_function){.binding = binding, .entry = entry};
  function->name = tni_to_identifier(
      (char *)tni_make_text(compiler, "%s%s", prefix, tni_c_name_of(compiler, binding)));
  function->result = c_result_type(compiler, prefix, binding->declaration);
  tni_types types = entry->results[0].types;
  function->result_tag = entry->result_count > 1 || types == TNI_TYPE_TENSOR ? TN_TAG_TENSOR
                         : types & TNI_TYPE_TENSORS                          ? TN_TAG_TENSORS
                         : types == TNI_TYPE_INTS                            ? TN_TAG_INTS
                                                                             : TN_TAG_NONE;
  tni_list taken = {0};
  for (int32_t i = 0; i < entry->result_count; i++)
    function->result_names[i] = claim(compiler, &taken, entry->results[i].name);

  /* The function's own names, and those that its definition uses. */
  static const char *const locals[] = {"args_",     "results_", "result_",     "fields_",
                                       "function_", "module_",  "field_count", "out"};
  taken = (tni_list){0};
  add_own_names(compiler, function, &taken);
  tni_append(compiler, &taken,
             tni_make_text(compiler, "%.*s", (int)strlen(function->result) - 1, function->result));
  for (size_t i = 0; i < sizeof locals / sizeof *locals; i++)
    tni_append(compiler, &taken, locals[i]);
  name_params(compiler, function, &taken);
  list_options(compiler, function, &taken);
  return function;
}

tni_list describe_c_functions(tni_compiler *compiler, const char *prefix) {
  tni_list functions = {0};
  for (int32_t i = 0; i < compiler->bindings.count; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    if (!binding->declaration->entry.is_private && has_c_name(binding))
      tni_append(compiler, &functions, describe(compiler, prefix, binding));
  }
  return functions;
}

static void check_defaults(tni_compiler *compiler, const c_function *function) {
  enum { LONGEST_LITERAL = 4095 }; /* that C compilers must take */
  for (int32_t i = 0; i < function->entry->param_count; i++) {
    tn_value value = function->params[i].fallback;
    if (value.tag == TN_TAG_STRING && strlen(value.string) > LONGEST_LITERAL)
      tni_reject(compiler, function->binding->declaration->param_places[i],
                 "in C, a default has at most %d bytes", LONGEST_LITERAL);
  }
}

void check_c_names(tni_compiler *compiler, const tni_list *functions, tni_list taken) {
  for (int32_t i = 0; i < functions->count; i++) {
    const c_function *function = functions->items[i];
    tni_list names = {0};
    add_own_names(compiler, function, &names);
    for (int32_t at = 0; at < names.count; at++) {
      const char *name = names.items[at];
      if (holds(&taken, name) || is_reserved_in_c(name))
        tni_reject(compiler, function->binding->declaration->place,
                   "'%s' would need the name %s in C, which is taken; give it a c_name",
                   function->binding->name, name);
      tni_append(compiler, &taken, name);
    }
    check_defaults(compiler, function);
  }
}
