/* Entries as static data, so that nothing is parsed when the library starts. */
#include <inttypes.h>
#include <string.h>

#include "generator.h"
#include "selection.h"

typedef struct writer {
  tni_text *out;
  tni_compiler *compiler;
  const tni_declaration *declaration;
  const char *name;
  bool without_tuning;
  tni_list exprs, addresses; /* of this entry, so far */
  tni_list *defined;         /* the initialisers of the file's expressions */
} writer;

static const char *const kind_names[] = {"NO_KIND", "POINTWISE", "REDUCTION",
                                         "SCAN",    "COMPOSITE", "NATIVE"};

static void emit_value(tni_text *out, tn_value value) {
  static const char *const tags[] = {"NONE",   "TENSOR", "BOOL",      "INT",  "FLOAT", "COMPLEX",
                                     "STRING", "DTYPE",  "GENERATOR", "INTS", "FLOATS"};
  OUT(out, "{.tag = TN_TAG_%s", tags[value.tag]);
  if (value.tag == TN_TAG_BOOL || value.tag == TN_TAG_INT || value.tag == TN_TAG_DTYPE) {
    OUT(out, ", .integer = %" PRId64, value.integer);
  } else if (value.tag == TN_TAG_FLOAT || value.tag == TN_TAG_COMPLEX) {
    OUT(out, ", .parts = {");
    tni_emit_double(out, value.parts[0]);
    OUT(out, ", ");
    tni_emit_double(out, value.parts[1]);
    OUT(out, "}");
  } else if (value.tag == TN_TAG_STRING) {
    OUT(out, ", .string = ");
    tni_emit_string(out, value.string);
  } else if (value.tag != TN_TAG_NONE) {
    bool whole = value.tag == TN_TAG_INTS;
    OUT(out, ", .count = %d, %s[]){", value.count,
        whole ? ".ints = (const int64_t" : ".floats = (const double");
    for (int32_t i = 0; i < value.count; i++) {
      if (whole)
        OUT(out, "%" PRId64, value.ints[i]);
      else
        tni_emit_double(out, value.floats[i]);
      OUT(out, ", ");
    }
    OUT(out, "0}");
  }
  OUT(out, "}");
}

static const char *expr_address(writer *writer, const tni_expr *expr);

static const char *initialiser_of(writer *writer, const tni_expr *expr) {
  static const char *const kinds[] = {"LITERAL", "PARAM",     "RESULT",    "GRAD",   "PARTIAL",
                                      "LET",     "LOOP_ITEM", "OPERATOR",  "SELECT", "IS",
                                      "CALL",    "BUILTIN",   "PRIMITIVE", "PART",   "LIST",
                                      "FOR",     "MESSAGE"};
  const char *items = "";
  for (int32_t i = 0; i < expr->count; i++)
    items = tni_make_text(writer->compiler, "%s%s%s", items, i ? ", " : "",
                          expr_address(writer, expr->items[i]));
  tni_text text = {0};
  OUT(&text, "{TNI_%s, .types = 0x%x", kinds[expr->kind], expr->types);
  if (expr->code) OUT(&text, ", .code = %d", expr->code);
  if (expr->slot) OUT(&text, ", .slot = %d", expr->slot);
  if (expr->count)
    OUT(&text, ", .count = %d, .items = (const tni_expr *const[]){%s}", expr->count, items);
  if (expr->callee)
    OUT(&text, ", .callee = &tni_entry_%s",
        tni_entry_c_name(writer->compiler, tni_declaration_of(expr->callee)));
  if (expr->kind == TNI_LITERAL) {
    OUT(&text, ", .value = ");
    emit_value(&text, expr->value);
  }
  const char *kept =
      tni_text_is_whole(&text) ? tni_make_text(writer->compiler, "%s}", text.data) : NULL;
  tni_text_free(&text);
  if (!kept) tni_reject(writer->compiler, expr->place, "out of memory");
  return kept;
}

/* The address of `expr`. Equal expressions of one file are defined once. */
static const char *expr_address(writer *writer, const tni_expr *expr) {
  if (!expr) return "NULL";
  for (int32_t i = 0; i < writer->exprs.count; i++)
    if (writer->exprs.items[i] == expr) return writer->addresses.items[i];
  const char *initialiser = initialiser_of(writer, expr);
  int32_t number = 0;
  while (number < writer->defined->count &&
         strcmp(writer->defined->items[number], initialiser) != 0)
    number++;
  if (number == writer->defined->count) {
    tni_append(writer->compiler, writer->defined, initialiser);
    OUT(writer->out, "static const tni_expr e%d = %s;", number, initialiser);
    if (expr->name || expr->kind == TNI_OPERATOR)
      OUT(writer->out, " /* %s */", expr->name ? expr->name : tni_operator_symbols[expr->code]);
    OUT(writer->out, "\n");
  }
  tni_append(writer->compiler, &writer->exprs, expr);
  tni_append(writer->compiler, &writer->addresses, tni_make_text(writer->compiler, "&e%d", number));
  return writer->addresses.items[writer->addresses.count - 1];
}

/* Declares the loops of `formula` with this `ending`, and returns the initialiser of their table.
 */
static const char *loop_table(writer *writer, const tni_formula *formula, const char *c_type,
                              const char *ending) {
  const char *stem = formula_name(writer->compiler, writer->declaration, formula);
  const char *table = "";
  for (int type = 0; type < TNI_COMPUTE_COUNT; type++) {
    const char *name =
        tni_make_text(writer->compiler, "%s%s_%s", stem, ending, tni_compute_names[type]);
    if (formula->programs[type]) OUT(writer->out, "TNI_DECLARE_PER_ISA(%s, %s);\n", c_type, name);
    const char *loops =
        !formula->programs[type] ? "NULL"
        : writer->without_tuning && type != TNI_F32
            ? tni_make_text(writer->compiler, "%s_baseline, %s_baseline, %s_baseline", name, name,
                            name)
            : tni_make_text(writer->compiler, "TNI_EACH_ISA(%s)", name);
    table = tni_make_text(writer->compiler, "%s{%s}, ", table, loops);
  }
  return table;
}

static const char *kernel_address(writer *writer, const tni_kernel *kernel) {
  if (!kernel) return "NULL";
  const tni_formula *formula = (const tni_formula *)kernel;
  const char *name = formula_name(writer->compiler, writer->declaration, formula);
  const char *operands = "";
  for (int32_t i = 0; i < kernel->operand_count; i++)
    operands = tni_make_text(writer->compiler, "%s%s, ", operands,
                             expr_address(writer, kernel->operands[i]));
  const char *loops = loop_table(writer, formula, "tni_loop", "");
  OUT(writer->out,
      "static const tni_kernel %s = {\n"
      "    .output_count = %d, .operand_count = %d, .operands = (const tni_expr "
      "*const[]){%sNULL},\n"
      "    .masks = 0x%x, .may_fault = %d, .cost = %d,\n    .loops = {%s}};\n",
      name, kernel->output_count, kernel->operand_count, operands, kernel->masks, kernel->may_fault,
      kernel->cost, loops);
  return tni_make_text(writer->compiler, "&%s", name);
}

static const char *namings_value(writer *writer, tni_namings namings) {
  if (!namings.count) return "NULL";
  const char *items = "";
  for (const tni_naming *naming = namings.items; naming < namings.items + namings.count; naming++)
    items = tni_make_text(writer->compiler, "%s{%s, %d, %d}, ", items,
                          expr_address(writer, naming->expr), naming->role, naming->slot);
  return tni_make_text(writer->compiler, "{%d, (const tni_naming[]){%s}}", namings.count, items);
}

static const char *steps_fields(writer *writer, const tni_step *steps, int32_t count) {
  if (!count) return ".step_count = 0";
  const char *items = "";
  for (int32_t i = 0; i < count; i++) {
    const char *expr = expr_address(writer, steps[i].expr);
    items = tni_make_text(writer->compiler, "%s{%s, %s, %d}, ", items, expr,
                          expr_address(writer, steps[i].message), steps[i].status);
  }
  return tni_make_text(writer->compiler, ".step_count = %d, .steps = (const tni_step[]){%s}", count,
                       items);
}

static const char *gradients_array(writer *writer, const tni_case *form) {
  if (!form->gradients) return "NULL";
  const char *items = "";
  for (int32_t i = 0; i < writer->declaration->entry.param_count; i++) {
    const tni_gradient *gradient = &form->gradients[i];
    const char *expr = expr_address(writer, gradient->expr);
    items = tni_make_text(writer->compiler, "%s\n         {%s, 0x%" PRIx64 ", 0x%" PRIx64 ", %s},",
                          items, expr, gradient->elements, gradient->mentions,
                          kernel_address(writer, gradient->kernel));
  }
  return tni_make_text(writer->compiler, "(const tni_gradient[]){%s}", items);
}

static const char *native_value(writer *writer, int32_t case_index, const char *clause,
                                const tni_native *native) {
  if (!native->arguments) return "NULL";
  const char *thunk =
      tni_make_text(writer->compiler, "%s_case%d_%s", writer->name, case_index, clause);
  emit_thunk(writer->out, thunk, clause, native->arguments);
  return tni_make_text(writer->compiler, "{%s, %s}", expr_address(writer, native->arguments),
                       thunk);
}

static const char *sweeps_array(writer *writer, const tni_case *form) {
  if (!form->combine_kernel) return "NULL";
  return tni_make_text(
      writer->compiler, "(tni_sweep *const[][TNI_VARIANTS]){%s}",
      loop_table(writer, (const tni_formula *)form->combine_kernel, "tni_sweep", "_sweep"));
}

static void add_field(writer *writer, const char **fields, const char *name, const char *value) {
  if (value[0] != 'N')
    *fields = tni_make_text(writer->compiler, "%s,\n     .%s = %s", *fields, name, value);
}

static const char *case_value(writer *writer, int32_t index) {
  const tni_case *form = &writer->declaration->entry.cases[index];
  const char *fields = tni_make_text(
      writer->compiler, ".kind = TNI_%s, .dtypes = 0x%x, .rule = %d, .constant = %d, %s",
      kind_names[form->kind], form->dtypes, form->rule, form->constant,
      steps_fields(writer, form->steps, form->step_count));
  if (form->inherits) add_field(writer, &fields, "inherits", "true");
  add_field(writer, &fields, "namings", namings_value(writer, form->namings));
  add_field(writer, &fields, "condition", expr_address(writer, form->condition));
  add_field(writer, &fields, "forward", expr_address(writer, form->forward));
  add_field(writer, &fields, "init", expr_address(writer, form->init));
  add_field(writer, &fields, "combine", expr_address(writer, form->combine));
  add_field(writer, &fields, "finish", expr_address(writer, form->finish));
  add_field(writer, &fields, "strides", expr_address(writer, form->strides));
  add_field(writer, &fields, "shape", native_value(writer, index, "shape", &form->shape));
  add_field(writer, &fields, "kernel", native_value(writer, index, "kernel", &form->kernel));
  if (form->portable) {
    const char *thunk = tni_make_text(writer->compiler, "%s_case%d_gpu", writer->name, index);
    emit_thunk(writer->out, thunk, "gpu", form->kernel.arguments);
    add_field(writer, &fields, "portable", "true");
    add_field(writer, &fields, "gpu_kernel", thunk);
  }
  add_field(writer, &fields, "view", native_value(writer, index, "view", &form->view));
  add_field(writer, &fields, "body", native_value(writer, index, "body", &form->body));
  add_field(writer, &fields, "forward_kernel", kernel_address(writer, form->forward_kernel));
  add_field(writer, &fields, "combine_kernel", kernel_address(writer, form->combine_kernel));
  add_field(writer, &fields, "finish_kernel", kernel_address(writer, form->finish_kernel));
  add_field(writer, &fields, "sweeps", sweeps_array(writer, form));
  add_field(writer, &fields, "gradients", gradients_array(writer, form));
  return fields;
}

static void emit_params(writer *writer) {
  const tni_entry *entry = &writer->declaration->entry;
  tni_text *out = writer->out;
  if (entry->param_count) OUT(out, "    .params = (const tni_param[]){\n");
  for (int32_t i = 0; i < entry->param_count; i++) {
    const tni_param *param = &entry->params[i];
    OUT(out, "        {\"%s\", 0x%x, 0x%x, %d, %s", param->name, param->types, param->flags,
        param->choice_count, param->choice_count ? "(const char *const[]){" : "NULL");
    for (int32_t at = 0; at < param->choice_count; at++) {
      tni_emit_string(out, param->choices[at]);
      OUT(out, at + 1 < param->choice_count ? ", " : "}");
    }
    OUT(out, ", ");
    emit_value(out, param->fallback);
    OUT(out, ", 0x%x, %d, ", param->layouts, param->dtype_group);
    if (param->alias)
      tni_emit_string(out, param->alias);
    else
      OUT(out, "NULL");
    OUT(out, i + 1 < entry->param_count ? "},\n" : "}},\n");
  }
}

static void emit_entry(writer *writer) {
  const tni_entry *entry = &writer->declaration->entry;
  tni_text *out = writer->out;
  OUT(out, "\n/* %s */\n", entry->name);
  const char *cases = "";
  for (int32_t i = 0; i < entry->case_count; i++)
    cases = tni_make_text(writer->compiler, "%s\n    {%s},", cases, case_value(writer, i));
  const char *steps = steps_fields(writer, entry->steps, entry->step_count);
  add_field(writer, &steps, "namings", namings_value(writer, entry->namings));
  OUT(out, "static const tni_case %s_cases[] = {%s};\n", writer->name, cases);

  const tni_roles *roles = &entry->roles;
  OUT(out, "const tni_entry tni_entry_%s = {\n",
      tni_entry_c_name(writer->compiler, writer->declaration));
  OUT(out, "    .name = \"%s\", .is_private = %d, .operands = 0x%x,\n", entry->name,
      entry->is_private, entry->operands);
  OUT(out, "    .kind = TNI_%s,\n", kind_names[entry->kind]);
  if (entry->returns_views) OUT(out, "    .returns_views = true,\n");
  if (entry->writes) OUT(out, "    .writes = true,\n");
  if (entry->dtype_groups) OUT(out, "    .dtype_groups = %d,\n", entry->dtype_groups);
  if (entry->exact_out) OUT(out, "    .exact_out = true,\n");
  OUT(out, "    .roles = {%d, %d, %d, %d, %d, %d, %d},\n", roles->receiver, roles->dim,
      roles->keepdim, roles->dtype, roles->device, roles->inplace, roles->requires_grad);
  OUT(out, "    .param_count = %d, .result_count = %d, .case_count = %d, .local_count = %d,\n",
      entry->param_count, entry->result_count, entry->case_count, entry->local_count);
  OUT(out, "    .cases = %s_cases, %s,\n", writer->name, steps);
  emit_params(writer);
  OUT(out, "    .results = (const tni_result[]){");
  for (int32_t i = 0; i < entry->result_count; i++)
    OUT(out, "{\"%s\", 0x%x, %d}, ", entry->results[i].name, entry->results[i].types,
        entry->results[i].written);
  OUT(out, "},\n    .schema = \"\"};\n");
}

void emit_entries(tni_text *out, const family *family) {
  if (!family->declarations.count) {
    OUT(out, "typedef int there_are_no_entries;\n");
    return;
  }
  OUT(out, "#include \"cpu/loops.h\"\n#include \"generated/entries.h\"\n"
           "#include \"generated/natives.h\"\n");
  tni_list defined = {0};
  for (int32_t i = 0; i < family->declarations.count; i++) {
    writer writer = {.out = out,
                     .compiler = family->compiler,
                     .declaration = family->declarations.items[i],
                     .without_tuning = family->selection->without_tuning,
                     .defined = &defined};
    writer.name = tni_make_text(writer.compiler, "op_%s",
                                tni_entry_c_name(writer.compiler, writer.declaration));
    emit_entry(&writer);
  }
}

void emit_entries_header(tni_text *out, tni_compiler *compiler) {
  OUT(out, "#ifndef TENON_GENERATED_ENTRIES_H\n#define TENON_GENERATED_ENTRIES_H\n\n"
           "#include \"lang/entry.h\"\n\n");
  for (int32_t i = 0; i < compiler->declarations.count; i++)
    OUT(out, "extern const tni_entry tni_entry_%s;\n",
        tni_entry_c_name(compiler, compiler->declarations.items[i]));
  OUT(out, "\n#endif\n");
}
