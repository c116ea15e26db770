/* A name, with the entries that a call of it may reach. */
#ifndef TENON_LANG_OP_H
#define TENON_LANG_OP_H

#include <tenon/call.h>

#include "lang/entry.h"

typedef struct tni_overload {
  const tni_entry *entry;
  bool in_place;
} tni_overload;

struct tn_op {
  const char *name;
  uint32_t flags;
  int32_t overload_count;
  const tni_overload *overloads;
};

/* Whether a checked entry was written by a user, and not built in or cut out of another. */
static inline bool tni_is_users(const tni_entry *entry) {
  return entry->depth != 0;
}

#endif
