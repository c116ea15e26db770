/* The sorted list of public names that tn_op_find searches, and the list of sparse forms. */
#include "generator.h"

static void emit_op(tni_text *out, tni_compiler *compiler, const tn_op *op) {
  if (!op->overload_count) return;
  OUT(out, "    {\"%s\", 0x%x, %d, (const tni_overload[]){", op->name, op->flags,
      op->overload_count);
  for (int32_t i = 0; i < op->overload_count; i++)
    OUT(out, "{&tni_entry_%s, %d}, ",
        tni_entry_c_name(compiler, tni_declaration_of(op->overloads[i].entry)),
        op->overloads[i].in_place);
  OUT(out, "}},\n");
}

static void emit_sparse_form(tni_text *out, tni_compiler *compiler, const tni_declaration *form) {
  for (int32_t i = 0; i < form->sparse_form_of.count; i++) {
    const tn_op *op =
        tni_find_op(compiler, ((const tni_token *)form->sparse_form_of.items[i])->text);
    for (int32_t at = 0; op && at < op->overload_count; at++) /* a small build may lack it */
      OUT(out, "    {&tni_entry_%s, &tni_entry_%s},\n",
          tni_entry_c_name(compiler, tni_declaration_of(op->overloads[at].entry)),
          tni_entry_c_name(compiler, form));
  }
}

void emit_registry(tni_text *out, tni_compiler *compiler) {
  OUT(out, "#include \"dispatch/registry.h\"\n#include \"dispatch/sparse_forms.h\"\n"
           "#include \"generated/entries.h\"\n\nconst tn_op tni_ops[] = {\n");
  for (int32_t first = 0; first < compiler->bindings.count;
       first += tni_overload_count(compiler, first))
    emit_op(out, compiler, tni_make_op(compiler, first, false));
  OUT(out, "};\n\nconst int32_t tni_op_count = sizeof tni_ops / sizeof *tni_ops;\n\n"
           "const tni_sparse_form tni_sparse_forms[] = {\n");
  for (int32_t i = 0; i < compiler->declarations.count; i++)
    emit_sparse_form(out, compiler, compiler->declarations.items[i]);
  OUT(out, "    {NULL, NULL},\n};\n");
}
