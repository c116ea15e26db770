#include <string.h>

#include "base/memory.h"
#include "lang/advice.h"
#include "lang/check.h"
#include "lang/dialects.h"
#include "lang/parser.h"
#include "lang/unknown.h"

static const struct {
  const char *name;
  tni_types alone, in_list;
  uint16_t flags;
} type_names[] = {
    {"Tensor", TNI_TYPE_TENSOR, TNI_TYPE_TENSORS, 0},
    {"Mask", TNI_TYPE_TENSOR, 0, TNI_IS_MASK},
    {"Scalar", TNI_TYPE_NUMBER, 0, 0},
    {"bool", TNI_TYPE_BOOL, 0, 0},
    {"int", TNI_TYPE_INT, TNI_TYPE_INTS, 0},
    {"float", TNI_TYPE_FLOAT, TNI_TYPE_FLOATS, 0},
    {"complex", TNI_TYPE_COMPLEX, 0, 0},
    {"str", TNI_TYPE_STRING, 0, 0},
    {"Dim", TNI_TYPE_INT, TNI_TYPE_INTS, TNI_IS_DIM},
    {"Name", TNI_TYPE_INT, TNI_TYPE_INTS, TNI_IS_NAME},
    {"Size", TNI_TYPE_INT, TNI_TYPE_INTS, TNI_IS_SIZE},
    {"Pair", TNI_TYPE_INTS, 0, TNI_IS_PAIR},
    {"DType", TNI_TYPE_DTYPE, 0, 0},
    {"Device", TNI_TYPE_STRING, 0, TNI_IS_DEVICE},
    {"Generator", TNI_TYPE_GENERATOR, 0, 0},
};

static void parse_enum(tni_parser *parser, tni_param *param) {
  tni_list choices = {0};
  tni_expect(parser, "(");
  do {
    tni_append(parser->compiler, &choices,
               tni_expect_kind(parser, TNI_TOKEN_STRING, "a value in quotes")->text);
  } while (tni_more_items(parser, ")", 1));
  param->types |= TNI_TYPE_STRING;
  param->choices = (const char *const *)choices.items;
  param->choice_count = choices.count;
}

void tni_parse_simple_type(tni_parser *parser, tni_param *param) {
  if (tni_token_is(tni_peek(parser, 1), "enum") && tni_accept(parser, "caseless"))
    param->flags |= TNI_CASELESS;
  const tni_token *name = tni_expect_kind(parser, TNI_TOKEN_NAME, "a type");
  if (tni_token_is(name, "enum")) {
    parse_enum(parser, param);
    return;
  }
  for (size_t i = 0; i < TNI_COUNT_OF(type_names); i++) {
    if (!tni_token_is(name, type_names[i].name)) continue;
    if (type_names[i].flags == TNI_IS_SIZE && tni_token_is(tni_peek(parser, 1), "[") &&
        tni_accept(parser, "?"))
      param->flags |= TNI_HOLDS_NONE;
    bool is_list = tni_accept(parser, "[");
    if (is_list) tni_expect(parser, "]");
    if (is_list && !type_names[i].in_list)
      tni_reject(parser->compiler, &name->place, "there are no lists of %s", name->text);
    param->types |= is_list ? type_names[i].in_list : type_names[i].alone;
    param->flags |= type_names[i].flags;
    return;
  }
  tni_guess guess = {.typed = name->text};
  for (size_t i = 0; i < TNI_COUNT_OF(type_names); i++)
    tni_consider(&guess, type_names[i].name);
  tni_consider(&guess, "enum");
  tni_reject(parser->compiler, &name->place, "there is no type '%s'%s", name->text,
             tni_hint(tni_type_advice(name->text), &guess).text);
}

static void parse_type(tni_parser *parser, tni_param *param) {
  do {
    tni_parse_simple_type(parser, param);
  } while (tni_accept(parser, "|"));
  if (tni_accept(parser, "?")) param->types |= TNI_TYPE_NONE;
}

static void parse_conversion(tni_parser *parser, tni_param *param) {
  const tni_token *from = tni_peek(parser, 0);
  if (!tni_token_is(from, "from")) return;
  tni_take(parser);
  tni_expect(parser, "Tensor");
  if (param->types & ~(TNI_TYPE_NUMBER | TNI_TYPE_INTS | TNI_TYPE_NONE))
    tni_reject(parser->compiler, &from->place, "only a number or ints can come from a tensor");
  param->flags |= TNI_FROM_TENSOR;
}

const tni_token *tni_expect_plain_name(tni_parser *parser, const char *wanted) {
  const tni_token *name = tni_expect_kind(parser, TNI_TOKEN_NAME, wanted);
  if (strpbrk(name->text, ".:"))
    tni_reject(parser->compiler, &name->place, "'%s' is not a plain name", name->text);
  return name;
}

void tni_parse_default(tni_parser *parser, tni_param *param) {
  const tni_expr *expr = tni_parse_expr(parser);
  tn_value value = tni_constant_value(parser->compiler, expr);
  if (value.tag == TN_TAG_INT && (param->types & (TNI_TYPE_INT | TNI_TYPE_FLOAT)) == TNI_TYPE_FLOAT)
    value = tn_value_float((double)value.integer);
  if (value.tag == TN_TAG_INT && (param->types & (TNI_TYPE_INT | TNI_TYPE_INTS)) == TNI_TYPE_INTS)
    value = tn_value_ints(&expr->value.integer, 1);
  if (!(param->types >> value.tag & 1))
    tni_reject(parser->compiler, expr->place, "the default of '%s' must be %s, got %s%s",
               param->name, tni_types_phrase(param->types).text,
               tni_types_phrase((tni_types)(1 << value.tag)).text,
               value.tag == TN_TAG_NONE ? "; put a '?' after its type" : "");
  tni_check_choice(parser->compiler, param, expr);
  param->fallback = value;
  param->flags |= TNI_HAS_DEFAULT;
}

static void expect_type_of(tni_parser *parser, const tni_token *name) {
  if (tni_accept(parser, ":")) return;
  bool type_first = false;
  for (size_t i = 0; i < TNI_COUNT_OF(type_names); i++)
    type_first |=
        tni_token_is(name, type_names[i].name) && tni_peek(parser, 0)->kind == TNI_TOKEN_NAME;
  tni_unexpected(parser, tni_make_text(parser->compiler, "':' and a type, as in '%s: %s'",
                                       type_first ? tni_peek(parser, 0)->text : name->text,
                                       type_first                               ? name->text
                                       : tni_token_is(tni_peek(parser, 0), "=") ? "Scalar"
                                                                                : "Tensor"));
}

/* A dialect's names are not Tenon's to choose, so there `out` may be a parameter like any other. */
static const tni_token *expect_unused_name(tni_parser *parser, const tni_entry *entry) {
  const tni_token *name = tni_expect_plain_name(parser, "a parameter");
  if (tni_token_is(name, "out") && !strstr(entry->name, "::"))
    tni_reject(parser->compiler, &name->place, "every entry already takes 'out'");
  if (tni_param_named(entry, name->text) != TNI_NO_PARAM)
    tni_reject(parser->compiler, &name->place, "there is already a parameter '%s'", name->text);
  return name;
}

/* Takes `word` only before a name, so that it is free to be one itself. */
static bool accept_before_name(tni_parser *parser, const char *word) {
  return tni_token_is(tni_peek(parser, 0), word) && tni_peek(parser, 1)->kind == TNI_TOKEN_NAME &&
         tni_take(parser);
}

static bool takes_text(const tni_entry *entry, const tni_param *param) {
  return tni_converts_arguments(entry->name) && !entry->is_private &&
         !(param->types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS | TNI_TYPE_GENERATOR));
}

static void parse_param(tni_parser *parser, tni_declaration *declaration, tni_param *param) {
  tni_entry *entry = &declaration->entry;
  if (accept_before_name(parser, "init")) param->flags |= TNI_IS_INIT;
  const tni_token *name = expect_unused_name(parser, entry);
  param->name = name->text;
  if (accept_before_name(parser, "or")) param->alias = expect_unused_name(parser, entry)->text;
  expect_type_of(parser, name);
  if (tni_accept(parser, "mut")) param->flags |= TNI_WRITTEN;
  int32_t first = parser->at;
  parse_type(parser, param);
  parse_conversion(parser, param);
  if (takes_text(entry, param)) param->flags |= TNI_FROM_TEXT;
  if (param->flags & TNI_WRITTEN &&
      param->types & ~(TNI_TYPE_TENSOR | TNI_TYPE_TENSORS | TNI_TYPE_NONE))
    tni_reject(parser->compiler, &name->place, "only a Tensor can be mut");
  entry->writes |= (param->flags & TNI_WRITTEN) != 0;
  declaration->param_types[entry->param_count] = tni_spell(parser, first, TNI_AS_SIGNATURE);
  declaration->param_places[entry->param_count] = &name->place;
  if (tni_accept(parser, "=")) tni_parse_default(parser, param);
  if (param->types & TNI_TYPE_TENSOR) entry->operands |= 1u << entry->param_count;
  entry->param_count++;
}

static void parse_params(tni_parser *parser, tni_declaration *declaration) {
  tni_param *params = tni_make(parser->compiler, TNI_MAX_PARAMS, sizeof *params);
  tni_entry *entry = &declaration->entry;
  entry->params = params;
  uint16_t flags = 0;
  tni_expect(parser, "(");
  for (int32_t index = 0; tni_more_items(parser, ")", index); index++) {
    bool starred = tni_accept(parser, "*");
    const tni_token *next = tni_peek(parser, 0);
    if (starred && next->kind != TNI_TOKEN_NAME) {
      flags = TNI_KEYWORD_ONLY;
      continue;
    }
    if (entry->param_count == TNI_MAX_PARAMS)
      tni_reject(parser->compiler, &tni_peek(parser, 0)->place,
                 "an entry has at most %d parameters", TNI_MAX_PARAMS);
    tni_param *param = &params[entry->param_count];
    param->flags = flags | (starred ? TNI_VARIADIC : 0);
    parse_param(parser, declaration, param);
    if (!starred) continue;
    if (param->types != TNI_TYPE_TENSORS || (param->flags & ~TNI_WRITTEN) != TNI_VARIADIC)
      tni_reject(parser->compiler, &next->place,
                 "only a positional Tensor[] without a default can follow a '*'");
    flags = TNI_KEYWORD_ONLY;
  }
}

static tni_result parse_result(tni_parser *parser, const tni_entry *entry, bool one_of_several) {
  const tni_token *first = tni_peek(parser, 0);
  int32_t written = tni_param_named(entry, first->text);
  if (written != TNI_NO_PARAM && !tni_token_is(tni_peek(parser, 1), ":")) {
    if (!(entry->params[written].flags & TNI_WRITTEN) ||
        entry->params[written].types != TNI_TYPE_TENSOR)
      tni_reject(parser->compiler, &first->place,
                 "'%s' must be mut, and not optional, to be a result", first->text);
    return (tni_result){one_of_several ? tni_take(parser)->text : (tni_take(parser), "result"),
                        TNI_TYPE_TENSOR, written};
  }
  const char *name = "result";
  if (one_of_several) {
    name = tni_expect_plain_name(parser, "the name of a result")->text;
    if (!tni_accept(parser, ":"))
      tni_reject(parser->compiler, &first->place,
                 "results in brackets have names, as in '(values: Tensor, indices: Tensor)'");
    for (int32_t i = 0; i < entry->result_count; i++)
      if (strcmp(entry->results[i].name, name) == 0)
        tni_reject(parser->compiler, &first->place, "there is already a result '%s'", name);
  }
  tni_param type = {0};
  parse_type(parser, &type);
  bool allowed = one_of_several ? (type.types & ~TNI_TYPE_NONE) == TNI_TYPE_TENSOR
                                : entry->is_private || type.types == TNI_TYPE_INTS ||
                                      !(type.types & ~TNI_TYPE_NUMBER) ||
                                      !(type.types & ~(TNI_TYPE_TENSOR | TNI_TYPE_TENSORS));
  if (!allowed)
    tni_reject(parser->compiler, &first->place, "this result cannot be %s",
               tni_types_phrase(type.types).text);
  return (tni_result){name, type.types, TNI_NO_PARAM};
}

static void parse_results(tni_parser *parser, tni_entry *entry) {
  tni_result *results = tni_make(parser->compiler, TNI_MAX_RESULTS, sizeof *results);
  entry->results = results;
  const tni_place *place = &tni_peek(parser, 0)->place;
  if (!tni_accept(parser, "->")) tni_unexpected(parser, "'->' and a result, as in '-> Tensor'");
  bool several = tni_accept(parser, "(");
  do {
    if (entry->result_count == TNI_MAX_RESULTS)
      tni_reject(parser->compiler, place, "an entry has at most %d results", TNI_MAX_RESULTS);
    results[entry->result_count] = parse_result(parser, entry, several);
    entry->result_count++;
  } while (several && tni_more_items(parser, ")", 1));

  int32_t written = 0; /* but for the optional ones, which cannot be results */
  int32_t returned = 0;
  for (int32_t i = 0; i < entry->param_count; i++)
    written += entry->params[i].flags & TNI_WRITTEN && !(entry->params[i].types & TNI_TYPE_NONE);
  for (int32_t i = 0; i < entry->result_count; i++)
    returned += results[i].written != TNI_NO_PARAM;
  if (returned && (written != returned || written != entry->result_count))
    tni_reject(parser->compiler, place, "the results must be just the mut parameters, or all new");
}

static int8_t role(const tni_entry *entry, const char *name, tni_types types) {
  int32_t index = tni_param_named(entry, name);
  return (int8_t)(index != TNI_NO_PARAM && entry->params[index].types & types ? index
                                                                              : TNI_NO_PARAM);
}

static void find_roles(tni_entry *entry) {
  entry->roles = (tni_roles){.dim = role(entry, "dim", TNI_TYPE_INT | TNI_TYPE_INTS),
                             .keepdim = role(entry, "keepdim", TNI_TYPE_BOOL),
                             .dtype = role(entry, "dtype", TNI_TYPE_DTYPE),
                             .device = TNI_NO_PARAM,
                             .inplace = role(entry, "inplace", TNI_TYPE_BOOL),
                             .requires_grad = role(entry, "requires_grad", TNI_TYPE_BOOL)};
  for (int32_t i = 0; i < entry->param_count; i++)
    if (entry->params[i].flags & TNI_IS_DEVICE) entry->roles.device = (int8_t)i;
}

void tni_parse_signature(tni_parser *parser, tni_declaration *declaration) {
  const tni_token *name = tni_expect_kind(parser, TNI_TOKEN_NAME, "the operator's name");
  declaration->entry.name = name->text;
  declaration->place = parser->compiler->in_hand = &name->place;
  if (tni_accept(parser, "[")) {
    declaration->suffix = tni_expect_plain_name(parser, "the overload's suffix")->text;
    tni_expect(parser, "]");
  }
  int32_t first = parser->at;
  parse_params(parser, declaration);
  parse_results(parser, &declaration->entry);
  declaration->signature = tni_spell(parser, first, TNI_AS_SIGNATURE);
  find_roles(&declaration->entry);
}
