#include "cpu/kernels/attention/panels.h"

#include <string.h>

#include "cpu/cast.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/philox.h"
#include "tensor/cache.h"

void tni_draw_dropped(uint8_t *flags, const tni_attention_dropout *dropout, int64_t head,
                      int64_t strip, int64_t first_key, int64_t count) {
  enum { KEYS = TNI_RANDOM_CHUNK / TNI_QUERY_STRIP, BLOCKS_PER_KEY = TNI_QUERY_STRIP / 4 };
  const tni_random_loops *random = TNI_FOR_ISA(tni_random_loops);
  double limit = dropout->probability * 0x1p32;
  tni_random_chunk chunk;
  for (int64_t done = 0; done < count; done += KEYS) {
    int64_t keys = tni_part_size(count, done, KEYS);
    uint64_t row = (uint64_t)strip * (uint64_t)dropout->keys + (uint64_t)(first_key + done);
    /* An even number of keys makes whole runs. */
    random->blocks(chunk.words, (keys + keys % 2) * BLOCKS_PER_KEY, dropout->seed,
                   row * BLOCKS_PER_KEY, (uint64_t)head);
    random->below(&chunk, keys * TNI_QUERY_STRIP, limit < 0x1p32 ? (uint32_t)limit : UINT32_MAX);
    memcpy(flags + done * TNI_QUERY_STRIP, chunk.flags, (size_t)keys * TNI_QUERY_STRIP);
  }
}

/* Memory. */

const tni_attention_loops *tni_attention_loops_for(const tni_attention_form *form) {
  return form->dtype == TN_FLOAT64 ? TNI_FOR_ISA(tni_attention_loops_f64)
                                   : TNI_FOR_ISA(tni_attention_loops_f32);
}

int64_t tni_padded_width(const tni_attention_form *form, int64_t width) {
  int64_t lanes = tni_attention_loops_for(form)->lanes;
  return tni_parts_covering(width, lanes) * lanes;
}

static char *carve(tni_attention_block *block, int64_t elements) {
  char *start = block->memory ? block->memory + block->bytes : NULL;
  block->bytes += (size_t)(elements * block->element_bytes);
  return start;
}

/* Without memory, this only counts the bytes. */
static void lay_out(tni_attention_block *block, bool backward) {
  int64_t pitch = block->pitch, value_pitch = block->value_pitch;
  block->bytes = 0;
  block->scaled = carve(block, pitch * TNI_QUERY_PITCH);
  block->sums = carve(block, (backward ? pitch : value_pitch) * TNI_QUERY_PITCH);
  block->scores = carve(block, TNI_KEY_BLOCK * TNI_QUERY_PITCH);
  block->peak = carve(block, TNI_QUERY_BLOCK);
  block->total = carve(block, TNI_QUERY_BLOCK);
  block->key_rows = carve(block, TNI_KEY_BLOCK * pitch);
  block->value_rows = carve(block, TNI_KEY_BLOCK * value_pitch);
  block->bias_rows = carve(block, TNI_QUERY_STRIP * TNI_KEY_BLOCK);
  block->spare_rows = carve(block, TNI_QUERY_BLOCK * (pitch > value_pitch ? pitch : value_pitch));
  block->dropped = (uint8_t *)carve(block, TNI_KEY_BLOCK * TNI_QUERY_STRIP / block->element_bytes);
  if (!backward) return;
  block->upstream = carve(block, value_pitch * TNI_QUERY_PITCH);
  block->slopes = carve(block, TNI_KEY_BLOCK * TNI_QUERY_PITCH);
  block->expected = carve(block, TNI_QUERY_BLOCK);
  block->query_rows = carve(block, TNI_QUERY_BLOCK * pitch);
  block->upstream_rows = carve(block, TNI_QUERY_BLOCK * value_pitch);
}

bool tni_attention_block_open(tni_attention_block *block, const tni_attention_form *form,
                              bool backward) {
  *block = (tni_attention_block){.form = *form,
                                 .loops = tni_attention_loops_for(form),
                                 .element_bytes = tni_element_bytes(form->dtype)};
  /* An expanded tensor can be wider than any memory. */
  if (form->width > INT32_MAX || form->value_width > INT32_MAX) return false;
  /* The gap spreads a column over the sets of the cache. */
  block->pitch = tni_padded_width(form, form->width) + 16;
  block->value_pitch = tni_padded_width(form, form->value_width) + 16;
  lay_out(block, backward);
  block->memory = tni_cache_take(block->bytes);
  lay_out(block, backward);
  return block->memory;
}

void tni_attention_block_close(tni_attention_block *block) {
  tni_cache_give(block->memory, block->bytes);
}

/* Loading and storing. */

void tni_cast_rows(tni_operand to, tni_operand from, int64_t rows, int64_t columns) {
  tni_cast_loop *cast = tni_cast_between(to.dtype, from.dtype);
  int64_t to_bytes = tni_element_bytes(to.dtype), from_bytes = tni_element_bytes(from.dtype);
  for (int64_t row = 0; row < rows; row++)
    cast(to.data + row * to.row_stride * to_bytes, to.column_stride * to_bytes,
         from.data + row * from.row_stride * from_bytes, from.column_stride * from_bytes, columns);
}

void tni_store_rows(const tni_attention_form *form, tni_operand to, tni_rows from, int64_t rows,
                    int64_t columns) {
  tni_cast_rows(to, (tni_operand){from.data, form->dtype, from.stride, 1}, rows, columns);
}

static bool is_usable(const tni_attention_block *block, tni_operand operand) {
  return operand.dtype == block->form.dtype && operand.column_stride == 1;
}

tni_rows tni_load_rows(const tni_attention_block *block, tni_operand from, int64_t rows,
                       int64_t columns, tni_rows room) {
  if (is_usable(block, from)) return (tni_rows){from.data, from.row_stride};
  if (from.row_stride == 0) room.stride = 0;
  tni_cast_rows((tni_operand){room.data, block->form.dtype, room.stride, 1}, from,
                room.stride ? rows : 1, columns);
  return room;
}

tni_rows tni_load_shared_rows(const tni_attention_block *block, tni_operand from, int64_t rows,
                              int64_t columns, tni_rows room) {
  tni_rows loaded = tni_load_rows(block, from, rows, columns, room);
  /* Rows that lie far apart compete for a few sets of the cache. */
  if (loaded.stride <= room.stride || block->queries.count <= block->loops->lanes) return loaded;
  block->loops->copy(room, loaded, rows, columns, 1);
  return room;
}

/* Zeros the panel of `array` from `column`, so that lanes without a query hold ordinary numbers. */
static void clear_panel(const tni_attention_block *block, char *array, int64_t column,
                        int64_t rows) {
  static const double zeros[TNI_QUERY_STRIP];
  block->loops->copy(tni_columns_from(block, array, column), (tni_rows){(char *)zeros, 0}, rows,
                     block->loops->lanes, 1);
}

void tni_pack_columns(const tni_attention_block *block, char *array, tni_rows from, int64_t width,
                      double factor) {
  int64_t count = block->queries.count, rest = count % block->loops->lanes;
  if (rest) clear_panel(block, array, count - rest, width);
  block->loops->transpose(tni_columns_from(block, array, 0), from, count, width, factor);
}

void tni_unpack_columns(const tni_attention_block *block, tni_operand to, char *array,
                        int64_t width, double factor) {
  int64_t count = block->queries.count;
  bool direct = is_usable(block, to);
  tni_rows rows = {direct ? to.data : block->spare_rows, direct ? to.row_stride : width};
  block->loops->transpose(rows, tni_columns_from(block, array, 0), width, count, factor);
  if (!direct) tni_store_rows(&block->form, to, rows, count, width);
}

/* Scores. */

int64_t tni_keys_in_sight(const tni_attention_block *block, const tni_keys *keys, int64_t column) {
  int64_t count = block->queries.position + column + 1 - keys->position;
  return !block->form.causal || count > keys->count ? keys->count : count < 0 ? 0 : count;
}

tni_rows tni_load_bias(const tni_attention_block *block, const tni_keys *keys, int64_t first,
                       int64_t rows, int64_t count) {
  tni_operand mask = tni_operand_from(keys->mask, first, 0);
  tni_rows room = {block->bias_rows, mask.row_stride ? TNI_KEY_BLOCK : 0};
  if (mask.dtype != TN_BOOL) return tni_load_rows(block, mask, rows, count, room);
  bool in_place = mask.column_stride == 1 && count % block->loops->lanes == 0;
  uint8_t gathered[TNI_KEY_BLOCK] = {0};
  for (int64_t row = 0; row < (room.stride ? rows : 1); row++) {
    const uint8_t *flags = (uint8_t *)mask.data + row * mask.row_stride;
    for (int64_t key = 0; !in_place && key < count; key++)
      gathered[key] = flags[key * mask.column_stride];
    block->loops->bias_of_flags(room.data + row * room.stride * block->element_bytes,
                                in_place ? flags : gathered, count);
  }
  return room;
}

/* Starts the scores as the bias, unless that hides them all. */
static bool place_bias(const tni_attention_block *block, const tni_keys *keys, int64_t column,
                       int64_t queries, int64_t count) {
  tni_rows bias = tni_load_bias(block, keys, column, queries, count);
  if (block->loops->hides_all(bias, bias.stride ? queries : 1, count)) return false;
  if (queries < block->loops->lanes) clear_panel(block, block->scores, column, count);
  block->loops->transpose(tni_columns_from(block, block->scores, column), bias, queries, count, 1);
  return true;
}

static const uint8_t *find_dropped(tni_attention_block *block, const tni_keys *keys,
                                   int64_t column) {
  int64_t strip = (block->queries.position + column) / TNI_QUERY_STRIP;
  if (strip != block->dropped_strip)
    tni_draw_dropped(block->dropped, &block->form.dropout, block->queries.head, strip,
                     keys->position, tni_keys_in_sight(block, keys, column + TNI_QUERY_STRIP - 1));
  block->dropped_strip = strip;
  return block->dropped + column % TNI_QUERY_STRIP;
}

tni_score_panel tni_score(tni_attention_block *block, const tni_keys *keys, int64_t column,
                          tni_rows *key_rows) {
  const tni_attention_form *form = &block->form;
  int64_t queries = tni_part_size(block->queries.count, column, block->loops->lanes);
  int64_t count = tni_keys_in_sight(block, keys, column + queries - 1);
  if (!count || (keys->mask.data && !place_bias(block, keys, column, queries, count)))
    return (tni_score_panel){0};
  if (!key_rows->data) {
    *key_rows = tni_load_shared_rows(block, keys->rows, keys->count, form->width,
                                     (tni_rows){block->key_rows, block->pitch});
    block->dropped_strip = -1;
  }
  tni_rows scores = tni_columns_from(block, block->scores, column);
  block->loops->multiply(&(tni_block_product){count, queries, form->width, scores, *key_rows,
                                              tni_columns_from(block, block->scaled, column),
                                              .left_step = 1, .add = keys->mask.data});
  double dropping = form->dropout.probability;
  return (tni_score_panel){
      .scores = scores.data,
      .keys = count,
      .diagonal = form->causal ? block->queries.position + column - keys->position : count,
      .dropped = dropping > 0 ? find_dropped(block, keys, column) : NULL,
      .boost = dropping < 1 ? 1 / (1 - dropping) : 0,
      .peak = tni_columns_from(block, block->peak, column).data,
      .total = tni_columns_from(block, block->total, column).data};
}
