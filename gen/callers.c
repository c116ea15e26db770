#include "callers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "files.h"
#include "generator.h"

typedef struct symbol {
  const char *name; /* in C, without its prefix */
  const tni_declaration *declaration;
} symbol;

typedef struct symbols {
  symbol *items;
  size_t count;
} symbols;

static int by_name(const void *left, const void *right) {
  return strcmp(((const symbol *)left)->name, ((const symbol *)right)->name);
}

/* The names after "tn_", or else those after "tni_entry_". */
static symbols symbols_of(tni_compiler *compiler, bool typed) {
  symbols all = {tni_make(compiler, (size_t)compiler->bindings.count + 1, sizeof(symbol)), 0};
  for (int32_t i = 0; i < compiler->bindings.count; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    if (typed ? !binding->declaration->entry.is_private && has_c_name(binding)
              : !binding->is_alias && !binding->in_place)
      all.items[all.count++] = (symbol){tni_c_name_of(compiler, binding), binding->declaration};
  }
  qsort(all.items, all.count, sizeof(symbol), by_name);
  return all;
}

typedef struct scanner {
  tni_compiler *compiler;
  symbols functions, entries;
  const char *at;
  int32_t depth; /* of braces */
} scanner;

static const char *after_quoted(const char *text) {
  char quote = *text++;
  while (*text && *text != quote && *text != '\n')
    text += *text == '\\' && text[1] ? 2 : 1;
  return text + (*text != '\0');
}

static const char *after_comment(const char *text) {
  if (text[1] == '/') return text + strcspn(text, "\n");
  const char *end = strstr(text + 2, "*/");
  return end ? end + 2 : text + strlen(text);
}

static bool is_letter(char c) {
  return isalnum((unsigned char)c) || c == '_';
}

/* The next word outside comments and quotes, or "" at the end. It is cut to fit. */
static tni_phrase next_word(scanner *scanner) {
  const char *at = scanner->at;
  while (*at && !is_letter(*at)) {
    scanner->depth += (*at == '{') - (*at == '}');
    bool is_comment = *at == '/' && (at[1] == '*' || at[1] == '/');
    at = is_comment ? after_comment(at) : *at == '"' || *at == '\'' ? after_quoted(at) : at + 1;
  }
  tni_phrase word;
  size_t length = 0;
  for (; is_letter(*at); at++)
    if (length + 1 < sizeof word.text) word.text[length++] = *at;
  word.text[length] = '\0';
  scanner->at = at;
  return word;
}

static void note(scanner *scanner, tni_list *list, symbols among, const char *name) {
  const symbol *found =
      bsearch(&(symbol){.name = name}, among.items, among.count, sizeof(symbol), by_name);
  if (found) tni_append_new(scanner->compiler, list, found->declaration);
}

/* Notes the entry whose name follows the next `mark`, as a macro's argument. */
static void note_argument(scanner *scanner, tni_list *list, char mark) {
  struct scanner ahead = *scanner;
  ahead.at = strchr(ahead.at, mark);
  if (ahead.at) note(scanner, list, scanner->entries, next_word(&ahead).text);
}

static const char *after_prefix(const char *word, const char *prefix) {
  return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static void take_word(scanner *scanner, caller *caller, const char *word) {
  tni_compiler *compiler = scanner->compiler;
  const char *entry = after_prefix(word, "tni_entry_"), *function = after_prefix(word, "tn_");
  if (entry) note(scanner, &caller->needed, scanner->entries, entry);
  if (function) note(scanner, &caller->typed, scanner->functions, function);
  if (*scanner->at != '(') return;
  if (strcmp(word, "TNI_OP") == 0 || strcmp(word, "TNI_UNTRACKED") == 0)
    note_argument(scanner, &caller->needed, ',');
  else if (strcmp(word, "aid") == 0)
    note_argument(scanner, &caller->needed, '(');
  else if (strcmp(word, "TNI_IF_KEPT") == 0)
    note_argument(scanner, &caller->optional, '(');
  else if (caller->is_body && after_prefix(word, "tni_"))
    tni_append(compiler, scanner->depth ? &caller->calls : &caller->defines,
               tni_make_text(compiler, "%s", word));
}

static const char *folder_of(tni_compiler *compiler, const char *path) {
  const char *end = strrchr(path, '/'), *start = end;
  while (start && start > path && start[-1] != '/')
    start--;
  return end ? tni_make_copy(compiler, start, (size_t)(end - start)) : "";
}

static const char *dialect_named(tni_compiler *compiler, const char *name) {
  const char *prefix = tni_make_text(compiler, "%s::", name);
  for (int32_t i = 0; i < compiler->declarations.count; i++)
    if (after_prefix(((const tni_entry *)compiler->declarations.items[i])->name, prefix))
      return prefix;
  return NULL;
}

tni_list read_callers(tni_compiler *compiler, paths files) {
  scanner scanner = {compiler, symbols_of(compiler, true), .entries = symbols_of(compiler, false)};
  tni_list callers = {0};
  for (int32_t i = 0; i < files.count; i++) {
    const char *path = files.items[i], *folder = folder_of(compiler, path);
    caller *caller = tni_make(compiler, 1, sizeof *caller);
    caller->dialect = dialect_named(compiler, folder);
    caller->is_body = strcmp(folder, "bodies") == 0 && strcmp(path + strlen(path) - 2, ".c") == 0;
    scanner.at = load_text(compiler, path);
    scanner.depth = 0;
    for (tni_phrase word = next_word(&scanner); *word.text; word = next_word(&scanner))
      take_word(&scanner, caller, word.text);
    tni_append(compiler, &callers, caller);
  }
  return callers;
}
