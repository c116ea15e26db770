/* Reductions. The elements of each result are cut into chunks, by shape alone; each chunk is
 * reduced to a partial result by one thread, and the partial results are combined in pairs. So
 * errors grow with the logarithm of the count, and the number of threads changes nothing. */
#include <stdlib.h>
#include <string.h>

#include "cpu/copy.h"
#include "cpu/feed.h"
#include "cpu/formulas.h"
#include "cpu/interpreter/interpreter.h"
#include "cpu/plain_folds.h"
#include "cpu/threads.h"

enum {
  BLOCK_BYTES = TNI_MOST_FOLDED_BYTES,
  CHUNK_ELEMENTS = 16384, /* along rows */
  MOST_SUBTOTALS = 64,
  GROUP_ROWS = TNI_MOST_PLAIN_ROWS, /* across rows */
  CHUNK_ROWS = 8 * GROUP_ROWS,
  SHORT_ROW = 32,
  SHORT_INTERPRETED_ROW = 256,
  SMALL_TILE = 256, /* elements, too few for a plain loop */
  NARROW = 8
};

typedef struct job {
  tni_walk kept, reduced;
  tni_feed_plan plan;
  bool maps;
  tni_runner map, combine;
  tni_sweeper sweeper;
  tni_plain_reduction *plain; /* if it can read the elements where they lie; else NULL */
  int64_t bytes, lanes;       /* of what is accumulated */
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

/* Combines at most `limit` of the next elements into `total`, and counts them. */
static int64_t reduce_block(job *job, tni_feed *feed, int64_t limit, char *total) {
  _Alignas(64) char block[BLOCK_BYTES];
  if (job->plain && job->reduced.sizes[0] >= SMALL_TILE) {
    int64_t count = least(limit, tni_cursor_row_left(&feed->cursor, &job->reduced));
    job->plain(total, job->init, (tni_plain_rows){feed->cursor.data[0], 0}, 1, count);
    return count;
  }
  int64_t count = tni_feed_extent(feed, limit);
  tni_run_sweep(&job->sweeper, total, take_block(job, feed, count, block), count);
  return count;
}

/* For elements of one result that lie close together: an item is a chunk of one result. */
static void reduce_along_rows(void *context, int64_t begin, int64_t end) {
  job *job = context;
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
      char *subtotal = subtotals + held++ * job->bytes;
      tni_feed_advance(&feed,
                       reduce_block(job, &feed, least(stop - feed.position, longest), subtotal));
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
static void reduce_whole_rows(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  tni_element pair[2];
  memcpy(pair, job->init, sizeof pair);
  tni_cursor row;
  tni_cursor_seek(&row, &job->kept, NULL, begin);
  for (int64_t result = begin, count = 1; result < end; result += count) {
    char *totals = job->partials + result * job->bytes;
    if (job->plain) {
      count = least(end - result, tni_cursor_row_left(&row, &job->kept));
      job->plain(totals, job->init, (tni_plain_rows){row.data[0], job->kept.steps[0][0]}, count,
                 job->reduced.count);
    } else {
      tni_run_sweep(&job->sweeper, (char *)pair + job->bytes, row.data[0], job->reduced.count);
      tni_run_sweep(&job->sweeper, totals, (char *)pair, 2);
    }
    tni_cursor_advance(&row, &job->kept, count);
  }
}

static bool is_dense_along(const tni_walk *walk) {
  return walk->steps[0][0] == tni_element_bytes(walk->dtypes[0]);
}

static bool has_whole_rows(const job *job) {
  const tni_walk *row = &job->reduced;
  return row->rank == 1 && is_dense_along(row) &&
         (job->plain || (!job->maps && row->dtypes[0] == job->plan.input_dtype)) &&
         row->count * job->bytes <= BLOCK_BYTES;
}

/* totals = combine(totals, block), or combine(init, block) to start with. */
static void accumulate(const job *job, char *totals, bool starts, char *block, int64_t padded) {
  tni_run_loop(&job->combine, (char *[]){totals, starts ? (char *)job->init : totals, block},
               starts, padded);
}

/* The elements of `count` neighbouring results, from `first` on, in one row after another. */
typedef struct tile {
  tni_feed *feed;
  int64_t first, count, padded;
  tni_cursor row;
  ptrdiff_t direct; /* where it lies in a row, once it is known to be read in place; else -1 */
} tile;

static void reduce_group(job *job, tile *tile, char *group, int64_t rows) {
  _Alignas(64) char block[BLOCK_BYTES];
  for (int64_t done = 0, run = 1; done < rows; done += run) {
    char *origin = tile->row.data[0];
    char *elements = tile->direct < 0 ? NULL : origin + tile->direct;
    if (!elements) {
      tni_feed_seek(tile->feed, tile->row.data, tile->first);
      elements = tile->feed->cursor.data[0];
      if (!job->plain) elements = take_block(job, tile->feed, tile->count, block);
      if (elements == tile->feed->cursor.data[0]) tile->direct = elements - origin;
    }
    if (job->plain) {
      run = least(rows - done, tni_cursor_row_left(&tile->row, &job->reduced));
      job->plain(group, done ? NULL : job->init,
                 (tni_plain_rows){elements, job->reduced.steps[0][0]}, run, tile->count);
    } else {
      accumulate(job, group, done == 0, elements, tile->padded);
    }
    tni_cursor_advance(&tile->row, &job->reduced, run);
  }
}

static void reduce_tile(job *job, tni_feed *feed, int64_t chunk, int64_t first, int64_t count) {
  _Alignas(64) char group[BLOCK_BYTES], totals[BLOCK_BYTES];
  tile tile = {feed, first, count, (count + job->lanes - 1) & -job->lanes, .direct = -1};
  tni_cursor_seek(&tile.row, &job->reduced, NULL, chunk * CHUNK_ROWS);
  int64_t rows = least(CHUNK_ROWS, job->reduced.count - chunk * CHUNK_ROWS);
  for (int64_t row = 0; row < rows; row += GROUP_ROWS) {
    reduce_group(job, &tile, group, least(GROUP_ROWS, rows - row));
    accumulate(job, totals, row == 0, group, tile.padded);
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
      count = least(stop - first, BLOCK_BYTES / job->bytes);
      count = job->plain ? least(count, tni_cursor_row_left(&feed.cursor, &job->kept))
                         : tni_feed_extent(&feed, count);
      reduce_tile(job, &feed, chunk, first, count);
    }
  }
}

/* Whether results go side by side. Also chooses the plain loop for that way, if one serves. */
static bool choose_way(job *job, const tni_fold *fold) {
  const tni_walk *kept = &job->kept, *reduced = &job->reduced;
  tni_plain_folds plain = tni_plain_folds_of(fold->form, fold->map.kernel != NULL, kept->dtypes[0],
                                             tni_compute_type(fold->map.produced));
  /* A sweep ends in double precision, which a small reduction can afford. */
  if (!is_dense_along(reduced) || reduced->sizes[0] < NARROW ||
      kept->count * reduced->count < SMALL_TILE)
    plain.reduce_rows = NULL;
  if (!is_dense_along(kept) || kept->sizes[0] < NARROW ||
      kept->sizes[0] * reduced->count < SMALL_TILE)
    plain.reduce_columns = NULL;
  bool side_by_side = llabs(kept->steps[0][0]) < llabs(reduced->steps[0][0]);
  int64_t short_row = plain.reduce_rows && reduced->rank == 1 ? NARROW
                      : job->sweeper.sweep                    ? SHORT_ROW
                                                              : SHORT_INTERPRETED_ROW;
  bool across = kept->count >= NARROW &&
                (reduced->count < short_row || (side_by_side && kept->sizes[0] >= NARROW));
  job->plain = across ? plain.reduce_columns : plain.reduce_rows;
  return across;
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
                     has_whole_rows(job) ? reduce_whole_rows : reduce_along_rows, job);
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
  bool across = choose_way(&job, fold);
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
