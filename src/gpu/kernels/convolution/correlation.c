/* A correlation is a product whose right matrix, of patches, is never formed. */
#include "gpu/kernels/convolution/correlation.h"

#include <math.h>
#include <stdlib.h>

enum { GROUP, ROW, OUTER, SPACE, AXES = SPACE + 3 };
enum { MOST_DIRECT_TAPS = 1024 };

/* Columns count (o, p) and terms (k, t). The axis o or k goes last instead if it is so in memory,
 * and its size is then the `inner` one. */
typedef struct job {
  const tni_correlation *sum;
  int64_t places[3], column_inner, term_inner;
} job;

static int64_t volume_of(const tni_array *array) {
  return array->sizes[SPACE] * array->sizes[SPACE + 1] * array->sizes[SPACE + 2];
}

static bool is_innermost(const tni_array *array, int32_t axis) {
  return array->sizes[axis] > 1 && array->strides[axis] == 1;
}

/* A bound on the offsets of positions in the padding, which an index must hold. */
static int64_t reach_of(const job *job) {
  const tni_correlation *sum = job->sum;
  double reach = 0;
  for (int i = 0; i < 3; i++)
    reach += (fabs((double)sum->origin[i]) + (double)job->places[i] * (double)sum->step[i] +
              (double)sum->left.sizes[SPACE + i] * fabs((double)sum->tap_step[i])) *
             (fabs((double)sum->right.strides[SPACE + i]) + 1);
  return (int64_t)fmin(reach, 0x1p62);
}

static void give_geometry(tni_plan *plan, const void *context) {
  static const char *const names[3][8] = {
      {"places_z", "taps_z", "step_z", "tap_step_z", "origin_z", "size_z", "left_z", "right_z"},
      {"places_y", "taps_y", "step_y", "tap_step_y", "origin_y", "size_y", "left_y", "right_y"},
      {"places_x", "taps_x", "step_x", "tap_step_x", "origin_x", "size_x", "left_x", "right_x"}};
  const job *job = context;
  const tni_correlation *sum = job->sum;
  const tni_array *left = &sum->left, *right = &sum->right;
  for (int i = 0; i < 3; i++) {
    tni_plan_divisor(plan, names[i][0], job->places[i]);
    tni_plan_divisor(plan, names[i][1], left->sizes[SPACE + i]);
    tni_plan_index(plan, names[i][2], sum->step[i]);
    tni_plan_index(plan, names[i][3], sum->tap_step[i]);
    tni_plan_index(plan, names[i][4], sum->origin[i]);
    tni_plan_index(plan, names[i][5], right->sizes[SPACE + i]);
    tni_plan_index(plan, names[i][6], left->strides[SPACE + i]);
    tni_plan_index(plan, names[i][7], right->strides[SPACE + i]);
  }
  tni_plan_divisor(plan, "column_inner", job->column_inner);
  tni_plan_divisor(plan, "term_inner", job->term_inner);
  tni_plan_index(plan, "left_group", left->strides[GROUP]);
  tni_plan_index(plan, "left_term", left->strides[OUTER]);
  tni_plan_index(plan, "right_group", right->strides[GROUP]);
  tni_plan_index(plan, "right_column", right->strides[ROW]);
  tni_plan_index(plan, "right_term", right->strides[OUTER]);
  tni_plan_index(plan, "reach", reach_of(job));
}

static void move_axis(tni_ending *ending, int32_t from, int32_t to) {
  ending->result = tni_axis_moved(ending->result, from, to);
  ending->addend = tni_axis_moved(ending->addend, from, to);
}

/* With one row and one k, nothing is shared between results. */
static void correlate_depthwise(tni_plan *plan, job job, tni_ending ending) {
  int64_t groups = ending.result.sizes[GROUP];
  bool groups_last = is_innermost(&ending.result, GROUP);
  job.column_inner = groups_last ? groups : 1;
  move_axis(&ending, GROUP, groups_last ? AXES - 1 : OUTER);
  tni_plan_kernel(plan, "correlation.depthwise", tni_port_dtype(TNI_AS_VALUE, ending.result.dtype));
  tni_plan_input(plan, "left", TNI_AS_VALUE, tni_by_offset(job.sum->left));
  tni_plan_input(plan, "right", TNI_AS_VALUE, tni_by_offset(job.sum->right));
  tni_plan_ending(plan, &ending);
  give_geometry(plan, &job);
  tni_plan_divisor(plan, "planes", groups);
  tni_plan_for_items(plan, tni_array_numel(&ending.result));
}

void tni_plan_correlation(tni_plan *plan, tni_correlation sum) {
  const tni_array *result = &sum.ending.result, *left = &sum.left, *right = &sum.right;
  const int64_t *places = result->sizes + SPACE;
  job job = {&sum, {places[0], places[1], places[2]}, 1, 1};
  int64_t depth = left->sizes[OUTER] * volume_of(left);
  if (left->sizes[ROW] == 1 && left->sizes[OUTER] == 1 && depth <= MOST_DIRECT_TAPS) {
    correlate_depthwise(plan, job, sum.ending);
    return;
  }
  tni_sums sums = {.by_blocks = "correlation.by_blocks",
                   .by_tiles = "correlation.by_tiles",
                   .give = give_geometry,
                   .context = &job,
                   .batch = result->sizes[GROUP],
                   .rows = result->sizes[ROW],
                   .columns = result->sizes[OUTER] * volume_of(result),
                   .depth = depth,
                   .left = *left,
                   .right = *right,
                   .left_row = left->strides[ROW],
                   .left_along_depth = !is_innermost(left, ROW),
                   .right_along_depth = left->sizes[AXES - 1] > places[2]};
  if (is_innermost(right, OUTER)) {
    job.term_inner = right->sizes[OUTER];
    sums.right_along_depth = true;
  } else if (is_innermost(right, ROW)) {
    job.column_inner = right->sizes[ROW];
    sums.right_along_depth = false;
    move_axis(&sum.ending, OUTER, AXES - 1);
  }
  tni_plan_sums(plan, &sums, &sum.ending);
}
