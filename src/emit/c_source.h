/* The target "c" of tn_op_emit. */
#ifndef TENON_EMIT_C_SOURCE_H
#define TENON_EMIT_C_SOURCE_H

#include "lang/formula.h"

/* One file with the loops of `declarations`, which are the entries in `parts`, lowered again. */
void tni_emit_c_source(tni_text *out, tni_compiler *compiler, const tni_list *parts,
                       const tni_list *declarations);

/* A sentence on what case `index` of part `number` is, and when it applies. */
const char *tni_heading_of(tni_compiler *compiler, const tni_list *parts, int32_t number,
                           int32_t index);

/* A comment on what a formula computes, and the stem of its loops' names. `number` tells entries of
 * one name apart. */
void tni_emit_formula_comment(tni_text *out, const tni_entry *entry, const tni_formula *formula);
const char *tni_formula_stem(tni_compiler *compiler, const tni_entry *entry, int32_t number,
                             const tni_formula *formula);

#endif
