/* A script while it runs. */
#ifndef TENON_CPU_INTERPRETER_MACHINE_H
#define TENON_CPU_INTERPRETER_MACHINE_H

#include "cpu/interpreter/script.h"

typedef struct tni_machine {
  const tni_script *script;
  tni_handler *const *handlers;
  int64_t lanes;
  uint32_t wanted; /* outputs */
  bool fault;
  tni_bank banks[TNI_BANKS];
} tni_machine;

/* The room that a machine needs for its values, aligned to a cache line. It is at most 40 KB, or
 * with over 2,048 values alive at once, 72 KB. */
static inline size_t tni_scratch_bytes(const tni_script *script) {
  return (size_t)script->invariant_count * TNI_ROUND_BYTES +
         (size_t)script->register_count * (size_t)script->register_bytes + 1;
}

/* How many elements a register holds. */
static inline int64_t tni_block_of(const tni_script *script) {
  return script->register_bytes >>
         __builtin_ctz((unsigned)tni_element_bytes(tni_compute_dtype(script->type)));
}

/* Readies a machine to run `script` on the lanes of `type`. The arrays' banks are left to fill. */
void tni_machine_start(tni_machine *machine, const tni_script *script, tni_compute type,
                       char *scratch);

/* Once the arrays are in their banks. */
void tni_machine_compute_invariants(tni_machine *machine);

/* Computes `count` elements, at most as many as a register holds, which is whole rounds unless a
 * register is less than one. */
void tni_machine_compute_block(tni_machine *machine, int64_t count);

#endif
