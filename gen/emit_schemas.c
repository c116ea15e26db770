/* The JSON of the public entries. It is apart from them, so that a static program which never asks
 * for it goes without. */
#include "generator.h"

static void emit_schema(tni_text *out, tni_compiler *compiler, const tni_declaration *declaration) {
  const char *name = tni_entry_c_name(compiler, declaration);
  OUT(out, "static const char schema_%s[] = ", name);
  tni_emit_string(out,
                  tni_entry_schema(compiler, declaration, tni_make_text(compiler, "tn_%s", name)));
  OUT(out, ";\n");
}

static void emit_overloads(tni_text *out, tni_compiler *compiler, const tn_op *op) {
  if (!op->overload_count) return;
  OUT(out, "    (const char *const[]){");
  for (int32_t i = 0; i < op->overload_count; i++)
    OUT(out, "schema_%s, ", tni_entry_c_name(compiler, tni_declaration_of(op->overloads[i].entry)));
  OUT(out, "},\n");
}

void emit_schemas(tni_text *out, tni_compiler *compiler) {
  OUT(out, "#include \"dispatch/registry.h\"\n\n");
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    const tni_declaration *declaration = compiler->declarations.items[i];
    if (!declaration->entry.is_private) emit_schema(out, compiler, declaration);
  }
  OUT(out, "\nconst char *const *const tni_op_schemas[] = {\n");
  for (int32_t first = 0; first < compiler->bindings.count;
       first += tni_overload_count(compiler, first))
    emit_overloads(out, compiler, tni_make_op(compiler, first, false));
  OUT(out, "};\n");
}
