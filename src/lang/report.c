#include "lang/report.h"

#include <string.h>

#include "base/utf8.h"

/* With a cause of 1 KB, these keep a message within the 2 KB of an error. */
enum { EXCERPT = 100, BEFORE_CARET = 70, LONGEST_FILE = 240, LONGEST_REPORT = 2048 };

typedef struct reading {
  const char *file;
  tni_source source;
  const char *original, *name; /* of a template: the file that defines it, and what it is called */
  const tni_place *use;
} reading;

static const char *start(tni_compiler *compiler, const char *file, reading model) {
  reading *made = tni_make(compiler, 1, sizeof *made);
  *made = model;
  made->file = tni_make_copy(compiler, file, strlen(file));
  tni_append(compiler, &compiler->readings, made);
  return made->file;
}

const char *tni_start_source(tni_compiler *compiler, const tni_source *source) {
  return start(compiler, source->file, (reading){.source = *source});
}

const char *tni_start_use(tni_compiler *compiler, const char *file, const char *name,
                          const tni_place *use) {
  return start(compiler, file, (reading){.original = file, .name = name, .use = use});
}

static const reading *reading_of(const tni_compiler *compiler, const char *file) {
  for (int32_t i = 0; i < compiler->readings.count; i++) {
    const reading *found = compiler->readings.items[i];
    if (found->file == file) return found;
  }
  return NULL;
}

int32_t tni_count_columns(const char *at, const char *end) {
  int32_t count = 0;
  while (at < end)
    count += tni_next_character(&at, end) != TNI_BYTE_ORDER_MARK;
  return count;
}

/* Whether it would break a line, or reorder it. */
static bool upsets_layout(int32_t character) {
  return tni_is_control(character) || (character >= 0x2028 && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

/* Adds `count` columns from column `first` on, counted from 0, as one harmless character each. */
static void add_columns(tni_text *text, const char *at, const char *end, int32_t first,
                        int32_t count) {
  for (int32_t column = 0; at < end && column < first + count;) {
    const char *start = at;
    int32_t character = tni_next_character(&at, end);
    if (character == TNI_BYTE_ORDER_MARK || column++ < first) continue;
    if (character == '\t' || character == '\f' || character == '\v')
      tni_text_add(text, " ");
    else if (character == TNI_NOT_UTF8 || upsets_layout(character))
      tni_text_add(text, "?");
    else
      tni_text_add(text, "%.*s", (int)(at - start), start);
  }
}

static void add_harmless(tni_text *text, const char *words) {
  add_columns(text, words, words + strlen(words), 0, LONGEST_REPORT);
}

static void add_place(tni_text *text, const tni_place *place) {
  size_t length = strlen(place->file);
  if (length > LONGEST_FILE) tni_text_add(text, "...");
  add_harmless(text, place->file + (length > LONGEST_FILE ? length - LONGEST_FILE + 3 : 0));
  tni_text_add(text, ":%d:%d: ", place->line, place->column);
}

static const char *end_of_line(const char *at, const char *end) {
  while (at < end && !tni_line_break(at, end))
    at++;
  return at;
}

static void add_excerpt(tni_text *text, const tni_source *source, const tni_place *place) {
  const char *at = source->text;
  const char *end = at + source->length;
  for (int32_t line = 1; line < place->line; line++) {
    at = end_of_line(at, end);
    at += tni_line_break(at, end);
  }
  end = end_of_line(at, end);
  while (end > at && (end[-1] == ' ' || end[-1] == '\t'))
    end--;
  int32_t width = tni_count_columns(at, end);
  int32_t caret = place->column <= width ? place->column - 1 : width;
  int32_t first = caret - BEFORE_CARET < width - EXCERPT ? caret - BEFORE_CARET : width - EXCERPT;
  if (first < 0) first = 0;
  const char *lead = first ? "..." : "";
  tni_text_add(text, "\n%s", lead);
  add_columns(text, at, end, first, EXCERPT);
  tni_text_add(text, "%s\n%*s^", first + EXCERPT < width ? "..." : "",
               (int)strlen(lead) + caret - first, "");
}

/* Names the outermost `use`, which is the one that stands in the text by itself, and the innermost.
 */
static void add_uses(tni_text *text, const tni_compiler *compiler, const reading *innermost) {
  for (const reading *inner = innermost, *outer; inner && inner->use; inner = outer) {
    outer = reading_of(compiler, inner->use->file);
    if (inner != innermost && outer && outer->use) continue;
    tni_text_add(text, "\n");
    add_place(text, inner->use);
    tni_text_add(text, "from this use of '%s'", inner->name);
  }
}

tn_error *tni_describe_mistake(const tni_compiler *compiler, const tni_place *place,
                               const char *cause) {
  char message[LONGEST_REPORT];
  tni_text text = tni_text_in(message, sizeof message);
  if (place) add_place(&text, place);
  add_harmless(&text, cause);
  const reading *found = place ? reading_of(compiler, place->file) : NULL;
  const reading *whole = found && found->use ? reading_of(compiler, found->original) : found;
  if (whole && whole->source.length) add_excerpt(&text, &whole->source, place);
  add_uses(&text, compiler, found);
  return tni_fail(TN_ERROR_DEFINITION, "%s", message);
}
