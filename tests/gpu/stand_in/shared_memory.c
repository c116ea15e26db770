/* A subscript does not tell a read from a write, so an element counts as written if the lane leaves
 * it changed. */
#include "shared_memory.h"

#include <string.h>

enum { POISON = 0xFE }; /* -1.7e38 as a float, and a wild index */

enum { SEVERAL = TNI_GROUP_LANES };

/* Of the element that starts at a byte. */
typedef struct history {
  uint64_t phase; /* in which it was last touched; a barrier starts another */
  uint16_t lane;  /* that touched it then, or SEVERAL */
  bool is_written, is_pending;
} history;

static char *memory, settled[MOST_SHARED_BYTES];
static history histories[MOST_SHARED_BYTES];
static uint64_t phase, first_phase;
static struct { uint16_t offset, bytes; } pending[MOST_SHARED_BYTES];
static size_t pending_count;

void shared_begin_group(const stand_in_kernel *kernel) {
  size_t bytes = (size_t)(kernel->shared_end - kernel->shared_start);
  memory = memset(kernel->shared_start, POISON, bytes);
  memset(settled, POISON, bytes);
  first_phase = ++phase;
  while (pending_count)
    histories[pending[--pending_count].offset].is_pending = false;
}

void shared_touch(const char *element, unsigned long bytes) {
  history *past = &histories[element - memory];
  if (past->is_pending) return;
  past->is_pending = true;
  pending[pending_count].offset = (uint16_t)(element - memory);
  pending[pending_count++].bytes = (uint16_t)bytes;
}

const char *shared_settle(unsigned lane) {
  while (pending_count) {
    size_t offset = pending[--pending_count].offset, bytes = pending[pending_count].bytes;
    history *past = &histories[offset];
    bool writes = memcmp(memory + offset, settled + offset, bytes) != 0;
    bool is_shared = past->phase == phase && past->lane != lane;
    past->is_pending = false;
    if (!writes && past->phase < first_phase)
      return "workgroup memory is read before it is written";
    if (is_shared && (writes || past->is_written))
      return "another lane uses the same workgroup memory, with a write and no barrier between";
    if (writes) memcpy(settled + offset, memory + offset, bytes);
    bool is_written = writes || (past->phase == phase && past->is_written);
    *past = (history){phase, is_shared ? SEVERAL : (uint16_t)lane, is_written, false};
  }
  return NULL;
}

void shared_pass_barrier(void) {
  phase++;
}
