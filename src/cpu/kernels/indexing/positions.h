/* The positions at which a tensor is not zero, and their coordinates. */
#ifndef TENON_CPU_KERNELS_INDEXING_POSITIONS_H
#define TENON_CPU_KERNELS_INDEXING_POSITIONS_H

#include "tensor/tensor.h"

/* Which elements of a tensor are not zero, a bit for each, in row-major order. */
typedef struct tni_marks {
  int64_t length, count; /* of the elements, and of those that are marked */
  uint64_t *words;
  int64_t *starts; /* how many are marked before each block of words */
} tni_marks;

/* On failure, there is nothing to free. */
tn_error *tni_marks_of(const tn_tensor *input, tni_marks *marks);
void tni_marks_free(tni_marks *marks);

/* Fills a matrix that has a row for each of `sizes`, and a column for each mark, with the marks'
 * coordinates. The product of `sizes` is their `length`. */
void tni_list_marks(const tni_marks *marks, tn_ints sizes, int64_t *coordinates);

#endif
