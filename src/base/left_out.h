/* What a small build may lack; see docs/small-builds.md. In a whole one, all this costs nothing. */
#ifndef TENON_BASE_LEFT_OUT_H
#define TENON_BASE_LEFT_OUT_H

#include <tenon/value.h>

#include "base/error.h"

#ifndef TNI_HAS_COMPLEX
#define TNI_HAS_COMPLEX 1
#endif
#ifndef TNI_HAS_HALF /* float16 and bfloat16 */
#define TNI_HAS_HALF 1
#endif

/* A constant if `dtype` is. */
#define TNI_IS_BUILT(dtype)                                                                        \
  ((TNI_HAS_COMPLEX || (dtype) < TN_COMPLEX64) &&                                                  \
   (TNI_HAS_HALF || ((dtype) != TN_FLOAT16 && (dtype) != TN_BFLOAT16)))

static inline tn_error *tni_check_dtype_is_built(tn_dtype dtype) {
  if (TNI_IS_BUILT(dtype)) return NULL;
  return tni_fail(TN_ERROR_DTYPE, "%s was left out of this build, by TENON_%s=OFF",
                  tn_dtype_name(dtype), dtype >= TN_COMPLEX64 ? "COMPLEX" : "HALF");
}

/* The entry that is tn_`name` in C. A build with a list of operators keeps every entry that the
 * library's C mentions in any other way; this one refuses its calls unless the list needs it. */
#define TNI_IF_KEPT(name) (&tni_entry_##name)

#endif
