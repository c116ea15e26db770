/* The typed C interface: its declarations, its keyword macros, and the functions themselves. */
#include <inttypes.h>
#include <string.h>

#include "c_interface.h"

static void emit_default(tni_text *out, const tni_param *param) {
  const c_type *type = c_type_of(param);
  tn_value value = param->fallback;
  bool is_number = type == &c_number || type->types == TNI_TYPE_FLOAT;
  if (type == &c_any_value ||
      (type == &c_number && (value.tag < TN_TAG_INT || value.tag > TN_TAG_FLOAT)))
    value.tag = TN_TAG_NONE;
  if (value.tag == TN_TAG_BOOL)
    OUT(out, "%s", value.integer ? "true" : "false");
  else if (value.tag == TN_TAG_INT && !is_number && value.integer == INT64_MIN)
    OUT(out, "INT64_MIN");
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
static void emit_positionals(tni_text *out, const c_function *function, style style) {
  for (int32_t i = 0; i < function->entry->param_count; i++) {
    const tni_param *param = &function->params[i];
    if (is_option(param)) continue;
    const c_type *type = c_type_of(param);
    const char *name = param->name;
    if (style == CONVERTED && type == &c_any_value)
      OUT(out, "tn_value_of(%s), ", name);
    else if (style == AS_TEMPLATE && type == &c_any_value)
      OUT(out, "tn_type%d %s, ", i, name);
    else
      OUT(out, "%s%s, ", style == DECLARED || style == AS_TEMPLATE ? type->spelling : "", name);
  }
}

static void emit_results_struct(tni_text *out, const c_function *function) {
  OUT(out, "\ntypedef struct %s{\n", function->result);
  for (int32_t i = 0; i < function->entry->result_count; i++)
    OUT(out, "  tn_tensor *%s;\n", function->result_names[i]);
  OUT(out, "} %.*s;\n", (int)strlen(function->result) - 1, function->result);
}

static void emit_declaration(tni_text *out, const c_function *function) {
  const char *name = function->name;
  const tni_binding *binding = function->binding;
  OUT(out, "\ntypedef struct %s_options {\n  uint32_t field_count TN_DEFAULT(%d);\n", name,
      function->option_count);
  for (int32_t i = 0; i < function->option_count; i++) {
    const tni_param *option = &function->options[i];
    OUT(out, "  %s%s TN_DEFAULT(", c_type_of(option)->spelling, option->name);
    emit_default(out, option);
    OUT(out, ");\n");
  }
  /* The list ends on the field before the first parameter, where positional options carry on. */
  OUT(out, "} %s_options;\n#define %s_defaults ", name, name);
  for (int32_t i = function->name_count + function->has_out; i < function->option_count; i++) {
    OUT(out, ".%s = ", function->options[i].name);
    emit_default(out, &function->options[i]);
    OUT(out, ", ");
  }
  OUT(out, ".field_count = %d", function->option_count);
  for (int32_t i = 0; i < function->name_count; i++)
    OUT(out, ", .%s = NULL", function->options[i].name);
  OUT(out, "%s%s\n\n/* ", function->has_out ? ", .out = " : "",
      function->has_out ? c_type_of(&function->options[function->name_count])->absent : "");
  const tni_declaration *declaration = binding->declaration;
  tni_emit_comment_text(out, *declaration->doc ? declaration->doc : declaration->signature);
  OUT(out, "%s */\nTN_API %s%s(", binding->in_place ? " In place." : "", function->result, name);
  emit_positionals(out, function, DECLARED);
  OUT(out, "const %s_options *options TN_DEFAULT(NULL));\n", name);
}

/* C11 wants an argument for "...", so a second macro is given an empty one. */
static void emit_macro(tni_text *out, const c_function *function) {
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

static void emit_template(tni_text *out, const c_function *function) {
  const char *lead = "template <";
  for (int32_t i = 0; i < function->entry->param_count; i++) {
    const tni_param *param = &function->params[i];
    if (is_option(param) || c_type_of(param) != &c_any_value) continue;
    OUT(out, "%sclass tn_type%d", lead, i);
    lead = ", ";
  }
  if (lead[0] != ',') return;
  OUT(out, ">\n%s%s(", function->result, function->name);
  emit_positionals(out, function, AS_TEMPLATE);
  OUT(out, "const %s_options *options = NULL) {\n  return %s(", function->name, function->name);
  emit_positionals(out, function, CONVERTED);
  OUT(out, "options);\n}\n");
}

void emit_c_declarations(tni_text *out, const tni_list *functions) {
  for (int32_t i = 0; i < functions->count; i++) {
    const c_function *function = functions->items[i];
    if (function->entry->result_count > 1 && !function->binding->is_alias)
      emit_results_struct(out, function);
  }
  for (int32_t i = 0; i < functions->count; i++)
    emit_declaration(out, functions->items[i]);
}

void emit_c_keywords(tni_text *out, const tni_list *functions) {
  OUT(out, "#ifdef __cplusplus\n");
  for (int32_t i = 0; i < functions->count; i++)
    emit_template(out, functions->items[i]);
  OUT(out, "#else\n#ifdef __clang__\n#pragma clang diagnostic ignored \"-Winitializer-overrides\"\n"
           "#else\n#pragma GCC diagnostic ignored \"-Woverride-init\"\n"
           "#pragma GCC diagnostic ignored \"-Woverride-init-side-effects\"\n#endif\n\n");
  for (int32_t i = 0; i < functions->count; i++)
    emit_macro(out, functions->items[i]);
  OUT(out, "#endif\n");
}

/* The brackets keep a keyword macro from expanding. */
void emit_c_signature(tni_text *out, const c_function *function) {
  OUT(out, "\n%s(%s)(", function->result, function->name);
  emit_positionals(out, function, DECLARED);
  OUT(out, "const %s_options *options) {\n", function->name);
}

void emit_c_options(tni_text *out, const c_function *function) {
  for (int32_t i = 0; i < function->option_count; i++) {
    const tni_param *option = &function->options[i];
    OUT(out, "      {offsetof(%s_options, %s), %d, TN_OPTION_%s},\n", function->name, option->name,
        function->targets[i], i < function->name_count ? "NAME" : c_type_of(option)->option);
  }
  OUT(out, "      {0}");
}

void emit_c_arguments(tni_text *out, const c_function *function) {
  OUT(out, "  tn_value args_[%d];\n", function->entry->param_count + 1);
  for (int32_t i = 0; i < function->entry->param_count; i++) {
    const tni_param *param = &function->params[i];
    const c_type *type = c_type_of(param);
    if (is_option(param)) continue;
    OUT(out,
        type->types & TNI_TYPE_LIST ? "  args_[%d] = tn_value_optional_list(%s(%s));\n"
                                    : "  args_[%d] = %s(%s);\n",
        i, type->pack, param->name);
  }
}

void emit_c_return_of_several(tni_text *out, const c_function *function) {
  OUT(out, "  return (%s){", function->result);
  for (int32_t i = 0; i < function->entry->result_count; i++)
    OUT(out, "%sresults_[%d]", i ? ", " : "", i);
  OUT(out, "};\n}\n");
}

static void emit_definition(tni_text *out, tni_compiler *compiler, const c_function *function) {
  const tni_binding *binding = function->binding;
  emit_c_signature(out, function);
  OUT(out, "  static const tn_option fields_[] = {\n");
  emit_c_options(out, function);
  OUT(out,
      "};\n  static const tni_c_function function_ = {\"%s\", {&tni_entry_%s, %d}, %d, fields_};\n",
      binding->name, tni_entry_c_name(compiler, binding->declaration), binding->in_place,
      function->option_count);
  emit_c_arguments(out, function);
  if (function->entry->result_count > 1) {
    OUT(out, "  tn_tensor *results_[%d];\n", function->entry->result_count);
    OUT(out, "  tni_call_for_several(&function_, args_, options, results_);\n");
    emit_c_return_of_several(out, function);
    return;
  }
  OUT(out, "  return tni_call_for_%s(&function_, args_, options);\n}\n",
      function->result_tag == TN_TAG_TENSOR    ? "tensor"
      : function->result_tag == TN_TAG_TENSORS ? "list"
      : function->result_tag == TN_TAG_INTS    ? "ints"
                                               : "number");
}

void emit_ops_header(tni_text *out, tni_compiler *compiler) {
  tni_list functions = describe_c_functions(compiler, "tn_");
  OUT(out, "#ifndef TENON_OPS_H\n#define TENON_OPS_H\n\n#include <tenon/core.h>\n"
           "#include <tenon/defaults.h>\n");
  emit_c_declarations(out, &functions);
  OUT(out, "\n#endif\n");
}

void emit_keywords_header(tni_text *out, tni_compiler *compiler) {
  tni_list functions = describe_c_functions(compiler, "tn_");
  OUT(out, "#ifndef TENON_KEYWORDS_H\n#define TENON_KEYWORDS_H\n\n#include <tenon/ops.h>\n\n");
  emit_c_keywords(out, &functions);
  OUT(out, "\n#endif\n");
}

void emit_c_functions(tni_text *out, tni_compiler *compiler) {
  tni_list functions = describe_c_functions(compiler, "tn_");
  OUT(out, "#include <tenon/ops.h>\n\n#include \"dispatch/c_function.h\"\n"
           "#include \"generated/entries.h\"\n");
  for (int32_t i = 0; i < functions.count; i++)
    emit_definition(out, compiler, functions.items[i]);
}
