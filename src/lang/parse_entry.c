#include <string.h>

#include "base/layout.h"
#include "base/memory.h"
#include "lang/advice.h"
#include "lang/parser.h"
#include "lang/unknown.h"

typedef struct word {
  const char *text;
  int value;
} word;

#define WORDS(...) ((const word[]){__VA_ARGS__, {NULL, 0}})

static bool accept_word(tni_parser *parser, const word *words, int *value) {
  for (; words->text; words++) {
    if (!tni_accept(parser, words->text)) continue;
    *value = words->value;
    return true;
  }
  return false;
}

static int expect_word(tni_parser *parser, const word *words) {
  int value;
  if (accept_word(parser, words, &value)) return value;
  char wanted[256];
  tni_text text = tni_text_in(wanted, sizeof wanted);
  for (; words->text; words++)
    tni_text_add(&text, "%s%s", !text.length ? "" : words[1].text ? ", " : " or ", words->text);
  tni_unexpected(parser, wanted);
}

static int parse_dtype_group(tni_parser *parser) {
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    if (tni_accept(parser, tn_dtype_name((tn_dtype)dtype))) return (int)TNI_DTYPE_BIT(dtype);
  return expect_word(
      parser, WORDS({"all", TNI_ALL_DTYPES}, {"numeric", TNI_ALL_DTYPES & ~TNI_DTYPE_BIT(TN_BOOL)},
                    {"real", TNI_ALL_DTYPES & ~TNI_COMPLEX_DTYPES}, {"integer", TNI_INTEGER_DTYPES},
                    {"floating", TNI_FLOATING_DTYPES}, {"complex", TNI_COMPLEX_DTYPES},
                    {"inexact", TNI_FLOATING_DTYPES | TNI_COMPLEX_DTYPES}));
}

static void parse_dtypes(tni_parser *parser, tni_clauses *clauses) {
  const tni_place *place = &tni_peek(parser, 0)->place;
  int set = parse_dtype_group(parser);
  for (bool adding; (adding = tni_accept(parser, "|")) || tni_accept(parser, "-");)
    set = adding ? set | parse_dtype_group(parser) : set & ~parse_dtype_group(parser);
  if (!set) tni_reject(parser->compiler, place, "this leaves no dtype");
  clauses->form.dtypes = (tni_dtype_set)set;
  clauses->has_rule = tni_accept(parser, "->");
  if (!clauses->has_rule) return;
  int rule = expect_word(parser, WORDS({"promote", 0}, {"same", TNI_RULE_SAME},
                                       {"float", TNI_RULE_FLOAT}, {"widen", TNI_RULE_WIDEN},
                                       {"bool", TNI_RULE_BOOL}, {"real", TNI_RULE_REAL}));
  if (rule == TNI_RULE_FLOAT && tni_accept(parser, "real")) rule |= TNI_RULE_REAL;
  if (tni_accept(parser, "unrounded")) rule |= TNI_RULE_UNROUNDED;
  clauses->form.rule = (uint8_t)rule;
}

static bool parse_statement(tni_parser *parser, tni_clauses *clauses) {
  tni_statement statement = {.place = &tni_peek(parser, 0)->place};
  if (tni_accept(parser, "let")) {
    bool several = tni_accept(parser, "(");
    do {
      tni_append(parser->compiler, &statement.names, tni_expect_new_name(parser)->text);
    } while (several && tni_more_items(parser, ")", 1));
    tni_expect(parser, "=");
    statement.step.expr = tni_parse_expr(parser);
  } else if (tni_accept(parser, "check")) {
    statement.step.expr = tni_parse_expr(parser);
    if (!tni_accept(parser, ",")) tni_unexpected(parser, "',' and a message");
    int status = TN_ERROR_VALUE;
    accept_word(
        parser,
        WORDS({"dtype", TN_ERROR_DTYPE}, {"shape", TN_ERROR_SHAPE}, {"index", TN_ERROR_INDEX}),
        &status);
    statement.step.status = (tn_status)status;
    statement.step.message = tni_parse_message(parser);
  } else if (tni_accept(parser, "do")) {
    statement.step.expr = tni_parse_expr(parser);
  } else if (!tni_parse_naming(parser, &statement.naming)) {
    return false;
  }
  tni_statement *kept = tni_make(parser->compiler, 1, sizeof *kept);
  *kept = statement;
  tni_append(parser->compiler, &clauses->statements, kept);
  return true;
}

static void parse_backward(tni_parser *parser, tni_clauses *clauses) {
  if (tni_accept(parser, "none")) {
    clauses->form.constant = true;
    return;
  }
  const tni_token *name = tni_peek(parser, 0);
  if (name->kind != TNI_TOKEN_NAME || !tni_token_is(tni_peek(parser, 1), ":"))
    tni_reject(parser->compiler, &name->place,
               "write 'backward name: expression' for each tensor parameter, or 'backward none'");
  parser->at += 2;
  const tni_expr *expr = tni_parse_expr(parser);
  tni_append(
      parser->compiler, &clauses->backwards,
      tni_make_expr(parser->compiler, (tni_expr){TNI_KEYWORD, TNI_ITEMS(expr), .name = name->text,
                                                 .place = &name->place}));
}

static void refuse_repeat(tni_parser *parser, const tni_token *clause, bool given) {
  if (given) tni_reject(parser->compiler, &clause->place, "'%s' is given twice", clause->text);
}

/* A clause that is just a word and an expression. */
static bool parse_computation(tni_parser *parser, tni_case *form) {
  const struct {
    const char *word;
    const tni_expr **expr;
  } clauses[] = {
      {"forward", &form->forward},
      {"map", &form->forward},
      {"init", &form->init},
      {"combine", &form->combine},
      {"finish", &form->finish},
      {"strides", &form->strides},
      {"shape", &form->shape.arguments},
      {"view", &form->view.arguments},
      {"kernel", &form->kernel.arguments},
      {"body", &form->body.arguments},
  };
  const tni_token *token = tni_peek(parser, 0);
  for (size_t i = 0; i < TNI_COUNT_OF(clauses); i++) {
    if (!tni_accept(parser, clauses[i].word)) continue;
    refuse_repeat(parser, token, *clauses[i].expr);
    *clauses[i].expr = tni_parse_expr(parser);
    return true;
  }
  return false;
}

/* A clause that a case may have too. */
static bool parse_case_clause(tni_parser *parser, tni_clauses *clauses) {
  const tni_token *token = tni_peek(parser, 0);
  if (tni_accept(parser, "kind")) {
    refuse_repeat(parser, token, clauses->form.kind);
    clauses->form.kind = (tni_kind)expect_word(
        parser, WORDS({"pointwise", TNI_POINTWISE}, {"reduction", TNI_REDUCTION},
                      {"scan", TNI_SCAN}, {"composite", TNI_COMPOSITE}, {"native", TNI_NATIVE}));
  } else if (tni_accept(parser, "dtypes")) {
    refuse_repeat(parser, token, clauses->form.dtypes);
    parse_dtypes(parser, clauses);
  } else if (tni_accept(parser, "backward")) {
    parse_backward(parser, clauses);
  } else if (tni_accept(parser, "devices")) {
    refuse_repeat(parser, token, clauses->form.portable);
    clauses->form.portable = expect_word(parser, WORDS({"all", true}));
  } else {
    return parse_statement(parser, clauses) || parse_computation(parser, &clauses->form);
  }
  return true;
}

/* For `while (more_clauses(parser))`, after a '{'. */
static bool more_clauses(tni_parser *parser) {
  while (tni_accept(parser, ";")) {
  }
  return !tni_accept(parser, "}");
}

static _Noreturn void refuse_clause(tni_parser *parser, const char *wanted) {
  const tni_token *next = tni_peek(parser, 1);
  const char *advice = NULL;
  if (tni_token_is(next, "=") || tni_token_is(tni_peek(parser, 2), "=")) {
    /* However close it is to a clause, and even if it ends the line of one. */
    parser->expected_count = tni_token_is(next, "=") ? 0 : parser->expected_count;
    parser->after_expr = 0;
    advice = tni_word_advice("var");
  } else if (next->kind == TNI_TOKEN_SYMBOL) {
    advice = "the result follows 'forward'";
  }
  tni_could_be(parser, "use");
  tni_unexpected_with(parser, wanted, advice);
}

static void parse_case(tni_parser *parser, tni_declaration *declaration, const tni_token *start) {
  tni_list *cases = &declaration->cases;
  if (cases->count && !((tni_clauses *)cases->items[cases->count - 1])->form.condition)
    tni_reject(parser->compiler, &start->place, "no case can follow 'else'");
  tni_clauses *clauses = tni_make(parser->compiler, 1, sizeof *clauses);
  clauses->place = &start->place;
  if (tni_token_is(start, "case")) clauses->form.condition = tni_parse_expr(parser);
  tni_expect(parser, "{");
  while (more_clauses(parser))
    if (!parse_case_clause(parser, clauses)) refuse_clause(parser, "a clause of a case, or '}'");
  tni_append(parser->compiler, cases, clauses);
}

static void parse_example(tni_parser *parser, tni_declaration *declaration) {
  tni_example *example = tni_make(parser->compiler, 1, sizeof *example);
  int32_t first = parser->at;
  parser->entry = NULL;
  example->call = tni_parse_expr(parser);
  if (tni_accept(parser, "->")) example->expected = tni_parse_expr(parser);
  parser->entry = &declaration->entry;
  example->text = tni_spell(parser, first, TNI_ON_ONE_LINE);
  tni_append(parser->compiler, &declaration->examples, example);
}

int32_t tni_expect_param(tni_parser *parser, const tni_entry *entry) {
  const tni_token *name = tni_expect_kind(parser, TNI_TOKEN_NAME, "a parameter");
  int32_t index = tni_param_named(entry, name->text);
  if (index == TNI_NO_PARAM)
    tni_reject(parser->compiler, &name->place, "there is no parameter '%s'%s", name->text,
               tni_suggest_param(entry, name->text).text);
  return index;
}

/* That of a dialect's entry is in the same dialect. */
static const char *parse_alias(tni_parser *parser, const tni_entry *entry) {
  const char *name = tni_expect_kind(parser, TNI_TOKEN_NAME, "a name")->text;
  const char *colons = strstr(entry->name, "::");
  if (!colons || strstr(name, "::")) return name;
  return tni_make_text(parser->compiler, "%.*s::%s", (int)(colons - entry->name), entry->name,
                       name);
}

static void parse_offer(tni_parser *parser, tni_declaration *declaration) {
  enum { FUNCTION, WRAPPED, METHOD, ATTRIBUTE };
  int offer = expect_word(parser, WORDS({"function", FUNCTION}, {"wrapped", WRAPPED},
                                        {"method", METHOD}, {"attribute", ATTRIBUTE}));
  declaration->only_function = offer < METHOD;
  declaration->only_method = offer >= METHOD;
  declaration->is_wrapped = offer == WRAPPED;
  declaration->is_attribute = offer == ATTRIBUTE;
}

static void parse_layouts(tni_parser *parser, tni_entry *entry) {
  const tni_token *name = tni_peek(parser, 0);
  tni_param *param = (tni_param *)&entry->params[tni_expect_param(parser, entry)];
  if (!(param->types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS)))
    tni_reject(parser->compiler, &name->place, "'%s' is not a tensor, so it has no layout",
               param->name);
  if (param->layouts)
    tni_reject(parser->compiler, &name->place, "'%s' already has its layouts", param->name);
  word layouts[TNI_COUNT_OF(tni_layout_names) + 1] = {{NULL, 0}};
  for (size_t i = 0; i < TNI_COUNT_OF(tni_layout_names); i++)
    layouts[i] = (word){tni_layout_names[i], 1 << i};
  tni_expect(parser, ":");
  do {
    param->layouts |= (uint8_t)expect_word(parser, layouts);
  } while (tni_accept(parser, "|"));
}

static void parse_dtype_sharing(tni_parser *parser, tni_entry *entry) {
  entry->dtype_groups++;
  do {
    const tni_token *name = tni_peek(parser, 0);
    tni_param *param = (tni_param *)&entry->params[tni_expect_param(parser, entry)];
    if (!(param->types & TNI_TYPE_TENSOR) ||
        param->types & ~(TNI_TYPE_TENSOR | TNI_TYPE_NUMBER | TNI_TYPE_NONE))
      tni_reject(parser->compiler, &name->place, "'%s' is not a tensor, so it has no dtype",
                 param->name);
    if (param->dtype_group)
      tni_reject(parser->compiler, &name->place, "'%s' is already unified", param->name);
    param->dtype_group = entry->dtype_groups;
  } while (tni_accept(parser, ","));
}

static void parse_entry_clause(tni_parser *parser, tni_declaration *declaration) {
  tni_entry *entry = &declaration->entry;
  const tni_token *token = tni_peek(parser, 0);
  if (tni_accept(parser, "case") || tni_accept(parser, "else")) {
    parse_case(parser, declaration, token);
  } else if (tni_accept(parser, "example")) {
    parse_example(parser, declaration);
  } else if (tni_accept(parser, "alias")) {
    do {
      tni_append(parser->compiler, &declaration->aliases, parse_alias(parser, entry));
    } while (tni_accept(parser, ","));
  } else if (tni_accept(parser, "c_name")) {
    refuse_repeat(parser, token, declaration->c_name);
    declaration->c_name = tni_expect_kind(parser, TNI_TOKEN_NAME, "a name")->text;
  } else if (tni_accept(parser, "module")) {
    refuse_repeat(parser, token, declaration->layer.name);
    tni_parse_layer(parser, declaration);
  } else if (tni_accept(parser, "hint")) {
    do {
      ((tni_param *)entry->params)[tni_expect_param(parser, entry)].flags |= TNI_IS_HINT;
    } while (tni_accept(parser, ","));
  } else if (tni_accept(parser, "inplace")) {
    declaration->in_place = true;
  } else if (tni_accept(parser, "surrogate")) {
    declaration->is_surrogate = true;
  } else if (tni_accept(parser, "offer")) {
    parse_offer(parser, declaration);
  } else if (tni_accept(parser, "receiver")) {
    entry->roles.receiver = (int8_t)tni_expect_param(parser, entry);
  } else if (tni_accept(parser, "returns")) {
    entry->returns_views = expect_word(parser, WORDS({"views", true}));
  } else if (tni_accept(parser, "out")) {
    entry->exact_out = expect_word(parser, WORDS({"exact", true}));
  } else if (tni_accept(parser, "layouts")) {
    parse_layouts(parser, entry);
  } else if (tni_accept(parser, "sparse_form_of")) {
    do {
      tni_append(parser->compiler, &declaration->sparse_form_of,
                 tni_expect_kind(parser, TNI_TOKEN_NAME, "an operator"));
    } while (tni_accept(parser, ","));
  } else if (tni_accept(parser, "typed")) {
    tni_parse_typed(parser, declaration, &token->place);
  } else if (tni_accept(parser, "unify")) {
    parse_dtype_sharing(parser, entry);
  } else if (!parse_case_clause(parser, &declaration->own)) {
    refuse_clause(parser, "a clause, or '}'");
  }
}

static const char *parse_description(tni_parser *parser) {
  size_t bytes = 1;
  for (int32_t ahead = 0; tni_peek(parser, ahead)->kind == TNI_TOKEN_DOC; ahead++)
    bytes += strlen(tni_peek(parser, ahead)->text) + 1;
  tni_text text = tni_text_in(tni_make(parser->compiler, bytes, 1), bytes);
  while (tni_peek(parser, 0)->kind == TNI_TOKEN_DOC)
    tni_text_add(&text, "%s%s", text.length ? " " : "", tni_take(parser)->text);
  return text.data;
}

static void expect_op(tni_parser *parser) {
  tni_could_be(parser, "template");
  tni_could_be(parser, "use");
  if (!tni_accept(parser, "op")) tni_unexpected_with(parser, "'op'", tni_word_advice("def"));
}

/* Whether the entry that ends here is the one with callbacks, which needs no clauses. */
static bool is_served(tni_parser *parser) {
  return parser->compiler->has_callbacks && tni_peek(parser, 0)->kind == TNI_TOKEN_END;
}

static void parse_entry(tni_parser *parser) {
  tni_declaration *declaration = tni_make(parser->compiler, 1, sizeof *declaration);
  declaration->file = tni_peek(parser, parser->tokens.count)->place.file;
  declaration->doc = parse_description(parser);
  int32_t first = parser->at;
  declaration->entry.is_private = tni_accept(parser, "private");
  expect_op(parser);
  parser->entry = NULL;
  tni_parse_signature(parser, declaration);
  parser->entry = &declaration->entry;
  declaration->own.place = declaration->place;
  if (tni_accept(parser, "=")) {
    declaration->infers_kind = true;
    declaration->own.form.kind = TNI_COMPOSITE;
    declaration->own.form.forward = tni_parse_expr(parser);
  } else if (!is_served(parser)) {
    if (!tni_accept(parser, "{"))
      tni_unexpected(parser, "'=' and an expression, or '{' and clauses");
    while (more_clauses(parser))
      parse_entry_clause(parser, declaration);
  }
  if (is_served(parser)) parser->compiler->served = declaration;
  declaration->entry.kind = declaration->own.form.kind;
  declaration->source = tni_spell(parser, first, TNI_IN_LINES);
  tni_append(parser->compiler, &parser->compiler->declarations, declaration);
}

/* A "##" that comes before anything but an entry is only a comment. */
static tni_list drop_stray_descriptions(tni_compiler *compiler, tni_list tokens) {
  tni_parser parser = {.compiler = compiler, .tokens = tokens};
  int32_t kept = 0;
  for (; parser.at < tokens.count; parser.at++) {
    const tni_token *token = tni_peek(&parser, 0);
    bool starts_entry = (tni_token_is(token, "op") || tni_token_is(token, "private")) &&
                        tni_peek(&parser, 1)->kind == TNI_TOKEN_NAME;
    while (token->kind != TNI_TOKEN_DOC && !starts_entry && kept &&
           ((const tni_token *)tokens.items[kept - 1])->kind == TNI_TOKEN_DOC)
      kept--;
    tokens.items[kept++] = (void *)token;
  }
  tokens.count = kept;
  return tokens;
}

void tni_parse(tni_compiler *compiler, tni_list tokens) {
  tni_parser parser = {.compiler = compiler, .tokens = drop_stray_descriptions(compiler, tokens)};
  while (tni_peek(&parser, 0)->kind != TNI_TOKEN_END) {
    parse_entry(&parser);
    while (tni_accept(&parser, ";")) {
    }
  }
}
