/* Tokens as text again, for the schema and the reference. The result does not depend on how the
 * lines ended or were indented. */
#include <string.h>

#include "lang/parser.h"

typedef struct speller {
  char *text; /* NULL while it only measures */
  size_t length;
  int32_t braces, brackets; /* that are open */
} speller;

static void add(speller *speller, const char *text) {
  size_t length = strlen(text);
  if (speller->text) memcpy(speller->text + speller->length, text, length + 1);
  speller->length += length;
}

static bool is_among(const tni_token *token, const char *symbols) {
  return token->kind == TNI_TOKEN_SYMBOL && !token->text[1] && strchr(symbols, token->text[0]);
}

static bool space_between(const tni_token *a, const tni_token *b, tni_layout layout) {
  if (is_among(a, "([") || is_among(b, ")],")) return false;
  if (layout != TNI_AS_SIGNATURE) return b->follows_space;
  if (is_among(b, ":?")) return false;
  if (is_among(a, ",:=|") || is_among(b, "=|") || tni_token_is(a, "->") || tni_token_is(b, "->"))
    return true;
  return b->follows_space && !is_among(b, "([") && !is_among(a, "*");
}

/* A line that carries a clause on is indented further. */
static void start_line(speller *speller, const tni_token *before, const tni_token *token) {
  bool carries_on = speller->brackets > 0 ||
                    (before->kind == TNI_TOKEN_SYMBOL && !is_among(before, "{})];")) ||
                    (token->kind == TNI_TOKEN_SYMBOL && !is_among(token, "{}"));
  add(speller, carries_on ? "\n    " : "\n");
  for (int32_t i = is_among(token, "}"); i < speller->braces; i++)
    add(speller, "  ");
}

static void spell(speller *speller, const tni_parser *parser, int32_t first, tni_layout layout) {
  for (int32_t at = first; at < parser->at; at++) {
    const tni_token *token = parser->tokens.items[at];
    const tni_token *before = parser->tokens.items[at - (at > first)];
    if (at > first && token->starts_line && layout == TNI_IN_LINES)
      start_line(speller, before, token);
    else if (at > first && space_between(before, token, layout))
      add(speller, " ");
    speller->braces += is_among(token, "{") - is_among(token, "}");
    speller->brackets += is_among(token, "([") - is_among(token, ")]");
    const char *quote = token->kind != TNI_TOKEN_STRING ? ""
                        : strchr(token->text, '"')      ? "'"
                                                        : "\"";
    add(speller, quote);
    add(speller, token->text);
    add(speller, quote);
  }
}

const char *tni_spell(const tni_parser *parser, int32_t first, tni_layout layout) {
  speller measure = {0};
  spell(&measure, parser, first, layout);
  speller speller = {.text = tni_make(parser->compiler, measure.length + 1, 1)};
  spell(&speller, parser, first, layout);
  return speller.text;
}
