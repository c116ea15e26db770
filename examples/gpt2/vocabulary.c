#include "vocabulary.h"

#include <stdlib.h>
#include <string.h>

#include "failure.h"

enum { MOST_TOKENS = 1 << 24, ALPHABET_END = 0x144 };

static bool is_off(const json_t *value) {
  return !value || json_is_false(value) || (json_is_number(value) && !json_number_value(value)) ||
         (json_is_string(value) && !json_string_length(value));
}

static void require_off(const char *path, const json_t *object, const char *name) {
  const json_t *value = member(object, name);
  if (!is_off(value)) refuse_member(path, name, value, "that is not implemented");
}

static void require_type(const char *path, const json_t *json, const char *name, const char *type) {
  const char *found = json_string_value(member(json, name));
  if (found && strcmp(found, type) == 0) return;
  refuse_member(path, name, member(json, name), formatted("only %s is implemented", type));
}

static void refuse_other_tokenizers(const char *path, const json_t *json) {
  if (member(json, "model.type")) require_type(path, json, "model.type", "BPE");
  require_off(path, json, "normalizer");
  require_type(path, json, "pre_tokenizer.type", "ByteLevel");
  if (member(json, "decoder")) require_type(path, json, "decoder.type", "ByteLevel");
  /* A template of one piece is the text itself. */
  if (member(json, "post_processor") &&
      json_array_size(member(json, "post_processor.single")) != 1) {
    require_type(path, json, "post_processor.type", "ByteLevel");
  }
  if (json_is_false(member(json, "pre_tokenizer.use_regex"))) {
    refuse_member(path, "pre_tokenizer.use_regex", json_false(), "that is not implemented");
  }
  require_off(path, json, "model.dropout");
  require_off(path, json, "model.continuing_subword_prefix");
  require_off(path, json, "model.end_of_word_suffix");
  require_off(path, json, "model.ignore_merges");
}

/* The file spells a byte that is a visible character of Latin-1 as that character, and the other
 * bytes, in order, as U+0100 and onwards. This fills in the byte of each character, or -1. */
static void fill_alphabet(int bytes[ALPHABET_END]) {
  for (int byte = 0, spare = 0x100; byte < 0x100; byte++) {
    bool visible = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    bytes[byte] = visible ? byte : -1;
    if (!visible) bytes[spare++] = byte;
  }
}

static text copy_of(const char *string) {
  return (text){formatted("%s", string), strlen(string)};
}

/* A name with a character outside the alphabet stands for itself. */
static text bytes_of(const char *name, const int alphabet[ALPHABET_END]) {
  text spelling = {allocate(strlen(name), 1), 0};
  for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
    int character = *at;
    if (character >= 0xC0) character = (character - 0xC0) << 6 | (*++at & 0x3F);
    if (character >= ALPHABET_END || alphabet[character] < 0) {
      free(spelling.bytes);
      return copy_of(name);
    }
    spelling.bytes[spelling.length++] = (char)alphabet[character];
  }
  return spelling;
}

static int32_t define(vocabulary *v, const char *path, const json_t *id, text spelling) {
  json_int_t token = json_integer_value(id);
  if (!json_is_integer(id) || token < 0 || token >= MOST_TOKENS) {
    refuse_member(path, "a token's id", id, "must be a whole number below 2^24");
  }
  if (token >= v->count) {
    int32_t count = token + token / 8 + 1;
    v->spellings = resize(v->spellings, count, sizeof(text));
    memset(v->spellings + v->count, 0, (count - v->count) * sizeof(text));
    v->count = count;
  }
  free(v->spellings[token].bytes);
  v->spellings[token] = spelling;
  return token;
}

static void read_tokens(vocabulary *v, const char *path, json_t *ids) {
  if (!json_is_object(ids)) refuse_member(path, "model.vocab", ids, "must be an object");
  int alphabet[ALPHABET_END];
  fill_alphabet(alphabet);
  memset(v->byte_tokens, -1, sizeof v->byte_tokens);
  const char *name;
  const json_t *id;
  json_object_foreach(ids, name, id) {
    text spelling = bytes_of(name, alphabet);
    int32_t token = define(v, path, id, spelling);
    /* A plain space or newline, as a name, is not the byte's token. */
    if (spelling.length == 1 && (unsigned char)name[0] > ' ' && name[0] != 0x7F) {
      v->byte_tokens[(unsigned char)spelling.bytes[0]] = token;
    }
  }
}

merge *find_merge(const vocabulary *v, int32_t left, int32_t right) {
  uint64_t hash = ((uint64_t)left * MOST_TOKENS + (uint64_t)right) * 0x9E3779B97F4A7C15U >> 32;
  for (;; hash++) {
    merge *slot = &v->merges[hash % v->merge_slots];
    if (!slot->rank || (slot->left == left && slot->right == right)) return slot;
  }
}

/* A merge is written "left right" or ["left", "right"]. Returns whether it is either. */
static bool add_merge(vocabulary *v, const json_t *ids, json_t *rule, int32_t rank) {
  const char *left = json_string_value(rule);
  const char *right = left ? strchr(left, ' ') : NULL;
  size_t length = right ? (size_t)(right++ - left) : 0;
  if (!right && json_unpack(rule, "[s%s!]", &left, &length, &right)) return false;
  char *name = formatted("%.*s%s", (int)length, left, right);
  const json_t *first = json_object_getn(ids, left, length);
  const json_t *second = json_object_get(ids, right);
  const json_t *joined = json_object_get(ids, name);
  free(name);
  if (!first || !second || !joined) return false;
  merge m = {json_integer_value(first), json_integer_value(second), json_integer_value(joined),
             rank};
  *find_merge(v, m.left, m.right) = m;
  return true;
}

static void read_merges(vocabulary *v, const char *path, const json_t *ids, const json_t *rules) {
  if (!json_is_array(rules)) refuse_member(path, "model.merges", rules, "must be a list");
  v->merge_slots = 2 * json_array_size(rules) + 1;
  v->merges = allocate(v->merge_slots, sizeof(merge));
  for (size_t i = 0; i < json_array_size(rules); i++) {
    json_t *rule = json_array_get(rules, i);
    if (!add_merge(v, ids, rule, i + 1)) {
      refuse_member(path, "a merge", rule, "must join two tokens of model.vocab into a third");
    }
  }
}

static void read_added_tokens(vocabulary *v, const char *path, const json_t *list) {
  v->added_count = json_array_size(list);
  v->added = allocate(v->added_count, sizeof(added_token));
  for (size_t i = 0; i < v->added_count; i++) {
    const json_t *item = json_array_get(list, i);
    const char *content = json_string_value(member(item, "content"));
    if (!content || !*content) refuse_member(path, "an added token", item, "must have content");
    require_off(path, item, "single_word");
    require_off(path, item, "lstrip");
    require_off(path, item, "rstrip");
    v->added[i].token = define(v, path, member(item, "id"), copy_of(content));
    v->added[i].normalized = json_is_true(member(item, "normalized"));
  }
}

vocabulary read_vocabulary(const char *folder) {
  char *path = formatted("%s/tokenizer.json", folder);
  json_t *json = read_json(path);
  refuse_other_tokenizers(path, json);
  vocabulary v = {.add_prefix_space = json_is_true(member(json, "pre_tokenizer.add_prefix_space"))};
  read_tokens(&v, path, member(json, "model.vocab"));
  read_merges(&v, path, member(json, "model.vocab"), member(json, "model.merges"));
  read_added_tokens(&v, path, member(json, "added_tokens"));
  json_decref(json);
  free(path);
  return v;
}

void free_vocabulary(vocabulary *v) {
  for (int32_t token = 0; token < v->count; token++)
    free(v->spellings[token].bytes);
  free(v->spellings);
  free(v->merges);
  free(v->added);
}
