/* Everything that a call of some entries can reach, gradients of every order included. */
#ifndef TENON_GEN_CLOSURE_H
#define TENON_GEN_CLOSURE_H

#include "callers.h"

typedef struct closure {
  tni_list kept;       /* declarations */
  tni_list mentioned;  /* declarations that kept code refers to, whether or not it needs them */
  tni_list dead_cases; /* of kept entries, for layouts that none of them makes */
} closure;

closure close_over(tni_compiler *compiler, const tni_list *listed, tni_list callers);

#endif
