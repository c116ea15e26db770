#include "base/arena.h"

#include <string.h>

#include "base/memory.h"

enum { BLOCK_BYTES = 16 << 10 };

struct tni_arena_block {
  struct tni_arena_block *older;
};

void *tni_arena_take(tni_arena *arena, size_t bytes) {
  if (bytes > PTRDIFF_MAX) return NULL;
  bytes = bytes ? (bytes + 7) & ~(size_t)7 : 8;
  if (bytes > arena->left) {
    size_t room = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
    struct tni_arena_block *block = tni_allocate(sizeof *block + room);
    if (!block) return NULL;
    block->older = arena->blocks;
    *arena = (tni_arena){(char *)(block + 1), room, block};
  }
  char *piece = arena->next;
  arena->next += bytes;
  arena->left -= bytes;
  return memset(piece, 0, bytes);
}

char *tni_arena_copy(tni_arena *arena, const char *text, size_t length) {
  char *copy = tni_arena_take(arena, length + 1);
  return copy ? memcpy(copy, text, length) : NULL;
}

void tni_arena_free(tni_arena *arena) {
  while (arena->blocks) {
    struct tni_arena_block *older = arena->blocks->older;
    tni_free(arena->blocks);
    arena->blocks = older;
  }
  *arena = (tni_arena){0};
}
