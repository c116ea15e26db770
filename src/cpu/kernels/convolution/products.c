/* Convolution as the product of the weight and the matrix of patches. That matrix is never whole:
 * each thread holds one block of it at a time. */
#include <stdatomic.h>

#include "cpu/kernels/convolution/convolution.h"
#include "cpu/kernels/gemm.h"
#include "cpu/kernels/lines.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum {
  /* A block stays in the second-level cache. */
  BLOCK_BYTES = 192 * 1024,
  MOST_ROWS = 256,
  MOST_COLUMNS = 1024,
  /* Blocks are whole panels of the product wide, for every instruction set. */
  COLUMN_STEP = 32,
};

/* A sheet is the samples whose places are the columns of one matrix: one, or all of them. */
typedef struct plan {
  const tni_convolution *job;
  int64_t bytes; /* of an element */
  int64_t sheets, samples, rows, columns;
  int64_t block_rows, block_columns, row_blocks, column_blocks;
  bool image_is_matrix, filters_last;
  tni_element one;
} plan;

/* What the threads of one pass share. An item of work is numbered by what its pass says. */
typedef struct pass pass;
typedef bool item_task(const pass *pass, int64_t item, char *scratch);
struct pass {
  const plan *plan;
  item_task *run;
  char *weight;
  int64_t first, end; /* the blocks of columns, through all sheets, that a weight is summed over */
  atomic_bool out_of_memory;
};

/* The size of the fewest equal parts of `count` that are at most `most`. */
static int64_t even_part(int64_t count, int64_t most) {
  return tni_parts_covering(count, tni_parts_covering(count, most));
}

static plan make_plan(const tni_convolution *job) {
  plan plan = {.job = job, .bytes = tni_element_bytes(job->dtype)};
  tni_order order = job->orders[TNI_RESPONSE];
  plan.filters_last = order == TNI_CHANNELS_LAST;
  bool shares = plan.filters_last ? job->patches.places < TNI_FEW_PLACES : order == TNI_BY_CHANNEL;
  plan.samples = shares ? job->batch : 1;
  plan.sheets = job->batch / plan.samples;
  plan.rows = job->channels * job->patches.kernel;
  plan.columns = plan.samples * job->patches.places;
  plan.block_rows = even_part(plan.rows, MOST_ROWS);
  int64_t most = tni_part_size(BLOCK_BYTES / plan.bytes / plan.block_rows, 0, MOST_COLUMNS);
  int64_t steps = even_part(tni_parts_covering(plan.columns, COLUMN_STEP), most / COLUMN_STEP);
  /* Rows that are an odd number of steps apart spread over the sets of the cache. */
  plan.block_columns = (steps | 1) * COLUMN_STEP;
  plan.row_blocks = tni_parts_covering(plan.rows, plan.block_rows);
  plan.column_blocks = tni_parts_covering(plan.columns, plan.block_columns);
  plan.image_is_matrix = plan.samples == 1 && tni_image_is_matrix(job);
  tni_store_scalar(&plan.one, job->dtype, tn_value_int(1));
  return plan;
}

/* The operands of one block. */

typedef struct block {
  tni_patch_block patches;
  tni_matrix matrix;   /* rows by columns */
  tni_matrix weight;   /* filters by rows */
  tni_matrix response; /* filters by columns */
} block;

static tni_matrix response_at(const plan *plan, int64_t sheet, int64_t group, int64_t column) {
  const tni_convolution *job = plan->job;
  int64_t filters = job->groups * job->filters;
  tni_matrix all = {job->data[TNI_RESPONSE], plan->filters_last ? 1 : plan->columns,
                    plan->filters_last ? filters : 1};
  all.data += plan->bytes * (sheet * filters * plan->columns +
                             group * job->filters * all.row_stride + column * all.column_stride);
  return all;
}

static block block_at(const pass *pass, char *scratch, int64_t sheet, int64_t group, int64_t row,
                      int64_t end_row, int64_t column) {
  const plan *plan = pass->plan;
  const tni_convolution *job = plan->job;
  int64_t group_stride = job->channels * job->patches.image, matrix = sheet * job->groups + group;
  char *image = job->data[TNI_IMAGE] + matrix * group_stride * plan->bytes;
  char *weight = pass->weight + (group * job->filters * plan->rows + row) * plan->bytes;
  tni_matrix own = {scratch, plan->block_columns, 1};
  if (plan->image_is_matrix)
    own = (tni_matrix){image + (row * plan->columns + column) * plan->bytes, plan->columns, 1};
  return (block){{&job->patches, job->dtype, image, job->groups * group_stride, row,
                  tni_part_size(end_row, row, plan->block_rows), column,
                  tni_part_size(plan->columns, column, plan->block_columns), own.data,
                  own.row_stride},
                 own,
                 {weight, plan->rows, 1},
                 response_at(plan, sheet, group, column)};
}

static tni_matrix transpose(tni_matrix matrix) {
  return (tni_matrix){matrix.data, matrix.column_stride, matrix.row_stride};
}

static bool multiply(const plan *plan, tni_gemm gemm, bool adds) {
  gemm.dtype = plan->job->dtype;
  gemm.alpha = gemm.beta = plan->one;
  if (adds) gemm.addend = gemm.result;
  return tni_choose_gemm(&gemm)(&gemm);
}

/* Fills `count` runs of `length` elements, each with its bias from `first` on, or with zeros. */
static void start_runs(const plan *plan, tni_matrix runs, int64_t count, int64_t length,
                       int64_t first) {
  for (int64_t run = 0; run < count; run++)
    tni_start_with_bias(plan->job, runs.data + run * runs.row_stride * plan->bytes, first + run,
                        length);
}

/* The three passes. */

/* The rows of a product must be adjacent elements, so it may have to be the transposed one. */
static bool add_to_response(const plan *plan, const block *at, int64_t group, bool starts) {
  const tni_convolution *job = plan->job;
  int64_t columns = at->patches.columns, depth = at->patches.rows, first = group * job->filters;
  if (!plan->filters_last) {
    if (starts && job->bias) start_runs(plan, at->response, job->filters, columns, first);
    tni_gemm gemm = {.rows = job->filters,
                     .columns = columns,
                     .depth = depth,
                     .result = at->response,
                     .left = at->weight,
                     .right = at->matrix};
    return multiply(plan, gemm, !starts || job->bias);
  }
  tni_gemm gemm = {.rows = columns,
                   .columns = job->filters,
                   .depth = depth,
                   .result = transpose(at->response),
                   .left = transpose(at->matrix),
                   .right = transpose(at->weight)};
  if (job->bias) gemm.addend = (tni_matrix){(char *)job->bias + first * plan->bytes, 0, 1};
  return multiply(plan, gemm, !starts);
}

/* An item is a block of columns, of one group, of one sheet. */
static bool compute_response(const pass *pass, int64_t item, char *scratch) {
  const plan *plan = pass->plan;
  const tni_convolution *job = plan->job;
  int64_t column = item % plan->column_blocks * plan->block_columns;
  int64_t matrix = item / plan->column_blocks, group = matrix % job->groups;
  for (int64_t row = 0; row < plan->rows; row += plan->block_rows) {
    block at = block_at(pass, scratch, matrix / job->groups, group, row, plan->rows, column);
    if (!plan->image_is_matrix) tni_gather_patches(&at.patches);
    if (!add_to_response(plan, &at, group, row == 0)) return false;
  }
  return true;
}

/* Threads take different channels of the image, because the patches of one channel overlap. */
static int64_t channels_together(const plan *plan) {
  int64_t most = MOST_ROWS / plan->job->patches.kernel;
  return most ? even_part(plan->job->channels, most) : 1;
}

/* An item is some channels, of one group, of one sheet. */
static bool compute_image(const pass *pass, int64_t item, char *scratch) {
  const plan *plan = pass->plan;
  const tni_convolution *job = plan->job;
  int64_t most = channels_together(plan), parts = tni_parts_covering(job->channels, most);
  int64_t first = item % parts * most, count = tni_part_size(job->channels, first, most);
  int64_t sheet = item / parts / job->groups, group = item / parts % job->groups;
  int64_t area = job->patches.image, taps = job->patches.kernel, end = (first + count) * taps;
  bool adds = !plan->image_is_matrix || job->bias;
  for (int64_t sample = sheet; adds && sample < sheet + plan->samples; sample++) {
    int64_t channel = (sample * job->groups + group) * job->channels + first;
    start_runs(plan, (tni_matrix){job->data[TNI_IMAGE] + channel * area * plan->bytes, area, 1},
               count, area, group * job->channels + first);
  }
  for (int64_t column = 0; column < plan->columns; column += plan->block_columns)
    for (int64_t row = first * taps; row < end; row += plan->block_rows) {
      block at = block_at(pass, scratch, sheet, group, row, end, column);
      tni_gemm gemm = {.rows = at.patches.rows, .columns = at.patches.columns};
      gemm.depth = job->filters;
      gemm.result = at.matrix;
      gemm.left = transpose(at.weight);
      gemm.right = at.response;
      if (!multiply(plan, gemm, plan->image_is_matrix && adds)) return false;
      if (!plan->image_is_matrix) tni_scatter_patches(&at.patches);
    }
  return true;
}

/* An item is a block of rows of one group. */
static bool compute_weight(const pass *pass, int64_t item, char *scratch) {
  const plan *plan = pass->plan;
  int64_t group = item / plan->row_blocks, row = item % plan->row_blocks * plan->block_rows;
  for (int64_t index = pass->first; index < pass->end; index++) {
    block at = block_at(pass, scratch, index / plan->column_blocks, group, row, plan->rows,
                        index % plan->column_blocks * plan->block_columns);
    if (!plan->image_is_matrix) tni_gather_patches(&at.patches);
    tni_gemm gemm = {.rows = plan->job->filters, .columns = at.patches.rows};
    gemm.depth = at.patches.columns;
    gemm.result = at.weight;
    gemm.left = at.response;
    gemm.right = transpose(at.matrix);
    if (!multiply(plan, gemm, true)) return false;
  }
  return true;
}

/* Running a pass. */

static void run_items(void *context, int64_t begin, int64_t end) {
  pass *pass = context;
  const plan *plan = pass->plan;
  size_t bytes = (size_t)(plan->block_rows * plan->block_columns * plan->bytes);
  char *scratch = tni_cache_take(bytes);
  bool done = scratch != NULL;
  for (int64_t item = begin; item < end && done; item++)
    done = pass->run(pass, item, scratch);
  if (!done) pass->out_of_memory = true;
  tni_cache_give(scratch, bytes);
}

/* In the units of cpu/threads.h. Moving a patch costs about as much as eight more filters. */
static double work_of(const plan *plan) {
  double filters = (double)plan->job->filters;
  return tni_convolution_products(plan->job) * (filters + 8) / filters * (double)plan->bytes / 16;
}

static bool run_pass(pass *pass, int64_t items, double work) {
  double cost = work / (double)items;
  tni_parallel_for(items, cost < 4 * TNI_GRAIN ? (int64_t)cost : 4 * TNI_GRAIN, run_items, pass);
  return !pass->out_of_memory;
}

static bool add_to_weight(const void *context, int64_t begin, int64_t end, char *weight) {
  const plan *plan = context;
  double share = (double)(end - begin) / (double)(plan->sheets * plan->column_blocks);
  return run_pass(&(pass){plan, compute_weight, weight, begin, end, false},
                  plan->job->groups * plan->row_blocks, work_of(plan) * share);
}

bool tni_convolve_by_products(const tni_convolution *job) {
  plan plan = make_plan(job);
  if (job->wanted == TNI_WEIGHT) {
    int64_t blocks = plan.sheets * plan.column_blocks;
    return tni_sum_weight(job, blocks, work_of(&plan) / (double)blocks, add_to_weight, &plan);
  }
  bool transposed = job->wanted == TNI_IMAGE;
  int64_t parts =
      transposed ? tni_parts_covering(job->channels, channels_together(&plan)) : plan.column_blocks;
  pass pass = {&plan, transposed ? compute_image : compute_response, job->data[TNI_WEIGHT], 0, 0,
               false};
  return run_pass(&pass, plan.sheets * job->groups * parts, work_of(&plan));
}
