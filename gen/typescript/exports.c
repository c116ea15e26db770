/* The operators in their namespaces, as values and as declarations; and the names of the methods.
 */
#include <string.h>

#include "typescript.h"

/* A namespace, or an operator if it has a name. */
typedef struct member {
  const char *key;
  const ts_name *name;
  tni_list members;
} member;

/* A dialect lies where its own framework keeps those operators; by default, under its own name. */
static const char *path_of(tni_compiler *compiler, const char *name) {
  const char *colons = strstr(name, "::");
  if (!colons) return name;
  const char *within = strncmp(name, "mxnet::", strlen("mxnet::")) == 0 ? ".nd"
                       : strncmp(name, "tf::", strlen("tf::")) == 0     ? ".math"
                                                                        : "";
  return tni_make_text(compiler, "%.*s%s.%s", (int)(colons - name), name, within, colons + 2);
}

static member *member_of(tni_compiler *compiler, member *parent, const char *key) {
  for (int32_t i = 0; i < parent->members.count; i++) {
    member *found = parent->members.items[i];
    if (strcmp(found->key, key) == 0) return found;
  }
  member *added = tni_make(compiler, 1, sizeof *added);
  added->key = key;
  tni_append(compiler, &parent->members, added);
  return added;
}

static tni_list top_level(tni_compiler *compiler, tni_list names) {
  member root = {0};
  for (int32_t i = 0; i < names.count; i++) {
    const ts_name *name = names.items[i];
    if (!name->is_function) continue;
    member *place = &root;
    for (const char *path = path_of(compiler, name->name); *path; path += *path == '.') {
      size_t length = strcspn(path, ".");
      place = member_of(compiler, place, tni_make_copy(compiler, path, length));
      path += length;
    }
    place->name = name;
    const tni_binding *first = name->bindings.items[0];
    if (place->members.count)
      tni_reject(compiler, first->declaration->place, "'%s' is a namespace too", name->name);
  }
  return root.members;
}

static void emit_member_doc(tni_text *out, const member *member, int indent) {
  if (!member->name) return;
  tni_list bindings = member->name->bindings;
  ts_emit_doc(out, indent, (const tni_binding **)bindings.items, bindings.count);
}

static void emit_body(tni_text *out, tni_compiler *compiler, const member *parent, int indent,
                      bool as_type) {
  if (parent->name) {
    OUT(out, as_type ? "BuiltInSchemas[%s]" : "operator(%s)",
        ts_string(compiler, parent->name->name));
    return;
  }
  OUT(out, "{\n");
  for (int32_t i = 0; i < parent->members.count; i++) {
    const member *inner = parent->members.items[i];
    if (as_type) emit_member_doc(out, inner, indent + 2);
    OUT(out, "%*s%s%s: ", indent + 2, "", as_type ? "readonly " : "", ts_key(compiler, inner->key));
    emit_body(out, compiler, inner, indent + 2, as_type);
    OUT(out, "%c\n", as_type ? ';' : ',');
  }
  OUT(out, "%*s}", indent, "");
}

static void emit_exports(tni_text *out, tni_compiler *compiler, tni_list names, bool as_type) {
  tni_list members = top_level(compiler, names);
  for (int32_t i = 0; i < members.count; i++) {
    const member *export = members.items[i];
    const char *variable = ts_variable(compiler, export->key);
    bool is_renamed = strcmp(variable, export->key) != 0;
    if (as_type) emit_member_doc(out, export, 0);
    OUT(out, "%s%sconst %s%s", is_renamed ? "" : "export ", as_type ? "declare " : "", variable,
        as_type ? ": " : " = ");
    emit_body(out, compiler, export, 0, as_type);
    OUT(out, ";\n");
    if (is_renamed) OUT(out, "export { %s as %s };\n", variable, export->key);
  }
}

void ts_emit_operators(tni_text *out, tni_compiler *compiler, tni_list names) {
  OUT(out, "import { native } from \"../lib/native.js\";\n\nconst { operator } = native;\n\n");
  emit_exports(out, compiler, names, false);
}

void ts_emit_operator_types(tni_text *out, tni_compiler *compiler, tni_list names) {
  OUT(out, "import type { BuiltInSchemas } from \"./schemas.js\";\n\n");
  emit_exports(out, compiler, names, true);
}

void ts_emit_methods(tni_text *out, tni_compiler *compiler, tni_list names) {
  for (int attributes = 0; attributes < 2; attributes++) {
    OUT(out, "export const %s = [\n", attributes ? "attributes" : "methods");
    for (int32_t i = 0; i < names.count; i++) {
      const ts_name *name = names.items[i];
      if (name->is_method && name->is_attribute == attributes)
        OUT(out, "  %s,\n", ts_string(compiler, name->name));
    }
    OUT(out, "];\n");
  }
}
