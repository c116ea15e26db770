/* The reference pages, in Markdown. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "generator.h"

/* Backquotes mark code in the table too. Outside them, nothing may be taken for markup. */
static void emit_prose(tni_text *out, const char *text, size_t length) {
  bool in_code = false;
  for (size_t i = 0; i < length; i++) {
    bool opens = text[i] == '`' && !in_code && memchr(text + i + 1, '`', length - i - 1);
    bool closes = text[i] == '`' && in_code;
    bool plain = in_code || opens || !strchr("\\`*_<>[]&|#$~", text[i]);
    OUT(out, "%s%c", plain ? "" : "\\", text[i]);
    in_code = opens || (in_code && !closes);
  }
}

/* The comment with which a family's file starts. */
static const char *introduction_of(const family *family) {
  const char *joined = "";
  for (const char *line = family->text; strncmp(line, "# ", 2) == 0;) {
    int length = (int)strcspn(line + 2, "\r\n");
    joined =
        tni_make_text(family->compiler, "%s%s%.*s", joined, *joined ? " " : "", length, line + 2);
    line += strcspn(line, "\n");
    line += *line != '\0';
  }
  return joined;
}

static void emit_title(tni_text *out, const family *family) {
  for (const char *c = family->stem; *c; c++)
    OUT(out, "%c", *c == '_' ? ' ' : c == family->stem ? toupper((unsigned char)*c) : *c);
}

static void emit_dtypes(tni_text *out, const tni_entry *entry) {
  tni_dtype_set taken = 0;
  for (int32_t i = 0; i < entry->case_count; i++)
    taken |= entry->cases[i].dtypes;
  const tni_case *last = &entry->cases[entry->case_count - 1];
  bool is_formula = last->kind < TNI_COMPOSITE;
  if (taken == TNI_ALL_DTYPES && !is_formula) return; /* the operators that it calls decide */
  OUT(out, "- Takes%s", taken == TNI_ALL_DTYPES ? " every dtype" : "");
  for (unsigned rest = taken; taken != TNI_ALL_DTYPES && rest; rest &= rest - 1)
    OUT(out, " %s%s", tn_dtype_name((tn_dtype)__builtin_ctz(rest)), rest & (rest - 1) ? "," : "");
  bool takes_integers = taken & ~(TNI_FLOATING_DTYPES | TNI_COMPLEX_DTYPES);
  uint8_t rule = is_formula ? last->rule : 0;
  OUT(out, ".%s%s%s\n",
      rule & TNI_RULE_BOOL                      ? " Gives bool."
      : takes_integers && rule & TNI_RULE_FLOAT ? " Integers give float32."
      : takes_integers && rule & TNI_RULE_WIDEN ? " Integers give int64."
                                                : "",
      rule & TNI_RULE_REAL ? " The result is real." : "",
      last->kind == TNI_POINTWISE ? " Works element by element, and operands broadcast." : "");
}

static void emit_spellings(tni_text *out, tni_compiler *compiler,
                           const tni_declaration *declaration) {
  const char *names = "";
  const char *c_names = "";
  for (int32_t i = 0; i < compiler->bindings.count; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    if (binding->declaration != declaration) continue;
    if (!declaration->only_method)
      names = tni_make_text(compiler, "%s, `%s`", names, binding->name);
    if (tni_is_method(binding))
      names = tni_make_text(compiler, "%s, `Tensor.%s`", names, binding->name);
    if (has_c_name(binding))
      c_names = tni_make_text(compiler, "%s, `tn_%s`", c_names, tni_c_name_of(compiler, binding));
  }
  OUT(out, "- Names:%s.\n- In C:%s.\n", names + (*names != '\0'), c_names + 1);
  if (declaration->layer.name) OUT(out, "- As a layer: `nn.%s`.\n", declaration->layer.name);
}

static void emit_entry(tni_text *out, tni_compiler *compiler, const tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  OUT(out, "\n````\n%s%s\n````\n\n", entry->name, declaration->signature);
  emit_prose(out, declaration->doc, strlen(declaration->doc));
  OUT(out, "\n\n");
  emit_spellings(out, compiler, declaration);
  emit_dtypes(out, entry);
  const tni_case *last = &entry->cases[entry->case_count - 1];
  if (entry->case_count == 1 && last->constant) OUT(out, "- The result has no gradient.\n");
  if (last->view.arguments || entry->returns_views)
    OUT(out, "- The result shares memory with the input.\n");
  for (int32_t i = 0; i < declaration->examples.count; i++)
    emit_example(out, compiler, declaration, declaration->examples.items[i]);
}

/* Whether declaration `index` is the first public one of its name in the family. */
static bool starts_section(const family *family, int32_t index) {
  const tni_entry *entry = family->declarations.items[index];
  for (int32_t i = 0; i < index; i++) {
    const tni_entry *earlier = family->declarations.items[i];
    if (!earlier->is_private && strcmp(earlier->name, entry->name) == 0) return false;
  }
  return !entry->is_private;
}

bool has_public_entries(const family *family) {
  for (int32_t i = 0; i < family->declarations.count; i++)
    if (starts_section(family, i)) return true;
  return false;
}

void emit_reference_page(tni_text *out, const family *family) {
  const char *introduction = introduction_of(family);
  OUT(out, "# ");
  emit_title(out, family);
  OUT(out, "\n\n");
  emit_prose(out, introduction, strlen(introduction));
  OUT(out, "\n\n[All operators](README.md)\n");
  for (int32_t i = 0; i < family->declarations.count; i++) {
    if (!starts_section(family, i)) continue;
    const tni_entry *first = family->declarations.items[i];
    OUT(out, "\n## `%s`\n", first->name);
    for (int32_t at = i; at < family->declarations.count; at++) {
      const tni_declaration *overload = family->declarations.items[at];
      if (!overload->entry.is_private && strcmp(overload->entry.name, first->name) == 0)
        emit_entry(out, family->compiler, overload);
    }
  }
}

/* As code hosts make it from a heading. */
static void emit_anchor(tni_text *out, const char *name) {
  for (; *name; name++)
    if (!strchr(".:", *name)) OUT(out, "%c", tolower((unsigned char)*name));
}

void emit_reference_index(tni_text *out, const family *families, int32_t count) {
  OUT(out,
      "# Operators\n\n"
      "These pages are generated from the table. The examples follow `import tenon as tn` in\n"
      "Python, and `#include <tenon/tenon.h>` and `tn_scope_open()` in C. A name that ends in\n"
      "an underscore writes its result to its first argument.\n");
  for (const family *family = families; family < families + count; family++) {
    if (!has_public_entries(family)) continue;
    OUT(out, "\n## [");
    emit_title(out, family);
    OUT(out, "](%s.md)\n\n", family->stem);
    for (int32_t i = 0; i < family->declarations.count; i++) {
      const tni_entry *entry = family->declarations.items[i];
      if (!starts_section(family, i)) continue;
      OUT(out, "[`%s`](%s.md#", entry->name, family->stem);
      emit_anchor(out, entry->name);
      OUT(out, ")\n");
    }
  }
}
