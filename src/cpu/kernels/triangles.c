/* tril and triu, and the positions that they keep. */
#include <string.h>

#include "cpu/copy.h"
#include "cpu/threads.h"
#include "generated/natives.h"

/* The matrices, and which side of which diagonal is kept. */
typedef struct triangle {
  int64_t rows, columns, diagonal;
  bool upper;
} triangle;

static int64_t clamped(int64_t value, int64_t least, int64_t most) {
  return value < least ? least : value > most ? most : value;
}

static triangle triangle_of(int64_t rows, int64_t columns, int64_t diagonal, bool upper) {
  return (triangle){rows, columns, clamped(diagonal, -rows, columns), upper};
}

/* The first column of `row` that is on the right of the triangle's edge. */
static int64_t edge_of(const triangle *triangle, int64_t row) {
  int64_t edge = triangle->diagonal + !triangle->upper;
  return edge >= triangle->columns - row ? triangle->columns : edge < -row ? 0 : edge + row;
}

typedef struct job {
  triangle triangle;
  char *result;
  const char *input; /* contiguous, or NULL if the result already holds a copy */
  int64_t element_bytes;
} job;

static void cut_rows(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  const triangle *triangle = &job->triangle;
  int64_t width = triangle->columns * job->element_bytes;
  for (int64_t row = begin % triangle->rows; begin < end; begin++) {
    int64_t left = edge_of(triangle, row) * job->element_bytes;
    int64_t kept = triangle->upper ? width - left : left;
    int64_t kept_at = begin * width + (triangle->upper ? left : 0);
    int64_t zeros_at = begin * width + (triangle->upper ? 0 : left);
    if (job->input) memcpy(job->result + kept_at, job->input + kept_at, (size_t)kept);
    memset(job->result + zeros_at, 0, (size_t)(width - kept));
    if (++row == triangle->rows) row = 0;
  }
}

static void cut(tn_tensor *result, const char *input, int64_t diagonal, bool upper) {
  if (result->numel == 0) return;
  const int64_t *sizes = result->spec.sizes + result->spec.rank - 2;
  job job = {triangle_of(sizes[0], sizes[1], diagonal, upper), tni_data(result), input,
             tni_element_bytes(result->spec.dtype)};
  tni_parallel_for(result->numel / sizes[1], sizes[1], cut_rows, &job);
}

tn_error *tni_cpu_triangle(tn_tensor *const *results, const tn_tensor *input, int64_t diagonal,
                           bool upper) {
  if (input->numel == 0) return NULL;
  if (!input->contiguous) tni_copy_elements(results[0], input);
  cut(results[0], input->contiguous ? tni_data(input) : NULL, diagonal, upper);
  return NULL;
}

/* The tensor is contiguous. */
tn_error *tni_cpu_cut_to_triangle(tn_tensor *const *results, int64_t diagonal, bool upper) {
  cut(results[0], NULL, diagonal, upper);
  return NULL;
}

/* Writes the row `row` of `count` positions, and the columns from `first` on. */
static void list_positions(const tn_tensor *result, int64_t at, int64_t row, int64_t first,
                           int64_t count) {
  int64_t second = result->spec.sizes[1];
  if (result->spec.dtype == TN_INT64) {
    int64_t *rows = (int64_t *)tni_data(result) + at;
    for (int64_t i = 0; i < count; i++) {
      rows[i] = row;
      rows[second + i] = first + i;
    }
    return;
  }
  int32_t *rows = (int32_t *)tni_data(result) + at;
  for (int64_t i = 0; i < count; i++) {
    rows[i] = (int32_t)row;
    rows[second + i] = (int32_t)(first + i);
  }
}

tn_error *tni_cpu_triangle_indices(tn_tensor *const *results, int64_t rows, int64_t columns,
                                   int64_t diagonal, bool upper) {
  triangle triangle = triangle_of(rows, columns, diagonal, upper);
  int64_t row = !upper && triangle.diagonal < 0 ? -triangle.diagonal : 0;
  for (int64_t at = 0; at < results[0]->spec.sizes[1]; row++) {
    int64_t edge = edge_of(&triangle, row);
    int64_t count = upper ? columns - edge : edge;
    list_positions(results[0], at, row, upper ? edge : 0, count);
    at += count;
  }
  return NULL;
}
