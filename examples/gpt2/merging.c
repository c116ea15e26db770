#include "merging.h"

#include <stdlib.h>

#include "failure.h"

#define NO_MERGE UINT64_MAX

/* The tokens that are left form a linked list. Over them stands a tournament: the leaf of a token
 * holds the rank of its merge with the next one and then its position, and each other node holds
 * the lesser of its children. So the root names the leftmost merge of the lowest rank. */
typedef struct word {
  const vocabulary *vocabulary;
  int64_t *tokens;
  uint32_t count; /* also the link past either end */
  uint32_t *next;
  uint32_t *previous;
  uint64_t *tree; /* the root is at 1, and the leaves start at `count` */
} word;

static const merge *merge_at(const word *w, uint32_t at) {
  if (w->next[at] == w->count) return NULL;
  const merge *found = find_merge(w->vocabulary, w->tokens[at], w->tokens[w->next[at]]);
  return found->rank ? found : NULL;
}

static void update(word *w, uint32_t at) {
  if (at == w->count) return;
  const merge *m = merge_at(w, at);
  size_t node = (size_t)w->count + at;
  w->tree[node] = m ? (uint64_t)m->rank << 32 | at : NO_MERGE;
  for (; node > 1; node /= 2) {
    w->tree[node / 2] = w->tree[node] < w->tree[node ^ 1] ? w->tree[node] : w->tree[node ^ 1];
  }
}

static void join(word *w, uint32_t left) {
  uint32_t right = w->next[left];
  w->tokens[left] = find_merge(w->vocabulary, w->tokens[left], w->tokens[right])->joined;
  w->next[left] = w->next[right];
  w->previous[w->next[left]] = left;
  w->next[right] = w->count;
  update(w, right);
  update(w, left);
  update(w, w->previous[left]);
}

size_t merge_tokens(const vocabulary *v, int64_t *tokens, size_t count) {
  if (count < 2) return count;
  word w = {.vocabulary = v,
            .tokens = tokens,
            .count = count,
            .next = allocate(count, sizeof(uint32_t)),
            .previous = allocate(count + 1, sizeof(uint32_t)),
            .tree = allocate(2 * count, sizeof(uint64_t))};
  for (uint32_t at = 0; at < count; at++) {
    w.next[at] = at + 1;
    w.previous[at] = at ? at - 1 : count;
    update(&w, at);
  }
  while (w.tree[1] != NO_MERGE)
    join(&w, (uint32_t)w.tree[1]);

  size_t kept = 0;
  for (uint32_t at = 0; at < count; at = w.next[at])
    tokens[kept++] = tokens[at];
  free(w.next);
  free(w.previous);
  free(w.tree);
  return kept;
}
