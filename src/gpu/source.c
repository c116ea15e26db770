/* Linking a kernel. A name is looked for among the generated declarations, then in the kernel's own
 * file, then in the dialect's folder, and last in library/. */
#include "gpu/source.h"

#include <string.h>

#include "base/memory.h"
#include "base/table.h"
#include "emit/c_text.h"

enum { LONGEST_NAME = 96 };

typedef struct declaration {
  tni_item item;
  bool is_function, is_reached;
} declaration;

typedef struct linker {
  const char *value_type; /* what a name that starts with `value_` has there instead */
  tni_table names;        /* of declarations */
  declaration **order;
  size_t count, capacity;
  bool failed;
} linker;

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool starts(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *tni_token_end(const char *text) {
  if (starts(text, "//")) return text + strcspn(text, "\n");
  bool is_number = is_digit(*text);
  if (!is_number && !tni_starts_name(*text)) return text + 1;
  char exponent = starts(text, "0x") ? 'p' : 'e';
  for (text++;
       is_digit(*text) || tni_starts_name(*text) ||
       (is_number && (*text == '.' || ((*text == '-' || *text == '+') && text[-1] == exponent)));)
    text++;
  return text;
}

/* The name that a line declares, or NULL. Attributes are on the line of what they apply to. */
static const char *declared_name(const char *line, bool *is_function) {
  while (*line == '@')
    line += strcspn(line, " ") + 1;
  *is_function = starts(line, "fn ");
  if (starts(line, "var<")) return strchr(line, '>') + 2;
  bool declares =
      *is_function || starts(line, "const ") || starts(line, "struct ") || starts(line, "alias ");
  return declares ? strchr(line, ' ') + 1 : NULL;
}

static const char *next_line(const char *line) {
  line += strcspn(line, "\n");
  return *line ? line + 1 : line;
}

static void copy_name(const linker *linker, const char *start, char *name) {
  const char *end = tni_token_end(start);
  bool is_generic = starts(start, "value_");
  tni_text text = tni_text_in(name, LONGEST_NAME);
  start += is_generic ? strlen("value") : 0;
  OUT(&text, "%s%.*s", is_generic ? linker->value_type : "", (int)(end - start), start);
}

/* A declaration starts at the margin, and goes on until something else does. */
static void index_text(linker *linker, const char *text) {
  for (const char *line = text; *line;) {
    bool is_function;
    const char *start = line, *named = declared_name(line, &is_function);
    const char *end = line = next_line(line);
    if (!named) continue;
    for (; *line && strchr(" })\n", *line); line = next_line(line))
      if (*line != '\n') end = next_line(line);
    char name[LONGEST_NAME];
    copy_name(linker, named, name);
    tni_row *row = tni_table_add(&linker->names, name);
    if (row && row->value) continue;
    declaration *found = row ? row->value = tni_allocate(sizeof *found) : NULL;
    if (found) *found = (declaration){{start, (size_t)(end - start)}, is_function, false};
    linker->failed |= !found;
  }
}

static void index_folder(linker *linker, const char *folder) {
  for (const tni_shader_file *file = tni_shader_files; file->path; file++)
    if (starts(file->path, folder) && strstr(file->path, ".wgsl")) index_text(linker, file->text);
}

static void index_own_file(linker *linker, const char *kernel) {
  char name[LONGEST_NAME];
  tni_text text = tni_text_in(name, sizeof name);
  OUT(&text, "/%.*s.wgsl", (int)strcspn(kernel, "."), kernel);
  for (const tni_shader_file *file = tni_shader_files; file->path; file++)
    if (starts(file->path, "kernels/") && strcmp(strrchr(file->path, '/'), name) == 0)
      index_text(linker, file->text);
}

/* What the token at `at` refers to, or NULL. A function counts only where it is called. */
static declaration *referent(const linker *linker, const char *at) {
  if (!tni_starts_name(*at)) return NULL;
  char name[LONGEST_NAME];
  copy_name(linker, at, name);
  const tni_row *row = tni_table_find(&linker->names, name);
  declaration *found = row ? row->value : NULL;
  return found && (!found->is_function || *tni_token_end(at) == '(') ? found : NULL;
}

/* The name of a member or an attribute is no reference. */
static const char *next_reference(const char *at) {
  bool hides_next = (*at == '.' || *at == '@') && tni_starts_name(at[1]);
  return tni_token_end(at + hides_next);
}

static void reach(linker *linker, declaration *found) {
  if (!found || found->is_reached) return;
  found->is_reached = true;
  for (const char *at = found->item.text; at < found->item.text + found->item.length;
       at = next_reference(at))
    reach(linker, referent(linker, at));
  if (tni_reserve(&linker->order, &linker->capacity, linker->count + 1, sizeof *linker->order))
    linker->order[linker->count++] = found;
  else
    linker->failed = true;
}

static void add_resolved(const linker *linker, tni_text *out, tni_item item, const char *suffix) {
  const char *copied = item.text, *end = item.text + item.length;
  for (const char *at = item.text; at < end; at = next_reference(at)) {
    if (!referent(linker, at)) continue;
    char name[LONGEST_NAME];
    copy_name(linker, at, name);
    OUT(out, "%.*s%s%s", (int)(at - copied), copied, name, suffix);
    copied = tni_token_end(at);
  }
  OUT(out, "%.*s", (int)(end - copied), copied);
}

static bool write_items(const linker *linker, tni_text *out, const tni_dialect *dialect,
                        const char *suffix) {
  tni_item *items = tni_allocate_zeroed(linker->count + 1, sizeof *items);
  tni_text resolved = {0};
  for (size_t i = 0; i < linker->count && items; i++) {
    size_t before = resolved.length;
    add_resolved(linker, &resolved, linker->order[i]->item, dialect->has_namespaces ? "" : suffix);
    items[i].length = resolved.length - before;
  }
  bool is_whole = items && tni_text_is_whole(&resolved);
  for (size_t i = 0; i < linker->count && is_whole; i++)
    items[i].text = i ? items[i - 1].text + items[i - 1].length : resolved.data;
  if (is_whole) dialect->write(out, items, linker->count, suffix);
  tni_text_free(&resolved);
  tni_free(items);
  return is_whole;
}

void tni_write_prelude(tni_text *out, const tni_dialect *dialect) {
  for (const tni_shader_file *file = tni_shader_files; file->path && dialect->prelude; file++)
    if (strcmp(file->path, dialect->prelude) == 0) OUT(out, "%s", file->text);
}

tn_error *tni_write_kernel(tni_text *out, const tni_dialect *dialect,
                           const tni_signature *signature, const char *suffix) {
  tni_text generated = {0};
  tni_declare_ports(&generated, signature);
  dialect->declare(&generated, signature);
  linker linker = {tni_is_inexact(signature->dtype) ? "real" : "whole",
                   .failed = !tni_text_is_whole(&generated)};
  if (!linker.failed) index_text(&linker, generated.data);
  for (int i = 0; i < TNI_MOST_FORMULAS; i++)
    if (signature->formulas[i]) index_text(&linker, signature->formulas[i]);
  index_own_file(&linker, signature->kernel);
  index_folder(&linker, dialect->folder);
  index_folder(&linker, "library/");
  /* A literal is a `real`, although it does not say so. */
  if (!linker.failed) reach(&linker, referent(&linker, "real"));
  if (!linker.failed) reach(&linker, referent(&linker, "main("));
  bool is_whole = !linker.failed && write_items(&linker, out, dialect, suffix);
  for (size_t i = 0; i < linker.names.count; i++)
    tni_free(linker.names.rows[i].value);
  tni_table_free(&linker.names);
  tni_free(linker.order);
  tni_text_free(&generated);
  return is_whole && tni_text_is_whole(out) ? NULL : tni_out_of_memory();
}
