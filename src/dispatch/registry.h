/* The public names of entries. */
#ifndef TENON_DISPATCH_REGISTRY_H
#define TENON_DISPATCH_REGISTRY_H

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

/* Generated, in order of name. */
extern const tn_op tni_ops[];
extern const int32_t tni_op_count;

#endif
