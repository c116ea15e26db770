#include "lang/parser.h"

#include <string.h>

#include "lang/advice.h"

const tni_token *tni_peek(const tni_parser *parser, int32_t ahead) {
  int32_t at = parser->at + ahead;
  return parser->tokens.items[at < parser->tokens.count ? at : parser->tokens.count - 1];
}

const tni_token *tni_take(tni_parser *parser) {
  const tni_token *token = tni_peek(parser, 0);
  if (token->kind != TNI_TOKEN_END) parser->at++;
  return token;
}

bool tni_token_is(const tni_token *token, const char *text) {
  return (token->kind == TNI_TOKEN_NAME || token->kind == TNI_TOKEN_SYMBOL) &&
         token->text[0] == text[0] && strcmp(token->text, text) == 0;
}

void tni_could_be(tni_parser *parser, const char *word) {
  if (parser->expected_at != parser->at) parser->expected_count = 0;
  parser->expected_at = parser->at;
  if (parser->expected_count < TNI_MOST_EXPECTED) parser->expected[parser->expected_count++] = word;
}

bool tni_accept(tni_parser *parser, const char *text) {
  bool found = tni_token_is(tni_peek(parser, 0), text);
  if (!found) tni_could_be(parser, text);
  parser->at += found;
  return found;
}

static bool line_has_slashes(const tni_parser *parser) {
  for (int32_t back = 0; back <= parser->at; back++) {
    if (tni_token_is(tni_peek(parser, -back), "//")) return true;
    if (tni_peek(parser, -back)->starts_line) break;
  }
  return false;
}

/* For a token that follows an expression on its line. */
static const char *advice_after_expr(const tni_token *token) {
  if (tni_token_is(token, "=")) return "to compare, write '=='";
  bool starts_operand =
      token->kind == TNI_TOKEN_NAME || token->kind == TNI_TOKEN_NUMBER || tni_token_is(token, "(");
  return starts_operand ? "is an operator, such as '*', missing before it?" : NULL;
}

static const char *advice_for_next(const tni_parser *parser, const char *otherwise) {
  const tni_token *token = tni_peek(parser, 0);
  if (token->kind != TNI_TOKEN_END && line_has_slashes(parser)) return tni_word_advice("//");
  bool is_word = token->kind == TNI_TOKEN_NAME || token->kind == TNI_TOKEN_SYMBOL;
  if (is_word && tni_word_advice(token->text)) return tni_word_advice(token->text);
  tni_guess guess = {.typed = token->kind == TNI_TOKEN_NAME ? token->text : ""};
  for (int32_t i = 0; parser->expected_at == parser->at && i < parser->expected_count; i++)
    tni_consider(&guess, parser->expected[i]);
  if (guess.best) return tni_make_text(parser->compiler, "did you mean '%s'?", guess.best);
  bool follows_expr = parser->at && parser->after_expr == parser->at && !token->starts_line;
  return follows_expr ? advice_after_expr(token) : otherwise;
}

_Noreturn void tni_unexpected_with(tni_parser *parser, const char *wanted, const char *advice) {
  const tni_token *token = tni_peek(parser, 0);
  const char *found = token->kind == TNI_TOKEN_END      ? "the end of the text"
                      : token->kind == TNI_TOKEN_DOC    ? "a description"
                      : token->kind == TNI_TOKEN_STRING ? "a string"
                                                        : NULL;
  advice = advice_for_next(parser, advice);
  tni_reject(parser->compiler, &token->place, "expected %s, found %s%s%s", wanted,
             found ? found : tni_make_text(parser->compiler, "'%.200s'", token->text),
             advice ? "; " : "", advice ? advice : "");
}

_Noreturn void tni_unexpected(tni_parser *parser, const char *wanted) {
  tni_unexpected_with(parser, wanted, NULL);
}

const tni_token *tni_expect(tni_parser *parser, const char *text) {
  if (!tni_accept(parser, text))
    tni_unexpected(parser, tni_make_text(parser->compiler, "'%s'", text));
  return tni_peek(parser, -1);
}

const tni_token *tni_expect_kind(tni_parser *parser, tni_token_kind kind, const char *wanted) {
  if (tni_peek(parser, 0)->kind != kind) tni_unexpected(parser, wanted);
  return tni_take(parser);
}

bool tni_more_items(tni_parser *parser, const char *closer, int32_t index) {
  if (tni_accept(parser, closer)) return false;
  if (index > 0 && !tni_accept(parser, ","))
    tni_unexpected(parser, tni_make_text(parser->compiler, "',' or '%s'", closer));
  return !tni_accept(parser, closer);
}
