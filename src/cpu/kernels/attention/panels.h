/* The steps that the two ways through a block share. A panel is one vector of its queries, named
 * by the first. */
#ifndef TENON_CPU_KERNELS_ATTENTION_PANELS_H
#define TENON_CPU_KERNELS_ATTENTION_PANELS_H

#include "cpu/kernels/attention/block.h"

/* From `column` of an array that has one for each query. */
static inline tni_rows tni_columns_from(const tni_attention_block *block, char *array,
                                        int64_t column) {
  return (tni_rows){array + column * block->element_bytes, TNI_QUERY_PITCH};
}

/* The rows of `from` with adjacent elements of the form's dtype: where they lie, or in `room`. */
tni_rows tni_load_rows(const tni_attention_block *block, tni_operand from, int64_t rows,
                       int64_t columns, tni_rows room);

/* Loads keys or values that several panels will read. */
tni_rows tni_load_shared_rows(const tni_attention_block *block, tni_operand from, int64_t rows,
                              int64_t columns, tni_rows room);

/* Gives `array` the transpose of a row of `width` elements for each query, times `factor`. */
void tni_pack_columns(const tni_attention_block *block, char *array, tni_rows from, int64_t width,
                      double factor);

/* The reverse, into an operand. */
void tni_unpack_columns(const tni_attention_block *block, tni_operand to, char *array,
                        int64_t width, double factor);

/* How many of `keys` the causal rule lets the query in `column` see. */
int64_t tni_keys_in_sight(const tni_attention_block *block, const tni_keys *keys, int64_t column);

/* What the mask adds to the scores of `rows` queries from `first`, for the first `count` keys. */
tni_rows tni_load_bias(const tni_attention_block *block, const tni_keys *keys, int64_t first,
                       int64_t rows, int64_t count);

/* Computes a panel's scores. It has no keys if all are hidden. `key_rows` is loaded if it has no
 * data yet, which marks a new block of keys. */
tni_score_panel tni_score(tni_attention_block *block, const tni_keys *keys, int64_t column,
                          tni_rows *key_rows);

#endif
