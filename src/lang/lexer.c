#include <string.h>

#include "lang/compiler.h"

enum { LONGEST_SOURCE = 16 << 20, LONGEST_TOKEN = 4096 };

typedef struct lexer {
  tni_compiler *compiler;
  const char *at, *end, *line_start;
  tni_place place;
} lexer;

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

static char peek(const lexer *lexer, int ahead) {
  return lexer->end - lexer->at > ahead ? lexer->at[ahead] : '\0';
}

static void skip_line(lexer *lexer) {
  while (lexer->at < lexer->end && *lexer->at != '\n')
    lexer->at++;
}

static void skip_blanks(lexer *lexer, tni_token *token) {
  for (char c; (c = peek(lexer, 0)); token->follows_space = true) {
    if (c == '\n') {
      lexer->line_start = ++lexer->at;
      lexer->place.line++;
      token->starts_line = true;
    } else if (c == ' ' || c == '\t' || c == '\r') {
      lexer->at++;
    } else if (c == '#' && peek(lexer, 1) != '#') {
      skip_line(lexer);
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
  bool hexadecimal = peek(lexer, 1) == 'x';
  for (char c; (c = peek(lexer, 0)), is_digit(c) || starts_name(c) || c == '.'; lexer->at++) {
    bool exponent = hexadecimal ? c == 'p' : c == 'e' || c == 'E';
    if (exponent && (peek(lexer, 1) == '-' || peek(lexer, 1) == '+')) lexer->at++;
  }
}

static void scan_string(lexer *lexer) {
  for (lexer->at++; peek(lexer, 0) != '"'; lexer->at++)
    if (peek(lexer, 0) == '\n' || peek(lexer, 0) == '\0')
      tni_reject(lexer->compiler, &lexer->place, "this string does not end on its line");
  lexer->at++;
}

static void scan_symbol(lexer *lexer) {
  static const char pairs[][3] = {"->", "==", "!=", "<=", ">=", "&&", "||", "??", "//"};
  char c = peek(lexer, 0);
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
    if (c != pairs[i][0] || peek(lexer, 1) != pairs[i][1]) continue;
    lexer->at += 2;
    return;
  }
  if (c > ' ' && c < 127 && !strchr("()[]{},:?|=<>+-*/%!@.", c))
    tni_reject(lexer->compiler, &lexer->place, "unexpected character '%c'", c);
  if (c <= ' ' || c >= 127)
    tni_reject(lexer->compiler, &lexer->place,
               "unexpected byte 0x%02x: outside comments and strings, use printable ASCII",
               (unsigned char)c);
  lexer->at++;
}

static tni_token_kind scan(lexer *lexer) {
  char c = peek(lexer, 0);
  if (lexer->at == lexer->end) return TNI_TOKEN_END;
  if (c == '#') return skip_line(lexer), TNI_TOKEN_DOC;
  if (c == '"') return scan_string(lexer), TNI_TOKEN_STRING;
  if (is_digit(c)) return scan_number(lexer), TNI_TOKEN_NUMBER;
  if (starts_name(c)) return scan_name(lexer), TNI_TOKEN_NAME;
  return scan_symbol(lexer), TNI_TOKEN_SYMBOL;
}

static const tni_token *next_token(lexer *lexer) {
  tni_token *token = tni_make(lexer->compiler, 1, sizeof *token);
  skip_blanks(lexer, token);
  lexer->place.column = (int32_t)(lexer->at - lexer->line_start) + 1;
  token->place = lexer->place;
  const char *start = lexer->at;
  token->kind = scan(lexer);
  const char *end = lexer->at;
  if (token->kind == TNI_TOKEN_STRING) start++, end--;
  if (token->kind == TNI_TOKEN_DOC) {
    while (start < end && (*start == '#' || *start == ' ' || *start == '\t'))
      start++;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r'))
      end--;
  }
  if (end - start > LONGEST_TOKEN)
    tni_reject(lexer->compiler, &token->place, "this is longer than %d bytes", LONGEST_TOKEN);
  token->text = tni_make_text(lexer->compiler, "%.*s", (int)(end - start), start);
  return token;
}

tni_list tni_lex(tni_compiler *compiler, const tni_source *source) {
  lexer lexer = {compiler, source->text, source->text + source->length, NULL, {source->file, 1, 1}};
  if (source->length > LONGEST_SOURCE)
    tni_reject(compiler, &lexer.place, "the text is longer than %d bytes", LONGEST_SOURCE);
  if (source->length >= 3 && memcmp(lexer.at, "\xef\xbb\xbf", 3) == 0) lexer.at += 3;
  lexer.line_start = lexer.at;
  tni_list tokens = {0};
  const tni_token *token;
  do {
    token = next_token(&lexer);
    tni_append(compiler, &tokens, token);
  } while (token->kind != TNI_TOKEN_END);
  return tokens;
}
