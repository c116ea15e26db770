/* Templates work on tokens, so one mechanism serves entries, clauses and parameters. */
#include <stdlib.h>
#include <string.h>

#include "lang/parser.h"
#include "lang/report.h"

enum { DEEPEST_USE = 16 };

typedef struct pattern {
  const char *name;
  const tni_place *place;
  int32_t order;
  tni_list params; /* names */
  tni_list body;
} pattern;

typedef struct expander {
  tni_compiler *compiler;
  tni_list templates; /* sorted by name, once all are known */
  size_t bytes_made;  /* for the file in hand */
} expander;

/* A template with the arguments of one use. */
typedef struct instance {
  expander *expander;
  const pattern *used;
  const tni_token *name; /* in the use */
  tni_list arguments[TNI_MAX_PARAMS + 1];
} instance;

static int compare_with_name(const void *name, const void *item) {
  return strcmp(name, (*(const pattern *const *)item)->name);
}

static int by_name_then_order(const void *left, const void *right) {
  const pattern *a = *(const pattern *const *)left;
  int order = compare_with_name(a->name, right);
  return order ? order : a->order - (*(const pattern *const *)right)->order;
}

static const pattern *find_template(const expander *expander, const tni_token *name) {
  const tni_list *all = &expander->templates;
  const pattern *const *found = all->count ? bsearch(name->text, all->items, (size_t)all->count,
                                                     sizeof *all->items, compare_with_name)
                                           : NULL;
  if (found) return *found;
  tni_guess guess = {.typed = name->text};
  for (int32_t i = 0; i < all->count; i++)
    tni_consider(&guess, ((const pattern *)all->items[i])->name);
  tni_reject(expander->compiler, &name->place, "there is no template '%s'%s", name->text,
             tni_did_you_mean(&guess).text);
}

/* The tokens up to a bracket that closes nothing of theirs, or up to such a comma if asked. */
static tni_list take_balanced(tni_parser *parser, const tni_place *opened, bool until_comma) {
  tni_list tokens = {.items = parser->tokens.items + parser->at};
  for (int32_t depth = 0;; tokens.capacity = ++tokens.count) {
    const tni_token *token = tni_peek(parser, 0);
    if (token->kind == TNI_TOKEN_END)
      tni_reject(parser->compiler, opened, "this bracket is never closed");
    char symbol = token->kind == TNI_TOKEN_SYMBOL ? token->text[0] : ' ';
    depth += (strchr("([{", symbol) != NULL) - (strchr(")]}", symbol) != NULL);
    if (depth < 0 || (depth == 0 && until_comma && symbol == ',')) return tokens;
    tni_take(parser);
  }
}

static bool at_directive(const tni_parser *parser, const char *word) {
  return tni_token_is(tni_peek(parser, 0), word) && tni_peek(parser, 1)->kind == TNI_TOKEN_NAME &&
         tni_token_is(tni_peek(parser, 2), "(");
}

static void define(expander *expander, tni_parser *parser) {
  tni_take(parser);
  const tni_token *name = tni_take(parser);
  pattern *made = tni_make(parser->compiler, 1, sizeof *made);
  *made = (pattern){name->text, &name->place, .order = expander->templates.count};
  tni_take(parser);
  while (tni_more_items(parser, ")", made->params.count)) {
    const tni_token *param = tni_expect_kind(parser, TNI_TOKEN_NAME, "a parameter");
    if (made->params.count == TNI_MAX_PARAMS)
      tni_reject(parser->compiler, &param->place, "a template has at most %d parameters",
                 TNI_MAX_PARAMS);
    tni_append(parser->compiler, &made->params, param->text);
  }
  made->body = take_balanced(parser, &tni_expect(parser, "{")->place, false);
  tni_expect(parser, "}");
  tni_append(parser->compiler, &expander->templates, made);
}

/* Counts a token that is made, or read to make one, as it would be written. */
static void charge(const instance *instance, const char *text) {
  instance->expander->bytes_made += strlen(text) + 1;
  if (instance->expander->bytes_made > TNI_LONGEST_TEXT)
    tni_reject(instance->expander->compiler, &instance->name->place,
               "templates expand to over %d bytes", TNI_LONGEST_TEXT);
}

/* The argument that `*text`, which starts at a '$', refers to; moves `*text` past the reference. */
static const tni_list *referenced(const instance *instance, const tni_token *token,
                                  const char **text) {
  const pattern *used = instance->used;
  bool braced = (*text)[1] == '{';
  const char *name = *text + 1 + braced;
  size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  *text = name + length + (braced && name[length] == '}');
  for (int32_t i = 0; i < used->params.count; i++) {
    const char *param = used->params.items[i];
    if (strncmp(param, name, length) == 0 && !param[length]) return &instance->arguments[i];
  }
  tni_compiler *compiler = instance->expander->compiler;
  tni_guess guess = {.typed = tni_make_copy(compiler, name, length)};
  for (int32_t i = 0; i < used->params.count; i++)
    tni_consider(&guess, used->params.items[i]);
  tni_reject(compiler, &token->place, "template '%s' has no parameter '%.200s'%s", used->name,
             guess.typed, tni_did_you_mean(&guess).text);
}

static bool is_name(const char *text) {
  for (size_t length;; text += length + (text[length] == '.' ? 1 : 2)) {
    length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (!length || (*text >= '0' && *text <= '9')) return false;
    if (text[length] != '.' && strncmp(text + length, "::", 2) != 0) return !text[length];
  }
}

static void paste(const instance *instance, tni_token *token) {
  tni_compiler *compiler = instance->expander->compiler;
  char buffer[TNI_LONGEST_STRING + 2]; /* so that what is cut short is too long */
  tni_text text = tni_text_in(buffer, sizeof buffer);
  const char *rest = token->text;
  for (const char *mark; (mark = strchr(rest, '$'));) {
    tni_text_add(&text, "%.*s", (int)(mark - rest), rest);
    rest = mark;
    const tni_list *argument = referenced(instance, token, &rest);
    for (int32_t i = 0; i < argument->count; i++) {
      const tni_token *part = argument->items[i];
      charge(instance, part->text);
      tni_text_add(&text, "%s%s", i && part->follows_space ? " " : "", part->text);
    }
  }
  tni_text_add(&text, "%s", rest);
  token->text = tni_make_copy(compiler, buffer, strlen(buffer));
  tni_check_token_length(compiler, token);
  if (token->kind == TNI_TOKEN_NAME && !is_name(token->text))
    tni_reject(compiler, &token->place, "this becomes '%s', which is not a name", token->text);
}

static tni_token *copy_of(tni_compiler *compiler, const tni_token *token) {
  return memcpy(tni_make(compiler, 1, sizeof *token), token, sizeof *token);
}

/* Gives token `at`, if there is one, the layout of the one that it replaces. */
static void lay_out_like(tni_compiler *compiler, tni_list *tokens, int32_t at,
                         const tni_token *replaced) {
  if (at >= tokens->count || !tokens->items) return;
  tni_token *token = tokens->items[at] = copy_of(compiler, tokens->items[at]);
  token->starts_line = replaced->starts_line;
  token->follows_space = replaced->follows_space;
}

static tni_list substitute(const instance *instance) {
  tni_compiler *compiler = instance->expander->compiler;
  const pattern *used = instance->used;
  const char *file = tni_start_use(compiler, used->place->file, used->name, &instance->name->place);
  tni_list output = {0};
  for (int32_t i = 0; i < used->body.count; i++) {
    tni_token *token = copy_of(compiler, used->body.items[i]);
    token->place.file = file;
    const char *rest = token->text;
    charge(instance, rest);
    const tni_list *whole =
        token->kind == TNI_TOKEN_NAME && rest[0] == '$' ? referenced(instance, token, &rest) : NULL;
    if (whole && !*rest) {
      for (int32_t at = 0; at < whole->count; at++) {
        charge(instance, ((const tni_token *)whole->items[at])->text);
        tni_append(compiler, &output, whole->items[at]);
      }
      lay_out_like(compiler, &output, output.count - whole->count, token);
    } else {
      if (strchr(token->text, '$')) paste(instance, token);
      tni_append(compiler, &output, token);
    }
  }
  return output;
}

/* The body of the template that is used next, with the arguments put in. */
static tni_list read_use(expander *expander, tni_parser *parser, int32_t depth) {
  const tni_token *name = tni_take(parser);
  parser->compiler->in_hand = &name->place;
  instance instance = {expander, find_template(expander, name), .name = name};
  if (depth == DEEPEST_USE)
    tni_reject(parser->compiler, &name->place, "templates nest over %d deep", DEEPEST_USE);
  const tni_place *opened = &tni_take(parser)->place;
  int32_t wanted = instance.used->params.count;
  int32_t count = 0;
  do {
    instance.arguments[count < wanted ? count : wanted] = take_balanced(parser, opened, true);
    count++;
  } while (tni_accept(parser, ","));
  tni_expect(parser, ")");
  if (wanted == 0 && count == 1 && instance.arguments[0].count == 0) count = 0;
  if (count != wanted)
    tni_reject(parser->compiler, &name->place, "template '%s' takes %d argument%s, got %d",
               name->text, wanted, wanted == 1 ? "" : "s", count);
  tni_list body = substitute(&instance);
  tni_append(parser->compiler, &body, parser->tokens.items[parser->tokens.count - 1]);
  return body;
}

/* Adds all but the last of `tokens`, which is the end. */
static void expand(expander *expander, tni_list tokens, int32_t depth, tni_list *output) {
  tni_parser parser = {.compiler = expander->compiler, .tokens = tokens};
  while (tni_peek(&parser, 0)->kind != TNI_TOKEN_END) {
    bool is_use = at_directive(&parser, "use");
    const tni_token *token = tni_take(&parser);
    int32_t first = output->count;
    if (token->kind == TNI_TOKEN_NAME && strchr(token->text, '$'))
      tni_reject(parser.compiler, &token->place, "only a template can use '$'");
    if (!is_use) {
      tni_append(parser.compiler, output, token);
      continue;
    }
    expand(expander, read_use(expander, &parser, depth), depth + 1, output);
    lay_out_like(parser.compiler, output, first, token);
  }
}

static tni_list remove_definitions(expander *expander, tni_list tokens) {
  tni_parser parser = {.compiler = expander->compiler, .tokens = tokens};
  tni_list output = {0};
  for (;;) {
    while (at_directive(&parser, "template")) {
      /* What describes a template must not pass to the next entry. */
      while (output.count && ((tni_token *)output.items[output.count - 1])->kind == TNI_TOKEN_DOC)
        output.count--;
      define(expander, &parser);
    }
    const tni_token *token = tni_take(&parser);
    tni_append(parser.compiler, &output, token);
    if (token->kind == TNI_TOKEN_END) return output;
  }
}

static void sort_templates(expander *expander) {
  tni_list *all = &expander->templates;
  if (all->count) qsort(all->items, (size_t)all->count, sizeof *all->items, by_name_then_order);
  for (int32_t i = 1; i < all->count; i++) {
    const pattern *later = all->items[i];
    if (compare_with_name(later->name, &all->items[i - 1]) == 0)
      tni_reject(expander->compiler, later->place, "there is already a template '%s'", later->name);
  }
}

void tni_expand_templates(tni_compiler *compiler, tni_list *files, int32_t count) {
  expander expander = {.compiler = compiler};
  for (int32_t i = 0; i < count; i++)
    files[i] = remove_definitions(&expander, files[i]);
  sort_templates(&expander);
  for (int32_t i = 0; i < count; i++) {
    tni_list output = {0};
    expander.bytes_made = 0;
    expand(&expander, files[i], 0, &output);
    tni_append(compiler, &output, files[i].items[files[i].count - 1]);
    files[i] = output;
  }
}
