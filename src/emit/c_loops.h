/* The CPU loops of formulas, written over the types of cpu/math. The library's own loops, those
 * that users compile ahead of time, and those that tn_op_emit shows all come from here. */
#ifndef TENON_EMIT_C_LOOPS_H
#define TENON_EMIT_C_LOOPS_H

#include "emit/stages.h"

/* One formula of an entry, for one type. */
typedef struct tni_c_loop {
  const tni_entry *entry;
  const tni_formula *formula;
  tni_compute type;
  const char *name; /* to which the type, and any instruction set, are added */
  bool is_static, has_sweep;
  bool without_half;        /* for a library that has no 16-bit floats */
  bool *needed, *invariant; /* for each instruction */
  tni_stages stages;        /* of a vector type */
} tni_c_loop;

extern const char *const tni_compute_names[TNI_COMPUTE_COUNT];

static inline bool tni_is_vector(tni_compute type) {
  return type == TNI_F32 || type == TNI_F64;
}

/* A loop that is still to be named. A `combine` has a sweep beside it. */
tni_c_loop tni_plan_c_loop(tni_compiler *compiler, const tni_entry *entry,
                           const tni_formula *formula, tni_compute type);

void tni_emit_c_includes(tni_text *out);

/* Defines the loop, and its sweep if it has one. */
void tni_emit_c_loop(tni_text *out, const tni_c_loop *loop);

/* What the loop is called; or its sweep, if `ending` is "_sweep". */
void tni_emit_c_loop_name(tni_text *out, const tni_c_loop *loop, const char *ending);

#endif
