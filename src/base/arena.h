/* Memory that is handed out piece by piece and freed all at once. */
#ifndef TENON_BASE_ARENA_H
#define TENON_BASE_ARENA_H

#include <stddef.h>

/* All zeros is an empty arena. `next` and `left` may start out as a buffer of the caller's. */
typedef struct tni_arena {
  char *next;
  size_t left;
  struct tni_arena_block *blocks;
} tni_arena;

/* Zeroed, and aligned to 8 bytes. NULL if there is no memory. */
void *tni_arena_take(tni_arena *arena, size_t bytes);

/* A terminated copy of `length` characters. */
char *tni_arena_copy(tni_arena *arena, const char *text, size_t length);

void tni_arena_free(tni_arena *arena);

#endif
