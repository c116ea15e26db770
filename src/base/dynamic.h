/* Shared libraries that are loaded at run time, and stay loaded. */
#ifndef TENON_BASE_DYNAMIC_H
#define TENON_BASE_DYNAMIC_H

#include "base/error.h"

/* Loads the file that the environment `variable` names, if that is set, and else the first that
 * will load of `names`, which end with NULL. `title` is for the message. */
tn_error *tni_load_library(const char *title, const char *variable, const char *const *names,
                           void **library);

typedef struct tni_symbol_slot {
  const char *name;
  void *pointer; /* to a pointer to a function */
} tni_symbol_slot;

tn_error *tni_load_symbols(const char *title, void *library, const tni_symbol_slot *slots,
                           size_t count);

/* What a driver has opened is of no use in any other process. */
long tni_process_id(void);

#endif
