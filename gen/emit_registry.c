/* The sorted list of public names that tn_op_find searches. */
#include <string.h>

#include "generator.h"

bool is_method(const tni_binding *binding) {
  const tni_declaration *declaration = binding->declaration;
  const tni_entry *entry = &declaration->entry;
  return declaration->only_method ||
         (!strpbrk(binding->name, ".:") && !declaration->only_function &&
          entry->operands >> entry->roles.receiver & 1);
}

static const char *flags_of(const tni_binding *binding) {
  return binding->declaration->only_method ? "TN_OP_METHOD"
         : is_method(binding)              ? "TN_OP_FUNCTION | TN_OP_METHOD"
                                           : "TN_OP_FUNCTION";
}

static void emit_op(tni_text *out, tni_compiler *compiler, int32_t first, int32_t count) {
  const char *overloads = "";
  const char *flags = "0";
  int32_t offered = 0;
  const tni_binding *binding = NULL;
  for (int32_t i = first; i < first + count; i++) {
    binding = compiler->bindings.items[i];
    if (binding->declaration->entry.is_private) continue;
    overloads = tni_make_text(compiler, "%s{&tni_entry_%s, %d}, ", overloads,
                              entry_c_name(compiler, binding->declaration), binding->in_place);
    flags = tni_make_text(compiler, "%s | %s%s", flags, flags_of(binding),
                          binding->in_place ? " | TN_OP_IN_PLACE" : "");
    offered++;
  }
  if (offered)
    OUT(out, "    {\"%s\", %s, %d, (const tni_overload[]){%s}},\n", binding->name, flags, offered,
        overloads);
}

void emit_registry(tni_text *out, tni_compiler *compiler) {
  OUT(out, "#include \"dispatch/registry.h\"\n#include \"generated/entries.h\"\n\n"
           "const tn_op tni_ops[] = {\n");
  for (int32_t first = 0, count; first < compiler->bindings.count; first += count) {
    count = tni_overload_count(compiler, first);
    emit_op(out, compiler, first, count);
  }
  OUT(out, "};\n\nconst int32_t tni_op_count = sizeof tni_ops / sizeof *tni_ops;\n");
}
