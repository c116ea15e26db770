/* Cutting a long chain of dependent steps into stages, each a loop of its own over a short block.
 * A processor looks ahead only so far, and within one long chain it finds too little to do at once.
 */
#ifndef TENON_EMIT_STAGES_H
#define TENON_EMIT_STAGES_H

#include "lang/formula.h"

typedef struct tni_stages {
  int32_t count;
  int32_t *stage;   /* of each instruction; they go in order */
  int32_t *slot;    /* in which a value waits for a later stage, or -1 */
  int32_t slots[2]; /* how many there are for numbers, and for masks */
} tni_stages;

/* Only the instructions that are `computed` for each element count. Operands are read again by
 * each stage, and the outputs are all written by the last. */
tni_stages tni_cut_stages(tni_compiler *compiler, const tni_program *program, int32_t output_count,
                          const bool *computed);

#endif
