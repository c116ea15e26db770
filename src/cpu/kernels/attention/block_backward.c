/* The gradients of a block, from weights that are computed again. */
#include <string.h>

#include "cpu/kernels/attention/panels.h"

/* Copies an item for each query, and zeros the rest of the row. */
static void load_items(const tni_attention_block *block, char *to, const void *from) {
  memset(to, 0, (size_t)(TNI_QUERY_BLOCK * block->element_bytes));
  memcpy(to, from, (size_t)(block->queries.count * block->element_bytes));
}

/* Loads a row for each query into `rows`, and their transpose into `columns`. */
static void load_both_ways(const tni_attention_block *block, tni_operand from, int64_t width,
                           double factor, tni_rows rows, char *columns) {
  int64_t count = block->queries.count;
  tni_rows loaded = tni_load_rows(block, from, count, width, (tni_rows){block->spare_rows, width});
  block->loops->copy(rows, loaded, count, width, factor);
  tni_pack_columns(block, columns, rows, width, 1);
}

void tni_begin_differentiating(tni_attention_block *block, tni_queries queries, tni_operand output,
                               tni_operand upstream, const void *peak, const void *total) {
  const tni_attention_form *form = &block->form;
  block->queries = queries;
  tni_rows upstream_rows = {block->upstream_rows, block->value_pitch};
  load_both_ways(block, queries.rows, form->width, form->scale,
                 (tni_rows){block->query_rows, block->pitch}, block->scaled);
  load_both_ways(block, upstream, form->value_width, 1, upstream_rows, block->upstream);
  load_items(block, block->peak, peak);
  load_items(block, block->total, total);
  memset(block->sums, 0, (size_t)(form->width * TNI_QUERY_PITCH * block->element_bytes));

  block->one_block = !output.data;
  if (block->one_block) return;
  /* The sum of weights times slopes is the inner product of the output with its gradient. */
  tni_rows outputs = tni_load_rows(block, output, queries.count, form->value_width,
                                   (tni_rows){block->spare_rows, block->value_pitch});
  memset(block->expected, 0, (size_t)(TNI_QUERY_BLOCK * block->element_bytes));
  block->loops->dots(block->expected, outputs, upstream_rows, queries.count, form->value_width);
}

/* Zeros the weights and slopes of a panel, for the keys from `first` up to `end`. */
static void clear_hidden(const tni_attention_block *block, int64_t column, int64_t first,
                         int64_t end) {
  static const double zeros[TNI_QUERY_STRIP];
  char *const arrays[] = {block->scores, block->slopes};
  for (int i = 0; i < 2 && first < end; i++)
    block->loops->copy(tni_columns_from(block, arrays[i], first * TNI_QUERY_PITCH + column),
                       (tni_rows){(char *)zeros, 0}, end - first, block->loops->lanes, 1);
}

/* Adds `factors`, which is [keys, queries], times a row for each query, to `to`. The queries before
 * `first` see none of the keys. */
static void add_to_keys(const tni_attention_block *block, tni_rows to, int64_t keys, int64_t width,
                        char *factors, tni_rows rows, int64_t first) {
  rows.data += first * rows.stride * block->element_bytes;
  block->loops->multiply(&(tni_block_product){keys, width, block->queries.count - first, to,
                                              tni_columns_from(block, factors, first), rows,
                                              .left_step = 1, .add = true});
}

bool tni_differentiate(tni_attention_block *block, const tni_keys *keys, tni_rows gradients) {
  const tni_attention_loops *loops = block->loops;
  int64_t width = block->form.width, value_width = block->form.value_width, first_seeing = 0;
  tni_rows key_rows = {0}, values = {0};
  for (int64_t column = 0; column < block->queries.count; column += loops->lanes) {
    tni_score_panel panel = tni_score(block, keys, column, &key_rows);
    if (!panel.keys && !values.data) continue;
    if (!values.data) {
      first_seeing = column;
      values = tni_load_rows(block, keys->values, keys->count, value_width,
                             (tni_rows){block->value_rows, block->value_pitch});
    }
    clear_hidden(block, column, panel.keys, keys->count);
    if (!panel.keys) continue;
    tni_rows slopes = tni_columns_from(block, block->slopes, column);
    loops->multiply(&(tni_block_product){panel.keys, loops->lanes, value_width, slopes, values,
                                         tni_columns_from(block, block->upstream, column),
                                         .left_step = 1});
    char *expected = tni_columns_from(block, block->expected, column).data;
    loops->differentiate(&panel, slopes.data, block->one_block ? NULL : expected);
    if (gradients.data)
      loops->multiply(&(tni_block_product){
          width, loops->lanes, panel.keys, .result = tni_columns_from(block, block->sums, column),
          .left = {key_rows.data, 1}, .left_step = key_rows.stride, .right = slopes, .add = true});
  }
  if (!values.data) return false;
  if (!gradients.data) {
    for (int64_t column = 0; column < first_seeing; column += loops->lanes)
      clear_hidden(block, column, 0, keys->count);
    return true;
  }
  add_to_keys(block, gradients, keys->count, width, block->slopes,
              (tni_rows){block->query_rows, block->pitch}, first_seeing);
  gradients.data += tni_padded_width(&block->form, width) * block->element_bytes;
  add_to_keys(block, gradients, keys->count, value_width, block->scores,
              (tni_rows){block->upstream_rows, block->value_pitch}, first_seeing);
  return true;
}

void tni_finish_differentiating(tni_attention_block *block, tni_operand query_gradient) {
  tni_unpack_columns(block, query_gradient, block->sums, block->form.width, block->form.scale);
}
