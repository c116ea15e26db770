/* Which entries the C files of a build call. A call that is missed here does not link. */
#ifndef TENON_GEN_CALLERS_H
#define TENON_GEN_CALLERS_H

#include "selection.h"

typedef struct caller {
  /* A file in a folder named for a dialect runs only with that dialect's entries, and one in
   * bodies/ only when a function that it defines is called. */
  const char *dialect; /* with its colons, or NULL */
  bool is_body;
  tni_list defines, calls; /* names of internal functions, only if it is a body */

  /* Declarations. */
  tni_list typed;    /* through their public functions, without which the file does not compile */
  tni_list needed;   /* whenever the file runs */
  tni_list optional; /* in TNI_IF_KEPT */
} caller;

/* A caller for each file. */
tni_list read_callers(tni_compiler *compiler, paths files);

#endif
