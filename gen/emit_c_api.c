/* The typed C interface: its declarations, its keyword macros, and the functions themselves. */
#include <inttypes.h>
#include <string.h>

#include "c_types.h"

typedef struct function {
  tni_compiler *compiler;
  const tni_binding *binding;
  const tni_entry *entry;
  const char *name;                          /* with "tn_" */
  const char *result;                        /* its C type */
  tni_param options[2 * TNI_MAX_PARAMS + 1]; /* name fields, then `out` if any, then the rest */
  int32_t params[2 * TNI_MAX_PARAMS + 1];    /* that each option sets */
  int32_t option_count, name_count;
  bool has_out;
} function;

static function describe(tni_compiler *compiler, const tni_binding *binding) {
  const tni_entry *entry = &binding->declaration->entry;
  function made = {.compiler = compiler, .binding = binding, .entry = entry};
  made.name = tni_make_text(compiler, "tn_%s", tni_c_name_of(compiler, binding));
  tni_types types = entry->results[0].types;
  bool single = entry->result_count == 1 && types == TNI_TYPE_TENSOR;
  made.result = c_result_type(compiler, binding->declaration);
  made.has_out = !binding->in_place && entry->results[0].written == TNI_NO_PARAM &&
                 types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS);
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!has_name_field(&entry->params[i])) continue;
    made.params[made.option_count] = i;
    made.options[made.option_count++] =
        (tni_param){tni_make_text(compiler, "%s_name", entry->params[i].name), TNI_TYPE_STRING,
                    .flags = TNI_HAS_DEFAULT};
  }
  made.name_count = made.option_count;
  made.params[made.option_count] = TNI_NO_PARAM;
  if (made.has_out)
    made.options[made.option_count++] =
        (tni_param){"out", single ? TNI_TYPE_TENSOR : TNI_TYPE_TENSORS, .flags = TNI_HAS_DEFAULT};
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!is_option(&entry->params[i])) continue;
    made.params[made.option_count] = i;
    made.options[made.option_count++] = entry->params[i];
  }
  return made;
}

static void emit_default(tni_text *out, const tni_param *param) {
  const c_type *type = c_type_of(param);
  tn_value value = param->fallback;
  bool is_number = type == &c_number || type->types == TNI_TYPE_FLOAT;
  if (type == &c_any_value ||
      (type == &c_number && (value.tag < TN_TAG_INT || value.tag > TN_TAG_FLOAT)))
    value.tag = TN_TAG_NONE;
  if (value.tag == TN_TAG_BOOL)
    OUT(out, "%s", value.integer ? "true" : "false");
  else if (value.tag == TN_TAG_INT && !is_number)
    OUT(out, "%" PRId64, value.integer);
  else if (value.tag == TN_TAG_INT || value.tag == TN_TAG_FLOAT)
    tni_emit_double(out, value.tag == TN_TAG_INT ? (double)value.integer : value.real);
  else if (value.tag == TN_TAG_STRING)
    tni_emit_string(out, value.string);
  else if (value.tag == TN_TAG_DTYPE)
    OUT(out, "(tn_dtype)%d", (int)value.integer);
  else
    OUT(out, "%s", type->absent);
}

typedef enum style { DECLARED, NAMED, CONVERTED, AS_TEMPLATE } style;

/* The positional parameters, each followed by a comma. */
static void emit_positionals(tni_text *out, const function *function, style style) {
  for (int32_t i = 0; i < function->entry->param_count; i++) {
    const tni_param *param = &function->entry->params[i];
    if (is_option(param)) continue;
    const c_type *type = c_type_of(param);
    const char *name = c_param_name(function->compiler, param);
    if (style == CONVERTED && type == &c_any_value)
      OUT(out, "tn_value_of(%s), ", name);
    else if (style == AS_TEMPLATE && type == &c_any_value)
      OUT(out, "T%d %s, ", i, name);
    else
      OUT(out, "%s%s, ", style == DECLARED || style == AS_TEMPLATE ? type->spelling : "", name);
  }
}

static void emit_results_struct(tni_text *out, const function *function) {
  OUT(out, "\ntypedef struct %s{\n", function->result);
  for (int32_t i = 0; i < function->entry->result_count; i++)
    OUT(out, "  tn_tensor *%s;\n", function->entry->results[i].name);
  OUT(out, "} %.*s;\n", (int)strlen(function->result) - 1, function->result);
}

static void emit_declaration(tni_text *out, const function *function) {
  const char *name = function->name;
  const tni_binding *binding = function->binding;
  OUT(out, "\ntypedef struct %s_options {\n  uint32_t field_count TN_DEFAULT(%d);\n", name,
      function->option_count);
  for (int32_t i = 0; i < function->option_count; i++) {
    const tni_param *option = &function->options[i];
    OUT(out, "  %s%s TN_DEFAULT(", c_type_of(option)->spelling,
        c_param_name(function->compiler, option));
    emit_default(out, option);
    OUT(out, ");\n");
  }
  /* The list ends on the field before the first parameter, where positional options carry on. */
  OUT(out, "} %s_options;\n#define %s_defaults ", name, name);
  for (int32_t i = function->name_count + function->has_out; i < function->option_count; i++) {
    OUT(out, ".%s = ", c_param_name(function->compiler, &function->options[i]));
    emit_default(out, &function->options[i]);
    OUT(out, ", ");
  }
  OUT(out, ".field_count = %d", function->option_count);
  for (int32_t i = 0; i < function->name_count; i++)
    OUT(out, ", .%s = NULL", function->options[i].name);
  OUT(out, "%s%s\n\n/* ", function->has_out ? ", .out = " : "",
      function->has_out ? c_type_of(&function->options[function->name_count])->absent : "");
  tni_emit_comment_text(out, binding->declaration->doc);
  OUT(out, "%s */\nTN_API %s%s(", binding->in_place ? " In place." : "", function->result, name);
  emit_positionals(out, function, DECLARED);
  OUT(out, "const %s_options *options TN_DEFAULT(NULL));\n", name);
}

/* C11 wants an argument for "...", so a second macro is given an empty one. */
static void emit_macro(tni_text *out, const function *function) {
  const char *name = function->name;
  OUT(out, "#define %s(", name);
  if (function->option_count - function->name_count - function->has_out <
      function->entry->param_count) {
    OUT(out, "...) %s_keywords(__VA_ARGS__, )\n#define %s_keywords(", name, name);
    emit_positionals(out, function, NAMED);
  }
  OUT(out, "...) \\\n  (%s)(", name);
  emit_positionals(out, function, CONVERTED);
  OUT(out, "&(%s_options){%s_defaults, __VA_ARGS__})\n", name, name);
}

static void emit_template(tni_text *out, const function *function) {
  const char *lead = "template <";
  for (int32_t i = 0; i < function->entry->param_count; i++) {
    const tni_param *param = &function->entry->params[i];
    if (is_option(param) || c_type_of(param) != &c_any_value) continue;
    OUT(out, "%sclass T%d", lead, i);
    lead = ", ";
  }
  if (lead[0] != ',') return;
  OUT(out, ">\n%s%s(", function->result, function->name);
  emit_positionals(out, function, AS_TEMPLATE);
  OUT(out, "const %s_options *options = NULL) {\n  return %s(", function->name, function->name);
  emit_positionals(out, function, CONVERTED);
  OUT(out, "options);\n}\n");
}

static void emit_definition(tni_text *out, const function *function) {
  const tni_entry *entry = function->entry;
  const char *name = function->name;
  OUT(out, "\n%s%s(", function->result, name);
  emit_positionals(out, function, DECLARED);
  OUT(out, "const %s_options *options) {\n  static const tni_option fields_[] = {\n", name);
  for (int32_t i = 0; i < function->option_count; i++) {
    const tni_param *option = &function->options[i];
    OUT(out, "      {offsetof(%s_options, %s), %d, TNI_OPTION_%s},\n", name,
        c_param_name(function->compiler, option), function->params[i],
        i < function->name_count ? "NAME" : c_type_of(option)->option);
  }
  OUT(out,
      "      {0}};\n  static const tni_c_function function_ = {\"%s\", {&tni_entry_%s, %d}, %d, "
      "fields_};\n",
      function->binding->name, tni_entry_c_name(function->compiler, function->binding->declaration),
      function->binding->in_place, function->option_count);
  OUT(out, "  tn_value args_[%d];\n", entry->param_count + 1);
  for (int32_t i = 0; i < entry->param_count; i++) {
    const tni_param *param = &entry->params[i];
    if (!is_option(param))
      OUT(out, "  args_[%d] = %s(%s);\n", i, c_type_of(param)->pack,
          c_param_name(function->compiler, param));
  }
  if (entry->result_count == 1) {
    tni_types types = entry->results[0].types;
    OUT(out, "  return tni_call_for_%s(&function_, args_, options);\n}\n",
        types == TNI_TYPE_TENSOR   ? "tensor"
        : types & TNI_TYPE_TENSORS ? "list"
        : types == TNI_TYPE_INTS   ? "ints"
                                   : "number");
    return;
  }
  OUT(out, "  tn_tensor *results_[%d];\n", entry->result_count);
  OUT(out, "  tni_call_for_several(&function_, args_, options, results_);\n  return (%s){",
      function->result);
  for (int32_t i = 0; i < entry->result_count; i++)
    OUT(out, "%sresults_[%d]", i ? ", " : "", i);
  OUT(out, "};\n}\n");
}

static void each_function(tni_text *out, tni_compiler *compiler,
                          void (*emit)(tni_text *, const function *)) {
  for (int32_t i = 0; i < compiler->bindings.count; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    if (binding->declaration->entry.is_private || !has_c_name(binding)) continue;
    function described = describe(compiler, binding);
    emit(out, &described);
  }
}

static void emit_own_results(tni_text *out, const function *function) {
  if (function->entry->result_count > 1 && !function->binding->is_alias)
    emit_results_struct(out, function);
}

void emit_ops_header(tni_text *out, tni_compiler *compiler) {
  OUT(out, "#ifndef TENON_OPS_H\n#define TENON_OPS_H\n\n#include <tenon/core.h>\n\n"
           "#ifdef __cplusplus\n#define TN_DEFAULT(...) = __VA_ARGS__\n"
           "#else\n#define TN_DEFAULT(...)\n#endif\n");
  each_function(out, compiler, emit_own_results);
  each_function(out, compiler, emit_declaration);
  OUT(out, "\n#endif\n");
}

void emit_keywords_header(tni_text *out, tni_compiler *compiler) {
  OUT(out, "#ifndef TENON_KEYWORDS_H\n#define TENON_KEYWORDS_H\n\n#include <tenon/ops.h>\n\n"
           "#ifdef __cplusplus\n");
  each_function(out, compiler, emit_template);
  OUT(out, "#else\n#ifdef __clang__\n#pragma clang diagnostic ignored \"-Winitializer-overrides\"\n"
           "#else\n#pragma GCC diagnostic ignored \"-Woverride-init\"\n"
           "#pragma GCC diagnostic ignored \"-Woverride-init-side-effects\"\n#endif\n\n");
  each_function(out, compiler, emit_macro);
  OUT(out, "#endif\n\n#endif\n");
}

void emit_c_functions(tni_text *out, tni_compiler *compiler) {
  OUT(out, "#include <tenon/ops.h>\n\n#include \"dispatch/c_function.h\"\n"
           "#include \"generated/entries.h\"\n");
  each_function(out, compiler, emit_definition);
}
