/* Lists of pointers, in the compiler's arena. */
#include <string.h>

#include "lang/compiler.h"

enum { LONGEST_UNINDEXED = 16 };

/* A hash table of the first `count` items. */
typedef struct tni_list_index {
  int32_t count;
  uint32_t mask;
  int32_t positions[]; /* plus one */
} list_index;

void tni_append(tni_compiler *compiler, tni_list *list, const void *item) {
  if (list->count == list->capacity) {
    list->capacity = 2 * list->capacity + 4;
    void **items = tni_make(compiler, (size_t)list->capacity, sizeof *items);
    if (list->count) memcpy(items, list->items, (size_t)list->count * sizeof *items);
    list->items = items;
    list->index = NULL;
  }
  list->items[list->count++] = (void *)item;
}

/* Where `item` is in the index, or would go. */
static int32_t *slot_of(const tni_list *list, const void *item) {
  list_index *index = list->index;
  uint32_t slot = (uint32_t)((uint64_t)(uintptr_t)item * 0x9e3779b97f4a7c15u >> 32) & index->mask;
  while (index->positions[slot] && list->items[index->positions[slot] - 1] != item)
    slot = (slot + 1) & index->mask;
  return &index->positions[slot];
}

int32_t tni_position_in(tni_compiler *compiler, tni_list *list, const void *item) {
  if (list->count <= LONGEST_UNINDEXED) {
    for (int32_t i = 0; i < list->count; i++)
      if (list->items[i] == item) return i;
    return -1;
  }
  if (!list->index) {
    uint32_t slots = 1;
    while (slots < 2 * (uint32_t)list->capacity)
      slots *= 2;
    list->index = tni_make(compiler, 1, sizeof(list_index) + slots * sizeof(int32_t));
    list->index->mask = slots - 1;
  }
  for (int32_t *known = &list->index->count; *known < list->count; ++*known)
    *slot_of(list, list->items[*known]) = *known + 1;
  return *slot_of(list, item) - 1;
}

bool tni_append_new(tni_compiler *compiler, tni_list *list, const void *item) {
  if (tni_position_in(compiler, list, item) >= 0) return false;
  tni_append(compiler, list, item);
  return true;
}
