/* The vector loops of attention, for float32 or float64. Strides are in elements.
 *
 * Scores are held transposed: a row is a key, and each query has a lane. So a softmax never adds
 * across lanes, and keys and values are only ever read an element at a time, in any layout. */
#ifndef TENON_CPU_KERNELS_ATTENTION_LOOPS_H
#define TENON_CPU_KERNELS_ATTENTION_LOOPS_H

#include <stdint.h>

#include "cpu/isa.h"

enum {
  TNI_QUERY_BLOCK = 64,
  TNI_KEY_BLOCK = 96,
  TNI_QUERY_STRIP = 32, /* a multiple of any vector's lanes */
  /* The stride of an array with a column for each query. The gap spreads it over the cache. */
  TNI_QUERY_PITCH = TNI_QUERY_BLOCK + 16
};

typedef struct tni_rows {
  char *data;
  int64_t stride;
} tni_rows;

/* result = left @ right, plus the old result if `add`. The rows of `result` and `right` have room
 * for whole vectors. */
typedef struct tni_block_product {
  int64_t rows, columns, depth;
  tni_rows result, left, right;
  int64_t left_step; /* along a row */
  bool add;
  const void *carry; /* NULL, or a factor for each column of the old result */
} tni_block_product;

/* The scores of one vector of queries. The arrays of one row have an item for each lane. */
typedef struct tni_score_panel {
  void *scores; /* [keys, TNI_QUERY_PITCH] */
  int64_t keys;
  int64_t diagonal;       /* lane j sees the keys up to j + diagonal */
  const uint8_t *dropped; /* NULL, or [keys, TNI_QUERY_STRIP] */
  double boost;           /* of the weights that are not dropped */
  /* The logarithm of the sum of exp(score) is peak + log(total). They are kept apart, because a
   * mask of the most negative number would swallow the second term. */
  void *peak, *total;
} tni_score_panel;

/* One query and some keys, with the vectors along the width instead. */
typedef struct tni_lone_query {
  const void *query;
  tni_rows keys, values;
  int64_t count, width, value_width;
  const void *bias; /* NULL, or one for each key */
  void *peak, *total;
  void *sums; /* has room for whole vectors */
} tni_lone_query;

typedef struct tni_attention_loops {
  int64_t lanes;
  /* Both multiply by `factor`. The first pads each row with zeros to whole vectors. */
  void (*copy)(tni_rows to, tni_rows from, int64_t rows, int64_t columns, double factor);
  void (*transpose)(tni_rows to, tni_rows from, int64_t rows, int64_t columns, double factor);
  void (*multiply)(const tni_block_product *product);
  /* The inner product of each row of `a` with the same row of `b`. */
  void (*dots)(void *to, tni_rows a, tni_rows b, int64_t rows, int64_t columns);
  /* Gives 0 for true and -inf for false. Reads and writes whole vectors. */
  void (*bias_of_flags)(void *to, const uint8_t *flags, int64_t count);
  /* Whether every bias is -inf. */
  bool (*hides_all)(tni_rows bias, int64_t rows, int64_t columns);

  /* Turns scores into weights that are not yet divided by the total, and brings the peak and the
   * total up to date. `carry` gets the factor that does so for sums of earlier weights. */
  void (*absorb)(const tni_score_panel *panel, void *carry);
  void (*absorb_lone)(const tni_lone_query *query);
  /* Divides `rows` of a panel by the totals; a total of zero gives zeros. */
  void (*divide)(void *sums, int64_t rows, const void *total);
  /* Turns scores into weights, and `slopes`, the gradients of those, into the gradients of the
   * scores. `expected` is each query's sum of weights times slopes, or NULL if the panel has all
   * the keys and needs nothing from the way forward. */
  void (*differentiate)(const tni_score_panel *panel, void *slopes, const void *expected);
} tni_attention_loops;

TNI_DECLARE_PER_ISA(const tni_attention_loops, tni_attention_loops_f32);
TNI_DECLARE_PER_ISA(const tni_attention_loops, tni_attention_loops_f64);

#endif
