/* A module's header, and the file with its text and typed functions. */
#include <string.h>
#include <tenon/module.h>

#include "module.h"

void emit_module_header(tni_text *out, const module *module) {
  const char *name = module->name;
  OUT(out, "#ifndef TENON_MODULE_%s_H\n#define TENON_MODULE_%s_H\n\n", name, name);
  OUT(out,
      "#include <tenon/tenon.h>\n\n"
      "/* Makes these operators known by name too, as tn_define would. The functions below work\n"
      " * without it, and go on calling these operators whatever is defined later. */\n"
      "TN_API const tn_op *%s_define(tn_error **error);\n\n"
      "/* How many loops the running library interprets because it would have compiled them\n"
      " * differently: 0, unless it is of another version. -1 after a failure. */\n"
      "TN_API int32_t %s_interpreted(void);\n",
      name, name);
  emit_c_declarations(out, &module->functions);
  OUT(out, "\n");
  emit_c_keywords(out, &module->functions);
  OUT(out, "\n#endif\n");
}

/* As numbers, since C limits the length of a string. */
static void emit_files(tni_text *out, const job *job) {
  for (int32_t i = 0; i < job->count; i++) {
    const tni_source *source = &job->sources[i];
    OUT(out, "\nstatic const unsigned char tn_text%d[] = {", i);
    for (size_t at = 0; at < source->length; at++)
      OUT(out, "%s%d,", at % 20 ? " " : "\n    ", (unsigned char)source->text[at]);
    OUT(out, " 0};\n");
  }
  OUT(out, "\nstatic const tn_module_file tn_files[] = {\n");
  for (int32_t i = 0; i < job->count; i++) {
    const char *slash = strrchr(job->sources[i].file, '/');
    OUT(out, "    {");
    tni_emit_string(out, slash ? slash + 1 : job->sources[i].file);
    OUT(out, ", (const char *)tn_text%d, sizeof tn_text%d - 1},\n", i, i);
  }
  OUT(out, "};\n");
}

static void emit_description(tni_text *out, const c_function *function, int32_t index) {
  static const char *const tags[] = {[TN_TAG_NONE] = "NONE",
                                     [TN_TAG_TENSOR] = "TENSOR",
                                     [TN_TAG_INTS] = "INTS",
                                     [TN_TAG_TENSORS] = "TENSORS"};
  const tni_binding *binding = function->binding;
  const char *suffix = binding->declaration->suffix;
  const char *const names[] = {binding->name, function->entry->name, suffix ? suffix : ""};
  OUT(out, "    {");
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    tni_emit_string(out, names[i]);
    OUT(out, ", ");
  }
  OUT(out, "%s, TN_TAG_%s, %d, %d, tn_options%d},\n", binding->in_place ? "true" : "false",
      tags[function->result_tag], function->entry->result_count, function->option_count, index);
}

static void emit_module(tni_text *out, const module *module) {
  const tni_list *functions = &module->functions;
  for (int32_t i = 0; i < functions->count; i++) {
    OUT(out, "\nstatic const tn_option tn_options%d[] = {\n", i);
    emit_c_options(out, functions->items[i]);
    OUT(out, "};\n");
  }
  OUT(out, "\nstatic const tn_module_function tn_functions[] = {\n");
  for (int32_t i = 0; i < functions->count; i++)
    emit_description(out, functions->items[i], i);
  OUT(out, "};\n\n");
  for (int32_t i = 0; i < module->isas.count; i++)
    OUT(out, "extern const tn_module_loops tni_loops_of_%s_%s;\n", module->name,
        (const char *)module->isas.items[i]);
  OUT(out, "static const tn_module_loops *const tn_loops[] = {\n");
  for (int32_t i = 0; i < module->isas.count; i++)
    OUT(out, "    &tni_loops_of_%s_%s,\n", module->name, (const char *)module->isas.items[i]);
  OUT(out,
      "};\n\nstatic tn_module module_ = {\n"
      "    .field_count = %d, .file_count = %d, .files = tn_files, .isa_count = %d, .loops = "
      "tn_loops,\n    .function_count = %d, .functions = tn_functions};\n",
      TN_MODULE_FIELDS, module->job->count, module->isas.count, functions->count);
}

static void emit_definition(tni_text *out, const c_function *function, int32_t index) {
  int32_t count = function->entry->result_count;
  emit_c_signature(out, function);
  emit_c_arguments(out, function);
  if (count > 1)
    OUT(out, "  tn_tensor *results_[%d];\n", count);
  else
    OUT(out, "  %sresult_;\n", function->result);
  OUT(out, "  tn_module_call(&module_, %d, args_, options, %s);\n", index,
      count > 1 ? "results_" : "&result_");
  if (count > 1)
    emit_c_return_of_several(out, function);
  else
    OUT(out, "  return result_;\n}\n");
}

void emit_module_functions(tni_text *out, const module *module) {
  OUT(out, "#include \"include/%s\"\n", module->header);
  emit_files(out, module->job);
  emit_module(out, module);
  OUT(out,
      "\nconst tn_op *%s_define(tn_error **error) {\n"
      "  return tn_module_define(&module_, error);\n}\n"
      "\nint32_t %s_interpreted(void) {\n  return tn_module_interpreted(&module_);\n}\n",
      module->name, module->name);
  for (int32_t i = 0; i < module->functions.count; i++)
    emit_definition(out, module->functions.items[i], i);
}
