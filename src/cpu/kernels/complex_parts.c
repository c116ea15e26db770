/* Complex numbers from their parts. */
#include <string.h>

#include "cpu/loops.h"
#include "cpu/threads.h"
#include "cpu/walk.h"
#include "generated/natives.h"

enum { ROUND = 8 }; /* a fixed length lets compilers use vectors */

/* `size`, the bytes of a part, is a constant wherever this is inlined. */
static inline __attribute__((always_inline)) void join_row(const tni_walk *walk, char *const *data,
                                                           int64_t count, size_t size) {
  char *restrict to = data[0];
  const char *restrict real = data[1], *restrict imag = data[2];
  const int64_t bytes = (int64_t)size, real_step = walk->steps[1][0], imag_step = walk->steps[2][0];
  int64_t at = 0;
  for (; real_step == bytes && imag_step == bytes && at + ROUND <= count; at += ROUND)
    TNI_INDEPENDENT for (int64_t k = 0; k < ROUND; k++) {
      memcpy(to + 2 * (at + k) * bytes, real + (at + k) * bytes, size);
      memcpy(to + (2 * (at + k) + 1) * bytes, imag + (at + k) * bytes, size);
    }
  for (; at < count; at++) {
    memcpy(to + 2 * at * bytes, real + at * real_step, size);
    memcpy(to + (2 * at + 1) * bytes, imag + at * imag_step, size);
  }
}

static void join_rows(void *context, int64_t begin, int64_t end) {
  const tni_walk *walk = context;
  tni_cursor cursor;
  tni_cursor_seek(&cursor, walk, NULL, begin);
  for (int64_t count; begin < end; begin += count) {
    count = tni_cursor_span(&cursor, walk, end - begin).length;
    if (walk->dtypes[1] == TN_FLOAT32)
      join_row(walk, cursor.data, count, sizeof(float));
    else
      join_row(walk, cursor.data, count, sizeof(double));
    tni_cursor_advance(&cursor, walk, count);
  }
}

/* The result has no gaps, so once the walk is in its order, neither have its rows. */
tn_error *tni_cpu_join_parts(tn_tensor *const *results, const tn_tensor *real,
                             const tn_tensor *imag) {
  tni_walk walk;
  tni_walk_start(&walk, tni_spec_sizes(&results[0]->spec));
  tni_walk_add(&walk, results[0], NULL);
  tni_walk_add(&walk, real, NULL);
  tni_walk_add(&walk, imag, NULL);
  tni_walk_sort(&walk);
  tni_walk_merge(&walk);
  tni_parallel_for(walk.count, 2, join_rows, &walk);
  return NULL;
}
