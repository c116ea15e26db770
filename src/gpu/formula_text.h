/* A program of the formula IR as functions of the kernel language. Operand n is the port `an`, and
 * result n the port `rn`. */
#ifndef TENON_GPU_FORMULA_TEXT_H
#define TENON_GPU_FORMULA_TEXT_H

#include "lang/formula.h"

typedef enum tni_formula_use {
  TNI_USE_POINTWISE, /* compute(i) -> Results, and keep(i, results) */
  TNI_USE_MAP,       /* element(i) -> total */
  TNI_USE_COMBINE,   /* combine(a, b), and the alias `total` for what they are */
  TNI_USE_FINISH     /* finish(a, b), of the total and the count; its other operands are `fn` */
} tni_formula_use;

extern const char *const tni_operand_ports[TNI_MAX_OPERANDS];
extern const char *const tni_finish_ports[TNI_MAX_OPERANDS];
extern const char *const tni_result_ports[TNI_MAX_RESULTS];

/* Returns false if there is no memory. */
bool tni_write_formula(tni_text *out, const tni_formula *formula, tni_compute type,
                       tni_formula_use use);

/* The same for a kernel of `entry`, as a text that is kept for good. */
tn_error *tni_formula_text(const tni_entry *entry, const tni_kernel *kernel, tni_compute type,
                           tni_formula_use use, const char **text);

#endif
