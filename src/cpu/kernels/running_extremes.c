/* The largest or smallest element so far along each line, and its index. */
#include <math.h>
#include <string.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

/* Neighbouring columns advance together, this many at a time. */
enum { PANEL = 256 };

typedef struct running {
  tni_lines lines;
  int64_t panels; /* of one matrix */
  bool largest;
  const void *elements;
  void *values;
  int64_t *indices;
} running;

#define ELEMENT float
#define NAMED(name) name##_f32
#define IS_NAN(x) (isnan(x) != 0)
#include "cpu/kernels/running_extremes.inc"

#define ELEMENT double
#define NAMED(name) name##_f64
#define IS_NAN(x) (isnan(x) != 0)
#include "cpu/kernels/running_extremes.inc" /* NOLINT(readability-duplicate-include) */

#define ELEMENT int64_t
#define NAMED(name) name##_i64
#define IS_NAN(x) false
#include "cpu/kernels/running_extremes.inc" /* NOLINT(readability-duplicate-include) */

tn_error *tni_cpu_running_extremes(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                                   bool largest) {
  if (input->numel == 0) return NULL;
  tn_dtype given = input->spec.dtype;
  tn_dtype dtype = given == TN_INT64 || given == TN_INT32 ? TN_INT64 : tni_working_float(given);
  tni_stage stage = {0};
  running job = {.lines = tni_lines_along(&input->spec, dim),
                 .largest = largest,
                 .indices = (int64_t *)tni_data(results[1])};
  job.panels = tni_parts_covering(job.lines.inner, PANEL);
  job.elements = tni_stage_input(&stage, input, dtype);
  job.values = tni_stage_result(&stage, results[0], dtype);
  int64_t panels = job.lines.outer * job.panels;
  tni_range_task *task = dtype == TN_FLOAT32   ? run_panels_f32
                         : dtype == TN_FLOAT64 ? run_panels_f64
                                               : run_panels_i64;
  if (!stage.error) tni_parallel_for(panels, 6 * (input->numel / panels), task, &job);
  return tni_stage_finish(&stage);
}
