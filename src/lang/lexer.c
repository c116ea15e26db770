#include <string.h>

#include "base/utf8.h"
#include "lang/advice.h"
#include "lang/parser.h"
#include "lang/report.h"

typedef struct lexer {
  tni_compiler *compiler;
  const char *at, *end;
  tni_place place; /* of `placed` */
  const char *placed;
  const tni_token *last;
  bool line_has_slashes; /* which may have been meant to start a comment */
} lexer;

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

/* With the spaces of every width, and of none, that come with text from a page. */
static bool is_blank(int32_t c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == 0xa0 ||
         (c >= 0x2000 && c <= 0x200b) || c == 0x202f || c == 0x205f || c == 0x2060 || c == 0x3000 ||
         c == TNI_BYTE_ORDER_MARK;
}

static char peek(const lexer *lexer, int ahead) {
  return lexer->end - lexer->at > ahead ? lexer->at[ahead] : '\0';
}

static bool at_end_of_line(const lexer *lexer) {
  return lexer->at == lexer->end || tni_line_break(lexer->at, lexer->end);
}

/* Brings the place up to `at`, which is further on in its line. */
static const tni_place *place_of(lexer *lexer, const char *at) {
  lexer->place.column += tni_count_columns(lexer->placed, at);
  lexer->placed = at;
  return &lexer->place;
}

static _Noreturn void refuse(lexer *lexer, const char *at, const char *cause, const char *advice) {
  if (lexer->line_has_slashes) advice = tni_word_advice("//");
  tni_reject(lexer->compiler, place_of(lexer, at), "%s%s%s", cause, advice ? "; " : "",
             advice ? advice : "");
}

static _Noreturn void refuse_character(lexer *lexer, const char *at) {
  tni_compiler *compiler = lexer->compiler;
  const char *end = at;
  int32_t c = tni_next_character(&end, lexer->end);
  if (c == 0) refuse(lexer, at, "this is a NUL byte, which no text has", NULL);
  if (c == TNI_NOT_UTF8)
    refuse(lexer, at, tni_make_text(compiler, "the byte 0x%02x is not UTF-8", (unsigned char)*at),
           "save the text as UTF-8");
  if (tni_is_control(c))
    refuse(lexer, at, tni_make_text(compiler, "unexpected control character U+%04X", c), NULL);
  const char *cause = tni_make_text(compiler, "unexpected character '%.*s'", (int)(end - at), at);
  const char *advice = tni_character_advice(c);
  if (c < 0x80) refuse(lexer, at, cause, advice);
  refuse(lexer, at, tni_make_text(compiler, "%s (U+%04X)", cause, c),
         advice ? advice : "outside comments and strings, use ASCII");
}

/* A character of a string or description. */
static int32_t take_prose(lexer *lexer) {
  const char *start = lexer->at;
  int32_t c = tni_next_character(&lexer->at, lexer->end);
  if (c == TNI_NOT_UTF8 || (tni_is_control(c) && !is_blank(c))) refuse_character(lexer, start);
  return c;
}

/* "##" starts one at the start of a line or of a template. A ruler, or a heading between rulers, is
 * only a comment. */
static bool at_description(const lexer *lexer, const tni_token *token) {
  if (peek(lexer, 1) != '#' || peek(lexer, 2) == '#') return false;
  if (!token->starts_line && !tni_token_is(lexer->last, "{")) return false;
  const char *at = lexer->at;
  while (at < lexer->end && *at && strchr("#-=*_~ \t", *at))
    at++;
  return at < lexer->end && !tni_line_break(at, lexer->end);
}

/* A comment may be in any encoding that extends ASCII. */
static void skip_comment(lexer *lexer) {
  for (; !at_end_of_line(lexer); lexer->at++)
    if (!*lexer->at) refuse_character(lexer, lexer->at);
}

static void skip_blanks(lexer *lexer, tni_token *token) {
  for (; lexer->at < lexer->end; token->follows_space = true) {
    const char *next = lexer->at;
    if (at_end_of_line(lexer)) {
      lexer->placed = lexer->at += tni_line_break(lexer->at, lexer->end);
      lexer->place.line++;
      lexer->place.column = 1;
      lexer->line_has_slashes = false;
      token->starts_line = true;
    } else if (is_blank(tni_next_character(&next, lexer->end))) {
      lexer->at = next;
    } else if (*lexer->at == '#' && !at_description(lexer, token)) {
      skip_comment(lexer);
    } else {
      return;
    }
  }
}

/* A name takes in the dots and double colons between its words, and any "${parameter}". */
static void scan_name(lexer *lexer) {
  for (bool in_braces = false;;) {
    char c = peek(lexer, 0);
    if (c == '$' && peek(lexer, 1) == '{') {
      in_braces = true;
      lexer->at += 2;
    } else if (c == ':' && peek(lexer, 1) == ':' && starts_name(peek(lexer, 2))) {
      lexer->at += 2;
    } else if (starts_name(c) || is_digit(c) || (c == '.' && starts_name(peek(lexer, 1))) ||
               (c == '}' && in_braces)) {
      in_braces &= c != '}';
      lexer->at++;
    } else {
      return;
    }
  }
}

/* Takes in all that could belong to a number; the parser refuses what does not. */
static void scan_number(lexer *lexer) {
  bool hexadecimal = peek(lexer, 1) == 'x' || peek(lexer, 1) == 'X';
  for (char c; (c = peek(lexer, 0)), is_digit(c) || starts_name(c) || c == '.'; lexer->at++) {
    bool exponent = hexadecimal ? c == 'p' || c == 'P' : c == 'e' || c == 'E';
    if (exponent && (peek(lexer, 1) == '-' || peek(lexer, 1) == '+')) lexer->at++;
  }
}

static void scan_string(lexer *lexer) {
  const char *start = lexer->at++;
  if (peek(lexer, 0) == *start && peek(lexer, 1) == *start)
    refuse(lexer, start, "there are no strings in triple quotes",
           "a description is a line that starts with '##', before the entry");
  do {
    if (at_end_of_line(lexer)) refuse(lexer, start, "this string does not end on its line", NULL);
  } while (take_prose(lexer) != *start);
}

static void scan_symbol(lexer *lexer) {
  static const char pairs[][3] = {"->", "==", "!=", "<=", ">=", "&&", "||", "??", "//", "**"};
  char c = peek(lexer, 0);
  char next = peek(lexer, 1);
  if (c == '/' && next == '*') refuse(lexer, lexer->at, "unexpected '/*'", TNI_COMMENT_ADVICE);
  if (c == next && (c == '<' || c == '>'))
    refuse(lexer, lexer->at, c == '<' ? "unexpected '<<'" : "unexpected '>>'",
           "write bitwise_left_shift(x, y) or bitwise_right_shift(x, y)");
  lexer->line_has_slashes |= c == '/' && next == '/';
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
    if (c != pairs[i][0] || next != pairs[i][1]) continue;
    lexer->at += 2;
    return;
  }
  if (!c || !strchr("()[]{},:;?|=<>+-*/%!@.", c)) refuse_character(lexer, lexer->at);
  lexer->at++;
}

/* Its words, with one space between them. */
static const char *read_description(lexer *lexer) {
  const char *start = lexer->at += 2;
  while (!at_end_of_line(lexer))
    take_prose(lexer);
  char *words = tni_make(lexer->compiler, (size_t)(lexer->at - start) + 1, 1);
  size_t length = 0;
  bool after_blank = false;
  for (const char *next = start; start < lexer->at; start = next) {
    bool blank = is_blank(tni_next_character(&next, lexer->at));
    if (!blank && after_blank && length) words[length++] = ' ';
    after_blank = blank;
    while (!blank && start < next)
      words[length++] = *start++;
  }
  return words;
}

static tni_token_kind scan(lexer *lexer) {
  char c = peek(lexer, 0);
  if (c == '"' || c == '\'') return scan_string(lexer), TNI_TOKEN_STRING;
  if (is_digit(c) || (c == '.' && is_digit(peek(lexer, 1))))
    return scan_number(lexer), TNI_TOKEN_NUMBER;
  if (starts_name(c)) return scan_name(lexer), TNI_TOKEN_NAME;
  return scan_symbol(lexer), TNI_TOKEN_SYMBOL;
}

static const tni_token *next_token(lexer *lexer) {
  tni_token *token = tni_make(lexer->compiler, 1, sizeof *token);
  /* The end of the text is placed where more was expected, just after the last token. */
  token->place = *place_of(lexer, lexer->at);
  token->text = "";
  token->starts_line = !lexer->last;
  skip_blanks(lexer, token);
  if (lexer->at == lexer->end) return token;
  const char *start = lexer->at;
  token->place = *place_of(lexer, start);
  if (*start == '#') {
    token->kind = TNI_TOKEN_DOC;
    token->text = read_description(lexer);
    return token;
  }
  token->kind = scan(lexer);
  bool quoted = token->kind == TNI_TOKEN_STRING;
  token->text =
      tni_make_copy(lexer->compiler, start + quoted, (size_t)(lexer->at - start - 2 * quoted));
  tni_check_token_length(lexer->compiler, token);
  return token;
}

void tni_check_token_length(tni_compiler *compiler, const tni_token *token) {
  int longest = token->kind == TNI_TOKEN_NAME ? TNI_LONGEST_NAME : TNI_LONGEST_STRING;
  if (strlen(token->text) > (size_t)longest)
    tni_reject(compiler, &token->place, "this is longer than %d bytes", longest);
}

/* With its mark, or without one if it starts in ASCII. */
static bool is_utf16(const tni_source *source) {
  const char *text = source->text;
  if (source->length >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
    return true;
  return source->length >= 4 && !text[0] != !text[1] && !text[0] == !text[2] &&
         !text[1] == !text[3];
}

tni_list tni_lex(tni_compiler *compiler, const tni_source *source) {
  tni_place start = {source->file, 1, 1};
  if (source->length > TNI_LONGEST_TEXT)
    tni_reject(compiler, &start, "the text is longer than %d bytes", TNI_LONGEST_TEXT);
  if (is_utf16(source)) tni_reject(compiler, &start, "the text is UTF-16; save it as UTF-8");
  start.file = tni_start_source(compiler, source);
  const char *text = source->length ? source->text : "";
  lexer lexer = {compiler, text, text + source->length, start, .placed = text};
  tni_list tokens = {0};
  do {
    lexer.last = next_token(&lexer);
    compiler->in_hand = &lexer.last->place;
    tni_append(compiler, &tokens, lexer.last);
  } while (lexer.last->kind != TNI_TOKEN_END);
  return tokens;
}
