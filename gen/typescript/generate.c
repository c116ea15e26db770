#include <string.h>

#include "bindings.h"
#include "typescript.h"

static tni_list public_names(tni_compiler *compiler) {
  tni_list names = {0};
  ts_name *name = NULL;
  for (int32_t i = 0; i < compiler->bindings.count; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    if (binding->declaration->entry.is_private) continue;
    if (!name || strcmp(name->name, binding->name) != 0) {
      name = tni_make(compiler, 1, sizeof *name);
      name->name = binding->name;
      tni_append(compiler, &names, name);
    }
    tni_append(compiler, &name->bindings, binding);
    name->is_function |= !binding->declaration->only_method;
    name->is_method |= tni_is_method(binding);
    name->is_attribute |= binding->declaration->is_attribute;
  }
  return names;
}

static bool respells(const ts_name *alias, const ts_name *name) {
  if (alias->bindings.count != name->bindings.count) return false;
  for (int32_t i = 0; i < name->bindings.count; i++) {
    const tni_binding *a = alias->bindings.items[i];
    const tni_binding *b = name->bindings.items[i];
    if (a->declaration != b->declaration || a->in_place != b->in_place || !a->is_alias ||
        b->is_alias)
      return false;
  }
  return true;
}

static void link_aliases(tni_list names) {
  for (int32_t i = 0; i < names.count; i++) {
    ts_name *alias = names.items[i];
    for (int32_t other = 0; other < names.count && !alias->same_as; other++)
      if (respells(alias, names.items[other])) alias->same_as = names.items[other];
  }
}

static void emit_promotions(tni_text *out, tni_compiler *compiler, tni_list names) {
  (void)compiler;
  (void)names;
  OUT(out, "export interface Promotions {\n");
  for (tn_dtype a = TN_BOOL; tn_dtype_name(a); a++) {
    OUT(out, "  %s: {\n", tn_dtype_name(a));
    for (tn_dtype b = TN_BOOL; tn_dtype_name(b); b++)
      OUT(out, "    %s: \"%s\";\n", tn_dtype_name(b), tn_dtype_name(tn_dtype_promote(a, b)));
    OUT(out, "  };\n");
  }
  OUT(out, "}\n");
}

void generate_typescript(job *job, tni_compiler *compiler) {
  static const struct {
    const char *name;
    void (*emit)(tni_text *, tni_compiler *, tni_list);
  } outputs[] = {{"methods.js", ts_emit_methods},
                 {"operators.js", ts_emit_operators},
                 {"operators.d.ts", ts_emit_operator_types},
                 {"promotions.d.ts", emit_promotions},
                 {"schemas.d.ts", ts_emit_schemas}};
  tni_list names = public_names(compiler);
  link_aliases(names);
  for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
    tni_text text = {0};
    OUT(&text, "// Generated from the table of operators.\n");
    outputs[i].emit(&text, compiler, names);
    save(job, compiler, outputs[i].name, &text);
  }
}
