#include "cpu/kernels/offsets.h"

#include <inttypes.h>

tn_error *tni_read_end(const tn_tensor *offs, int64_t index, int64_t start, int64_t size,
                       int64_t *end) {
  *end = tni_integer_at(offs, index * offs->strides[0]);
  if (*end >= start && *end <= size) return NULL;
  return tni_fail(TN_ERROR_INDEX,
                  "offs must rise from 0 to at most %" PRId64 ", got %" PRId64 " after %" PRId64
                  " at position %" PRId64,
                  size, *end, start, index);
}
