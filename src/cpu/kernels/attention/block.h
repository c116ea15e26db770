/* The attention of one block of queries to keys that come a block at a time, from anywhere. Nothing
 * here knows of tensors, heads or threads. */
#ifndef TENON_CPU_KERNELS_ATTENTION_BLOCK_H
#define TENON_CPU_KERNELS_ATTENTION_BLOCK_H

#include <stddef.h>

#include "base/dtype.h"
#include "cpu/kernels/attention/loops.h"

/* A matrix of any floating dtype, or a mask of bool. Without data, it is absent. */
typedef struct tni_operand {
  char *data;
  tn_dtype dtype;
  int64_t row_stride, column_stride;
} tni_operand;

static inline tni_operand tni_operand_from(tni_operand operand, int64_t row, int64_t column) {
  int64_t offset = row * operand.row_stride + column * operand.column_stride;
  if (operand.data) operand.data += offset * tni_element_bytes(operand.dtype);
  return operand;
}

/* Whether a weight is dropped depends only on the seed, and on its head, query and key. */
typedef struct tni_attention_dropout {
  double probability;
  uint64_t seed;
  int64_t keys; /* of a whole head */
} tni_attention_dropout;

/* Flags what is dropped, as [count, TNI_QUERY_STRIP], for `count` keys from `first_key` and the
 * queries from `strip` * TNI_QUERY_STRIP. */
void tni_draw_dropped(uint8_t *flags, const tni_attention_dropout *dropout, int64_t head,
                      int64_t strip, int64_t first_key, int64_t count);

typedef struct tni_attention_form {
  tn_dtype dtype; /* computed in: float32 or float64 */
  int64_t width, value_width;
  double scale;
  bool causal; /* a query sees the keys up to its own position */
  tni_attention_dropout dropout;
} tni_attention_form;

/* At most TNI_QUERY_BLOCK. With dropout, `position` is a multiple of TNI_QUERY_STRIP. */
typedef struct tni_queries {
  tni_operand rows;
  int64_t count, position, head;
} tni_queries;

/* At most TNI_KEY_BLOCK. `mask` has a row for each query and a column for each key. */
typedef struct tni_keys {
  tni_operand rows, values, mask;
  int64_t count, position;
} tni_keys;

/* The state of one thread. Its arrays are of the form's dtype. Those marked [n] have n rows, and a
 * column for each query. */
typedef struct tni_attention_block {
  tni_attention_form form;
  const tni_attention_loops *loops;
  int64_t element_bytes;
  int64_t pitch, value_pitch; /* the widths, with room for whole vectors */
  tni_queries queries;
  char *memory;
  size_t bytes;
  char *scaled;       /* [width] the queries times the scale */
  char *sums;         /* [value_width] of weighted values; or [width], the queries' gradients */
  char *scores;       /* [keys] */
  char *peak, *total; /* [1] */
  char *key_rows, *value_rows, *bias_rows, *spare_rows; /* for what cannot be used where it lies */
  uint8_t *dropped;
  int64_t dropped_strip; /* what `dropped` holds for the present keys, or -1 */
  /* Going backward: */
  char *upstream; /* [value_width] */
  char *slopes;   /* [keys] the gradients of the scores */
  char *expected; /* [1] see tni_attention_loops */
  bool one_block; /* of keys is all there is */
  char *query_rows, *upstream_rows;
} tni_attention_block;

/* Returns false if there is no memory. */
bool tni_attention_block_open(tni_attention_block *block, const tni_attention_form *form,
                              bool backward);
void tni_attention_block_close(tni_attention_block *block);

/* Going forward: begin, attend to each block of keys, and finish. `peak` and `total` get an item
 * for each query: see tni_score_panel. */
void tni_begin_attending(tni_attention_block *block, tni_queries queries);
void tni_attend(tni_attention_block *block, const tni_keys *keys);
void tni_finish_attending(tni_attention_block *block, tni_operand output, void *peak, void *total);

/* Going backward, from what the way forward gave and the gradient `upstream` of its output.
 * The `output` may be absent if one block holds all the keys. The gradients then cancel exactly
 * where one key takes all the weight. */
void tni_begin_differentiating(tni_attention_block *block, tni_queries queries, tni_operand output,
                               tni_operand upstream, const void *peak, const void *total);

/* Fills the block's `slopes`, and `scores` with the weights. Returns false, with neither filled, if
 * all the keys are hidden. Unless `gradients` has no data, it adds to the gradients of the queries,
 * and to those rows: each has a key's gradient and then its value's, with padded widths. */
bool tni_differentiate(tni_attention_block *block, const tni_keys *keys, tni_rows gradients);
void tni_finish_differentiating(tni_attention_block *block, tni_operand query_gradient);

const tni_attention_loops *tni_attention_loops_for(const tni_attention_form *form);

void tni_cast_rows(tni_operand to, tni_operand from, int64_t rows, int64_t columns);

/* Casts rows of the form's dtype into `to`. */
void tni_store_rows(const tni_attention_form *form, tni_operand to, tni_rows from, int64_t rows,
                    int64_t columns);

/* The least multiple of a vector's lanes that is at least `width`. */
int64_t tni_padded_width(const tni_attention_form *form, int64_t width);

#endif
