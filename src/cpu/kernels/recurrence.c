/* First-order linear recurrences along an axis, in double precision. */
#include <string.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/math/scalar.h"
#include "cpu/threads.h"
#include "generated/natives.h"

/* Neighbouring columns advance together, this many at a time. */
enum { PANEL = 256 };

typedef struct recurrence {
  tni_lines lines;
  const void *terms, *factors;
  void *solution;
  bool transposed, is_complex;
} recurrence;

/* Solves for `width` elements from offset `at`, given those at `known`. */
static void advance(const recurrence *job, int64_t at, int64_t known, int64_t width) {
  int64_t link = job->transposed ? known : at;
  if (job->is_complex) {
    const c128 *terms = job->terms, *factors = job->factors;
    c128 *solution = job->solution;
    for (int64_t i = 0; i < width; i++)
      solution[at + i] = terms[at + i] + c128_mul(factors[link + i], solution[known + i]);
  } else {
    const double *terms = job->terms, *factors = job->factors;
    double *solution = job->solution;
    for (int64_t i = 0; i < width; i++)
      solution[at + i] = terms[at + i] + factors[link + i] * solution[known + i];
  }
}

static void solve_panels(void *context, int64_t begin, int64_t end) {
  const recurrence *job = context;
  tni_lines lines = job->lines;
  int64_t panels = tni_parts_covering(lines.inner, PANEL);
  int64_t step = job->transposed ? -lines.inner : lines.inner;
  int64_t bytes = job->is_complex ? sizeof(c128) : sizeof(double);
  for (int64_t panel = begin; panel < end; panel++) {
    int64_t column = panel % panels * PANEL;
    int64_t width = tni_part_size(lines.inner, column, PANEL);
    int64_t row = panel / panels * lines.length + (job->transposed ? lines.length - 1 : 0);
    int64_t at = row * lines.inner + column;
    memcpy((char *)job->solution + at * bytes, (const char *)job->terms + at * bytes,
           (size_t)(width * bytes));
    for (int64_t solved = 1; solved < lines.length; solved++, at += step)
      advance(job, at + step, at, width);
  }
}

tn_error *tni_cpu_recurrence(tn_tensor *const *results, const tn_tensor *terms,
                             const tn_tensor *factors, int64_t dim, bool transposed) {
  if (terms->numel == 0) return NULL;
  recurrence job = {.lines = tni_lines_along(&terms->spec, dim),
                    .transposed = transposed,
                    .is_complex = tni_category_of(terms->spec.dtype) == TNI_COMPLEX};
  tn_dtype dtype = job.is_complex ? TN_COMPLEX128 : TN_FLOAT64;
  tni_stage stage = {0};
  job.terms = tni_stage_input(&stage, terms, dtype);
  job.factors = tni_stage_input(&stage, factors, dtype);
  job.solution = tni_stage_result(&stage, results[0], dtype);
  int64_t panels = job.lines.outer * tni_parts_covering(job.lines.inner, PANEL);
  if (!stage.error) tni_parallel_for(panels, 8 * (terms->numel / panels), solve_panels, &job);
  return tni_stage_finish(&stage);
}
