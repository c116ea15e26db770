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
  LONGEST_FOR_NETWORK = 1024,
  LONGEST_FOR_ONE_LANE = 128, /* the network wins even with its other lanes idle */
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
  int64_t lanes, padded_length;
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
  if (job->visit) job->visit(job->context, row, order);
  return true;
}

/* Makes each of `count` rows of keys a column of items, and pads the matrix with the greatest. */
static void pack_columns(const sorting *job, uint64_t *matrix, const uint64_t *keys, int64_t count,
                         tni_packing packing) {
  int64_t length = job->rows->first.length, lanes = job->lanes;
  for (int64_t i = count < lanes ? 0 : length * lanes; i < job->padded_length * lanes; i++)
    matrix[i] = 2 * TNI_ITEM_AS_DOUBLE;
  for (int64_t lane = 0; lane < count; lane++, keys += length)
    for (int64_t i = 0; i < length; i++)
      matrix[i * lanes + lane] = tni_pack(packing, keys[i], (uint64_t)i | TNI_ITEM_AS_DOUBLE);
}

/* The scratch space is the matrix, keys for as many, and an order. */
static bool sort_rows_in_lanes(void *context, int64_t batch, uint64_t *matrix) {
  const sorting *job = context;
  int64_t length = job->rows->first.length, lanes = job->lanes;
  int64_t first = batch * lanes, count = tni_part_size(job->rows->count, first, lanes);
  uint64_t *keys = matrix + job->padded_length * lanes;
  tn_dtype dtype = job->rows->first.dtype;
  tni_load_keys(keys, &job->rows->first, first * length, count * length);
  tni_key_range range = tni_element_bytes(dtype) == 8 ? tni_range_of(keys, count * length)
                                                      : (tni_key_range){0, tni_greatest_key(dtype)};
  tni_packing packing = tni_packing_for(range, length);
  pack_columns(job, matrix, keys, count, packing);
  TNI_FOR_ISA(tni_sort_columns)(matrix, job->padded_length);

  uint64_t kept = packing.dropped_bits ? UINT64_MAX : (UINT64_C(1) << packing.position_bits) - 1;
  for (int64_t lane = 0, row = first; lane < count; lane++, row++) {
    uint64_t *order = job->orders ? job->orders + row * length : keys + lanes * length;
    for (int64_t i = 0; i < length; i++)
      order[i] = matrix[i * lanes + lane] & kept;
    if (packing.dropped_bits) {
      tni_sequence sequence = tni_nth_sequence(&job->rows->first, row);
      tni_unpack_items(&sequence, packing, order, keys, length);
    }
    if (job->visit) job->visit(job->context, row, order);
  }
  return true;
}

bool tni_sorts_in_lanes(const tni_rows *rows) {
  bool fills_lanes = rows->count >= *TNI_FOR_ISA(tni_network_lanes);
  return rows->first.length <= (fills_lanes ? LONGEST_FOR_NETWORK : LONGEST_FOR_ONE_LANE);
}

bool tni_sort_rows(const tni_rows *rows, uint64_t *orders, tni_order_visitor *visit,
                   void *context) {
  int64_t length = rows->first.length, lanes = *TNI_FOR_ISA(tni_network_lanes);
  int64_t padded = tni_parts_covering(length, TNI_NETWORK_BLOCK) * TNI_NETWORK_BLOCK;
  int64_t cost = TNI_SORT_COST * length;
  sorting job = {rows, orders, visit, context, lanes, padded};
  if (tni_sorts_in_lanes(rows))
    return tni_each_with_scratch(tni_parts_covering(rows->count, lanes), cost * lanes,
                                 (2 * lanes + 1) * padded, sort_rows_in_lanes, &job);
  if (length <= LONGEST_IN_CACHE)
    return tni_each_with_scratch(rows->count, cost, 2 * length, sort_one_row, &job);
  return tni_each_with_scratch(rows->count, tni_cost_across_rows(rows->count, cost),
                               orders ? 0 : length, sort_one_row, &job);
}

typedef struct gathering {
  char *to;
  const tni_sequence *sequence;
  const uint64_t *positions;
} gathering;

static inline void gather_sized(gathering job, int64_t begin, int64_t end, size_t bytes) {
  const char *from = job.sequence->elements;
  for (int64_t i = begin; i < end; i++)
    memcpy(job.to + (size_t)i * bytes, from + job.positions[i] * bytes, bytes);
}

static void gather_range(void *context, int64_t begin, int64_t end) {
  const gathering *job = context;
  switch (tni_element_bytes(job->sequence->dtype)) {
  case 1: gather_sized(*job, begin, end, 1); break;
  case 2: gather_sized(*job, begin, end, 2); break;
  case 4: gather_sized(*job, begin, end, 4); break;
  default: gather_sized(*job, begin, end, 8); break;
  }
}

void tni_gather_row(char *matrix, int64_t row, const tni_sequence *sequence,
                    const uint64_t *positions, int64_t count) {
  gathering job = {matrix + row * count * tni_element_bytes(sequence->dtype), sequence, positions};
  if (count <= LONGEST_IN_CACHE)
    gather_range(&job, 0, count);
  else
    tni_parallel_for(count, GATHER_COST, gather_range, &job);
}
