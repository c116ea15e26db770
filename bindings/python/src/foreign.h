/* Tensors over another library's memory. */
#ifndef TNPY_FOREIGN_H
#define TNPY_FOREIGN_H

#include "stable_abi.h"

typedef struct tnpy_foreign {
  char *data;
  tn_dtype dtype;
  int32_t rank;
  int64_t sizes[TN_MAX_RANK];
  bool row_major; /* in place of `byte_strides` */
  int64_t byte_strides[TN_MAX_RANK];
  bool read_only;
  bool byte_swapped;
  tn_deleter deleter;
  void *owner;
} tnpy_foreign;

/* Raises unless a tensor can have `rank` axes. */
bool tnpy_foreign_check_rank(const char *context, int rank);

/* Why `memory` has to be copied ("read-only", "misaligned"...); NULL if it can be shared. */
const char *tnpy_foreign_obstacle(const tnpy_foreign *memory);

/* Shares `memory` if that is possible, and otherwise copies it. The deleter runs exactly once,
 * whether this fails or not. */
tn_tensor *tnpy_foreign_tensor(const tnpy_foreign *memory);

#endif
