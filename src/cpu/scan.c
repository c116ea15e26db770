/* Scans. Each line is combined in order by one thread. */
#include <string.h>

#include "cpu/feed.h"
#include "cpu/formulas.h"
#include "cpu/interpreter/interpreter.h"
#include "cpu/kernels/lines.h"
#include "cpu/plain_folds.h"
#include "cpu/threads.h"

enum {
  BLOCK = 256,
  SHORT_LINE = 64,
  NARROW = 8,
  GATHERED_LINES = 64,
  TILE = 1024,
  CHEAP_COMBINE = 4
};

enum { OUTPUT, INPUT };

/* The arrays of both walks are the output and the input. */
typedef struct job {
  tni_walk lines, line;
  tn_dtype dtype;
  int64_t lanes;
  int64_t widest; /* how many lines may advance together */
  tni_runner combine;
  tni_sweeper sweeper;
  _Alignas(64) char init[128];
  tni_plain_scan *plain; /* or NULL */
  tn_dtype plain_dtype;  /* of the elements that it takes */
  bool side_by_side;
  tni_range_task *task; /* whose items are lines */
  int64_t strips;       /* into which threads may cut a row of lines */
} job;

/* Some lines of one array, as a matrix whose rows are what a plain scan wants to be contiguous. */
typedef struct matrix {
  char *data;
  int64_t row_step, column_step;
  tn_dtype dtype;
  bool is_direct; /* it needs no buffer */
} matrix;

static matrix matrix_at(const job *job, const tni_cursor *start, int array) {
  int64_t along = job->line.steps[array][0], across = job->lines.steps[array][0];
  matrix lines = {start->data[array], job->side_by_side ? along : across,
                  job->side_by_side ? across : along, job->line.dtypes[array], false};
  lines.is_direct =
      lines.dtype == job->plain_dtype && lines.column_step == tni_element_bytes(lines.dtype);
  return lines;
}

static tni_plain_rows rows_from(matrix lines, int64_t row, int64_t column) {
  return (tni_plain_rows){lines.data + row * lines.row_step + column * lines.column_step,
                          lines.row_step};
}

/* At most TILE elements, from `row` and `column` on, unless both matrices are direct. */
static void scan_tile(const job *job, double *totals, const matrix *arrays, int64_t row,
                      int64_t column, int64_t count, int64_t width) {
  _Alignas(64) double room[TILE];
  matrix output = arrays[OUTPUT], input = arrays[INPUT];
  int64_t bytes = tni_element_bytes(job->plain_dtype);
  tni_plain_rows to = rows_from(output, row, column), from = rows_from(input, row, column);
  tni_plain_rows buffer = {(char *)room, width * bytes};
  for (int64_t i = 0; !input.is_direct && i < count; i++)
    tni_cast_between(job->plain_dtype, input.dtype)(
        buffer.data + i * buffer.step, bytes, from.data + i * from.step, input.column_step, width);
  job->plain(totals, output.is_direct ? to : buffer, input.is_direct ? from : buffer, count, width);
  for (int64_t i = 0; !output.is_direct && i < count; i++)
    tni_cast_between(output.dtype, job->plain_dtype)(to.data + i * to.step, output.column_step,
                                                     buffer.data + i * buffer.step, bytes, width);
}

static void scan_matrix(const job *job, double *totals, const tni_cursor *start, int64_t lines) {
  matrix arrays[] = {matrix_at(job, start, OUTPUT), matrix_at(job, start, INPUT)};
  int64_t rows = job->side_by_side ? job->line.count : lines;
  int64_t columns = job->side_by_side ? lines : job->line.count;
  int64_t height = rows, width = columns;
  if (!arrays[OUTPUT].is_direct || !arrays[INPUT].is_direct) {
    height = job->side_by_side ? TILE / columns : TNI_SCANNED_ROWS;
    width = TILE / height;
  }
  for (int64_t row = 0; row < rows; row += height)
    for (int64_t column = 0; column < columns; column += width)
      scan_tile(job, totals + (job->side_by_side ? column : row), arrays, row, column,
                tni_part_size(rows, row, height), tni_part_size(columns, column, width));
}

static void scan_plainly(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  _Alignas(64) double totals[TILE];
  tni_cursor start;
  tni_cursor_seek(&start, &job->lines, NULL, begin);
  for (int64_t lines; begin < end; begin += lines) {
    lines = tni_part_size(end, begin, TILE);
    lines = tni_part_size(tni_cursor_row_left(&start, &job->lines), 0, lines);
    for (int64_t line = 0; line < lines; line++)
      memcpy(&totals[line], job->init, sizeof *totals);
    scan_matrix(job, totals, &start, lines);
    tni_cursor_advance(&start, &job->lines, lines);
  }
}

static bool is_direct(const job *job, int array) {
  return job->line.dtypes[array] == job->dtype &&
         job->line.steps[array][0] == tni_element_bytes(job->dtype);
}

static void scan_along_rows(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  tni_element elements[BLOCK], totals[1 + BLOCK];
  int64_t bytes = tni_element_bytes(job->dtype);
  char *block = totals[1].bytes;
  const tni_walk *line = &job->line;
  tni_cast_loop *load = tni_cast_between(job->dtype, line->dtypes[INPUT]);
  tni_cast_loop *store = tni_cast_between(line->dtypes[OUTPUT], job->dtype);
  bool reads_in_place = is_direct(job, INPUT);
  /* A sweep carries on from the element before its output, so the first needs the buffer. */
  bool writes_in_place = is_direct(job, OUTPUT) && line->count > SHORT_LINE;
  tni_cursor start;
  tni_cursor_seek(&start, &job->lines, NULL, begin);
  for (int64_t item = begin; item < end; item++, tni_cursor_advance(&start, &job->lines, 1)) {
    memcpy(block - bytes, job->init, (size_t)bytes);
    for (int64_t at = 0, count; at < line->count; at += count) {
      count = writes_in_place && !at ? 1 : tni_part_size(line->count, at, BLOCK);
      char *from = start.data[INPUT] + at * line->steps[INPUT][0];
      char *to = start.data[OUTPUT] + at * line->steps[OUTPUT][0];
      bool buffers = !writes_in_place || !at;
      if (!reads_in_place) load((char *)elements, bytes, from, line->steps[INPUT][0], count);
      tni_run_sweep(&job->sweeper, buffers ? block : to, reads_in_place ? from : (char *)elements,
                    count);
      if (!buffers) continue;
      store(to, line->steps[OUTPUT][0], block, bytes, count);
      memcpy(block - bytes, block + (count - 1) * bytes, (size_t)bytes);
    }
  }
}

/* Neighbouring lines advance together, a vector at a time. */
static void scan_across_rows(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  tni_feed feed;
  tni_feed_start(&feed,
                 &(tni_feed_plan){&job->lines, 1, job->dtype, job->dtype, .lanes = job->lanes});
  for (int64_t count; begin < end; begin += count) {
    tni_feed_seek(&feed, NULL, begin);
    count = tni_feed_extent(&feed, end - begin < job->widest ? end - begin : job->widest);
    tni_cursor row;
    tni_cursor_seek(&row, &job->line, NULL, 0);
    char *previous = (char *)job->init;
    for (int64_t at = 0; at < job->line.count; at++, tni_cursor_advance(&row, &job->line, 1)) {
      tni_feed_seek(&feed, row.data, begin);
      int64_t padded = tni_feed_load(&feed, count);
      tni_run_loop(&job->combine, (char *[]){feed.data[0], previous, feed.data[1]}, at == 0,
                   padded);
      tni_feed_store(&feed, count);
      previous = feed.data[0];
    }
  }
}

static int64_t first_line_of(const job *job, int64_t strip) {
  int64_t width = job->lines.sizes[0];
  return strip / job->strips * width + strip % job->strips * (width / job->strips);
}

static void scan_strips(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  job->task(context, first_line_of(job, begin), first_line_of(job, end));
}

static void plan_walks(job *job, const tni_fold *fold, const tn_tensor *input, tn_tensor *output) {
  tni_walk *lines = &job->lines;
  tni_walk_start(lines, tni_spec_sizes(&output->spec));
  tni_walk_add(lines, output, NULL);
  tni_walk_add(lines, input, NULL);
  int32_t inner = fold->axes ? output->spec.rank - 1 - __builtin_ctz(fold->axes) : 0;
  tni_walk_split(lines, 1u << inner, &job->line);
  tni_walk_merge(lines);
  job->side_by_side = inner > 0 && lines->sizes[0] >= NARROW &&
                      lines->steps[OUTPUT][0] < job->line.steps[OUTPUT][0];
  bool is_cheap = fold->form->combine_kernel->cost <= CHEAP_COMBINE;
  job->strips = lines->sizes[0];
  if (job->side_by_side && is_cheap)
    job->strips = tni_strips_across(lines->sizes[0] * lines->steps[OUTPUT][0]);
}

static void scan(const tni_fold *fold, const tn_tensor *input, tn_tensor *output) {
  tni_compute stored = tni_compute_type(fold->map.produced), type = tni_scan_type(stored);
  job job = {.dtype = tni_compute_dtype(type),
             .lanes = tni_lanes(type),
             .combine = tni_runner_of(fold->form->combine_kernel, type),
             .sweeper = tni_sweeper_of(fold->form, type),
             .plain_dtype = tni_compute_dtype(stored)};
  for (int64_t lane = 0; lane < job.lanes; lane++)
    tni_store_scalar(job.init + lane * tni_element_bytes(job.dtype), job.dtype, fold->init);
  plan_walks(&job, fold, input, output);
  tni_plain_folds plain = tni_plain_folds_of(fold->form, false, job.plain_dtype, stored);
  job.plain = job.side_by_side ? plain.scan_columns : plain.scan_rows;
  /* Interpreting one element at a time costs more than gathering lines that lie apart. A scan that
   * was compiled ahead of time goes the same way, so that it gives the same bits. */
  bool gathers =
      fold->form->combine_kernel->scripts && !tni_interpreted_sweeper(fold->form, type).sweep;
  bool across = job.side_by_side || (gathers && job.lines.count >= NARROW);
  job.widest = job.side_by_side ? job.lines.count : GATHERED_LINES;
  job.task = job.plain ? scan_plainly : across ? scan_across_rows : scan_along_rows;
  int64_t strips = job.lines.count / job.lines.sizes[0] * job.strips;
  tni_parallel_for(strips, (job.plain ? 2 : 4) * (output->numel / strips), scan_strips, &job);
}

tn_error *tni_run_scan(const tni_fold *fold, tn_tensor *output) {
  if (output->numel == 0) return NULL;
  if (!fold->map.kernel) {
    scan(fold, fold->map.operands[0].tensor, output);
    return NULL;
  }
  tni_spec spec = fold->input;
  spec.dtype = fold->map.produced;
  tn_tensor *mapped;
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &spec, NULL, &mapped));
  tn_error *error = tni_run_pointwise(&fold->map, &mapped);
  if (!error) scan(fold, mapped, output);
  tn_release(mapped);
  return error;
}
