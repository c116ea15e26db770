/* pad and roll. Position `i` of an axis of the result is position `i - before` of the input, and
 * the mode says what lies beyond the input's ends. The result is written once, in the order of
 * memory.
 */
#include "cpu/kernels/borders.h"

#include <string.h>

#include "cpu/cast.h"
#include "cpu/threads.h"
#include "generated/natives.h"
#include "tensor/scalar.h"

typedef struct axis {
  int64_t size;   /* in the result */
  int64_t length; /* in the input */
  int64_t before;
  int64_t step; /* of the input, in bytes */
} axis;

/* The positions of a row from `begin` up to `end`, which come from evenly spaced ones of the input.
 * `from` and `step` are in bytes. */
typedef struct run {
  int64_t begin, end;
  int64_t from, step;
  bool constant;
} run;

/* A row lies along axes[0]. Its cells are single elements, or whole inner axes without a border. */
typedef struct job {
  char *result;
  const char *input;
  tni_border mode;
  tni_element value;
  tni_cast_loop *copy;
  int64_t element_bytes, cell_bytes;
  int32_t rank, run_count;
  axis axes[TN_MAX_RANK + 1];
  run runs[3];
} job;

/* Rows are done in bands that stay in the first cache, so that a narrow border is one strided copy
 * for each column. */
enum { BAND_BYTES = 8192, NARROW_CELLS = 4, LARGEST_CELL_BYTES = 16384 };

/* The position in the input of the result's position `at`, or -1 for the constant. */
static int64_t source_of(const axis *axis, tni_border mode, int64_t at) {
  return tni_border_source(mode, at - axis->before, axis->length);
}

static void copy_cells(const job *job, char *to, const char *from, int64_t step, int64_t count) {
  int64_t cell = job->cell_bytes;
  if (step == cell)
    memcpy(to, from, (size_t)(count * cell));
  else if (cell == job->element_bytes)
    job->copy(to, cell, from, step, count);
  else
    for (int64_t i = 0; i < count; i++)
      memcpy(to + i * cell, from + i * step, (size_t)cell);
}

static void fill_cells(const job *job, char *to, int64_t count) {
  int64_t element = job->element_bytes;
  job->copy(to, element, job->value.bytes, 0, count * (job->cell_bytes / element));
}

/* Writes the cells from `begin` up to `end` of `rows` rows, which follow one another in the input.
 * `to` and `from` are the starts of the first. */
static void copy_band(const job *job, char *to, const char *from, int64_t rows, int64_t begin,
                      int64_t end) {
  int64_t cell = job->cell_bytes;
  int64_t to_step = job->axes[0].size * cell;
  for (const run *run = job->runs; run < job->runs + job->run_count; run++) {
    int64_t first = begin > run->begin ? begin : run->begin;
    int64_t count = (end < run->end ? end : run->end) - first;
    if (count <= 0) continue;
    char *target = to + first * cell;
    const char *source =
        run->constant ? job->value.bytes : from + run->from + (first - run->begin) * run->step;
    int64_t from_step = run->constant ? 0 : job->axes[1].step;
    if (count <= NARROW_CELLS && rows > count && cell == job->element_bytes)
      for (int64_t i = 0; i < count; i++)
        job->copy(target + i * cell, to_step, source + i * run->step, from_step, rows);
    else if (run->constant)
      for (int64_t row = 0; row < rows; row++)
        fill_cells(job, target + row * to_step, count);
    else
      for (int64_t row = 0; row < rows; row++)
        copy_cells(job, target + row * to_step, source + row * from_step, run->step, count);
  }
}

/* Finds the input's row for the result's row `row`, or NULL if it is all the constant. Lowers
 * `rows` to the number from there on that follow one another in the input. */
static const char *locate(const job *job, int64_t row, int64_t *rows) {
  const char *from = job->input;
  for (int32_t d = 1; d < job->rank; d++) {
    const axis *axis = &job->axes[d];
    int64_t at = row % axis->size;
    row /= axis->size;
    int64_t position = source_of(axis, job->mode, at);
    if (d == 1) {
      bool mirrored = job->mode != TNI_CIRCULAR && position != at - axis->before;
      int64_t following = position < 0 || mirrored ? 1 : axis->length - position;
      if (following > axis->size - at) following = axis->size - at;
      if (following < *rows) *rows = following;
    }
    if (position < 0) return NULL;
    from += position * axis->step;
  }
  return from;
}

static void copy_range(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  int64_t width = job->axes[0].size;
  int64_t band = BAND_BYTES / (width * job->cell_bytes);
  while (begin < end) {
    int64_t row = begin / width;
    int64_t first = begin % width;
    int64_t last = end - row * width < width ? end - row * width : width;
    int64_t rows = first > 0 ? 0 : (end - begin) / width;
    if (rows > band) rows = band;
    if (rows == 0) rows = 1;
    const char *from = locate(job, row, &rows);
    char *to = job->result + row * width * job->cell_bytes;
    if (from)
      copy_band(job, to, from, rows, first, last);
    else
      fill_cells(job, to + first * job->cell_bytes, rows * (last - first));
    begin += rows * (last - first);
  }
}

static bool is_plain(const axis *axis) {
  return axis->before == 0 && axis->size == axis->length;
}

/* Lists the axes from the result's innermost outwards, merging neighbours without a border. */
static void list_axes(job *job, const tn_tensor *result, const tn_tensor *input,
                      const int64_t *before) {
  int32_t order[TN_MAX_RANK];
  for (int32_t d = 0; d < result->spec.rank; d++) {
    int32_t place = d;
    for (; place > 0 && result->strides[order[place - 1]] >= result->strides[d]; place--)
      order[place] = order[place - 1];
    order[place] = d;
  }
  job->axes[job->rank++] = (axis){1, 1, 0, job->element_bytes};
  for (int32_t i = 0; i < result->spec.rank; i++) {
    int32_t d = order[i];
    int64_t length = input->spec.sizes[d];
    axis next = {result->spec.sizes[d], length, before[d],
                 length > 1 ? input->strides[d] * job->element_bytes : 0};
    axis *last = &job->axes[job->rank - 1];
    if (is_plain(&next) && length == 1) continue;
    if (is_plain(&next) && is_plain(last) && next.step == last->step * last->size)
      last->size = last->length *= length;
    else
      job->axes[job->rank++] = next;
  }
}

/* The first axis listed is dense and has no border, so unless it is long, it becomes the cell. */
static void choose_cell(job *job) {
  int64_t bytes = job->axes[0].size * job->element_bytes;
  job->cell_bytes = job->element_bytes;
  if (job->rank == 1 || bytes > LARGEST_CELL_BYTES) return;
  job->cell_bytes = bytes;
  memmove(job->axes, job->axes + 1, (size_t)--job->rank * sizeof *job->axes);
}

static void add_run(job *job, int64_t begin, int64_t end, int64_t direction) {
  const axis *row = &job->axes[0];
  if (begin < 0) begin = 0;
  if (end > row->size) end = row->size;
  if (begin >= end) return;
  int64_t position = source_of(row, job->mode, begin);
  job->runs[job->run_count++] =
      (run){begin, end, position * row->step, direction * row->step, position < 0};
}

static void copy_with_borders(tn_tensor *result, const tn_tensor *input, const int64_t *before,
                              tni_border mode, tn_value value) {
  if (result->numel == 0) return;
  tn_dtype dtype = result->spec.dtype;
  job job = {.result = tni_data(result),
             .mode = mode,
             .copy = tni_cast_between(dtype, dtype),
             .element_bytes = tni_element_bytes(dtype)};
  tni_store_scalar(&job.value, dtype, value);
  if (input->numel == 0) {
    job.copy(job.result, job.element_bytes, job.value.bytes, 0, result->numel);
    return;
  }
  job.input = tni_data(input);
  list_axes(&job, result, input, before);
  choose_cell(&job);
  const axis *row = &job.axes[0];
  int64_t outwards = mode == TNI_CIRCULAR ? 1 : mode == TNI_REFLECT ? -1 : 0;
  /* The middle goes first, since it brings the rows into the cache the fastest. */
  add_run(&job, row->before, row->before + row->length, 1);
  add_run(&job, 0, row->before, outwards);
  add_run(&job, row->before + row->length, row->size, outwards);
  int64_t cell = job.cell_bytes / job.element_bytes;
  tni_parallel_for(result->numel / cell, cell, copy_range, &job);
}

/* Outside constant mode, the table has checked that no border needs more than the input has. */
tn_error *tni_cpu_bordered(tn_tensor *const *results, const tn_tensor *input, tn_ints before,
                           const char *mode_name, tn_value value) {
  copy_with_borders(results[0], input, before.data, tni_border_named(mode_name), value);
  return NULL;
}
