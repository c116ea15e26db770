/* Normalisation by channels, where each row of memory crosses all of them. The arrays are one
 * matrix, or one for each sample unless those are pooled. A matrix is cut into tiles by its shape
 * alone, and their statistics are merged in order. */
#include "cpu/kernels/lines.h"
#include "cpu/kernels/normalisation/channels.h"

enum {
  TILE_ROWS = 256,
  TILE_COLUMNS = TNI_NORM_PANEL,
  NARROW = 32 /* rows of fewer columns are joined, to fill the vectors */
};

typedef struct column_job {
  tni_channel_job *channel_job;
  int64_t matrices, rows, width;
  int64_t repeat; /* column j belongs to channel j / repeat % channels */
  int64_t bands, panels;
  tni_norm_terms *terms; /* [matrices, width] */
  void *partial;         /* [matrices, bands, width] moments, or sums going backward */
} column_job;

typedef struct tile {
  tni_norm_block block;
  int64_t first_term, first_partial;
} tile;

static tile fetch_tile(const column_job *job, int64_t item, tni_norm_window *window) {
  int64_t band = item / job->panels, matrix = band / job->bands;
  int64_t row = band % job->bands * TILE_ROWS, column = item % job->panels * TILE_COLUMNS;
  return (tile){tni_norm_fetch(window, (matrix * job->rows + row) * job->width + column,
                               tni_part_size(job->rows, row, TILE_ROWS),
                               tni_part_size(job->width, column, TILE_COLUMNS), job->width),
                matrix * job->width + column, band * job->width + column};
}

static void summarise_tile(void *context, int64_t item, tni_norm_window *window) {
  const column_job *job = context;
  const tni_norm_loops *loops = window->arrays->loops;
  tile tile = fetch_tile(job, item, window);
  if (tile.block.upstream)
    loops->columns.sums(&tile.block, job->terms + tile.first_term,
                        (tni_norm_sums *)job->partial + tile.first_partial);
  else
    loops->column_moments(&tile.block, (tni_moments *)job->partial + tile.first_partial);
}

static void write_tile(void *context, int64_t item, tni_norm_window *window) {
  const column_job *job = context;
  tile tile = fetch_tile(job, item, window);
  tni_norm_block source = tni_channel_source(job->channel_job, tile.block);
  window->arrays->loops->columns.results(&source, job->terms + tile.first_term);
  tni_norm_deliver(window);
}

static void for_each_tile(column_job *job, tni_norm_task *task) {
  int64_t elements =
      tni_part_size(job->rows, 0, TILE_ROWS) * tni_part_size(job->width, 0, TILE_COLUMNS);
  tni_norm_for_each(&job->channel_job->arrays, job->matrices * job->bands * job->panels, elements,
                    elements, task, job);
}

/* Merges the bands of a matrix into its first, reading them in the order of memory. */
static void merge_bands(const column_job *job, int64_t matrix) {
  int64_t first = matrix * job->bands * job->width;
  tni_moments *moments = (tni_moments *)job->partial + first;
  tni_norm_sums *sums = (tni_norm_sums *)job->partial + first;
  bool backward = job->channel_job->arrays.upstream;
  for (int64_t band = job->width; band < job->bands * job->width; band += job->width)
    for (int64_t column = 0; column < job->width; column++)
      if (backward) {
        sums[column].plain += sums[band + column].plain;
        sums[column].weighted += sums[band + column].weighted;
      } else {
        tni_merge_moments(&moments[column], moments[band + column]);
      }
}

/* Gives a set its statistics, or its cells their sums, from their columns in the first band. */
static void merge_columns(const column_job *job, int64_t set) {
  const tni_channel_job *outer = job->channel_job;
  int64_t first = set * outer->group, period = outer->channels * job->repeat;
  int64_t start = first / outer->channels * job->bands * job->width;
  int64_t at = start + first % outer->channels * job->repeat;
  tni_moments total = {0};
  for (int64_t cell = first; cell < first + outer->group; cell++, at += job->repeat)
    for (int64_t joined = at; joined < start + job->width; joined += period)
      for (int64_t column = joined; column < joined + job->repeat; column++)
        if (outer->arrays.upstream) {
          outer->sums[cell].plain += ((tni_norm_sums *)job->partial)[column].plain;
          outer->sums[cell].weighted += ((tni_norm_sums *)job->partial)[column].weighted;
        } else {
          tni_merge_moments(&total, ((tni_moments *)job->partial)[column]);
        }
  if (!outer->arrays.upstream) tni_record_moments(outer, set, total);
}

/* Gives every column the terms that standardise it or, if `final`, those of its results. */
static void spread_terms(const column_job *job, bool final) {
  const tni_channel_job *outer = job->channel_job;
  int64_t period = outer->channels * job->repeat, set = 0;
  for (int64_t matrix = 0; matrix < job->matrices; matrix++) {
    tni_norm_terms *columns = job->terms + matrix * job->width;
    for (int64_t first = 0; first < outer->channels; first += outer->group, set++) {
      tni_norm_terms terms = tni_set_terms(outer, set);
      if (final && outer->arrays.upstream) tni_add_set_sums(outer, set, &terms);
      for (int64_t channel = first; channel < first + outer->group; channel++)
        for (int64_t i = 0; i < job->repeat; i++)
          columns[channel * job->repeat + i] =
              final ? tni_channel_terms(outer, terms, channel) : terms;
    }
    for (int64_t column = period; column < job->width; column++)
      columns[column] = columns[column - period];
  }
}

static column_job plan(tni_channel_job *outer) {
  column_job job = {.channel_job = outer, .matrices = outer->cells / outer->channels};
  job.repeat = outer->channels_last ? 1 : outer->positions;
  job.width = outer->channels * job.repeat;
  job.rows = outer->samples / job.matrices * outer->positions / job.repeat;
  while (job.width < NARROW && job.rows % 2 == 0 && job.rows > TILE_ROWS) {
    job.width *= 2;
    job.rows /= 2;
  }
  job.bands = tni_parts_covering(job.rows, TILE_ROWS);
  job.panels = tni_parts_covering(job.width, TILE_COLUMNS);
  return job;
}

void tni_normalise_columns(tni_channel_job *outer) {
  column_job job = plan(outer);
  tni_stage *stage = &outer->arrays.stage;
  bool backward = outer->arrays.upstream, summarised = backward || !outer->given;
  int64_t columns = job.matrices * job.width;
  int64_t bytes = columns * (int64_t)sizeof *job.terms;
  if (summarised) bytes += columns * job.bands * (int64_t)sizeof(tni_moments);
  job.terms = tni_stage_scratch(stage, bytes, TN_UINT8);
  if (stage->error) return;
  job.partial = job.terms + columns;

  if (backward) spread_terms(&job, false);
  if (summarised) for_each_tile(&job, summarise_tile);
  if (stage->error) return;
  for (int64_t matrix = 0; summarised && matrix < job.matrices; matrix++)
    merge_bands(&job, matrix);
  for (int64_t set = 0; summarised && set < outer->cells / outer->group; set++)
    merge_columns(&job, set);
  spread_terms(&job, true);
  for_each_tile(&job, write_tile);
}
