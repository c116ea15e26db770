/* What the library asks of the operating system, memory aside. */
#ifndef TENON_BASE_SYSTEM_H
#define TENON_BASE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

/* The process-wide locks. A thread takes them in this order, and a fork finds them all free. */
typedef enum tni_lock_name {
  TNI_LOCK_REGISTRY,
  TNI_LOCK_GRADIENTS,
  TNI_LOCK_GRAPH,
  TNI_LOCK_PRIMITIVES,
  TNI_LOCK_SHADERS,
  TNI_LOCK_CACHE,
  TNI_LOCK_NAMES,
  TNI_LOCK_SYMBOLS,
  TNI_LOCK_GENERATORS,
  TNI_LOCK_COUNT
} tni_lock_name;

void tni_lock(tni_lock_name name);
void tni_unlock(tni_lock_name name);

/* Whether this process is a fork of the one that loaded the library. */
bool tni_was_forked(void);

/* Whether nothing is at `path`, as against something that cannot be reached. */
bool tni_is_missing(const char *path);

int64_t tni_nanoseconds(void);

/* A clock that runs only while the calling thread does. */
int64_t tni_thread_nanoseconds(void);

/* A different number in every process. */
uint64_t tni_entropy(void);

#endif
