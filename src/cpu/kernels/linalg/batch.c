#include "cpu/kernels/linalg/batch.h"

#include <string.h>
#include <tenon/runtime.h>

#include "base/memory.h"
#include "cpu/kernels/linalg/columns.h"
#include "cpu/threads.h"
#include "cpu/walk.h"
#include "tensor/cache.h"

/* In the units of cpu/threads.h: what any matrix costs, however small. */
enum { LEAST_WORK = 256 };

/* A factorisation is many short steps, so threads pay only at this multiple of their usual grain.
 */
enum { STEPS = 32 };

enum { CACHE_LINE = 64 };

void *tni_scratch_take(tni_scratch *scratch, int64_t count, tn_dtype dtype) {
  int slot = scratch->taken++;
  size_t bytes;
  if (__builtin_mul_overflow(count ? count : 1, tni_element_bytes(dtype), &bytes) ||
      slot >= (int)TNI_COUNT_OF(scratch->buffers))
    scratch->exhausted = true;
  if (scratch->exhausted) return NULL;
  if (scratch->bytes[slot] < bytes) {
    tni_cache_give(scratch->buffers[slot], scratch->bytes[slot]);
    scratch->buffers[slot] = tni_cache_take(bytes);
    scratch->bytes[slot] = bytes;
    scratch->exhausted = !scratch->buffers[slot];
  }
  return scratch->buffers[slot];
}

tni_panel tni_scratch_panel(tni_scratch *scratch, int32_t rows, int32_t columns, tn_dtype dtype) {
  int64_t spare = tni_category_of(dtype) == TNI_COMPLEX;
  char *data = tni_scratch_take(scratch, rows * (columns + spare), dtype);
  return (tni_panel){data, dtype, rows, columns, 1, rows};
}

tni_panel tni_scratch_copy(tni_scratch *scratch, const tni_panel *source) {
  tni_panel copy = tni_scratch_panel(scratch, source->rows, source->columns, source->dtype);
  if (copy.data) tni_copy_panel(&copy, source);
  return copy;
}

tni_panel tni_room_for(const tni_panel *result, tni_scratch *scratch) {
  bool by_columns = result->row_stride == 1 && result->column_stride == result->rows;
  if (by_columns && !tni_panel_is_complex(result)) return *result;
  return tni_scratch_panel(scratch, result->rows, result->columns, result->dtype);
}

tni_panel tni_scratch_padded(tni_scratch *scratch, int32_t rows, int32_t columns, tn_dtype dtype) {
  int64_t bytes = tni_element_bytes(dtype), line = CACHE_LINE / bytes;
  int64_t stride = ((rows + line - 1) / line | 1) * line;
  char *data = tni_scratch_take(scratch, stride * ((int64_t)columns + TNI_COLUMN_GROUP), dtype);
  tni_panel panel = {data, dtype, rows, columns, 1, stride};
  if (!data) return panel;
  for (int32_t column = 0; column < columns; column++)
    memset(tni_panel_at(&panel, rows, column), 0, (size_t)((stride - rows) * bytes));
  memset(tni_panel_at(&panel, 0, columns), 0, (size_t)(TNI_COLUMN_GROUP * stride * bytes));
  return panel;
}

typedef struct job {
  const tni_batch *batch;
  tni_walk walk;
  tni_panel panels[TNI_MOST_OPERANDS]; /* of the first matrix */
  int32_t places[TNI_MOST_OPERANDS];   /* for each array of the walk, which operand it is */
  tni_outcome *outcomes;
  double work; /* of one matrix */
} job;

tni_panel tni_panel_of(const tn_tensor *tensor, int32_t axes) {
  int32_t first = tensor->spec.rank - axes;
  tni_panel panel = {tni_data(tensor), tensor->spec.dtype, 1, 1, 1, 1};
  if (axes > 0) {
    panel.rows = (int32_t)tensor->spec.sizes[first];
    panel.row_stride = tensor->strides[first];
  }
  if (axes > 1) {
    panel.columns = (int32_t)tensor->spec.sizes[first + 1];
    panel.column_stride = tensor->strides[first + 1];
  }
  return panel;
}

static void add_operand(job *job, int32_t place, const tn_tensor *tensor, int32_t axes) {
  tni_walk *walk = &job->walk;
  int32_t array = walk->arrays++;
  job->places[array] = place;
  job->panels[place] = tni_panel_of(tensor, axes);
  walk->data[array] = tni_data(tensor);
  for (int32_t axis = 0; axis < walk->rank; axis++) {
    int32_t own = tensor->spec.rank - axes - 1 - axis;
    bool moves = own >= 0 && tensor->spec.sizes[own] > 1 && tensor->numel > 0;
    walk->steps[array][axis] =
        moves ? tensor->strides[own] * tni_element_bytes(tensor->spec.dtype) : 0;
  }
}

static bool is_failure(const tni_batch *batch, tni_outcome outcome) {
  return outcome < 0 || (outcome > 0 && batch->breakdown);
}

/* Stops at the first failure, so that every outcome before the batch's first one is written. */
static void run_range(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  const tni_batch *batch = job->batch;
  tni_scratch scratch = {0};
  tni_panel panels[TNI_MOST_OPERANDS];
  for (int32_t i = 0; i < TNI_MOST_OPERANDS; i++)
    panels[i] = job->panels[i];
  tni_cursor cursor;
  tni_cursor_seek(&cursor, &job->walk, NULL, begin);
  for (int64_t position = begin; position < end; position++) {
    for (int32_t array = 0; array < job->walk.arrays; array++)
      panels[job->places[array]].data = cursor.data[array];
    scratch.taken = 0;
    job->outcomes[position] = batch->task(panels, batch->options, &scratch);
    if (is_failure(batch, job->outcomes[position])) break;
    tni_cursor_advance(&cursor, &job->walk, 1);
  }
  for (int slot = 0; slot < TNI_MOST_BUFFERS; slot++)
    tni_cache_give(scratch.buffers[slot], scratch.bytes[slot]);
}

static tni_phrase matrix_phrase(tn_ints sizes, int64_t position) {
  int64_t index[TN_MAX_RANK];
  for (int32_t axis = sizes.count - 1; axis >= 0; position /= sizes.data[axis--])
    index[axis] = position % sizes.data[axis];
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  tni_text_add(&text, "the matrix");
  if (sizes.count)
    tni_text_add(&text, " at batch position %s",
                 tni_sizes_phrase((tn_ints){index, sizes.count}).text);
  return phrase;
}

static tn_error *explain(const tni_batch *batch, const char *matrix, tni_outcome outcome) {
  if (outcome > 0) return tni_fail(TN_ERROR_MATRIX, "%s %s %d", matrix, batch->breakdown, outcome);
  switch (outcome) {
  case TNI_NO_MEMORY: return tni_out_of_memory();
  case TNI_TOO_LARGE:
    return tni_fail(TN_ERROR_SHAPE, "%s needs a workspace of more than LAPACK's %d elements",
                    matrix, INT32_MAX);
  case TNI_NOT_FINITE: return tni_fail(TN_ERROR_MATRIX, "%s holds a NaN or an infinity", matrix);
  case TNI_NOT_CONVERGED:
    return tni_fail(TN_ERROR_MATRIX, "the iteration for %s did not converge", matrix);
  case TNI_BAD_PIVOTS:
    return tni_fail(TN_ERROR_INDEX, "the pivots of %s must be its rows, counted from 1", matrix);
  default: return tni_fail(TN_ERROR_MATRIX, "LAPACK refused argument %d for %s", -outcome, matrix);
  }
}

static tn_error *run_job(job *job, tn_ints sizes) {
  int64_t count = job->walk.count;
  /* A few large matrices are better served by threads within each. */
  if (count < tn_get_num_threads() && job->work / STEPS > (double)count * TNI_GRAIN)
    run_range(job, 0, count);
  else
    tni_parallel_for(count, job->work < 1e15 ? (int64_t)job->work : (int64_t)1e15, run_range, job);
  for (int64_t position = 0; position < count; position++)
    if (is_failure(job->batch, job->outcomes[position]))
      return explain(job->batch, matrix_phrase(sizes, position).text, job->outcomes[position]);
  return NULL;
}

tn_error *tni_run_batch(const tni_batch *batch) {
  const tni_spec *first = &batch->operands[0].tensor->spec;
  tn_ints sizes = {first->sizes, first->rank - batch->operands[0].axes};
  job job;
  job.batch = batch;
  job.work = LEAST_WORK + batch->products * (double)tni_element_bytes(first->dtype) / 16;
  tni_walk_start(&job.walk, sizes);
  if (job.walk.count == 0) return NULL;
  for (int32_t i = 0; i < TNI_MOST_OPERANDS; i++) {
    job.panels[i] = (tni_panel){0};
    if (batch->operands[i].tensor)
      add_operand(&job, i, batch->operands[i].tensor, batch->operands[i].axes);
  }
  size_t bytes;
  if (__builtin_mul_overflow(job.walk.count, sizeof(tni_outcome), &bytes))
    return tni_out_of_memory();
  job.outcomes = batch->info ? (void *)tni_data(batch->info) : tni_cache_take(bytes);
  if (!job.outcomes) return tni_out_of_memory();
  tn_error *error = run_job(&job, sizes);
  if (!batch->info) tni_cache_give(job.outcomes, bytes);
  return error;
}
