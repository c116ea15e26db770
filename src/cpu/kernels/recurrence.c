/* First-order linear recurrences along an axis, in double precision. */
#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/math/scalar.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum {
  PANEL = 1024, /* neighbouring columns advance together, this many at a time */
  ROWS = 4      /* and so do rows, so that their chains overlap */
};

typedef struct recurrence {
  tni_lines lines;
  tn_dtype dtype; /* float32, float64 or complex128 */
  const void *terms, *factors;
  void *solution;
  bool transposed;
  int64_t strips; /* of the columns of one matrix */
} recurrence;

#define INLINE static inline __attribute__((always_inline))

/* Solves for the element at `at`. `carried` is what the last step left: the solution, which if the
 * system is transposed has been multiplied by its factor already. */
INLINE double advance(recurrence job, tn_dtype dtype, int64_t at, double carried, bool starts) {
  bool narrow = dtype == TN_FLOAT32;
  double term = narrow ? ((const float *)job.terms)[at] : ((const double *)job.terms)[at];
  double factor = narrow ? ((const float *)job.factors)[at] : ((const double *)job.factors)[at];
  double solution = starts ? term : term + (job.transposed ? carried : factor * carried);
  if (narrow)
    ((float *)job.solution)[at] = (float)solution;
  else
    ((double *)job.solution)[at] = solution;
  return job.transposed ? factor * solution : solution;
}

/* Solves `count` lines, which start `apart` from each other, the first at `start`. */
INLINE void solve_real(recurrence job, tn_dtype dtype, int64_t start, int64_t count, int64_t apart,
                       double *carried) {
  int64_t step = job.transposed ? -job.lines.inner : job.lines.inner;
  int64_t at = start + (job.transposed ? (job.lines.length - 1) * job.lines.inner : 0);
#pragma GCC unroll 4
  for (int64_t line = 0; line < count; line++)
    carried[line] = advance(job, dtype, at + line * apart, 0, true);
  for (int64_t solved = 1; solved < job.lines.length; solved++) {
    at += step;
#pragma GCC unroll 4
    for (int64_t line = 0; line < count; line++)
      carried[line] = advance(job, dtype, at + line * apart, carried[line], false);
  }
}

static void solve_complex(const recurrence *job, int64_t start, int64_t count, int64_t apart) {
  const c128 *terms = job->terms, *factors = job->factors;
  c128 *solution = job->solution;
  int64_t step = job->transposed ? -job->lines.inner : job->lines.inner;
  int64_t first = start + (job->transposed ? (job->lines.length - 1) * job->lines.inner : 0);
  for (int64_t solved = 0; solved < job->lines.length; solved++, first += step)
    for (int64_t line = 0, at = first; line < count; line++, at += apart) {
      solution[at] = terms[at];
      if (solved)
        solution[at] += c128_mul(factors[job->transposed ? at - step : at], solution[at - step]);
    }
}

INLINE void solve_as(recurrence job, tn_dtype dtype, int64_t start, int64_t count, int64_t apart) {
  double few[ROWS], many[PANEL];
  if (count == ROWS)
    solve_real(job, dtype, start, ROWS, apart, few);
  else if (count == 1)
    solve_real(job, dtype, start, 1, apart, few);
  else
    solve_real(job, dtype, start, count, apart, many);
}

static void solve(const recurrence *job, int64_t start, int64_t count, int64_t apart) {
  if (job->dtype == TN_FLOAT32)
    solve_as(*job, TN_FLOAT32, start, count, apart);
  else if (job->dtype == TN_FLOAT64)
    solve_as(*job, TN_FLOAT64, start, count, apart);
  else
    solve_complex(job, start, count, apart);
}

static void solve_rows(void *context, int64_t begin, int64_t end) {
  const recurrence *job = context;
  int64_t length = job->lines.length;
  for (int64_t row = begin; row < end; row += ROWS)
    solve(job, row * length, tni_part_size(end, row, ROWS), length);
}

static void solve_strips(void *context, int64_t begin, int64_t end) {
  const recurrence *job = context;
  tni_lines lines = job->lines;
  int64_t width = tni_parts_covering(lines.inner, job->strips);
  for (int64_t strip = begin; strip < end; strip++) {
    int64_t start = strip / job->strips * lines.length * lines.inner;
    int64_t column = strip % job->strips * width;
    int64_t stop = column + tni_part_size(lines.inner, column, width);
    for (; column < stop; column += PANEL)
      solve(job, start + column, tni_part_size(stop, column, PANEL), 1);
  }
}

tn_error *tni_cpu_recurrence(tn_tensor *const *results, const tn_tensor *terms,
                             const tn_tensor *factors, int64_t dim, bool transposed) {
  if (terms->numel == 0) return NULL;
  recurrence job = {.lines = tni_lines_along(&terms->spec, dim), .transposed = transposed};
  bool is_complex = tni_category_of(terms->spec.dtype) == TNI_COMPLEX;
  job.dtype = is_complex ? TN_COMPLEX128 : tni_working_float(terms->spec.dtype);
  if (!is_complex && factors->spec.dtype == TN_FLOAT64) job.dtype = TN_FLOAT64;
  job.strips = tni_strips_across(job.lines.inner * tni_element_bytes(job.dtype));
  tni_stage stage = {0};
  job.terms = tni_stage_input(&stage, terms, job.dtype);
  job.factors = tni_stage_input(&stage, factors, job.dtype);
  job.solution = tni_stage_result(&stage, results[0], job.dtype);
  int64_t items = job.lines.outer * job.strips;
  if (!stage.error)
    tni_parallel_for(items, 8 * (terms->numel / items),
                     job.lines.inner == 1 ? solve_rows : solve_strips, &job);
  return tni_stage_finish(&stage);
}
