/* Normalisation by channels, where each row of memory crosses all of them. The arrays are one
 * matrix, or one for each sample unless those are pooled. A matrix is cut into tiles by its shape
 * alone, and their statistics are merged in order. */
#include <tenon/runtime.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/normalisation/channels.h"
#include "cpu/threads.h"

enum {
  TILE_ROWS = 256,
  TILE_COLUMNS = TNI_NORM_PANEL,
  NARROW = 32 /* rows of fewer columns are joined, to fill the vectors */
};

typedef struct matrix_job {
  tni_channel_job of;
  int64_t matrix, rows, width;
  int64_t repeat; /* column j belongs to channel j / repeat % channels */
  int64_t bands, panels;
  tni_norm_terms *terms; /* [width] */
  tni_moments *moments;  /* [bands, width], going forward */
  tni_norm_sums *sums;   /* the same, going backward */
  atomic_bool *out_of_memory;
} matrix_job;

static tni_norm_block fetch_tile(const matrix_job *job, int64_t item, tni_norm_window *window) {
  int64_t row = item / job->panels * TILE_ROWS, column = item % job->panels * TILE_COLUMNS;
  tni_norm_block tile =
      tni_norm_fetch(window, (job->matrix * job->rows + row) * job->width + column,
                     tni_part_size(job->rows, row, TILE_ROWS),
                     tni_part_size(job->width, column, TILE_COLUMNS), job->width);
  tile.ahead = 4 * tni_parts_covering(TILE_COLUMNS / 2, tile.width) * tile.stride;
  return tile;
}

static void summarise_tile(void *context, int64_t item, tni_norm_window *window) {
  const matrix_job *job = context;
  const tni_norm_loops *loops = window->arrays->loops;
  tni_norm_block tile = fetch_tile(job, item, window);
  int64_t column = item % job->panels * TILE_COLUMNS, at = item / job->panels * job->width + column;
  if (tile.upstream)
    loops->columns.sums(&tile, job->terms + column, job->sums + at);
  else
    loops->column_moments(&tile, job->moments + at);
}

static void write_tile(void *context, int64_t item, tni_norm_window *window) {
  const matrix_job *job = context;
  tni_norm_block tile = fetch_tile(job, item, window);
  tni_choose_source(&job->of, &tile);
  window->arrays->loops->columns.results(&tile, job->terms + item % job->panels * TILE_COLUMNS);
  tni_norm_deliver(window);
}

static void for_each_tile(matrix_job *job, tni_norm_task *task) {
  int64_t elements =
      tni_part_size(job->rows, 0, TILE_ROWS) * tni_part_size(job->width, 0, TILE_COLUMNS);
  tni_norm_for_each(&job->of.arrays, job->bands * job->panels, elements, elements, task, job);
}

/* The columns of every band, and of every joined row, repeat with this period. */
static int64_t period_of(const matrix_job *job) {
  return job->of.channels * job->repeat;
}

static void merge_moments(const matrix_job *job) {
  int64_t period = period_of(job), columns = job->of.group * job->repeat;
  int64_t set = job->matrix * job->of.channels / job->of.group;
  for (int64_t later = period; later < job->bands * job->width; later += period)
    for (int64_t column = 0; column < period; column++)
      tni_merge_moments(&job->moments[column], job->moments[later + column]);
  for (int64_t first = 0; first < period; first += columns, set++) {
    tni_moments total = job->moments[first];
    for (int64_t column = first + 1; column < first + columns; column++)
      tni_merge_moments(&total, job->moments[column]);
    tni_record_moments(&job->of, set, total);
  }
}

static void merge_sums(const matrix_job *job) {
  tni_norm_sums *cells = job->of.sums + job->matrix * job->of.channels;
  for (const tni_norm_sums *part = job->sums; part < job->sums + job->bands * job->width;)
    for (int64_t channel = 0; channel < job->of.channels; channel++)
      for (int64_t i = 0; i < job->repeat; i++, part++) {
        cells[channel].plain += part->plain;
        cells[channel].weighted += part->weighted;
      }
}

/* Gives every column the terms that standardise it or, if `final`, those of its results. */
static void spread_terms(const matrix_job *job, bool final) {
  const tni_channel_job *of = &job->of;
  int64_t period = period_of(job), set = job->matrix * of->channels / of->group;
  tni_norm_terms *next = job->terms;
  for (int64_t first = 0; first < of->channels; first += of->group, set++) {
    tni_norm_terms terms = tni_set_terms(of, set);
    if (final && of->arrays.upstream) tni_add_set_sums(of, set, &terms);
    for (int64_t channel = first; channel < first + of->group; channel++)
      for (int64_t i = 0; i < job->repeat; i++, next++) {
        *next = terms;
        if (final) tni_apply_parameters(of, channel, next);
      }
  }
  for (; next < job->terms + job->width; next++)
    *next = next[-period];
}

static void do_matrix(matrix_job *job) {
  bool backward = job->of.arrays.upstream, measured = !backward && !job->of.given;
  if (backward) spread_terms(job, false);
  if (backward || measured) for_each_tile(job, summarise_tile);
  if (job->of.arrays.stage.error) return;
  if (backward) merge_sums(job);
  if (measured) merge_moments(job);
  spread_terms(job, true);
  for_each_tile(job, write_tile);
}

static void do_matrices(void *context, int64_t begin, int64_t end) {
  matrix_job job = *(const matrix_job *)context;
  tni_stage *stage = &job.of.arrays.stage;
  *stage = (tni_stage){0};
  int64_t column_bytes = (int64_t)sizeof *job.terms + job.bands * (int64_t)sizeof *job.moments;
  job.terms = tni_stage_scratch(stage, job.width * column_bytes, TN_UINT8);
  for (job.matrix = begin; job.matrix < end && !stage->error; job.matrix++) {
    job.moments = (tni_moments *)(job.terms + job.width);
    job.sums = (tni_norm_sums *)job.moments;
    do_matrix(&job);
  }
  if (stage->error) *job.out_of_memory = true;
  tn_error_release(tni_stage_finish(stage));
}

void tni_normalise_columns(tni_channel_job *of) {
  atomic_bool out_of_memory = false;
  int64_t matrices = of->cells / of->channels;
  matrix_job job = {*of, .repeat = of->channels_last ? 1 : of->positions,
                    .out_of_memory = &out_of_memory};
  job.width = period_of(&job);
  job.rows = of->samples / matrices * of->positions / job.repeat;
  while (job.width < NARROW && job.rows % 2 == 0 && job.rows > TILE_ROWS) {
    job.width *= 2;
    job.rows /= 2;
  }
  job.bands = tni_parts_covering(job.rows, TILE_ROWS);
  job.panels = tni_parts_covering(job.width, TILE_COLUMNS);
  /* Threads share out either the matrices or the tiles of each, with the same results. */
  if (matrices >= tn_get_num_threads())
    tni_parallel_for(matrices, 4 * job.rows * job.width, do_matrices, &job);
  else
    do_matrices(&job, 0, matrices);
  if (out_of_memory) of->arrays.stage.error = tni_out_of_memory();
}
