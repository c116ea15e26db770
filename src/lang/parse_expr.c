#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/names.h>

#include "lang/parser.h"

enum { MOST_ITEMS = 4096 };

typedef enum precedence {
  DEFAULTING = 1,
  EITHER,
  BOTH,
  COMPARING,
  SUMMING,
  MULTIPLYING
} precedence;

static precedence precedence_of(tni_operator code) {
  return code == TNI_DEFAULT    ? DEFAULTING
         : code == TNI_OR       ? EITHER
         : code == TNI_AND      ? BOTH
         : code <= TNI_IN       ? COMPARING
         : code <= TNI_SUBTRACT ? SUMMING
                                : MULTIPLYING;
}

/* Counts one more level of the tree, which every later stage walks by recursion. */
static void descend(tni_parser *parser) {
  if (++parser->depth > TNI_MAX_NESTING)
    tni_reject(parser->compiler, &tni_peek(parser, 0)->place, "expressions nest over %d deep",
               TNI_MAX_NESTING);
}

static tni_expr *with_items(tni_parser *parser, tni_expr model, tni_list items) {
  if (items.count > MOST_ITEMS)
    tni_reject(parser->compiler, model.place, "a list has at most %d items", MOST_ITEMS);
  model.count = (uint16_t)items.count;
  model.items = (const tni_expr *const *)items.items;
  return tni_make_expr(parser->compiler, model);
}

static const tni_expr *parse_number(tni_parser *parser) {
  const tni_token *token = tni_take(parser);
  char *end;
  errno = 0;
  tn_value value = tn_value_int(strtoll(token->text, &end, 10));
  if (!*end && errno) tni_reject(parser->compiler, &token->place, "this does not fit in 64 bits");
  if (*end) {
    value = tn_value_float(tni_parse_float(token->text, &end));
    if (strcmp(end, "j") == 0)
      value = tn_value_complex(0, value.real);
    else if (*end)
      tni_reject(parser->compiler, &token->place, "'%s' is not a number", token->text);
  }
  return tni_make_literal(parser->compiler, &token->place, value);
}

static bool names_constant(const char *name, tn_value *value) {
  const struct {
    const char *name;
    tn_value value;
  } constants[] = {
      {"true", tn_value_bool(true)},     {"false", tn_value_bool(false)},
      {"none", {.tag = TN_TAG_NONE}},    {"pi", tn_value_float(M_PI)},
      {"inf", tn_value_float(INFINITY)}, {"nan", tn_value_float(NAN)},
      {"no_name", tn_value_int(TN_NO_NAME)},
  };
  for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
    *value = constants[i].value;
    if (strcmp(name, constants[i].name) == 0) return true;
  }
  *value = tn_value_dtype(tni_dtype_named(name));
  return value->tag == TN_TAG_DTYPE;
}

/* A parameter hides the constant of its name, as that of nan_to_num must. */
static bool names_param(const tni_entry *entry, const char *name) {
  for (int32_t i = 0; entry && i < entry->param_count; i++)
    if (strcmp(name, entry->params[i].name) == 0) return true;
  return false;
}

/* Applies the fields in "a.b.c" to `subject`; without a subject, the first word is a name. */
static const tni_expr *dotted(tni_parser *parser, const tni_expr *subject, const char *words,
                              const tni_place *place) {
  int32_t depth = parser->depth;
  for (size_t length; *words; words += length + (words[length] == '.')) {
    descend(parser);
    length = strcspn(words, ".");
    const char *name = tni_make_text(parser->compiler, "%.*s", (int)length, words);
    subject = tni_make_expr(parser->compiler,
                            (tni_expr){subject ? TNI_FIELD : TNI_NAME, .count = subject != NULL,
                                       .items = &subject, .name = name, .place = place});
  }
  parser->depth = depth;
  return subject;
}

static const tni_expr *parse_call(tni_parser *parser, tni_expr_kind kind, const tni_token *name) {
  tni_list items = {0};
  tni_expect(parser, "(");
  while (tni_more_items(parser, ")", items.count)) {
    const tni_token *keyword = NULL;
    if (tni_peek(parser, 0)->kind == TNI_TOKEN_NAME && tni_token_is(tni_peek(parser, 1), "=")) {
      keyword = tni_take(parser);
      tni_take(parser);
    }
    const tni_expr *item = tni_parse_expr(parser);
    if (keyword)
      item = tni_make_expr(parser->compiler,
                           (tni_expr){TNI_KEYWORD, TNI_ITEMS(item), .name = keyword->text,
                                      .place = &keyword->place});
    tni_append(parser->compiler, &items, item);
  }
  return with_items(parser, (tni_expr){kind, .name = name->text, .place = &name->place}, items);
}

static const tni_expr *parse_comprehension(tni_parser *parser, const tni_expr *element) {
  const tni_token *name = tni_expect_kind(parser, TNI_TOKEN_NAME, "a name");
  tni_expect(parser, "in");
  const tni_expr *list = tni_parse_expr(parser);
  const tni_expr *item =
      tni_make_expr(parser->compiler, (tni_expr){TNI_LOOP_ITEM, TNI_ITEMS(list), .name = name->text,
                                                 .place = &name->place});
  const tni_expr *condition = tni_accept(parser, "if") ? tni_parse_expr(parser) : NULL;
  tni_expect(parser, "]");
  return tni_make_expr(parser->compiler, (tni_expr){TNI_FOR, TNI_ITEMS(item, element, condition),
                                                    .place = element->place});
}

static const tni_expr *parse_brackets(tni_parser *parser) {
  const tni_token *opener = tni_take(parser);
  bool square = opener->text[0] == '[';
  tni_list items = {0};
  while (tni_more_items(parser, square ? "]" : ")", items.count)) {
    const tni_expr *item = tni_parse_expr(parser);
    if (square && !items.count && tni_accept(parser, "for"))
      return parse_comprehension(parser, item);
    tni_append(parser->compiler, &items, item);
  }
  if (!square && items.count == 1) return items.items[0];
  return with_items(parser, (tni_expr){TNI_LIST, .place = &opener->place}, items);
}

static const tni_expr *parse_primary(tni_parser *parser) {
  const tni_token *token = tni_peek(parser, 0);
  if (token->kind == TNI_TOKEN_NUMBER) return parse_number(parser);
  if (tni_token_is(token, "(") || tni_token_is(token, "[")) return parse_brackets(parser);
  if (tni_accept(parser, "@"))
    return parse_call(parser, TNI_PRIMITIVE,
                      tni_expect_kind(parser, TNI_TOKEN_NAME, "a primitive"));
  if (token->kind == TNI_TOKEN_STRING)
    return tni_make_literal(parser->compiler, &token->place,
                            tn_value_string(tni_take(parser)->text));
  tni_expect_kind(parser, TNI_TOKEN_NAME, "an expression");
  if (tni_token_is(tni_peek(parser, 0), "(")) return parse_call(parser, TNI_CALL, token);
  tn_value value;
  if (names_constant(token->text, &value) && !names_param(parser->entry, token->text))
    return tni_make_literal(parser->compiler, &token->place, value);
  return dotted(parser, NULL, token->text, &token->place);
}

static const tni_expr *parse_subscript(tni_parser *parser, const tni_expr *list) {
  const tni_place *place = &tni_take(parser)->place;
  const tni_expr *none = tni_make_literal(parser->compiler, place, (tn_value){0});
  const tni_expr *first = tni_token_is(tni_peek(parser, 0), ":") ? none : tni_parse_expr(parser);
  bool slice = tni_accept(parser, ":");
  const tni_expr *end =
      slice && !tni_token_is(tni_peek(parser, 0), "]") ? tni_parse_expr(parser) : none;
  tni_expect(parser, "]");
  const tni_expr *items[] = {list, first, end};
  return tni_make_expr(parser->compiler,
                       (tni_expr){TNI_OPERATOR, slice ? TNI_SLICE : TNI_INDEX, .items = items,
                                  .count = slice ? 3 : 2, .place = place});
}

static const tni_expr *parse_postfix(tni_parser *parser) {
  const tni_expr *expr = parse_primary(parser);
  for (;; descend(parser)) {
    if (tni_token_is(tni_peek(parser, 0), "[")) {
      expr = parse_subscript(parser, expr);
    } else if (tni_accept(parser, ".")) {
      const tni_token *field = tni_expect_kind(parser, TNI_TOKEN_NAME, "a field");
      expr = dotted(parser, expr, field->text, &field->place);
    } else {
      return expr;
    }
  }
}

static const tni_expr *parse_unary(tni_parser *parser) {
  const tni_place *place = &tni_peek(parser, 0)->place;
  int32_t depth = parser->depth;
  bool negate = tni_accept(parser, "-");
  bool prefixed = negate || tni_accept(parser, "!");
  if (prefixed) descend(parser);
  const tni_expr *operand = prefixed ? parse_unary(parser) : parse_postfix(parser);
  parser->depth = depth;
  if (!prefixed) return operand;
  tn_value value = operand->value;
  if (negate && value.tag == TN_TAG_INT)
    value.integer = -value.integer;
  else if (negate && value.tag == TN_TAG_FLOAT)
    value.real = -value.real;
  else if (negate && value.tag == TN_TAG_COMPLEX)
    value = tn_value_complex(0 - value.parts[0], -value.parts[1]);
  else
    return tni_make_expr(parser->compiler, (tni_expr){TNI_OPERATOR, negate ? TNI_NEGATE : TNI_NOT,
                                                      TNI_ITEMS(operand), .place = place});
  return tni_make_literal(parser->compiler, place, value);
}

/* "1 + 2j" is one literal, so that it can stand in a default or an example. */
static const tni_expr *binary(tni_parser *parser, tni_operator code, const tni_expr *left,
                              const tni_expr *right, const tni_place *place) {
  bool is_real = left->value.tag == TN_TAG_INT || left->value.tag == TN_TAG_FLOAT;
  if (precedence_of(code) == SUMMING && is_real && right->value.tag == TN_TAG_COMPLEX) {
    double real = left->value.tag == TN_TAG_INT ? (double)left->value.integer : left->value.real;
    double sign = code == TNI_ADD ? 1 : -1;
    return tni_make_literal(
        parser->compiler, left->place,
        tn_value_complex(real + sign * right->value.parts[0], sign * right->value.parts[1]));
  }
  return tni_make_expr(parser->compiler,
                       (tni_expr){TNI_OPERATOR, code, TNI_ITEMS(left, right), .place = place});
}

static const tni_expr *parse_binary(tni_parser *parser, precedence least) {
  int32_t depth = parser->depth;
  const tni_expr *left = parse_unary(parser);
  for (;; descend(parser)) {
    const tni_token *token = tni_peek(parser, 0);
    if (least <= COMPARING && tni_accept(parser, "is")) {
      tni_param type = {0};
      tni_parse_simple_type(parser, &type);
      left = tni_make_expr(parser->compiler, (tni_expr){TNI_IS, .slot = type.types, TNI_ITEMS(left),
                                                        .place = &token->place});
      continue;
    }
    tni_operator code = TNI_DEFAULT;
    while (code < TNI_NEGATE && !tni_token_is(token, tni_operator_symbols[code]))
      code++;
    if (code == TNI_NEGATE || precedence_of(code) < least) break;
    tni_take(parser);
    left = binary(parser, code, left, parse_binary(parser, precedence_of(code) + 1), &token->place);
  }
  parser->depth = depth;
  return left;
}

const tni_expr *tni_parse_expr(tni_parser *parser) {
  descend(parser);
  const tni_expr *expr = parse_binary(parser, DEFAULTING);
  const tni_place *place = &tni_peek(parser, 0)->place;
  if (tni_accept(parser, "?")) {
    const tni_expr *if_true = tni_parse_expr(parser);
    tni_expect(parser, ":");
    const tni_expr *if_false = tni_parse_expr(parser);
    expr =
        tni_make_expr(parser->compiler,
                      (tni_expr){TNI_SELECT, TNI_ITEMS(expr, if_true, if_false), .place = place});
  }
  parser->depth--;
  return expr;
}

const tni_expr *tni_parse_message(tni_parser *parser) {
  const tni_token *token = tni_expect_kind(parser, TNI_TOKEN_STRING, "a message in quotes");
  tni_list items = {0};
  bool in_braces = false;
  for (const char *rest = token->text; *rest; in_braces = !in_braces) {
    size_t length = strcspn(rest, in_braces ? "}" : "{");
    if (in_braces ? !rest[length] || !length : rest[length] && !rest[length + 1])
      tni_reject(parser->compiler, &token->place, "a '{' in a message needs a name and a '}'");
    const char *piece = tni_make_text(parser->compiler, "%.*s", (int)length, rest);
    tni_append(parser->compiler, &items,
               in_braces
                   ? dotted(parser, NULL, piece, &token->place)
                   : tni_make_literal(parser->compiler, &token->place, tn_value_string(piece)));
    rest += length + (rest[length] != '\0');
  }
  return with_items(parser, (tni_expr){TNI_MESSAGE, .place = &token->place}, items);
}

tn_value tni_constant_value(tni_compiler *compiler, const tni_expr *expr) {
  if (expr->kind == TNI_LITERAL) return expr->value;
  if (expr->kind != TNI_LIST) tni_reject(compiler, expr->place, "expected a literal");
  int64_t *ints = tni_make(compiler, expr->count, sizeof *ints);
  double *floats = tni_make(compiler, expr->count, sizeof *floats);
  bool whole = true;
  for (int32_t i = 0; i < expr->count; i++) {
    tn_value item = expr->items[i]->value;
    if (item.tag != TN_TAG_INT && item.tag != TN_TAG_FLOAT)
      tni_reject(compiler, expr->items[i]->place, "expected a literal int or float");
    whole &= item.tag == TN_TAG_INT;
    ints[i] = item.integer;
    floats[i] = item.tag == TN_TAG_INT ? (double)item.integer : item.real;
  }
  return whole ? tn_value_ints(ints, expr->count) : tn_value_floats(floats, expr->count);
}
