/* The tables of a byte-level BPE tokenizer, from tokenizer.json. */
#ifndef GPT2_VOCABULARY_H
#define GPT2_VOCABULARY_H

#include <stdbool.h>
#include <stdint.h>

#include "text.h"

/* Neighbours `left` and `right` become `joined`. The lowest rank goes first. */
typedef struct merge {
  int32_t left, right, joined;
  int32_t rank; /* from 1; 0 in an empty slot */
} merge;

/* A token such as <|endoftext|>, which is found in the text before that is split into words. */
typedef struct added_token {
  int32_t token;
  bool normalized; /* those that are not are looked for first */
} added_token;

typedef struct vocabulary {
  text *spellings; /* the bytes of each token; empty for a number that is not used */
  int32_t count;
  int32_t byte_tokens[256]; /* -1 for a byte that has none */
  merge *merges;            /* a hash table, at most half full */
  size_t merge_slots;
  added_token *added;
  size_t added_count;
  bool add_prefix_space;
} vocabulary;

vocabulary read_vocabulary(const char *folder);
void free_vocabulary(vocabulary *v);

/* The slot of that pair, which is empty if they do not merge. */
merge *find_merge(const vocabulary *v, int32_t left, int32_t right);

#endif
