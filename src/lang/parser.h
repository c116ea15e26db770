/* Reading a list of tokens that ends in TNI_TOKEN_END. */
#ifndef TENON_LANG_PARSER_H
#define TENON_LANG_PARSER_H

#include "base/spelling.h"
#include "lang/constants.h"

enum { TNI_MOST_EXPECTED = 64 };

typedef struct tni_parser {
  tni_compiler *compiler;
  tni_list tokens;
  int32_t at;
  int32_t depth;
  const tni_entry *entry; /* whose parameters are in sight, or NULL */
  int32_t after_expr;     /* where the last expression ended */
  /* The words that were looked for at `expected_at`, of which it may be a misspelling. */
  int32_t expected_at, expected_count;
  const char *expected[TNI_MOST_EXPECTED];
} tni_parser;

/* Refuses a name or string that is too long. */
void tni_check_token_length(tni_compiler *compiler, const tni_token *token);

const tni_token *tni_peek(const tni_parser *parser, int32_t ahead);
const tni_token *tni_take(tni_parser *parser);

/* Whether `token` is the name or symbol `text`. */
bool tni_token_is(const tni_token *token, const char *text);

/* Takes the next token if it is `text`. */
bool tni_accept(tni_parser *parser, const char *text);

const tni_token *tni_expect(tni_parser *parser, const char *text);
const tni_token *tni_expect_kind(tni_parser *parser, tni_token_kind kind, const char *wanted);

/* Notes that `word` could stand next, as tni_accept does. */
void tni_could_be(tni_parser *parser, const char *word);

/* Refuses the next token, and says what to write instead if it can tell; or else gives `advice`. */
_Noreturn void tni_unexpected(tni_parser *parser, const char *wanted);
_Noreturn void tni_unexpected_with(tni_parser *parser, const char *wanted, const char *advice);

/* For `while (tni_more_items(parser, ")", index++))`: takes the comma before an item, or the end.
 */
bool tni_more_items(tni_parser *parser, const char *closer, int32_t index);

/* On one line; on one line, and spaced in the one usual way; or in the lines that they were in. */
typedef enum tni_layout { TNI_ON_ONE_LINE, TNI_AS_SIGNATURE, TNI_IN_LINES } tni_layout;

/* The tokens from `first` up to the current one, as text. */
const char *tni_spell(const tni_parser *parser, int32_t first, tni_layout layout);

const tni_expr *tni_parse_expr(tni_parser *parser);

/* A name without dots; and such a name for a let or the item of a loop. */
const tni_token *tni_expect_plain_name(tni_parser *parser, const char *wanted);
const tni_token *tni_expect_new_name(tni_parser *parser);

/* A string in which "{name}" stands for a value. */
const tni_expr *tni_parse_message(tni_parser *parser);

/* One type, without alternatives, which it adds to `param`. */
void tni_parse_simple_type(tni_parser *parser, tni_param *param);

/* What follows the '=' of a parameter. */
void tni_parse_default(tni_parser *parser, tni_param *param);

/* The index of the parameter that the next token names. */
int32_t tni_expect_param(tni_parser *parser, const tni_entry *entry);

void tni_parse_signature(tni_parser *parser, tni_declaration *declaration);

/* What follows the word `module`. */
void tni_parse_layer(tni_parser *parser, tni_declaration *declaration);

/* Reads a `match`, `names` or `lookup` clause, if one comes next. */
bool tni_parse_naming(tni_parser *parser, tni_naming *naming);

/* The result that "name:" picks, if that is next; otherwise TNI_NO_PARAM. */
int32_t tni_parse_result_label(tni_parser *parser);

/* What follows the word `typed`, which stands at `place`. */
void tni_parse_typed(tni_parser *parser, tni_declaration *declaration, const tni_place *place);

#endif
