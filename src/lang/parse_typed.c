/* The `typed` clause: `typed [result:] SHAPE [of DTYPE]`. */
#include <string.h>

#include "lang/parser.h"
#include "lang/typing.h"

/* A letter for each parameter of a rule: a tensor, an operand that may be a number or none, an axis
 * or several, a bool, a flag that may be none, sizes, or a word. The last `optional` may be left
 * out. */
static const struct {
  const char *takes;
  int32_t optional;
} shape_rules[TNI_SHAPE_RULE_COUNT] = {
    [TNI_UNKNOWN_SHAPE] = {"", 0},      [TNI_SHAPE_SCALAR] = {"", 0},
    [TNI_SHAPE_IDENTITY] = {"t", 0},    [TNI_SHAPE_BROADCAST] = {"oooooooo", 6},
    [TNI_SHAPE_MATMUL] = {"tt", 0},     [TNI_SHAPE_LINEAR] = {"tt", 0},
    [TNI_SHAPE_REDUCTION] = {"tab", 2}, [TNI_SHAPE_CREATION] = {"s", 0},
    [TNI_SHAPE_RESHAPE] = {"ts", 0},    [TNI_SHAPE_TRANSPOSE] = {"taa", 0},
    [TNI_SHAPE_PERMUTE] = {"ta", 0},    [TNI_SHAPE_REVERSE] = {"t", 0},
    [TNI_SHAPE_ADJOINT] = {"t", 0},     [TNI_SHAPE_UNSQUEEZE] = {"ta", 0},
    [TNI_SHAPE_LOSS] = {"wf", 1},       [TNI_SHAPE_STRICT_REDUCTION] = {"taf", 0}};

static tni_types types_of(char letter) {
  switch (letter) {
  case 't': return TNI_TYPE_TENSOR;
  case 'o': return TNI_TYPE_TENSOR | TNI_TYPE_NUMBER | TNI_TYPE_NONE;
  case 'a': return TNI_TYPE_INT | TNI_TYPE_INTS | TNI_TYPE_NONE;
  case 'b': return TNI_TYPE_BOOL;
  case 'f': return TNI_TYPE_BOOL | TNI_TYPE_NONE;
  case 's': return TNI_TYPE_INT | TNI_TYPE_INTS;
  default: return TNI_TYPE_STRING;
  }
}

static int8_t parse_param(tni_parser *parser, tni_types allowed) {
  const tni_token *name = tni_peek(parser, 0);
  int32_t at = tni_expect_param(parser, parser->entry);
  if (parser->entry->params[at].types & ~allowed)
    tni_reject(parser->compiler, &name->place, "'%s' must be %s here", name->text,
               tni_types_phrase(allowed).text);
  return (int8_t)at;
}

static tni_shape_typing parse_shape(tni_parser *parser) {
  const tni_token *name = tni_peek(parser, 0);
  tni_shape_typing shape = {0};
  while (!tni_accept(parser, tni_shape_rule_names[shape.rule]))
    if (++shape.rule == TNI_SHAPE_RULE_COUNT) tni_unexpected(parser, "a shape rule");
  const char *takes = shape_rules[shape.rule].takes;
  if (!*takes) return shape;
  tni_expect(parser, "(");
  do {
    shape.params[shape.count] = parse_param(parser, types_of(takes[shape.count]));
  } while (takes[++shape.count] && tni_accept(parser, ","));
  tni_expect(parser, ")");
  if (shape.count + shape_rules[shape.rule].optional < (int32_t)strlen(takes))
    tni_reject(parser->compiler, &name->place, "'%s' needs more parameters", name->text);
  return shape;
}

static void parse_promotion(tni_parser *parser, tni_dtype_typing *dtype) {
  if (tni_token_is(tni_peek(parser, 1), "(") || tni_token_is(tni_peek(parser, 1), "real")) {
    if (tni_accept(parser, "float")) dtype->rule = TNI_RULE_FLOAT;
    if (tni_accept(parser, "real")) dtype->rule |= TNI_RULE_REAL;
    if (!dtype->rule && tni_accept(parser, "widen")) dtype->rule = TNI_RULE_WIDEN;
    if (!dtype->rule) tni_expect(parser, "promote");
    tni_expect(parser, "(");
    do {
      dtype->params |= 1U << parse_param(parser, types_of('o'));
    } while (tni_accept(parser, ","));
    tni_expect(parser, ")");
  } else {
    dtype->params = 1U << parse_param(parser, TNI_TYPE_TENSOR);
  }
}

static tni_dtype_typing parse_dtype(tni_parser *parser) {
  tni_dtype_typing dtype = {.override = TNI_NO_PARAM};
  int32_t first = tni_param_named(parser->entry, tni_peek(parser, 0)->text);
  if (first != TNI_NO_PARAM && parser->entry->params[first].types & TNI_TYPE_DTYPE) {
    dtype.override = parse_param(parser, TNI_TYPE_DTYPE | TNI_TYPE_NONE);
    if (!tni_accept(parser, "??")) return dtype;
  }
  dtype.fixed = tni_dtype_named(tni_peek(parser, 0)->text);
  if (dtype.fixed)
    tni_take(parser);
  else
    parse_promotion(parser, &dtype);
  return dtype;
}

void tni_parse_typed(tni_parser *parser, tni_declaration *declaration, const tni_place *place) {
  if (parser->compiler->known)
    tni_reject(parser->compiler, place, "only the built-in table can have a 'typed' clause");
  tni_typed_clause *clause = tni_make(parser->compiler, 1, sizeof *clause);
  clause->result = tni_parse_result_label(parser);
  clause->typing.shape = parse_shape(parser);
  clause->typing.dtype =
      tni_accept(parser, "of") ? parse_dtype(parser) : (tni_dtype_typing){.override = TNI_NO_PARAM};
  tni_append(parser->compiler, &declaration->typed, clause);
}
