#include "tokenizer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "merging.h"

/* Unicode's white space. PCRE2's \s would also take U+180E. */
#define SPACE "\\t-\\r\\x{85}\\p{Z}"

/* A contraction; letters, digits or other signs, with the space before them; or white space. */
static const char WORD[] = "'(?:[stmd]|re|ve|ll)| ?(?:\\p{L}+|\\p{N}+|[^" SPACE "\\p{L}\\p{N}]+)"
                           "|[" SPACE "]+(?![^" SPACE "])|[" SPACE "]+";

typedef struct encoder {
  const vocabulary *vocabulary;
  pcre2_code *pattern;
  pcre2_match_data *match;
  bool starts_added_token[256];
  int64_t *tokens;
  size_t count;
  size_t capacity;
} encoder;

static void append(encoder *e, int64_t token) {
  if (e->count == e->capacity) {
    e->capacity = 2 * e->capacity + 64;
    e->tokens = resize(e->tokens, e->capacity, sizeof *e->tokens);
  }
  e->tokens[e->count++] = token;
}

/* Where the word that starts at `start` ends. Some alternative matches any character. */
static size_t end_of_word(encoder *e, text t, size_t start) {
  int status = pcre2_match(e->pattern, (PCRE2_SPTR)t.bytes, t.length, start, PCRE2_NO_UTF_CHECK,
                           e->match, NULL);
  if (status < 0) fail("cannot split the text into words: PCRE2 gives error %d", status);
  return pcre2_get_ovector_pointer(e->match)[1];
}

static void encode_words(encoder *e, text t) {
  for (size_t at = 0; at < t.length;) {
    size_t first = e->count;
    for (size_t end = end_of_word(e, t, at); at < end; at++) {
      unsigned char byte = t.bytes[at];
      int32_t token = e->vocabulary->byte_tokens[byte];
      if (token < 0) fail("tokenizer.json has no token for the byte 0x%02X", byte);
      append(e, token);
    }
    e->count = first + merge_tokens(e->vocabulary, e->tokens + first, e->count - first);
  }
}

/* Encodes text that has no added token in it. */
static void encode_plain(encoder *e, text t) {
  if (!e->vocabulary->add_prefix_space || !t.length || t.bytes[0] == ' ') {
    encode_words(e, t);
    return;
  }
  text spaced = {allocate(t.length + 1, 1), t.length + 1};
  spaced.bytes[0] = ' ';
  memcpy(spaced.bytes + 1, t.bytes, t.length);
  encode_words(e, spaced);
  free(spaced.bytes);
}

/* The longest added token of that kind with which `t` starts, or -1. */
static int32_t added_token_at(const encoder *e, text t, bool normalized) {
  if (!e->starts_added_token[(unsigned char)t.bytes[0]]) return -1;
  const vocabulary *v = e->vocabulary;
  int32_t longest = -1;
  for (size_t i = 0; i < v->added_count; i++) {
    text spelling = v->spellings[v->added[i].token];
    if (v->added[i].normalized == normalized && spelling.length <= t.length &&
        memcmp(spelling.bytes, t.bytes, spelling.length) == 0 &&
        (longest < 0 || spelling.length > v->spellings[longest].length)) {
      longest = v->added[i].token;
    }
  }
  return longest;
}

/* Cuts `t` at the added tokens of one kind, and gives what lies between them to `encode_rest`. */
static void cut(encoder *e, text t, bool normalized, void (*encode_rest)(encoder *, text)) {
  size_t start = 0;
  for (size_t at = 0; at < t.length; at++) {
    int32_t token = added_token_at(e, (text){t.bytes + at, t.length - at}, normalized);
    if (token < 0) continue;
    encode_rest(e, (text){t.bytes + start, at - start});
    append(e, token);
    start = at + e->vocabulary->spellings[token].length;
    at = start - 1;
  }
  encode_rest(e, (text){t.bytes + start, t.length - start});
}

static void cut_at_normalized(encoder *e, text t) {
  cut(e, t, true, encode_plain);
}

/* PCRE2 checks all of a subject before it matches, so this is asked of it only once. */
static void require_utf8(encoder *e, text t, const char *name) {
  int status = pcre2_match(e->pattern, (PCRE2_SPTR)t.bytes, t.length, 0, 0, e->match, NULL);
  if (status > PCRE2_ERROR_UTF8_ERR1 || status < PCRE2_ERROR_UTF8_ERR21) return;
  size_t at = pcre2_get_startchar(e->match);
  size_t line = 1;
  for (size_t i = 0; i < at; i++)
    line += t.bytes[i] == '\n';
  fail("%s is not UTF-8: line %zu has the byte 0x%02X", name, line, (unsigned char)t.bytes[at]);
}

static tn_tensor *encode(const vocabulary *v, text source, const char *name) {
  int status;
  size_t offset;
  encoder e = {.vocabulary = v, .match = pcre2_match_data_create(1, NULL)};
  e.pattern = pcre2_compile((PCRE2_SPTR)WORD, PCRE2_ZERO_TERMINATED,
                            PCRE2_UTF | PCRE2_UCP | PCRE2_ANCHORED, &status, &offset, NULL);
  if (!e.pattern || !e.match) fail("cannot prepare to split text: PCRE2 gives error %d", status);
  for (size_t i = 0; i < v->added_count; i++) {
    e.starts_added_token[(unsigned char)v->spellings[v->added[i].token].bytes[0]] = true;
  }
  require_utf8(&e, source, name);
  cut(&e, source, false, cut_at_normalized);

  tn_tensor *tokens = tn_tensor_copy_of(e.tokens, TN_INT64, TN_INTS((int64_t)e.count));
  free(e.tokens);
  pcre2_match_data_free(e.match);
  pcre2_code_free(e.pattern);
  return tokens;
}

tn_tensor *encode_prompt(const vocabulary *v, const char *prompt) {
  return encode(v, (text){(char *)prompt, strlen(prompt)}, "the prompt");
}

tn_tensor *encode_file(const vocabulary *v, const char *path) {
  text source = read_text(path);
  tn_tensor *tokens = encode(v, source, path);
  free(source.bytes);
  return tokens;
}
