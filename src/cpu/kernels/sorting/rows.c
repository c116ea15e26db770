/* Chooses how rows are sorted: short ones side by side in a network, others by radix. */
#include "cpu/kernels/sorting/rows.h"

#include <stdatomic.h>
#include <string.h>
#include <tenon/runtime.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/sorting/items.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum {
  BATCH = 512,             /* elements; short rows share the work of setting up */
  NETWORK_WORDS = 1 << 16, /* a larger matrix leaves the second-level cache */
  LONGEST_IN_CACHE = 1 << 15,
  GATHER_COST = 8,
};

tni_rows tni_stage_rows(tni_stage *stage, const tn_tensor *input, int64_t dim, bool descending) {
  tni_lines lines = tni_lines_along(&input->spec, dim);
  return (tni_rows){{tni_stage_input_rows(stage, input, dim, input->spec.dtype), lines.length,
                     input->spec.dtype, descending},
                    lines.outer * lines.inner};
}

tn_error *tni_finish_rows(tni_stage *stage, bool succeeded) {
  if (!succeeded && !stage->error) stage->error = tni_out_of_memory();
  return tni_stage_finish(stage);
}

typedef struct scratch_job {
  tni_scratch_task *task;
  void *context;
  size_t bytes;
  atomic_bool failed;
} scratch_job;

static void run_with_scratch(void *context, int64_t begin, int64_t end) {
  scratch_job *job = context;
  uint64_t *scratch = tni_cache_take(job->bytes);
  bool succeeded = scratch != NULL;
  for (int64_t item = begin; succeeded && item < end; item++)
    succeeded = job->task(job->context, item, scratch);
  if (!succeeded) job->failed = true;
  tni_cache_give(scratch, job->bytes);
}

bool tni_each_with_scratch(int64_t count, int64_t cost, int64_t words, tni_scratch_task *task,
                           void *context) {
  scratch_job job = {task, context, (size_t)(words ? words : 1) * sizeof(uint64_t), false};
  tni_parallel_for(count, cost, run_with_scratch, &job);
  return !job.failed;
}

int64_t tni_cost_across_rows(int64_t count, int64_t cost) {
  int64_t threads = tn_get_num_threads();
  return count % threads == 0 || count > 4 * threads ? cost : 0;
}

typedef struct sorting {
  const tni_rows *rows;
  uint64_t *orders;
  tni_order_visitor *visit;
  void *context;
  int64_t batch_rows, matrix_words;
} sorting;

/* The scratch space is an order, and as much again unless the row is long. */
static bool sort_one_row(void *context, int64_t row, uint64_t *scratch) {
  const sorting *job = context;
  tni_sequence sequence = tni_nth_sequence(&job->rows->first, row);
  uint64_t *order = job->orders ? job->orders + row * sequence.length : scratch;
  if (sequence.length <= LONGEST_IN_CACHE)
    tni_sort_sequence(&sequence, order, scratch + sequence.length);
  else if (!tni_sort_long_sequence(&sequence, order))
    return false;
  if (job->visit) job->visit(job->context, row, 1, order);
  return true;
}

/* The scratch space is the network's matrix, and then the keys of a batch of rows. */
static bool sort_batch(void *context, int64_t batch, uint64_t *matrix) {
  const sorting *job = context;
  const tni_sequence *all = &job->rows->first;
  int64_t length = all->length, first = batch * job->batch_rows;
  uint64_t *keys = matrix + job->matrix_words;
  tni_short_rows rows = {.keys = keys,
                         .orders = job->orders ? job->orders + first * length : keys,
                         .count = tni_part_size(job->rows->count, first, job->batch_rows),
                         .length = length,
                         .matrix = matrix};
  tni_load_keys(keys, all, first * length, rows.count * length);
  tni_key_range range = {0, tni_greatest_key(all->dtype)};
  if (range.greatest == UINT64_MAX) range = tni_range_of(keys, rows.count * length);
  rows.packing = tni_packing_for(range, length);
  TNI_FOR_ISA(tni_sort_in_lanes)(&rows);
  for (int64_t row = 0; rows.packing.dropped_bits && row < rows.count; row++) {
    tni_sequence sequence = tni_nth_sequence(all, first + row);
    tni_unpack_items(&sequence, rows.packing, rows.orders + row * length, matrix, length);
  }
  if (job->visit) job->visit(job->context, first, rows.count, rows.orders);
  return true;
}

bool tni_sorts_in_lanes(const tni_rows *rows) {
  int64_t lanes = *TNI_FOR_ISA(tni_network_lanes), length = rows->first.length;
  if (length <= TNI_MOST_IN_ONE_LANE) return true;
  /* Two lanes are too few to beat radix sorting. */
  return lanes > 2 && length * lanes <= NETWORK_WORDS &&
         rows->count >= lanes * tn_get_num_threads();
}

bool tni_sort_rows(const tni_rows *rows, uint64_t *orders, tni_order_visitor *visit,
                   void *context) {
  int64_t length = rows->first.length, lanes = *TNI_FOR_ISA(tni_network_lanes);
  int64_t cost = TNI_SORT_COST * length;
  sorting job = {rows,
                 orders,
                 visit,
                 context,
                 lanes * tni_parts_covering(BATCH, lanes * length),
                 lanes * (length + TNI_NETWORK_BLOCK)};
  if (tni_sorts_in_lanes(rows))
    return tni_each_with_scratch(tni_parts_covering(rows->count, job.batch_rows),
                                 cost * job.batch_rows, job.matrix_words + job.batch_rows * length,
                                 sort_batch, &job);
  if (length <= LONGEST_IN_CACHE)
    return tni_each_with_scratch(rows->count, cost, 2 * length, sort_one_row, &job);
  return tni_each_with_scratch(rows->count, tni_cost_across_rows(rows->count, cost),
                               orders ? 0 : length, sort_one_row, &job);
}

typedef struct gathering {
  char *to;
  tni_sequence from;
  const uint64_t *positions;
  int64_t rows, count;
} gathering;

static inline void gather_sized(gathering job, int64_t begin, int64_t end, int64_t bytes) {
  for (int64_t row = 0; row < job.rows; row++) {
    const char *from = job.from.elements + row * job.from.length * bytes;
    for (int64_t i = row * job.count + begin; i < row * job.count + end; i++)
      memcpy(job.to + i * bytes, from + (int64_t)job.positions[i] * bytes, (size_t)bytes);
  }
}

static void gather_range(void *context, int64_t begin, int64_t end) {
  const gathering *job = context;
  switch (tni_element_bytes(job->from.dtype)) {
  case 1: gather_sized(*job, begin, end, 1); break;
  case 2: gather_sized(*job, begin, end, 2); break;
  case 4: gather_sized(*job, begin, end, 4); break;
  default: gather_sized(*job, begin, end, 8); break;
  }
}

void tni_gather_rows(char *values, const tni_rows *source, int64_t first, int64_t rows,
                     const uint64_t *positions, int64_t count) {
  gathering job = {values + first * count * tni_element_bytes(source->first.dtype),
                   tni_nth_sequence(&source->first, first), positions, rows, count};
  if (count <= LONGEST_IN_CACHE)
    gather_range(&job, 0, count);
  else
    tni_parallel_for(count, GATHER_COST, gather_range, &job);
}
