/* Reading a list of tokens that ends in TNI_TOKEN_END. */
#ifndef TENON_LANG_PARSER_H
#define TENON_LANG_PARSER_H

#include "lang/compiler.h"

typedef struct tni_parser {
  tni_compiler *compiler;
  tni_list tokens;
  int32_t at;
  int32_t depth;
  const tni_entry *entry; /* whose parameters are in sight, or NULL */
} tni_parser;

const tni_token *tni_peek(const tni_parser *parser, int32_t ahead);
const tni_token *tni_take(tni_parser *parser);

/* Whether `token` is the name or symbol `text`. */
bool tni_token_is(const tni_token *token, const char *text);

/* Takes the next token if it is `text`. */
bool tni_accept(tni_parser *parser, const char *text);

const tni_token *tni_expect(tni_parser *parser, const char *text);
const tni_token *tni_expect_kind(tni_parser *parser, tni_token_kind kind, const char *wanted);
_Noreturn void tni_unexpected(tni_parser *parser, const char *wanted);

/* For `while (tni_more_items(parser, ")", index++))`: takes the comma before an item, or the end.
 */
bool tni_more_items(tni_parser *parser, const char *closer, int32_t index);

/* The tokens from `first` up to the current one as text, on one line or as they were laid out. */
const char *tni_spell(const tni_parser *parser, int32_t first, bool keep_lines);

const tni_expr *tni_parse_expr(tni_parser *parser);

/* A string in which "{name}" stands for a value. */
const tni_expr *tni_parse_message(tni_parser *parser);

/* One type, without alternatives, which it adds to `param`. */
void tni_parse_simple_type(tni_parser *parser, tni_param *param);

void tni_parse_signature(tni_parser *parser, tni_declaration *declaration);

/* The value of a literal, or of a flat list of numbers. */
tn_value tni_constant_value(tni_compiler *compiler, const tni_expr *expr);

/* Reads a `match`, `names` or `lookup` clause, if one comes next. */
bool tni_parse_naming(tni_parser *parser, tni_naming *naming);

#endif
