/* Parts of files as memory. */
#ifndef TENON_BASE_MAPPING_H
#define TENON_BASE_MAPPING_H

#include <stddef.h>
#include <stdint.h>

typedef struct tni_mapping {
  char *data; /* the first byte that was asked for */
  size_t bytes;
} tni_mapping;

/* A private mapping: writes to it reach neither the file nor any other mapping. NULL if the file
 * system cannot map, or the process is short of mappings; the caller should then read instead. */
tni_mapping *tni_map(int descriptor, int64_t offset, size_t bytes);

/* Takes a tni_mapping, and has the type of a tn_deleter. */
void tni_unmap(void *mapping);

#endif
