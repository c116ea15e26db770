/* Loops that were compiled ahead of time, for formulas that would otherwise be interpreted. */
#ifndef TENON_CPU_COMPILED_H
#define TENON_CPU_COMPILED_H

#include <tenon/module.h>

#include "emit/c_loops.h"

/* A place for a loop. Places with one fingerprint can share it. */
typedef struct tni_loop_place {
  tni_c_loop loop;
  tni_kernel *kernel;
  bool is_joint; /* several gradients in one pass */
  uint64_t fingerprint;
} tni_loop_place;

/* Every place in the compiler's entries, which the interpreter has prepared. */
tni_list tni_list_loop_places(tni_compiler *compiler);

/* Fills the places that `module` has loops for, and returns how many are left. */
int32_t tni_attach_loops(tni_compiler *compiler, const tn_module *module);

#endif
