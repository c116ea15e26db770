/* Pointers by name, in the order in which they were added. */
#ifndef TENON_BASE_TABLE_H
#define TENON_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tni_row {
  char *name; /* the table's own copy */
  void *value;
} tni_row;

/* All zeros is an empty one. The values are the caller's to free. */
typedef struct tni_table {
  tni_row *rows;
  size_t count, capacity;
  size_t *index; /* a hash table of positions, counted from 1 */
  size_t index_size;
} tni_table;

/* A row stays where it is until the table next changes. NULL if there is none. */
tni_row *tni_table_find(const tni_table *table, const char *name);

/* The row of that name, which is added with a NULL value if need be. NULL if there is no memory. */
tni_row *tni_table_add(tni_table *table, const char *name);

void tni_table_remove(tni_table *table, tni_row *row);
void tni_table_free(tni_table *table);

#endif
