/* What the kernels of losses over classes share. */
#ifndef TENON_CPU_KERNELS_CLASSES_H
#define TENON_CPU_KERNELS_CLASSES_H

#include <inttypes.h>

#include "base/error.h"

static inline tn_error *tni_no_such_class(int64_t target, int64_t classes) {
  return tni_fail(TN_ERROR_INDEX, "target %" PRId64 " is out of range for %" PRId64 " classes",
                  target, classes);
}

#endif
