#include "cpu/kernels/indexing/row_source.h"

#include "cpu/cast.h"
#include "cpu/kernels/lines.h"

static const char *start_of(const tni_row_source *source, int64_t row, int64_t column) {
  return source->data + row * source->row_step + column * source->column_step;
}

/* Asks for a row that will be read soon, perhaps for the next bag. */
static void prefetch_later_row(const tni_row_source *source, int64_t position, tni_patch patch) {
  enum { AHEAD = 16, LINE = 64, MOST_BYTES = 4 * LINE };
  if (position + AHEAD >= source->pick_count) return;
  const char *row = start_of(source, source->picks[position + AHEAD], patch.column);
  for (int64_t at = 0; at < patch.width * source->column_step && at < MOST_BYTES; at += LINE)
    __builtin_prefetch(row + at);
}

void tni_read_batch(const tni_row_source *source, tni_patch patch, tni_batch *batch) {
  int64_t bytes = tni_element_bytes(source->working);
  bool is_ready = source->dtype == source->working && source->column_step == bytes;
  tni_cast_loop *cast = is_ready ? NULL : tni_cast_between(source->working, source->dtype);
  int64_t count = 0;
  for (int64_t position = patch.begin; position < patch.end; position++) {
    int64_t row = position;
    if (source->picks) {
      prefetch_later_row(source, position, patch);
      row = source->picks[position];
    }
    if (row == source->skipped) continue;
    const char *elements = start_of(source, row, patch.column);
    if (cast)
      cast((char *)batch->converted[count], bytes, elements, source->column_step, patch.width);
    batch->rows[count] = cast ? (const void *)batch->converted[count] : elements;
    batch->labels[count] = row;
    batch->scales[count++] = tni_scale_at(source, position);
  }
  batch->count = count;
}

void tni_fold_patch(const tni_row_source *source, tni_patch patch, tni_fold fold, void *to,
                    tni_batch *room) {
  const tni_row_math *math = tni_row_math_for(source->working);
  int64_t batches = tni_parts_covering(patch.end - patch.begin, TNI_BATCH_ROWS);
  if (batches <= 1) {
    tni_read_batch(source, patch, room);
    math->fold_rows(fold, to, room->rows, source->scales ? room->scales : NULL, room->count,
                    patch.width);
    return;
  }
  tni_patch first = patch;
  tni_patch second = patch;
  first.end = second.begin = patch.begin + batches / 2 * TNI_BATCH_ROWS;
  double other[TNI_BLOCK_BYTES / sizeof(double)];
  tni_fold_patch(source, first, fold, to, room);
  tni_fold_patch(source, second, fold, other, room);
  math->fold_rows(fold, to, (const void *[]){to, other}, NULL, 2, patch.width);
}
