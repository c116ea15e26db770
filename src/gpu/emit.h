/* The targets "wgsl" and "cuda" of tn_op_emit. */
#ifndef TENON_GPU_EMIT_H
#define TENON_GPU_EMIT_H

#include "gpu/source.h"
#include "lang/formula.h"

/* One file with a kernel for each formula of `declarations`, which are the entries in `parts`,
 * lowered again. */
tn_error *tni_emit_gpu_source(tni_text *out, const tni_dialect *dialect, tni_compiler *compiler,
                              const tni_list *parts, const tni_list *declarations);

#endif
