/* pad and roll, and the gradient of padding that repeats elements. Axes are taken in the order of
 * the result's memory. */
#include "cpu/kernels/borders.h"
#include "generated/natives.h"
#include "gpu/kernels/indexing/runs.h"

enum { AXES_AT_ONCE = 3, LONGEST_BORDERS = 64 };

typedef struct padding {
  tni_array input, result;
  int64_t before[TN_MAX_RANK];
} padding;

static padding padding_of(const tn_tensor *result, const tn_tensor *input, tn_ints before) {
  int32_t order[TN_MAX_RANK];
  padding padding = {.result = tni_array_of(result)};
  tni_memory_order(&padding.result, order);
  padding.input = tni_permuted(tni_array_of(input), order);
  padding.result = tni_permuted(padding.result, order);
  for (int32_t axis = 0; axis < before.count; axis++)
    padding.before[axis] = before.data[order[axis]];
  return padding;
}

/* The last axis before `end` that has a border or is cut, or -1. */
static int32_t bordered_before(const padding *padding, int32_t end) {
  int32_t axis = end - 1;
  while (axis >= 0 && !padding->before[axis] &&
         padding->input.sizes[axis] == padding->result.sizes[axis])
    axis--;
  return axis;
}

/* Where a pass goes that gives the axes from `first` on their final sizes. */
static tni_array output_of_pass(tni_plan *plan, const padding *padding, int32_t first) {
  if (bordered_before(padding, first) < 0) return padding->result;
  tni_array shape = padding->result;
  for (int32_t axis = 0; axis < first; axis++)
    shape.sizes[axis] = padding->input.sizes[axis];
  return tni_plan_scratch(plan, shape.dtype, (tn_ints){shape.sizes, shape.rank});
}

/* Of the axis `last` and those just outside it. */
static tni_array add_borders(tni_plan *plan, const padding *padding, tni_array from, int32_t last,
                             tni_border mode, tn_value value) {
  static const char *const names[AXES_AT_ONCE][3] = {{"size0", "length0", "before0"},
                                                     {"size1", "length1", "before1"},
                                                     {"size2", "length2", "before2"}};
  tni_array to = output_of_pass(plan, padding, last + 1 - AXES_AT_ONCE);
  tni_plan_kernel(plan, "borders.add_borders", to.dtype);
  tni_plan_input(plan, "input", TNI_AS_BITS, from);
  tni_plan_input(plan, "filling", TNI_AS_BITS, (tni_array){.number = value, .dtype = to.dtype});
  tni_plan_output(plan, "output", TNI_AS_BITS, to);
  tni_plan_index(plan, "mode", mode);
  tni_plan_divisor(plan, "inner", tni_elements_in(&to, last + 1, to.rank));
  for (int32_t i = 0, axis = last; i < AXES_AT_ONCE; i++, axis--) {
    tni_plan_divisor(plan, names[i][0], axis < 0 ? 1 : to.sizes[axis]);
    tni_plan_index(plan, names[i][1], axis < 0 ? 1 : from.sizes[axis]);
    tni_plan_index(plan, names[i][2], axis < 0 ? 0 : padding->before[axis]);
  }
  tni_plan_for_items(plan, tni_array_numel(&to));
  return to;
}

tn_error *tni_gpu_bordered(tn_tensor *const *results, const tn_tensor *input, tn_ints before,
                           const char *mode, tn_value value) {
  if (results[0]->numel == 0) return NULL;
  padding padding = padding_of(results[0], input, before);
  tni_array from = input->numel ? padding.input : tni_array_of_value(value);
  int32_t last = input->numel ? bordered_before(&padding, from.rank) : -1;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (last < 0) tni_plan_copy(&plan, padding.result, from);
  for (; last >= 0; last = bordered_before(&padding, last + 1 - AXES_AT_ONCE))
    from = add_borders(&plan, &padding, from, last, tni_border_named(mode), value);
  return tni_plan_close(&plan);
}

/* Long borders that repeat one position are too much for the thread that has it. */
static void fold_long_borders(tni_plan *plan, tni_array to, tni_array from, int32_t axis,
                              int64_t before) {
  tni_array sources = tni_plan_scratch(plan, TN_INT64, TN_INTS(from.sizes[axis]));
  tni_plan_kernel(plan, "borders.list_sources", TN_INT64);
  tni_plan_output(plan, "output", TNI_AS_INDEX, sources);
  tni_plan_index(plan, "mode", TNI_REPLICATE);
  tni_plan_index(plan, "length", to.sizes[axis]);
  tni_plan_index(plan, "before", before);
  tni_plan_for_items(plan, from.sizes[axis]);
  tni_runs runs = tni_runs_of(tni_route_by_slices(to, axis, 1, sources, from), TNI_ADD);
  tni_plan_fold_afresh(plan, &runs);
}

static tni_array fold_axis(tni_plan *plan, const padding *padding, tni_array from, int32_t axis,
                           tni_border mode) {
  tni_array to = output_of_pass(plan, padding, axis);
  if (mode == TNI_REPLICATE && from.sizes[axis] - to.sizes[axis] > LONGEST_BORDERS) {
    fold_long_borders(plan, to, from, axis, padding->before[axis]);
    return to;
  }
  tni_plan_kernel(plan, "borders.fold_borders", to.dtype);
  tni_plan_input(plan, "input", TNI_AS_REAL, from);
  tni_plan_output(plan, "output", TNI_AS_REAL, to);
  tni_plan_index(plan, "mode", mode);
  tni_plan_divisor(plan, "inner", tni_elements_in(&to, axis + 1, to.rank));
  tni_plan_divisor(plan, "length", to.sizes[axis]);
  tni_plan_index(plan, "size", from.sizes[axis]);
  tni_plan_index(plan, "before", padding->before[axis]);
  tni_plan_for_items(plan, tni_array_numel(&to));
  return to;
}

tn_error *tni_gpu_fold_borders(tn_tensor *const *results, const tn_tensor *input, tn_ints before,
                               const char *mode, bool channels_last) {
  (void)channels_last; /* which the result's strides say too */
  if (results[0]->numel == 0) return NULL;
  padding padding = padding_of(results[0], input, before);
  tni_array from = padding.input;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  for (int32_t axis = from.rank; (axis = bordered_before(&padding, axis)) >= 0;)
    from = fold_axis(&plan, &padding, from, axis, tni_border_named(mode));
  return tni_plan_close(&plan);
}
