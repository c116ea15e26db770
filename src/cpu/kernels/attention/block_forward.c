/* The online softmax: each block of keys rescales what the earlier ones have added up. */
#include <float.h>
#include <string.h>

#include "cpu/kernels/attention/panels.h"

/* A panel would be mostly empty, so each query goes alone, and `scaled` and `sums` have a row for
 * each. */
static bool are_few(const tni_attention_block *block) {
  int64_t count = block->queries.count;
  return (count == 1 || 3 * count <= block->loops->lanes) && block->form.dropout.probability == 0;
}

void tni_begin_attending(tni_attention_block *block, tni_queries queries) {
  const tni_attention_form *form = &block->form;
  block->queries = queries;
  tni_rows rows = tni_load_rows(block, queries.rows, queries.count, form->width,
                                (tni_rows){block->spare_rows, block->pitch});
  int64_t sums = form->value_width * TNI_QUERY_PITCH;
  if (are_few(block)) {
    sums = queries.count * block->value_pitch;
    block->loops->copy((tni_rows){block->scaled, block->pitch}, rows, queries.count, form->width,
                       form->scale);
  } else {
    tni_pack_columns(block, block->scaled, rows, form->width, form->scale);
  }
  memset(block->sums, 0, (size_t)(sums * block->element_bytes));
  memset(block->total, 0, (size_t)(TNI_QUERY_BLOCK * block->element_bytes));
  for (int i = 0; i < TNI_QUERY_BLOCK; i++)
    if (form->dtype == TN_FLOAT64)
      ((double *)block->peak)[i] = -DBL_MAX;
    else
      ((float *)block->peak)[i] = -FLT_MAX;
}

static void attend_one_by_one(tni_attention_block *block, const tni_keys *keys) {
  int64_t bytes = block->element_bytes;
  tni_lone_query query = {.width = block->form.width, .value_width = block->form.value_width};
  for (int64_t row = 0; row < block->queries.count; row++) {
    query.count = tni_keys_in_sight(block, keys, row);
    if (!query.count) continue;
    if (keys->mask.data) {
      tni_rows bias = tni_load_bias(block, keys, row, 1, query.count);
      if (block->loops->hides_all(bias, 1, query.count)) continue;
      query.bias = bias.data;
    }
    if (!query.keys.data) {
      query.keys = tni_load_rows(block, keys->rows, keys->count, query.width,
                                 (tni_rows){block->key_rows, block->pitch});
      query.values = tni_load_rows(block, keys->values, keys->count, query.value_width,
                                   (tni_rows){block->value_rows, block->value_pitch});
    }
    query.query = block->scaled + row * block->pitch * bytes;
    query.sums = block->sums + row * block->value_pitch * bytes;
    query.peak = block->peak + row * bytes;
    query.total = block->total + row * bytes;
    block->loops->absorb_lone(&query);
  }
}

static void attend_in_panels(tni_attention_block *block, const tni_keys *keys) {
  const tni_attention_loops *loops = block->loops;
  int64_t value_width = block->form.value_width;
  tni_rows key_rows = {0}, values = {0};
  for (int64_t column = 0; column < block->queries.count; column += loops->lanes) {
    tni_score_panel panel = tni_score(block, keys, column, &key_rows);
    if (!panel.keys) continue;
    if (!values.data)
      values = tni_load_shared_rows(block, keys->values, keys->count, value_width,
                                    (tni_rows){block->value_rows, block->value_pitch});
    double carry[TNI_QUERY_STRIP];
    loops->absorb(&panel, carry);
    loops->multiply(&(tni_block_product){value_width, loops->lanes, panel.keys,
                                         .result = tni_columns_from(block, block->sums, column),
                                         .left = {values.data, 1}, .left_step = values.stride,
                                         .right = tni_columns_from(block, block->scores, column),
                                         .add = true, .carry = carry});
  }
}

void tni_attend(tni_attention_block *block, const tni_keys *keys) {
  if (are_few(block))
    attend_one_by_one(block, keys);
  else
    attend_in_panels(block, keys);
}

static void finish_one_by_one(const tni_attention_block *block, tni_operand output) {
  const tni_attention_form *form = &block->form;
  for (int64_t row = 0; row < block->queries.count; row++) {
    double total =
        form->dtype == TN_FLOAT64 ? ((double *)block->total)[row] : ((float *)block->total)[row];
    tni_rows sums = {block->sums + row * block->value_pitch * block->element_bytes, 0};
    if (total != 0) block->loops->copy(sums, sums, 1, form->value_width, 1 / total);
    tni_store_rows(form, tni_operand_from(output, row, 0), sums, 1, form->value_width);
  }
}

void tni_finish_attending(tni_attention_block *block, tni_operand output, void *peak, void *total) {
  int64_t count = block->queries.count, width = block->form.value_width;
  memcpy(peak, block->peak, (size_t)(count * block->element_bytes));
  memcpy(total, block->total, (size_t)(count * block->element_bytes));
  if (are_few(block)) {
    finish_one_by_one(block, output);
    return;
  }
  for (int64_t column = 0; column < count; column += block->loops->lanes)
    block->loops->divide(tni_columns_from(block, block->sums, column).data, width,
                         tni_columns_from(block, block->total, column).data);
  tni_unpack_columns(block, output, block->sums, width, 1);
}
