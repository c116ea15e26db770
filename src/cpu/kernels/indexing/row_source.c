#include "cpu/kernels/indexing/row_source.h"

#include "cpu/cast.h"
#include "cpu/kernels/lines.h"

static const char *start_of(const tni_row_source *source, int64_t row, int64_t column) {
  return source->data + row * source->row_step + column * source->column_step;
}

static void prefetch_row(const tni_row_source *source, const char *row, int64_t width) {
  enum { LINE = 64 };
  if (source->column_step != tni_element_bytes(source->dtype)) return;
  for (int64_t at = 0; at < width * source->column_step; at += LINE)
    __builtin_prefetch(row + at);
}

static bool has_aligned_bfloat16_pairs(const tni_row_source *source, tni_patch patch) {
  return source->dtype == TN_BFLOAT16 && source->column_step == 2 && patch.width % 2 == 0 &&
         (uintptr_t)source->data % 4 == 0 && source->row_step % 4 == 0;
}

const tni_batch *tni_read_batch(const tni_row_source *source, tni_patch patch, bool for_sum,
                                tni_room *room) {
  tni_batch *batch = &room->batch;
  batch->width = patch.width;
  batch->is_scaled = source->scales != NULL;
  batch->is_bfloat16 = for_sum && has_aligned_bfloat16_pairs(source, patch);
  int64_t bytes = tni_element_bytes(source->working);
  bool is_ready =
      batch->is_bfloat16 || (source->dtype == source->working && source->column_step == bytes);
  tni_cast_loop *cast = is_ready ? NULL : tni_cast_between(source->working, source->dtype);
  int64_t count = 0;
  for (int64_t position = patch.begin; position < patch.end; position++) {
    int64_t row = source->picks ? source->picks[position] : position;
    if (row == source->skipped) continue;
    int64_t later =
        position + TNI_BATCH_ROWS < source->length ? position + TNI_BATCH_ROWS : position;
    batch->rows[count] = start_of(source, row, patch.column);
    batch->later_rows[count] =
        start_of(source, source->picks ? source->picks[later] : later, patch.column);
    if (cast) {
      char *converted = (char *)room->converted[count];
      prefetch_row(source, batch->later_rows[count], patch.width);
      cast(converted, bytes, batch->rows[count], source->column_step, patch.width);
      batch->rows[count] = batch->later_rows[count] = converted;
    }
    if (source->scales && source->working == TN_FLOAT64)
      batch->scales.f64[count] = ((const double *)source->scales)[position];
    else if (source->scales)
      batch->scales.f32[count] = ((const float *)source->scales)[position];
    batch->labels[count++] = row;
  }
  batch->count = count;
  return batch;
}

void tni_fold_patch(const tni_row_source *source, tni_patch patch, tni_fold fold, void *to,
                    tni_room *room) {
  const tni_row_math *math = tni_row_math_for(source->working);
  int64_t batches = tni_parts_covering(patch.end - patch.begin, TNI_BATCH_ROWS);
  if (batches <= 1) {
    math->fold_rows(fold, to, tni_read_batch(source, patch, fold == TNI_FOLD_SUM, room));
    return;
  }
  tni_patch first = patch;
  tni_patch second = patch;
  first.end = second.begin = patch.begin + batches / 2 * TNI_BATCH_ROWS;
  double other[TNI_BLOCK_BYTES / sizeof(double)];
  tni_fold_patch(source, first, fold, to, room);
  tni_fold_patch(source, second, fold, other, room);
  tni_batch *halves = &room->batch;
  halves->count = 2;
  halves->is_scaled = halves->is_bfloat16 = false;
  halves->rows[0] = halves->later_rows[0] = to;
  halves->rows[1] = halves->later_rows[1] = (const char *)other;
  math->fold_rows(fold, to, halves);
}
