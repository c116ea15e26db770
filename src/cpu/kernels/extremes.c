/* The first largest or smallest element of each line, and its index. Long lines are cut into
 * pieces, so that threads can share even one. */
#include "cpu/kernels/extremes.h"

#include <string.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "cpu/tuning.h"
#include "generated/natives.h"

enum { PIECE_ELEMENTS = 1 << 16, SHORT_ROW = 12 };

typedef struct search {
  tni_lines lines;
  bool largest;
  tn_dtype dtype; /* float32, float64 or int64 */
  const char *elements;
  int64_t piece_length, pieces, panels;
  int64_t *winners; /* [outer, pieces, inner]: the index, within its piece, of each extreme */
} search;

/* The narrowest dtype with a search that holds every value of `dtype` exactly. */
static tn_dtype search_dtype(tn_dtype dtype) {
  if (dtype == TN_INT64) return TN_INT64;
  return dtype == TN_INT32 ? TN_FLOAT64 : tni_working_float(dtype);
}

static void search_int64(int64_t *rows, const void *elements, int64_t length, int64_t step,
                         int64_t width, bool largest) {
  int64_t flip = largest ? 0 : -1; /* the complement reverses the order, and cannot overflow */
  for (int64_t column = 0; column < width; column++) {
    const int64_t *line = (const int64_t *)elements + column;
    int64_t best = INT64_MIN, where = 0;
    for (int64_t row = 0; row < length; row++) {
      int64_t candidate = line[row * step] ^ flip;
      where = candidate > best ? row : where;
      best = candidate > best ? candidate : best;
    }
    rows[column] = where;
  }
}

static void search_pieces(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  tni_lines lines = job->lines;
  tni_extreme_search *find = job->dtype == TN_FLOAT32   ? TNI_FOR_ISA(tni_search_f32)
                             : job->dtype == TN_FLOAT64 ? TNI_FOR_OTHER_DTYPE(tni_search_f64)
                                                        : search_int64;
  for (int64_t item = begin; item < end; item++) {
    int64_t piece = item / job->panels;
    int64_t column = item % job->panels * TNI_SEARCH_WIDTH;
    int64_t row = piece % job->pieces * job->piece_length;
    int64_t offset = (piece / job->pieces * lines.length + row) * lines.inner + column;
    find(job->winners + piece * lines.inner + column,
         job->elements + offset * tni_element_bytes(job->dtype),
         tni_part_size(lines.length, row, job->piece_length), lines.inner,
         tni_part_size(lines.inner, column, TNI_SEARCH_WIDTH), job->largest);
  }
}

/* A row this short is done sooner one element at a time than its search is set up. */
static void search_short_rows(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  int64_t length = job->lines.length;
  float sign = job->largest ? 1 : -1;
  for (int64_t row = begin; row < end; row++) {
    const float *elements = (const float *)job->elements + row * length;
    float best = sign * elements[0];
    int64_t where = 0;
    for (int64_t at = 1; at < length; at++) {
      float candidate = sign * elements[at];
      bool wins = !(candidate <= best) & !isnan(best);
      where += (at - where) * wins;
      best = isnan(candidate) ? candidate : candidate > best ? candidate : best;
    }
    job->winners[row] = where;
  }
}

/* Whether the element at offset `later` takes the place of the one at `earlier`. */
static bool displaces(const search *job, int64_t later, int64_t earlier) {
  if (job->dtype == TN_INT64) {
    const int64_t *elements = (const void *)job->elements;
    return job->largest ? elements[later] > elements[earlier] : elements[later] < elements[earlier];
  }
  const float *floats = (const void *)job->elements;
  const double *doubles = (const void *)job->elements;
  double a = job->dtype == TN_FLOAT32 ? floats[later] : doubles[later];
  double b = job->dtype == TN_FLOAT32 ? floats[earlier] : doubles[earlier];
  return !isnan(b) && !(job->largest ? a <= b : a >= b);
}

static void merge_pieces(const search *job, int64_t *indices) {
  tni_lines lines = job->lines;
  for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
    int64_t start = tni_line_start(lines, line);
    const int64_t *winners =
        job->winners + tni_line_start((tni_lines){lines.outer, job->pieces, lines.inner}, line);
    int64_t best = winners[0];
    for (int64_t piece = 1; piece < job->pieces; piece++) {
      int64_t index = piece * job->piece_length + winners[piece * lines.inner];
      if (displaces(job, start + index * lines.inner, start + best * lines.inner)) best = index;
    }
    indices[line] = best;
  }
}

static void gather_values(const search *job, const int64_t *indices, char *values) {
  tni_lines lines = job->lines;
  for (int64_t outer = 0, line = 0; outer < lines.outer; outer++)
    for (int64_t column = 0; column < lines.inner; column++, line++) {
      int64_t offset = (outer * lines.length + indices[line]) * lines.inner + column;
      if (job->dtype == TN_FLOAT32)
        memcpy(values + 4 * line, job->elements + 4 * offset, 4);
      else
        memcpy(values + 8 * line, job->elements + 8 * offset, 8);
    }
}

/* `values` may be NULL. */
static tn_error *find_extremes(tn_tensor *values, tn_tensor *indices, const tn_tensor *input,
                               tni_lines lines, bool largest) {
  search job = {.lines = lines, .largest = largest, .dtype = search_dtype(input->spec.dtype)};
  job.piece_length = PIECE_ELEMENTS / tni_part_size(lines.inner, 0, TNI_SEARCH_WIDTH);
  job.pieces = tni_parts_covering(lines.length, job.piece_length);
  job.panels = tni_parts_covering(lines.inner, TNI_SEARCH_WIDTH);

  tni_stage stage = {0};
  int64_t *found = (void *)tni_data(indices);
  job.elements = tni_stage_input(&stage, input, job.dtype);
  job.winners =
      job.pieces == 1 ? found : tni_stage_scratch(&stage, indices->numel * job.pieces, TN_INT64);
  char *extremes = values ? tni_stage_result(&stage, values, job.dtype) : NULL;
  if (!stage.error) {
    int64_t items = lines.outer * job.pieces * job.panels;
    if (job.dtype == TN_FLOAT32 && lines.inner == 1 && lines.length <= SHORT_ROW)
      tni_parallel_for(items, 8 * lines.length, search_short_rows, &job);
    else
      tni_parallel_for(items, 64 + input->numel / items, search_pieces, &job);
    if (job.pieces > 1) merge_pieces(&job, found);
    if (extremes) gather_values(&job, found, extremes);
  }
  return tni_stage_finish(&stage);
}

tn_error *tni_cpu_extreme_index(tn_tensor *const *results, const tn_tensor *input, tn_value dim,
                                bool largest) {
  if (input->numel == 0) return NULL;
  tni_lines lines = dim.tag == TN_TAG_NONE ? (tni_lines){1, input->numel, 1}
                                           : tni_lines_along(&input->spec, dim.integer);
  return find_extremes(NULL, results[0], input, lines, largest);
}

tn_error *tni_cpu_extreme_and_index(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                                    bool largest) {
  if (input->numel == 0) return NULL;
  return find_extremes(results[0], results[1], input, tni_lines_along(&input->spec, dim), largest);
}
