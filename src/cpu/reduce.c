/* Reductions. The elements of each result are cut into chunks, by shape alone; each chunk is
 * reduced to a partial result by one thread, and the partial results are combined in pairs. So
 * errors grow with the logarithm of the count, and the number of threads changes nothing. */
#include <stdlib.h>
#include <string.h>

#include "cpu/copy.h"
#include "cpu/feed.h"
#include "cpu/formulas.h"
#include "cpu/interpreter/interpreter.h"
#include "cpu/threads.h"

enum {
  BLOCK_BYTES = TNI_MOST_FOLDED_BYTES,
  CHUNK_ELEMENTS = 16384, /* along rows */
  MOST_SUBTOTALS = 64,
  GROUP_ROWS = 32, /* across rows */
  CHUNK_ROWS = 8 * GROUP_ROWS,
  SHORT_ROW = 32,
  SHORT_INTERPRETED_ROW = 256,
  NARROW = 8
};

typedef struct job {
  tni_walk kept, reduced;
  tni_feed_plan plan;
  bool maps;
  tni_runner map, combine;
  tni_sweeper sweeper;
  int64_t bytes, lanes; /* of what is accumulated */
  _Alignas(64) char init[128];
  char *partials; /* [chunk][result] */
  atomic_bool fault;
} job;

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

/* The next `count` elements to combine, which `room` can hold. */
static char *take_block(job *job, tni_feed *feed, int64_t count, char *room) {
  int64_t padded = tni_feed_load(feed, count);
  if (!job->maps) return feed->data[0];
  char *data[1 + TNI_MAX_OPERANDS] = {room};
  memcpy(data + 1, feed->data, (size_t)job->kept.arrays * sizeof *data);
  if (tni_run_loop(&job->map, data, feed->repeated, padded)) job->fault = true;
  return room;
}

/* For elements of one result that lie close together: an item is a chunk of one result. */
static void reduce_along_rows(void *context, int64_t begin, int64_t end) {
  job *job = context;
  _Alignas(64) char block[BLOCK_BYTES];
  _Alignas(64) char subtotals[MOST_SUBTOTALS * sizeof(tni_element)];
  int64_t chunks = (job->reduced.count + CHUNK_ELEMENTS - 1) / CHUNK_ELEMENTS;
  int64_t longest = BLOCK_BYTES / (job->bytes < 4 ? 4 : job->bytes);
  tni_feed feed;
  tni_feed_start(&feed, &job->plan);
  int64_t result = begin / chunks;
  int64_t chunk = begin % chunks;
  tni_cursor origin;
  tni_cursor_seek(&origin, &job->kept, NULL, result);
  for (int64_t item = begin; item < end; item++) {
    tni_feed_seek(&feed, origin.data, chunk * CHUNK_ELEMENTS);
    int64_t stop = least(feed.position + CHUNK_ELEMENTS, job->reduced.count);
    memcpy(subtotals, job->init, sizeof(tni_element));
    int64_t held = 1;
    while (feed.position < stop) {
      if (held == MOST_SUBTOTALS)
        tni_run_sweep(&job->sweeper, subtotals, subtotals, held), held = 1;
      int64_t count = tni_feed_extent(&feed, least(stop - feed.position, longest));
      tni_run_sweep(&job->sweeper, subtotals + held++ * job->bytes,
                    take_block(job, &feed, count, block), count);
      tni_feed_advance(&feed, count);
    }
    tni_run_sweep(&job->sweeper, job->partials + (chunk * job->kept.count + result) * job->bytes,
                  subtotals, held);
    if (++chunk < chunks) continue;
    chunk = 0;
    result++;
    tni_cursor_advance(&origin, &job->kept, 1);
  }
}

/* The same, for results whose elements are each one block that can be read in place. */
static void reduce_plain_rows(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  tni_element pair[2];
  memcpy(pair, job->init, sizeof pair);
  tni_cursor row;
  tni_cursor_seek(&row, &job->kept, NULL, begin);
  for (int64_t result = begin; result < end; result++, tni_cursor_advance(&row, &job->kept, 1)) {
    tni_run_sweep(&job->sweeper, (char *)pair + job->bytes, row.data[0], job->reduced.count);
    tni_run_sweep(&job->sweeper, job->partials + result * job->bytes, (char *)pair, 2);
  }
}

static bool has_plain_rows(const job *job) {
  const tni_walk *row = &job->reduced;
  return !job->maps && row->rank == 1 && row->dtypes[0] == job->plan.input_dtype &&
         row->steps[0][0] == job->bytes && row->count * job->bytes <= BLOCK_BYTES;
}

/* totals = combine(totals, block), or combine(init, block) to start with. */
static void accumulate(const job *job, char *totals, bool starts, char *block, int64_t padded) {
  tni_run_loop(&job->combine, (char *[]){totals, starts ? (char *)job->init : totals, block},
               starts, padded);
}

static void reduce_tile(job *job, tni_feed *feed, int64_t chunk, int64_t first, int64_t count) {
  _Alignas(64) char block[BLOCK_BYTES], group[BLOCK_BYTES], totals[BLOCK_BYTES];
  int64_t padded = (count + job->lanes - 1) & -job->lanes;
  int64_t rows = least(CHUNK_ROWS, job->reduced.count - chunk * CHUNK_ROWS);
  tni_cursor origin;
  tni_cursor_seek(&origin, &job->reduced, NULL, chunk * CHUNK_ROWS);
  ptrdiff_t direct = -1; /* where the tile lies in a row, if it is read in place */
  for (int64_t row = 0; row < rows; row++) {
    char *elements = direct < 0 ? NULL : origin.data[0] + direct;
    if (direct < 0) {
      tni_feed_seek(feed, origin.data, first);
      elements = take_block(job, feed, count, block);
      if (elements == feed->cursor.data[0]) direct = elements - origin.data[0];
    }
    accumulate(job, group, row % GROUP_ROWS == 0, elements, padded);
    if (row % GROUP_ROWS == GROUP_ROWS - 1 || row == rows - 1)
      accumulate(job, totals, row < GROUP_ROWS, group, padded);
    tni_cursor_advance(&origin, &job->reduced, 1);
  }
  memcpy(job->partials + (chunk * job->kept.count + first) * job->bytes, totals,
         (size_t)(count * job->bytes));
}

/* For neighbouring results whose elements lie side by side: an item is a round of lanes of them. */
static void reduce_across_rows(void *context, int64_t begin, int64_t end) {
  job *job = context;
  int64_t lanes = job->plan.lanes;
  int64_t rounds = (job->kept.count + lanes - 1) / lanes;
  tni_feed feed;
  tni_feed_start(&feed, &job->plan);
  for (int64_t chunk = begin / rounds; chunk * rounds < end; chunk++) {
    int64_t first = begin > chunk * rounds ? (begin - chunk * rounds) * lanes : 0;
    int64_t stop = least((end - chunk * rounds) * lanes, job->kept.count);
    for (int64_t count; first < stop; first += count) {
      tni_feed_seek(&feed, NULL, first);
      count = tni_feed_extent(&feed, least(stop - first, BLOCK_BYTES / job->bytes));
      reduce_tile(job, &feed, chunk, first, count);
    }
  }
}

static bool goes_across(const job *job) {
  const tni_walk *kept = &job->kept;
  bool side_by_side = llabs(kept->steps[0][0]) < llabs(job->reduced.steps[0][0]);
  int64_t short_row = job->sweeper.sweep ? SHORT_ROW : SHORT_INTERPRETED_ROW;
  return kept->count >= NARROW &&
         (job->reduced.count < short_row || (side_by_side && kept->sizes[0] >= NARROW));
}

static void plan_walks(job *job, const tni_fold *fold, tni_element *numbers) {
  const tni_bound_kernel *map = &fold->map;
  tni_walk_start(&job->kept, tni_spec_sizes(&fold->input));
  for (int32_t i = 0; i < (map->kernel ? map->kernel->operand_count : 1); i++)
    tni_walk_add_value(&job->kept, &map->operands[i], tni_compute_dtype(map->type), &numbers[i]);
  uint32_t inside_out = 0;
  for (int32_t axis = 0; axis < fold->input.rank; axis++)
    inside_out = inside_out << 1 | (fold->axes >> axis & 1);
  tni_walk_split(&job->kept, inside_out, &job->reduced);
  tni_walk_merge(&job->kept);
  tni_walk_sort(&job->reduced);
  tni_walk_merge(&job->reduced);
}

static tn_error *fill_partials(job *job, const tni_fold *fold, bool across, int64_t chunks) {
  const tni_bound_kernel *map = &fold->map;
  tni_compute type = tni_compute_type(map->produced);
  job->maps = map->kernel != NULL;
  if (job->maps) job->map = tni_runner_of(map->kernel, map->type);
  job->combine = tni_runner_of(fold->form->combine_kernel, type);
  job->bytes = tni_element_bytes(map->produced);
  job->lanes = tni_lanes(type);
  for (int64_t lane = 0; lane < job->lanes; lane++)
    tni_store_scalar(job->init + lane * job->bytes, map->produced, fold->init);

  int64_t lanes = job->maps ? tni_lanes(map->type) : 1;
  if (across && lanes < job->lanes) lanes = job->lanes;
  job->plan = (tni_feed_plan){across ? &job->kept : &job->reduced,
                              .input_dtype = tni_compute_dtype(map->type),
                              .masks = job->maps ? map->kernel->masks : 0, .lanes = lanes};
  job->plan.may_repeat = job->maps && lanes == tni_lanes(map->type);
  int64_t cost = (job->maps ? map->kernel->cost : 1) * (job->reduced.count / chunks);
  if (across)
    tni_parallel_for(chunks * ((job->kept.count + lanes - 1) / lanes), cost * lanes,
                     reduce_across_rows, job);
  else
    tni_parallel_for(chunks * job->kept.count, cost,
                     has_plain_rows(job) ? reduce_plain_rows : reduce_along_rows, job);
  return job->fault ? tni_division_by_zero() : NULL;
}

static tn_error *view_partials(const tn_tensor *partials, tni_spec spec, int64_t offset,
                               tn_tensor **view) {
  tni_view wanted = {.spec = spec, .offset = offset};
  wanted.spec.dtype = partials->spec.dtype;
  tni_contiguous_strides(&spec, wanted.strides);
  return tni_tensor_over(partials->storage, &wanted, view);
}

/* Leaves the totals in the first chunk. */
static tn_error *combine_chunks(const tni_fold *fold, const tn_tensor *partials, int64_t chunks) {
  int64_t results = partials->numel / chunks;
  tn_error *error = NULL;
  for (; chunks > 1 && !error; chunks -= chunks / 2) {
    tni_spec half = {.rank = 1, .sizes = {chunks / 2 * results}};
    tn_tensor *front = NULL;
    tn_tensor *back = NULL;
    error = view_partials(partials, half, 0, &front);
    if (!error) error = view_partials(partials, half, (chunks - chunks / 2) * results, &back);
    tni_bound_kernel combine = {fold->form->combine_kernel,
                                tni_compute_type(fold->map.produced),
                                fold->map.produced,
                                {tn_value_tensor(front), tn_value_tensor(back)}};
    if (!error) error = tni_run_pointwise(&combine, &front);
    tn_release(front);
    tn_release(back);
  }
  return error;
}

static tn_error *finish(tni_fold *fold, const tn_tensor *partials, int64_t count,
                        tn_tensor *output) {
  if (partials == output && !fold->finish.kernel) return NULL;
  tn_tensor *totals;
  TNI_TRY(view_partials(partials, output->spec, 0, &totals));
  fold->finish.operands[0] = tn_value_tensor(totals);
  fold->finish.operands[1] = tn_value_int(count);
  tn_error *error = fold->finish.kernel ? tni_run_pointwise(&fold->finish, &output) : NULL;
  if (!fold->finish.kernel) tni_copy_elements(output, totals);
  tn_release(totals);
  return error;
}

tn_error *tni_run_reduction(tni_fold *fold, tn_tensor *output) {
  if (output->numel == 0) return NULL;
  job job;
  tni_element numbers[TNI_MAX_OPERANDS];
  atomic_init(&job.fault, false);
  plan_walks(&job, fold, numbers);
  job.sweeper = tni_sweeper_of(fold->form, tni_compute_type(fold->map.produced));
  bool across = goes_across(&job);
  int64_t count = job.reduced.count;
  int64_t chunks = count ? (count - 1) / (across ? CHUNK_ROWS : CHUNK_ELEMENTS) + 1 : 1;

  tn_tensor *partials = output;
  if (chunks > 1 || output->spec.dtype != fold->map.produced)
    TNI_TRY(tni_tensor_new(&tni_cpu_device,
                           &(tni_spec){fold->map.produced, 2, .sizes = {chunks, output->numel}},
                           NULL, &partials));
  job.partials = tni_data(partials);
  tn_error *error = count ? fill_partials(&job, fold, across, chunks) : NULL;
  if (!count) tni_fill_elements(partials, fold->init);
  if (!error) error = combine_chunks(fold, partials, chunks);
  if (!error) error = finish(fold, partials, count, output);
  if (partials != output) tn_release(partials);
  return error;
}
