#include <string.h>

#include "lang/advice.h"
#include "lang/parser.h"
#include "lang/report.h"
#include "lang/unknown.h"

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

static _Noreturn void refuse_nesting(tni_parser *parser, const tni_place *place) {
  tni_reject(parser->compiler, place, "expressions nest over %d deep; name parts of it with 'let'",
             TNI_MAX_NESTING);
}

/* Counts one more level of the tree, which every later stage walks by recursion. */
static void descend(tni_parser *parser) {
  if (++parser->depth > TNI_MAX_NESTING) refuse_nesting(parser, &tni_peek(parser, 0)->place);
}

/* What is read first may end up deepest, as `a` does in `(a + b) + c`. */
static void check_height(tni_parser *parser, const tni_expr *expr, int32_t above) {
  if (expr && above > TNI_MAX_NESTING) refuse_nesting(parser, expr->place);
  for (int32_t i = 0; expr && i < expr->count; i++)
    check_height(parser, expr->items[i], above + 1);
}

static tni_expr *with_items(tni_parser *parser, tni_expr model, tni_list items) {
  if (items.count > MOST_ITEMS)
    tni_reject(parser->compiler, model.place, "a list has at most %d items", MOST_ITEMS);
  model.count = (uint16_t)items.count;
  model.items = (const tni_expr *const *)items.items;
  return tni_make_expr(parser->compiler, model);
}

/* The place that is `offset` bytes into the text of `token`. */
static const tni_place *place_within(tni_parser *parser, const tni_token *token, size_t offset) {
  int32_t columns = tni_count_columns(token->text, token->text + offset);
  if (!columns && token->kind == TNI_TOKEN_NAME) return &token->place;
  tni_place *place = tni_make(parser->compiler, 1, sizeof *place);
  *place = token->place;
  place->column += columns + (token->kind == TNI_TOKEN_STRING);
  return place;
}

/* Applies the fields in "a.b.c" to `subject`; without a subject, the first word is a name. The
 * words are `length` bytes of the text of `token`, from `at` on. */
static const tni_expr *dotted(tni_parser *parser, const tni_expr *subject, const tni_token *token,
                              size_t at, size_t length) {
  int32_t depth = parser->depth;
  for (size_t end = at + length; at < end; at += length + 1) {
    descend(parser);
    length = strcspn(token->text + at, token->kind == TNI_TOKEN_STRING ? ".}" : ".");
    const char *name = tni_make_copy(parser->compiler, token->text + at, length);
    subject = tni_make_expr(parser->compiler,
                            (tni_expr){subject ? TNI_FIELD : TNI_NAME, .count = subject != NULL,
                                       .items = &subject, .name = name,
                                       .place = place_within(parser, token, at)});
  }
  parser->depth = depth;
  return subject;
}

/* A parameter hides the constant of its name, as that of nan_to_num must. */
static bool is_constant(const tni_parser *parser, const char *name, tn_value *value) {
  return tni_names_constant(name, value) &&
         (!parser->entry || tni_param_named(parser->entry, name) == TNI_NO_PARAM);
}

const tni_token *tni_expect_new_name(tni_parser *parser) {
  const tni_token *name = tni_expect_plain_name(parser, "a name");
  tn_value value;
  if (is_constant(parser, name->text, &value))
    tni_reject(parser->compiler, &name->place, "'%s' is already a constant", name->text);
  return name;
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
  const tni_token *name = tni_expect_new_name(parser);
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

static bool is_foreign_prefix(const tni_token *token) {
  return tni_token_is(token, "not") || tni_token_is(token, "if") || tni_token_is(token, "return");
}

static const tni_expr *parse_primary(tni_parser *parser) {
  const tni_token *token = tni_peek(parser, 0);
  if (is_foreign_prefix(token)) tni_unexpected(parser, "an expression");
  if (token->kind == TNI_TOKEN_NUMBER) return tni_read_number(parser->compiler, tni_take(parser));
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
  if (is_constant(parser, token->text, &value))
    return tni_make_literal(parser->compiler, &token->place, value);
  return dotted(parser, NULL, token, 0, strlen(token->text));
}

static const tni_expr *parse_subscript(tni_parser *parser, const tni_expr *list) {
  const tni_place *place = &tni_take(parser)->place;
  const tni_expr *none = tni_make_literal(parser->compiler, place, (tn_value){0});
  const tni_expr *first = tni_token_is(tni_peek(parser, 0), ":") ? none : tni_parse_expr(parser);
  bool slice = tni_accept(parser, ":");
  const tni_expr *end =
      slice && !tni_token_is(tni_peek(parser, 0), "]") ? tni_parse_expr(parser) : none;
  if (tni_token_is(tni_peek(parser, 0), ",") || tni_token_is(tni_peek(parser, 0), ":"))
    tni_reject(parser->compiler, &tni_peek(parser, 0)->place,
               "a subscript is one position or range of a list; " TNI_SUBSCRIPT_ADVICE);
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
      if (tni_token_is(tni_peek(parser, 0), "("))
        tni_refuse_method(parser->compiler, &field->place, "x", field->text);
      expr = dotted(parser, expr, field, 0, strlen(field->text));
    } else {
      return expr;
    }
  }
}

static const tni_expr *parse_unary(tni_parser *parser);

/* An operator that is only another way to write a call. */
static tni_expr *call_of(tni_parser *parser, const char *name, const tni_token *symbol,
                         const tni_expr *left, const tni_expr *right) {
  return tni_make_expr(parser->compiler, (tni_expr){TNI_CALL, TNI_ITEMS(left, right), .name = name,
                                                    .place = &symbol->place});
}

/* Whether two literals are ints, and the one to the power of the other is an int too. */
static bool whole_power(tn_value base, tn_value exponent, int64_t *power) {
  if (base.tag != TN_TAG_INT || exponent.tag != TN_TAG_INT || (uint64_t)exponent.integer > 63)
    return false;
  for (*power = 1; exponent.integer-- > 0;)
    if (__builtin_mul_overflow(*power, base.integer, power)) return false;
  return *power != INT64_MIN;
}

/* As in Python, -a ** -b ** c is -(a ** (-(b ** c))). */
static const tni_expr *parse_power(tni_parser *parser) {
  const tni_expr *base = parse_postfix(parser);
  const tni_token *symbol = tni_peek(parser, 0);
  if (!tni_accept(parser, "**")) return base;
  descend(parser);
  const tni_expr *exponent = parse_unary(parser);
  int64_t power;
  if (whole_power(base->value, exponent->value, &power))
    return tni_make_literal(parser->compiler, base->place, tn_value_int(power));
  tni_expr *call = call_of(parser, "pow", symbol, base, exponent);
  call->code = TNI_AS_POWER;
  return call;
}

static const tni_expr *parse_unary(tni_parser *parser) {
  const tni_place *place = &tni_peek(parser, 0)->place;
  int32_t depth = parser->depth;
  tni_accept(parser, "+");
  bool negate = tni_accept(parser, "-");
  bool prefixed = negate || tni_accept(parser, "!");
  if (prefixed) descend(parser);
  const tni_expr *operand = prefixed ? parse_unary(parser) : parse_power(parser);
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

static const tni_expr *parse_is(tni_parser *parser, const tni_expr *subject) {
  const tni_place *place = &tni_take(parser)->place;
  const tni_token *next = tni_peek(parser, 0);
  if (tni_token_is(next, "not") || tni_token_is(next, "none") || tni_token_is(next, "None"))
    tni_reject(parser->compiler, place, "'is' tests a type; write 'x == none' or 'x != none'");
  tni_param type = {0};
  tni_parse_simple_type(parser, &type);
  return tni_make_expr(parser->compiler,
                       (tni_expr){TNI_IS, .slot = type.types, TNI_ITEMS(subject), .place = place});
}

/* TNI_NEGATE if `token` is none. */
static tni_operator binary_operator(const tni_token *token) {
  tni_operator code = TNI_DEFAULT;
  while (code < TNI_NEGATE && !tni_token_is(token, tni_operator_symbols[code]))
    code++;
  return code;
}

static const tni_expr *parse_binary(tni_parser *parser, precedence least) {
  int32_t depth = parser->depth;
  const tni_expr *left = parse_unary(parser);
  for (bool compared = false;; descend(parser)) {
    const tni_token *token = tni_peek(parser, 0);
    tni_operator code = binary_operator(token);
    if (least <= COMPARING && tni_token_is(token, "is")) {
      left = parse_is(parser, left);
    } else if (least <= MULTIPLYING && tni_accept(parser, "@")) {
      left = call_of(parser, "matmul", token, left, parse_unary(parser));
    } else if (code == TNI_NEGATE || precedence_of(code) < least) {
      break;
    } else if (compared && precedence_of(code) == COMPARING) {
      /* Python and C would each read it in their own way. */
      tni_reject(parser->compiler, &token->place,
                 "comparisons do not chain; write 'a < b && b < c', or add brackets");
    } else {
      tni_take(parser);
      compared = precedence_of(code) == COMPARING;
      left =
          binary(parser, code, left, parse_binary(parser, precedence_of(code) + 1), &token->place);
    }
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
  if (--parser->depth == 0) check_height(parser, expr, 0);
  parser->after_expr = parser->at;
  return expr;
}

const tni_expr *tni_parse_message(tni_parser *parser) {
  const tni_token *token = tni_expect_kind(parser, TNI_TOKEN_STRING, "a message in quotes");
  tni_list items = {0};
  bool in_braces = false;
  for (const char *rest = token->text; *rest; in_braces = !in_braces) {
    size_t length = strcspn(rest, in_braces ? "}" : "{");
    if (in_braces ? !rest[length] || !length : rest[length] && !rest[length + 1])
      tni_reject(parser->compiler,
                 place_within(parser, token,
                              (size_t)((in_braces ? rest - 1 : rest + length) - token->text)),
                 "a '{' in a message needs a name and a '}'");
    tn_value piece = tn_value_string(tni_make_copy(parser->compiler, rest, length));
    tni_append(parser->compiler, &items,
               in_braces ? dotted(parser, NULL, token, (size_t)(rest - token->text), length)
                         : tni_make_literal(parser->compiler, &token->place, piece));
    rest += length + (rest[length] != '\0');
  }
  return with_items(parser, (tni_expr){TNI_MESSAGE, .place = &token->place}, items);
}
