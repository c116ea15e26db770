#include "base/table.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static size_t *slot_for(const tni_table *table, const char *name) {
  for (size_t at = tni_hash(name);; at++) {
    size_t *slot = &table->index[at & (table->index_size - 1)];
    if (!*slot || strcmp(table->rows[*slot - 1].name, name) == 0) return slot;
  }
}

static void fill_index(tni_table *table) {
  memset(table->index, 0, table->index_size * sizeof *table->index);
  for (size_t i = 0; i < table->count; i++)
    *slot_for(table, table->rows[i].name) = i + 1;
}

static bool make_room(tni_table *table) {
  if (!tni_reserve(&table->rows, &table->capacity, table->count + 1, sizeof(tni_row))) return false;
  if (2 * table->count < table->index_size) return true;
  size_t size = table->index_size ? 4 * table->index_size : 16;
  size_t *index = tni_allocate_zeroed(size, sizeof *index);
  if (!index) return false;
  tni_free(table->index);
  table->index = index;
  table->index_size = size;
  fill_index(table);
  return true;
}

tni_row *tni_table_find(const tni_table *table, const char *name) {
  size_t position = table->index && name ? *slot_for(table, name) : 0;
  return position ? &table->rows[position - 1] : NULL;
}

tni_row *tni_table_add(tni_table *table, const char *name) {
  tni_row *row = tni_table_find(table, name);
  if (row) return row;
  char *copy = make_room(table) ? tni_copy_text(name) : NULL;
  if (!copy) return NULL;
  row = &table->rows[table->count];
  *row = (tni_row){copy, NULL};
  *slot_for(table, name) = ++table->count;
  return row;
}

void tni_table_remove(tni_table *table, tni_row *row) {
  tni_free(row->name);
  memmove(row, row + 1, (size_t)(table->rows + --table->count - row) * sizeof *row);
  fill_index(table);
}

void tni_table_free(tni_table *table) {
  for (size_t i = 0; i < table->count; i++)
    tni_free(table->rows[i].name);
  tni_free(table->rows);
  tni_free(table->index);
  *table = (tni_table){0};
}
