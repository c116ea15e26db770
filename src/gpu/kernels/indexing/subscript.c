/* Transfers through several tensors of indices, and masks. The axes that they cover are put side by
 * side, and the indices become one, which counts the elements of those axes in row-major order. */
#include "shape/subscript.h"

#include "generated/natives.h"
#include "gpu/kernels/indexing/positions.h"
#include "gpu/kernels/indexing/route.h"
#include "gpu/kernels/sorting.h"

typedef struct selection {
  const tn_tensor *input;
  tn_tensors indices;
  tni_subscript layout;
  tni_array positions[TNI_MOST_INDICES]; /* an index itself, or where a mask holds */
  bool distinct;
} selection;

static bool select_elements(tni_plan *plan, selection *selection, tn_value dims) {
  const tn_tensor *input = selection->input;
  tn_tensors indices = selection->indices;
  int64_t counts[TNI_MOST_INDICES] = {0};
  for (int32_t i = 0; i < indices.count; i++) {
    selection->positions[i] = tni_array_of(indices.data[i]);
    if (!tni_is_mask(indices.data[i])) continue;
    tni_gpu_marks marks = tni_plan_marks(plan, selection->positions[i]);
    counts[i] = marks.count;
    selection->positions[i] =
        tni_plan_scratch(plan, tni_position_dtype(marks.length), TN_INTS(marks.count));
    tni_plan_list_marks(plan, selection->positions[i], &marks);
  }
  tni_subscript *layout = &selection->layout;
  if (!tni_plan_take(plan, tni_plan_subscript(layout, input, indices, dims, counts))) return false;
  for (int32_t i = 0; i < indices.count; i++)
    selection->distinct |= counts[i] == tni_spec_numel(&layout->common);
  return true;
}

static tni_indices indices_at(const selection *selection, int32_t i) {
  return (tni_indices){selection->indices.data[i], "input", selection->input,
                       selection->layout.first_axes[i], true};
}

/* A vector, in which no index counts from the end. */
static tni_array combine_indices(tni_plan *plan, const selection *selection, int64_t size) {
  tn_tensors indices = selection->indices;
  if (indices.count == 1 && tni_is_mask(indices.data[0])) return selection->positions[0];
  const tni_spec *common = &selection->layout.common;
  int64_t count = tni_spec_numel(common);
  tni_array combined = tni_plan_scratch(plan, tni_position_dtype(size), TN_INTS(count));
  for (int32_t i = 0; i < indices.count; i++) {
    tni_indices own = indices_at(selection, i);
    tni_plan_kernel(plan, "indices.combine", TN_INT64);
    tni_plan_input(plan, "indices", TNI_AS_INDEX,
                   tni_expanded(selection->positions[i], tni_spec_sizes(common)));
    tni_plan_updated(plan, "combined", TNI_AS_INDEX, combined);
    tni_plan_number(plan, "is_first", TNI_AS_BOOL, tn_value_bool(i == 0));
    tni_plan_index(plan, "limit", size); /* so that an index can hold any position */
    tni_plan_index(plan, "size",
                   tni_is_mask(own.tensor) ? own.tensor->numel : tni_indexed_size(&own));
    tni_plan_for_items(plan, count);
  }
  return combined;
}

static tni_route route_through(const selection *selection, tni_array vector, tni_array plain) {
  const tni_subscript *layout = &selection->layout;
  int32_t order[TN_MAX_RANK], covered = __builtin_popcount(layout->indexed);
  for (int32_t axis = 0, among = 0, others = 0; axis < selection->input->spec.rank; axis++) {
    if (layout->indexed >> axis & 1) {
      order[layout->place + among++] = axis;
    } else {
      order[others < layout->place ? others : others + covered] = axis;
      others++;
    }
  }
  return tni_route_by_slices(tni_permuted(tni_array_of(selection->input), order), layout->place,
                             covered, vector, plain);
}

/* A read checks a lone index as it goes. */
static bool read_by_lone_index(tni_plan *plan, const selection *selection, tni_array result) {
  tni_indices lone = indices_at(selection, 0);
  if (selection->indices.count > 1 || tni_is_mask(lone.tensor) || !lone.tensor->contiguous)
    return false;
  tni_array vector = selection->positions[0];
  vector.rank = 1;
  vector.sizes[0] = lone.tensor->numel;
  vector.strides[0] = 1;
  tni_route route = route_through(selection, vector, result);
  tni_plan_read(plan, &route, &lone);
  return true;
}

static void transfer(tni_plan *plan, const selection *selection, tni_action action,
                     const tn_tensor *tensor) {
  const tni_spec *selected = &selection->layout.selected;
  tni_size count = tni_spec_numel(selected);
  if (!tni_is_number(count))
    tni_plan_take(plan, tni_fail(TN_ERROR_SHAPE, "the selected %s has too many elements",
                                 tni_spec_phrase(selected).text));
  if (plan->error || tni_spec_numel(&selection->layout.common) == 0) return;
  tni_array plain = tni_expanded(tni_array_of(tensor), tni_spec_sizes(selected));
  if (action == TNI_READ && read_by_lone_index(plan, selection, plain)) return;
  for (int32_t i = 0; i < selection->indices.count; i++) {
    tni_indices own = indices_at(selection, i);
    if (!tni_is_mask(own.tensor)) tni_plan_check_indices(plan, &own);
  }
  if (plan->error || count == 0) return;
  int64_t size = selection->input->numel / (count / tni_spec_numel(&selection->layout.common));
  tni_route route = route_through(selection, combine_indices(plan, selection, size), plain);
  if (action == TNI_READ)
    tni_plan_read(plan, &route, NULL);
  else
    tni_plan_write(plan, &route, action, selection->distinct);
}

tn_error *tni_gpu_index(tn_tensor *const *results, const tn_tensor *input, tn_tensors indices,
                        tn_value dims) {
  selection selection = {input, .indices = indices};
  const tni_spec *selected = &selection.layout.selected;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (select_elements(&plan, &selection, dims)) {
    if (!tni_same_sizes(&results[0]->spec, selected))
      tni_plan_take(&plan, tni_settle_sizes(results[0], tni_spec_sizes(selected)));
    transfer(&plan, &selection, TNI_READ, results[0]);
  }
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_index_put(tn_tensor *const *results, tn_tensors indices, tn_value dims,
                            const tn_tensor *values, bool accumulate) {
  selection selection = {results[0], .indices = indices};
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (select_elements(&plan, &selection, dims) &&
      tni_plan_take(&plan, tni_check_written_sizes(&selection.layout, values)))
    transfer(&plan, &selection, accumulate ? TNI_ADD : TNI_WRITE, values);
  return tni_plan_close(&plan);
}
