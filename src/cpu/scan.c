/* Scans. Each line is combined in order by one thread. */
#include <string.h>

#include "cpu/feed.h"
#include "cpu/formulas.h"
#include "cpu/interpreter/interpreter.h"
#include "cpu/threads.h"

enum { BLOCK = 256, NARROW = 8, GATHERED_LINES = 64 };

/* The arrays of both walks are the output and the input. */
typedef struct job {
  tni_walk lines, line;
  tn_dtype dtype;
  int64_t lanes;
  int64_t widest; /* how many lines may advance together */
  tni_runner combine;
  tni_sweeper sweeper;
  _Alignas(64) char init[128];
} job;

static void scan_along_rows(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  tni_element elements[BLOCK], totals[1 + BLOCK];
  int64_t bytes = tni_element_bytes(job->dtype);
  char *block = totals[1].bytes;
  const tni_walk *line = &job->line;
  tni_cast_loop *load = tni_cast_between(job->dtype, line->dtypes[1]);
  tni_cast_loop *store = tni_cast_between(line->dtypes[0], job->dtype);
  tni_cursor start;
  tni_cursor_seek(&start, &job->lines, NULL, begin);
  for (int64_t item = begin; item < end; item++, tni_cursor_advance(&start, &job->lines, 1)) {
    memcpy(block - bytes, job->init, (size_t)bytes);
    for (int64_t at = 0; at < line->count; at += BLOCK) {
      int64_t count = line->count - at < BLOCK ? line->count - at : BLOCK;
      load((char *)elements, bytes, start.data[1] + at * line->steps[1][0], line->steps[1][0],
           count);
      tni_run_sweep(&job->sweeper, block, (char *)elements, count);
      store(start.data[0] + at * line->steps[0][0], line->steps[0][0], block, bytes, count);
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

static void scan(const tni_fold *fold, const tn_tensor *input, tn_tensor *output) {
  tni_compute type = tni_scan_type(tni_compute_type(fold->map.produced));
  job job = {.dtype = tni_compute_dtype(type),
             .lanes = tni_lanes(type),
             .combine = tni_runner_of(fold->form->combine_kernel, type),
             .sweeper = tni_sweeper_of(fold->form, type)};
  for (int64_t lane = 0; lane < job.lanes; lane++)
    tni_store_scalar(job.init + lane * tni_element_bytes(job.dtype), job.dtype, fold->init);
  tni_walk_start(&job.lines, tni_spec_sizes(&output->spec));
  tni_walk_add(&job.lines, output, NULL);
  tni_walk_add(&job.lines, input, NULL);
  int32_t inner = fold->axes ? output->spec.rank - 1 - __builtin_ctz(fold->axes) : 0;
  tni_walk_split(&job.lines, 1u << inner, &job.line);
  tni_walk_merge(&job.lines);
  bool side_by_side =
      inner > 0 && job.lines.sizes[0] >= NARROW && job.lines.steps[0][0] < job.line.steps[0][0];
  /* Interpreting one element at a time costs more than gathering lines that lie apart. A scan that
   * was compiled ahead of time goes the same way, so that it gives the same bits. */
  bool gathers =
      fold->form->combine_kernel->scripts && !tni_interpreted_sweeper(fold->form, type).sweep;
  bool across = side_by_side || (gathers && job.lines.count >= NARROW);
  job.widest = side_by_side ? job.lines.count : GATHERED_LINES;
  tni_parallel_for(job.lines.count, 4 * job.line.count, across ? scan_across_rows : scan_along_rows,
                   &job);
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
