#include "base/mapping.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

/* Half of what Linux allows a process by default. At the full limit, malloc would fail too. */
enum { MOST_MAPPINGS = 32768 };

static atomic_int mapping_count;

static size_t place_in_page(uint64_t address) {
  return (size_t)(address % (uint64_t)sysconf(_SC_PAGESIZE));
}

tni_mapping *tni_map(int descriptor, int64_t offset, size_t bytes) {
  tni_mapping *mapping = mapping_count < MOST_MAPPINGS ? tni_allocate(sizeof *mapping) : NULL;
  if (!mapping) return NULL;
  size_t lead = place_in_page((uint64_t)offset);
  /* Without MAP_NORESERVE, the system refuses a writable mapping that is larger than its memory. */
  char *start = mmap(NULL, lead + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                     descriptor, offset - (int64_t)lead);
  if (start == MAP_FAILED) {
    tni_free(mapping);
    return NULL;
  }
  mapping_count++;
  *mapping = (tni_mapping){start + lead, bytes};
  return mapping;
}

void tni_unmap(void *mapping) {
  const tni_mapping *part = mapping;
  size_t lead = place_in_page((uintptr_t)part->data);
  munmap(part->data - lead, lead + part->bytes);
  mapping_count--;
  tni_free(mapping);
}
