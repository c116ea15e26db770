/* The parser of einsum's equations. White space counts for nothing, wherever it stands. */
#include "dispatch/bodies/equation.h"

#include <string.h>

/* A symbol is a letter, numbered in the order that an implicit result has them, or an axis of the
 * ellipsis, counted from its last. */
enum { ALPHABET = 26, LETTERS = 2 * ALPHABET, SYMBOLS = LETTERS + TN_MAX_RANK, NO_ELLIPSIS = -1 };

typedef struct parser {
  const char *text, *at;
  tni_equation *equation;
  int32_t uses[SYMBOLS]; /* by the operands */
  uint8_t labels[SYMBOLS];
  int32_t ellipsis_rank;
} parser;

/* The subscripts of one tensor as they are written. */
typedef struct written {
  uint8_t letters[TN_MAX_RANK];
  int32_t count;
  int32_t ellipsis; /* how many letters come before it */
} written;

static char peek(parser *parser) {
  parser->at += strspn(parser->at, " \t\r\n");
  return *parser->at;
}

static bool accept(parser *parser, const char *token) {
  const char *start = parser->at;
  for (; *token && peek(parser) == *token; token++)
    parser->at++;
  if (*token) parser->at = start;
  return !*token;
}

static char letter_of(int32_t symbol) {
  if (symbol >= LETTERS) return '.';
  return (char)(symbol < ALPHABET ? 'A' + symbol : 'a' + symbol - ALPHABET);
}

static tn_error *unexpected(parser *parser, const char *expected) {
  char found = peek(parser);
  int position = (int)(parser->at - parser->text);
  if (found < ' ' || found > '~')
    return tni_fail(TN_ERROR_VALUE, "equation must have %s at position %d, got the byte 0x%02x",
                    expected, position, (unsigned char)found);
  return tni_fail(TN_ERROR_VALUE, "equation must have %s at position %d, got '%c'", expected,
                  position, found);
}

static tn_error *read_subscripts(parser *parser, written *written) {
  *written = (struct written){.ellipsis = NO_ELLIPSIS};
  for (;;) {
    char next = peek(parser);
    bool upper = next >= 'A' && next <= 'Z';
    if (upper || (next >= 'a' && next <= 'z')) {
      if (written->count == TN_MAX_RANK)
        return tni_fail(TN_ERROR_SHAPE, "equation gives one tensor more than %d subscripts",
                        TN_MAX_RANK);
      written->letters[written->count++] = (uint8_t)(upper ? next - 'A' : next - 'a' + ALPHABET);
      parser->at++;
    } else if (next != '.') {
      return NULL;
    } else if (written->ellipsis != NO_ELLIPSIS) {
      return unexpected(parser, "no second ellipsis for one tensor");
    } else if (accept(parser, "...")) {
      written->ellipsis = written->count;
    } else {
      return unexpected(parser, "all three dots of an ellipsis");
    }
  }
}

/* The symbol of `axis`, where the ellipsis stands for `covered` axes. */
static int32_t symbol_at(const written *written, int32_t covered, int32_t axis) {
  if (written->ellipsis == NO_ELLIPSIS || axis < written->ellipsis) return written->letters[axis];
  int32_t end = written->ellipsis + covered;
  return axis < end ? LETTERS + end - 1 - axis : written->letters[axis - covered];
}

static tn_error *read_operand(parser *parser, int32_t index, const tn_tensor *operand) {
  written written;
  TNI_TRY(read_subscripts(parser, &written));
  if (peek(parser) && peek(parser) != ',' && peek(parser) != '-')
    return unexpected(parser, "a letter, \"...\", \",\" or \"->\"");
  int32_t covered = operand->spec.rank - written.count;
  if (covered < 0 || (covered > 0 && written.ellipsis == NO_ELLIPSIS))
    return tni_fail(TN_ERROR_SHAPE, "equation has %d subscripts for the %d axes of operand %d, %s",
                    written.count, operand->spec.rank, index, tni_describe(operand).text);
  if (covered > parser->ellipsis_rank) parser->ellipsis_rank = covered;
  tni_equation *equation = parser->equation;
  equation->operands[index].rank = operand->spec.rank;
  for (int32_t axis = 0; axis < operand->spec.rank; axis++) {
    int32_t symbol = symbol_at(&written, covered, axis);
    if (!parser->uses[symbol]++) {
      if (equation->label_count == TNI_MAX_LABELS)
        return tni_fail(TN_ERROR_VALUE, "equation has more than %d letters and axes of an ellipsis",
                        TNI_MAX_LABELS);
      equation->letters[equation->label_count] = letter_of(symbol);
      parser->labels[symbol] = (uint8_t)equation->label_count++;
    }
    equation->operands[index].labels[axis] = parser->labels[symbol];
  }
  return NULL;
}

static tn_error *add_to_result(parser *parser, int32_t symbol) {
  tni_subscripts *result = &parser->equation->result;
  if (!parser->uses[symbol])
    return tni_fail(TN_ERROR_VALUE, "equation gives the result subscript %c, which no operand has",
                    letter_of(symbol));
  if (tni_labels_of(result) & tni_label_bit(parser->labels[symbol]))
    return tni_fail(TN_ERROR_VALUE, "equation gives the result subscript %c twice",
                    letter_of(symbol));
  TNI_TRY(tni_check_rank(result->rank + 1));
  result->labels[result->rank++] = parser->labels[symbol];
  return NULL;
}

static tn_error *read_result(parser *parser) {
  written written;
  TNI_TRY(read_subscripts(parser, &written));
  if (peek(parser)) return unexpected(parser, "a letter, \"...\" or its end");
  int32_t covered = written.ellipsis == NO_ELLIPSIS ? 0 : parser->ellipsis_rank;
  for (int32_t axis = 0; axis < written.count + covered; axis++)
    TNI_TRY(add_to_result(parser, symbol_at(&written, covered, axis)));
  return NULL;
}

/* The ellipsis, and then the letters that stand only once. */
static tn_error *imply_result(parser *parser) {
  for (int32_t back = parser->ellipsis_rank - 1; back >= 0; back--)
    TNI_TRY(add_to_result(parser, LETTERS + back));
  for (int32_t letter = 0; letter < LETTERS; letter++)
    if (parser->uses[letter] == 1) TNI_TRY(add_to_result(parser, letter));
  return NULL;
}

tn_error *tni_parse_equation(const char *text, tn_tensors operands, tni_equation *equation) {
  size_t described = 1;
  for (const char *at = text; *at && *at != '>'; at++)
    described += *at == ',';
  if (described != (size_t)operands.count)
    return tni_fail(TN_ERROR_VALUE, "equation has subscripts for %zu operands, got %d", described,
                    operands.count);
  parser parser = {.text = text, .at = text, .equation = equation};
  for (int32_t i = 0; i < operands.count; i++) {
    if (i > 0 && !accept(&parser, ",")) return unexpected(&parser, "\",\"");
    TNI_TRY(read_operand(&parser, i, operands.data[i]));
  }
  if (accept(&parser, "->")) return read_result(&parser);
  return peek(&parser) ? unexpected(&parser, "\"->\" or its end") : imply_result(&parser);
}
