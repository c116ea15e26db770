/* The positions that combinations takes. */
#include "generated/natives.h"
#include "tensor/tensor.h"

tn_error *tni_cpu_combination_indices(tn_tensor *const *results, int64_t size,
                                      bool with_replacement) {
  if (results[0]->numel == 0) return NULL;
  int64_t length = results[0]->spec.sizes[1];
  int64_t rise = !with_replacement;
  int64_t *row = (int64_t *)tni_data(results[0]);
  for (int64_t i = 0; i < length; i++)
    row[i] = i * rise;
  for (int64_t left = results[0]->spec.sizes[0] - 1; left > 0; left--, row += length) {
    /* The last position that can still grow does, and those after it start again. */
    int64_t growing = length - 1;
    while (row[growing] == size - 1 - (length - 1 - growing) * rise)
      growing--;
    for (int64_t i = 0; i < length; i++)
      row[length + i] = i < growing ? row[i] : row[growing] + 1 + (i - growing) * rise;
  }
  return NULL;
}
