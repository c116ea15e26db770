/* Templates work on tokens, so one mechanism serves entries, clauses and parameters. */
#include <string.h>

#include "lang/parser.h"

enum { DEEPEST_USE = 16, MOST_TOKENS = 1 << 21, LONGEST_PASTE = 4096 };

typedef struct pattern {
  const char *name;
  tni_list params; /* names */
  tni_list body;
} pattern;

typedef struct expander {
  tni_compiler *compiler;
  tni_list templates;
  int32_t tokens_made;
} expander;

static const pattern *find_template(const expander *expander, const char *name) {
  for (int32_t i = 0; i < expander->templates.count; i++) {
    const pattern *found = expander->templates.items[i];
    if (strcmp(found->name, name) == 0) return found;
  }
  return NULL;
}

/* The tokens up to a bracket that closes nothing of theirs, or up to such a comma if asked. */
static tni_list take_balanced(tni_parser *parser, const tni_place *opened, bool until_comma) {
  tni_list tokens = {0};
  for (int32_t depth = 0;;) {
    const tni_token *token = tni_peek(parser, 0);
    if (token->kind == TNI_TOKEN_END)
      tni_reject(parser->compiler, opened, "this bracket is never closed");
    char symbol = token->kind == TNI_TOKEN_SYMBOL ? token->text[0] : ' ';
    depth += (strchr("([{", symbol) != NULL) - (strchr(")]}", symbol) != NULL);
    if (depth < 0 || (depth == 0 && until_comma && symbol == ',')) return tokens;
    tni_append(parser->compiler, &tokens, tni_take(parser));
  }
}

static bool at_directive(const tni_parser *parser, const char *word) {
  return tni_token_is(tni_peek(parser, 0), word) && tni_peek(parser, 1)->kind == TNI_TOKEN_NAME &&
         tni_token_is(tni_peek(parser, 2), "(");
}

static void define(expander *expander, tni_parser *parser) {
  tni_take(parser);
  const tni_token *name = tni_take(parser);
  if (find_template(expander, name->text))
    tni_reject(parser->compiler, &name->place, "there is already a template '%s'", name->text);
  pattern *made = tni_make(parser->compiler, 1, sizeof *made);
  made->name = name->text;
  tni_take(parser);
  while (tni_more_items(parser, ")", made->params.count))
    tni_append(parser->compiler, &made->params,
               tni_expect_kind(parser, TNI_TOKEN_NAME, "a parameter")->text);
  made->body = take_balanced(parser, &tni_expect(parser, "{")->place, false);
  tni_expect(parser, "}");
  tni_append(parser->compiler, &expander->templates, made);
}

/* The argument that `*text`, which starts at a '$', refers to; moves `*text` past the reference. */
static const tni_list *referenced(tni_compiler *compiler, const pattern *used,
                                  const tni_list *arguments, const tni_token *token,
                                  const char **text) {
  bool braced = (*text)[1] == '{';
  const char *name = *text + 1 + braced;
  size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  *text = name + length + (braced && name[length] == '}');
  for (int32_t i = 0; i < used->params.count; i++) {
    const char *param = used->params.items[i];
    if (strlen(param) == length && strncmp(param, name, length) == 0) return &arguments[i];
  }
  tni_reject(compiler, &token->place, "template '%s' has no parameter '%.*s'", used->name,
             (int)length, name);
}

static const tni_token *paste(tni_compiler *compiler, const pattern *used,
                              const tni_list *arguments, const tni_token *token) {
  char buffer[LONGEST_PASTE];
  tni_text text = tni_text_in(buffer, sizeof buffer);
  const char *rest = token->text;
  for (const char *mark; (mark = strchr(rest, '$'));) {
    tni_text_add(&text, "%.*s", (int)(mark - rest), rest);
    rest = mark;
    const tni_list *argument = referenced(compiler, used, arguments, token, &rest);
    for (int32_t i = 0; i < argument->count; i++) {
      const tni_token *part = argument->items[i];
      tni_text_add(&text, "%s%s", i && part->follows_space ? " " : "", part->text);
    }
  }
  tni_text_add(&text, "%s", rest);
  if (!tni_text_is_whole(&text))
    tni_reject(compiler, &token->place, "this grows longer than %d bytes", LONGEST_PASTE);
  tni_token *pasted = tni_make(compiler, 1, sizeof *pasted);
  *pasted = *token;
  pasted->text = tni_make_text(compiler, "%s", buffer);
  return pasted;
}

/* Appends `tokens` in the place of `replaced`, and with its layout. */
static void splice(tni_compiler *compiler, tni_list *output, tni_list tokens,
                   const tni_token *replaced) {
  for (int32_t i = 0; i < tokens.count; i++) {
    tni_token *token = tni_make(compiler, 1, sizeof *token);
    *token = *(const tni_token *)tokens.items[i];
    if (i == 0) {
      token->starts_line = replaced->starts_line;
      token->follows_space = replaced->follows_space;
    }
    tni_append(compiler, output, token);
  }
}

static tni_list substitute(expander *expander, const pattern *used, const tni_list *arguments) {
  tni_compiler *compiler = expander->compiler;
  tni_list output = {0};
  for (int32_t i = 0; i < used->body.count; i++) {
    const tni_token *token = used->body.items[i];
    const char *rest = token->text;
    const tni_list *whole = token->kind == TNI_TOKEN_NAME && rest[0] == '$'
                                ? referenced(compiler, used, arguments, token, &rest)
                                : NULL;
    expander->tokens_made += whole ? whole->count + 1 : 1;
    if (expander->tokens_made > MOST_TOKENS)
      tni_reject(compiler, &token->place, "templates expand to over %d tokens", MOST_TOKENS);
    if (whole && !*rest)
      splice(compiler, &output, *whole, token);
    else
      tni_append(compiler, &output,
                 strchr(token->text, '$') ? paste(compiler, used, arguments, token) : token);
  }
  return output;
}

static tni_list expand(expander *expander, tni_list tokens, int32_t depth);

static tni_list expand_use(expander *expander, tni_parser *parser, int32_t depth) {
  tni_compiler *compiler = expander->compiler;
  const tni_token *name = tni_take(parser);
  const pattern *used = find_template(expander, name->text);
  if (!used) tni_reject(compiler, &name->place, "there is no template '%s'", name->text);
  if (depth == DEEPEST_USE)
    tni_reject(compiler, &name->place, "templates nest over %d deep", DEEPEST_USE);

  const tni_place *opened = &tni_take(parser)->place;
  tni_list *arguments = tni_make(compiler, (size_t)used->params.count + 1, sizeof *arguments);
  int32_t count = 0;
  do {
    arguments[count < used->params.count ? count : used->params.count] =
        take_balanced(parser, opened, true);
    count++;
  } while (tni_accept(parser, ","));
  tni_expect(parser, ")");
  if (used->params.count == 0 && count == 1 && arguments[0].count == 0) count = 0;
  if (count != used->params.count)
    tni_reject(compiler, &name->place, "template '%s' takes %d arguments, got %d", used->name,
               used->params.count, count);

  tni_list body = substitute(expander, used, arguments);
  tni_append(compiler, &body, parser->tokens.items[parser->tokens.count - 1]);
  body = expand(expander, body, depth + 1);
  body.count--;
  return body;
}

static tni_list expand(expander *expander, tni_list tokens, int32_t depth) {
  tni_parser parser = {.compiler = expander->compiler, .tokens = tokens};
  tni_list output = {0};
  for (;;) {
    bool is_use = at_directive(&parser, "use");
    const tni_token *token = tni_take(&parser);
    if (is_use)
      splice(parser.compiler, &output, expand_use(expander, &parser, depth), token);
    else
      tni_append(parser.compiler, &output, token);
    if (token->kind == TNI_TOKEN_END) return output;
  }
}

static tni_list remove_definitions(expander *expander, tni_list tokens) {
  tni_parser parser = {.compiler = expander->compiler, .tokens = tokens};
  tni_list output = {0};
  for (;;) {
    while (at_directive(&parser, "template"))
      define(expander, &parser);
    const tni_token *token = tni_take(&parser);
    tni_append(parser.compiler, &output, token);
    if (token->kind == TNI_TOKEN_END) return output;
  }
}

void tni_expand_templates(tni_compiler *compiler, tni_list *files, int32_t count) {
  expander expander = {.compiler = compiler};
  for (int32_t i = 0; i < count; i++)
    files[i] = remove_definitions(&expander, files[i]);
  for (int32_t i = 0; i < count; i++)
    files[i] = expand(&expander, files[i], 0);
}
