#include "operator_list.h"

#include <string.h>

#include "base/spelling.h"
#include "files.h"
#include "generator.h"

enum { MOST_MISTAKES = 20 };

typedef struct reader {
  tni_compiler *compiler;
  tni_list listed;
  const char *file, *mistakes;
  int32_t line, mistake_count;
} reader;

/* "tf" for "tf::abs", if the table has nothing of that dialect. */
static const char *absent_dialect(tni_compiler *compiler, const char *name) {
  const char *colons = strstr(name, "::");
  if (!colons) return NULL;
  size_t length = (size_t)(colons - name);
  for (int32_t i = 0; i < compiler->bindings.count; i++)
    if (strncmp(((const tni_binding *)compiler->bindings.items[i])->name, name, length + 2) == 0)
      return NULL;
  return tni_make_copy(compiler, name, length);
}

/* Someone who reads the names off a C program writes tn_max_dim for max. */
static const char *advice_for(tni_compiler *compiler, const char *name) {
  const char *dialect = absent_dialect(compiler, name);
  if (dialect) return tni_make_text(compiler, "; this build has no dialect '%s'", dialect);
  const char *in_c = name + (strncmp(name, "tn_", strlen("tn_")) == 0 ? strlen("tn_") : 0);
  tni_guess guess = {.typed = in_c};
  for (int32_t i = 0; i < compiler->bindings.count; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    if (binding->declaration->entry.is_private) continue;
    if (has_c_name(binding) && strcmp(tni_c_name_of(compiler, binding), in_c) == 0)
      return tni_make_text(compiler, "; did you mean '%s'?", binding->name);
    tni_consider(&guess, binding->name);
  }
  return tni_make_text(compiler, "%s", tni_did_you_mean(&guess).text);
}

static void take_name(reader *reader, const char *name) {
  tni_compiler *compiler = reader->compiler;
  int32_t first = tni_find_binding(compiler, name);
  const tn_op *op = first < 0 ? NULL : tni_make_op(compiler, first, false);
  for (int32_t i = 0; op && i < op->overload_count; i++)
    tni_append_new(compiler, &reader->listed, op->overloads[i].entry);
  if (op && op->overload_count) return;
  const char *before = reader->mistake_count++ ? "\n" : "";
  reader->mistakes =
      tni_make_text(compiler, "%s%s%s:%d: there is no operator '%.*s'%s", reader->mistakes, before,
                    reader->file, reader->line, TNI_LONGEST_NAME, name, advice_for(compiler, name));
}

/* The length of what only sets names apart, such as a byte-order mark or a no-break space. */
static size_t gap_at(const char *text) {
  static const char *const gaps[] = {" ", "\t", "\r", "\n", ",", ";", "\xef\xbb\xbf", "\xc2\xa0"};
  for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++)
    if (strncmp(text, gaps[i], strlen(gaps[i])) == 0) return strlen(gaps[i]);
  return *text == '#' ? strcspn(text, "\r\n") : 0;
}

static void read_list(reader *reader, const char *text) {
  while (*text && reader->mistake_count < MOST_MISTAKES) {
    size_t length = gap_at(text);
    reader->line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    if (!length) {
      while (text[length] && !gap_at(text + length))
        length++;
      take_name(reader, tni_make_copy(reader->compiler, text, length));
    }
    text += length;
  }
}

tni_list read_operator_lists(tni_compiler *compiler, paths files) {
  reader reader = {compiler, .mistakes = ""};
  for (int32_t i = 0; i < files.count; i++) {
    reader.file = files.items[i];
    reader.line = 1;
    read_list(&reader, load_text(compiler, reader.file));
  }
  if (reader.mistake_count) tni_escape(compiler, tni_fail(TN_ERROR_VALUE, "%s", reader.mistakes));
  if (!reader.listed.count)
    tni_escape(compiler, tni_fail(TN_ERROR_VALUE, "%s: the list names no operator", reader.file));
  return reader.listed;
}
