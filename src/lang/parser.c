#include "lang/parser.h"

#include <string.h>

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
         strcmp(token->text, text) == 0;
}

bool tni_accept(tni_parser *parser, const char *text) {
  bool found = tni_token_is(tni_peek(parser, 0), text);
  parser->at += found;
  return found;
}

_Noreturn void tni_unexpected(tni_parser *parser, const char *wanted) {
  const tni_token *token = tni_peek(parser, 0);
  const char *found = token->kind == TNI_TOKEN_END      ? "the end of the text"
                      : token->kind == TNI_TOKEN_DOC    ? "a description"
                      : token->kind == TNI_TOKEN_STRING ? "a string"
                                                        : NULL;
  tni_reject(parser->compiler, &token->place, "expected %s, found %s", wanted,
             found ? found : tni_make_text(parser->compiler, "'%s'", token->text));
}

const tni_token *tni_expect(tni_parser *parser, const char *text) {
  if (!tni_token_is(tni_peek(parser, 0), text))
    tni_unexpected(parser, tni_make_text(parser->compiler, "'%s'", text));
  return tni_take(parser);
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

static void spell(const tni_parser *parser, int32_t first, bool keep_lines, tni_text *text) {
  const tni_token *start = parser->tokens.items[first];
  for (int32_t at = first; at < parser->at; at++) {
    const tni_token *token = parser->tokens.items[at];
    int indent = token->place.column - start->place.column;
    if (at > first && token->starts_line && keep_lines)
      tni_text_add(text, "\n%*s", indent > 0 ? indent : 0, "");
    else if (at > first && token->follows_space)
      tni_text_add(text, " ");
    const char *quote = token->kind == TNI_TOKEN_STRING ? "\"" : "";
    tni_text_add(text, "%s%s%s", quote, token->text, quote);
  }
}

const char *tni_spell(const tni_parser *parser, int32_t first, bool keep_lines) {
  tni_text measure = tni_text_in(NULL, 0);
  spell(parser, first, keep_lines, &measure);
  size_t bytes = measure.length + 1;
  tni_text text = tni_text_in(tni_make(parser->compiler, bytes, 1), bytes);
  spell(parser, first, keep_lines, &text);
  return text.data;
}
