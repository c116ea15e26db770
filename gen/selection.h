/* The part of the table that a small build keeps. docs/small-builds.md gives the rules. */
#ifndef TENON_GEN_SELECTION_H
#define TENON_GEN_SELECTION_H

#include "lang/compiler.h"

typedef struct paths {
  const char **items;
  int32_t count;
} paths;

/* What the command line asks for. */
typedef struct selection {
  paths lists;   /* of operators; with none, the whole table is kept */
  paths callers; /* the C files that are built with it */
  bool without_gpu, without_complex, without_half, without_tuning;
} selection;

/* Leaves `compiler` with only the declarations and names that are kept, and those with only the
 * cases and loops that can run. Returns declarations that stand in for the entries which kept code
 * mentions but does not need. Each has the entry's signature, and refuses every call. */
tni_list narrow_table(tni_compiler *compiler, const selection *selection);

#endif
