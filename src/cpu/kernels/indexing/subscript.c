/* Transfers through several tensors of indices, and masks. A mask becomes the coordinates at which
 * it holds, and all the indices together become one, which counts elements of storage. */
#include "shape/subscript.h"

#include "cpu/kernels/indexing/positions.h"
#include "cpu/kernels/indexing/transfer.h"
#include "cpu/kernels/lines.h"
#include "cpu/threads.h"
#include "generated/natives.h"

/* Indices into one axis, or into several that lie in memory as one. */
typedef struct selector {
  tn_tensor *index; /* of int64; owned */
  int32_t axis;     /* the innermost */
  int64_t size;
  bool from_mask; /* and so in range */
} selector;

typedef struct selection {
  const tn_tensor *input;
  tni_subscript plan;
  int32_t count;
  selector selectors[TN_MAX_RANK];
} selection;

static void release_selection(selection *selection) {
  for (int32_t i = 0; i < selection->count; i++)
    tn_release(selection->selectors[i].index);
}

/* The sizes of the axes under `mask`, merged where the input's strides allow, and the innermost
 * axis of each. Axes that merge in the input do so in a contiguous copy of it too. */
static int32_t merge_masked_axes(const tn_tensor *input, const tn_tensor *mask, int32_t first,
                                 int64_t *sizes, int32_t *axes) {
  int32_t count = 0;
  for (int32_t axis = first; axis < first + mask->spec.rank; axis++) {
    int64_t size = input->spec.sizes[axis];
    if (size == 1) continue;
    if (!count || input->strides[axes[count - 1]] != input->strides[axis] * size)
      sizes[count++] = 1;
    sizes[count - 1] *= size;
    axes[count - 1] = axis;
  }
  return count;
}

static tn_error *add_mask(selection *selection, const tn_tensor *mask, int32_t first,
                          int64_t *count) {
  int64_t sizes[TN_MAX_RANK];
  int32_t axes[TN_MAX_RANK];
  int32_t rank = merge_masked_axes(selection->input, mask, first, sizes, axes);
  tni_marks marks;
  TNI_TRY(tni_marks_of(mask, &marks));
  *count = marks.count;
  tn_tensor *matrix = NULL;
  tn_error *error = tni_tensor_new(
      &tni_cpu_device, &(tni_spec){TN_INT64, 2, .sizes = {rank, marks.count}}, NULL, &matrix);
  if (!error) tni_list_marks(&marks, (tn_ints){sizes, rank}, (int64_t *)tni_data(matrix));
  tni_marks_free(&marks);
  for (int32_t i = 0; !error && i < rank; i++) {
    tni_view row = {{TN_INT64, 1, .sizes = {*count}}, {1}, i * *count};
    selector *next = &selection->selectors[selection->count];
    *next = (selector){.axis = axes[i], .size = sizes[i], .from_mask = true};
    error = tni_tensor_over(matrix->storage, &row, &next->index);
    selection->count += !error;
  }
  tn_release(matrix);
  return error;
}

/* The caller releases the selection, failure or not. */
static tn_error *select_elements(selection *selection, const tn_tensor *input, tn_tensors indices,
                                 tn_value dims) {
  selection->input = input;
  selection->count = 0;
  TNI_TRY(tni_plan_subscript(&selection->plan, input, indices, dims, NULL));
  int64_t counts[TNI_MOST_INDICES] = {0};
  bool any_mask = false;
  for (int32_t i = 0; i < indices.count; i++) {
    int32_t axis = selection->plan.first_axes[i];
    if (tni_is_mask(indices.data[i])) {
      TNI_TRY(add_mask(selection, indices.data[i], axis, &counts[i]));
      any_mask = true;
      continue;
    }
    selector *next = &selection->selectors[selection->count];
    *next = (selector){.axis = axis, .size = input->spec.sizes[axis]};
    TNI_TRY(tni_converted(indices.data[i], TN_INT64, &next->index));
    selection->count++;
  }
  return any_mask ? tni_plan_subscript(&selection->plan, input, indices, dims, counts) : NULL;
}

static tn_error *check_ranges(const selection *selection) {
  for (int32_t i = 0; i < selection->count; i++) {
    const selector *own = &selection->selectors[i];
    const int64_t *bad =
        own->from_mask ? NULL : tni_first_outside(own->index, -own->size, own->size);
    if (bad) return tni_bad_index(*bad, "input", selection->input, own->axis);
  }
  return NULL;
}

typedef struct combining {
  const selection *selection;
  const int64_t *strides;
  int64_t origin; /* the offset of the first element from the lowest that an index can reach */
  int64_t *offsets;
  tni_walk walk; /* of the selectors' indices */
  atomic_bool failed;
} combining;

/* Returns whether all the indices are in range; if not, the offsets mean nothing. */
static inline bool add_offsets(uint64_t *restrict offsets, const char *indices, int64_t step,
                               int64_t count, uint64_t size, uint64_t stride) {
  uint64_t signs = 0;
  for (int64_t i = 0; i < count; i++) {
    uint64_t index = *(const uint64_t *)(indices + i * step);
    index += -(index >> 63) & size;
    signs |= index | (size - 1 - index);
    offsets[i] += index * stride;
  }
  return signs >> 63 == 0;
}

static void combine_part(void *context, int64_t begin, int64_t end) {
  enum { BLOCK = 1024 };
  combining *job = context;
  const tni_walk *walk = &job->walk;
  tni_cursor cursor;
  tni_cursor_seek(&cursor, walk, NULL, begin);
  while (begin < end) {
    int64_t count =
        tni_part_size(end, begin, tni_part_size(walk->sizes[0], cursor.index[0], BLOCK));
    uint64_t *offsets = (uint64_t *)job->offsets + begin;
    for (int64_t i = 0, origin = job->origin; i < count; i++)
      offsets[i] = (uint64_t)origin;
    for (int32_t i = 0; i < walk->arrays; i++) {
      const selector *own = &job->selection->selectors[i];
      if (!add_offsets(offsets, cursor.data[i], walk->steps[i][0], count, (uint64_t)own->size,
                       (uint64_t)job->strides[own->axis]))
        job->failed = true;
    }
    tni_cursor_advance(&cursor, walk, count);
    begin += count;
  }
}

/* The one index of a transfer, and the axis that it runs along. */
typedef struct route {
  const tn_tensor *index; /* which broadcasts to the indices' common sizes */
  int64_t size, stride;
  int64_t origin; /* the position on that axis of the tensor's first element */
} route;

/* Fills the route's index with offsets. False if an index is out of range. */
static bool combine_indices(const selection *selection, const tn_tensor *indexed, route *route) {
  combining job;
  job.selection = selection;
  job.strides = indexed->strides;
  job.offsets = (int64_t *)tni_data(route->index);
  job.origin = 0;
  atomic_init(&job.failed, false);
  tni_walk_start(&job.walk, tni_spec_sizes(&selection->plan.common));
  for (int32_t i = 0; i < selection->count; i++) {
    const selector *own = &selection->selectors[i];
    tni_walk_add(&job.walk, own->index, NULL);
    if (job.strides[own->axis] < 0) job.origin -= (own->size - 1) * job.strides[own->axis];
  }
  tni_walk_merge(&job.walk);
  tni_parallel_for(job.walk.count, 4 * selection->count, combine_part, &job);
  route->origin = job.origin;
  return !job.failed;
}

/* False if an index is out of range. */
static bool follow(const selection *selection, route route, tni_action action,
                   const tn_tensor *indexed, const tn_tensor *plain) {
  const tni_subscript *plan = &selection->plan;
  int64_t bytes = tni_element_bytes(indexed->spec.dtype);
  tni_transfer transfer;
  transfer.action = action;
  transfer.axis_size = route.size;
  transfer.axis_step = route.stride * bytes;
  transfer.distinct = selection->count == 1 && selection->selectors[0].from_mask &&
                      selection->selectors[0].index->numel == tni_spec_numel(&plan->common);
  tni_walk *walk = &transfer.walk;
  tni_walk_start(walk, tni_spec_sizes(&plan->selected));
  tni_walk_add(walk, plain, NULL);
  tni_walk_add(walk, NULL, tni_data(indexed) - route.origin * transfer.axis_step);
  tni_walk_add(walk, NULL, tni_data(route.index));
  walk->dtypes[TNI_INDEXED] = indexed->spec.dtype;
  int32_t past_common = plan->place + plan->common.rank;
  for (int32_t axis = 0, to = 0; axis < indexed->spec.rank; axis++) {
    if (plan->indexed >> axis & 1) continue;
    if (to == plan->place) to = past_common;
    walk->steps[TNI_INDEXED][walk->rank - ++to] = indexed->strides[axis] * bytes;
  }
  const tni_spec *own = &route.index->spec;
  for (int32_t axis = 0; axis < own->rank; axis++)
    if (own->sizes[axis] > 1)
      walk->steps[TNI_INDEX][walk->rank - past_common + own->rank - 1 - axis] =
          route.index->strides[axis] * (int64_t)sizeof(int64_t);
  return tni_run_transfer(&transfer);
}

/* A lone index serves as it is, unless it counts from the end. A read finds that out as it goes; a
 * write looks first, so as to leave nothing half done. */
static bool follow_lone_index(const selection *selection, tni_action action,
                              const tn_tensor *indexed, const tn_tensor *plain) {
  if (selection->count != 1) return false;
  const selector *lone = &selection->selectors[0];
  if (action != TNI_READ && !lone->from_mask && tni_first_outside(lone->index, 0, lone->size))
    return false;
  return follow(selection, (route){lone->index, lone->size, indexed->strides[lone->axis], 0},
                action, indexed, plain);
}

static tn_error *move(const void *context, tni_action action, const tn_tensor *indexed,
                      const tn_tensor *plain) {
  const selection *selection = context;
  if (follow_lone_index(selection, action, indexed, plain)) return NULL;
  tn_tensor *offsets;
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &selection->plan.common, NULL, &offsets));
  route route = {offsets, .size = INT64_MAX, .stride = 1};
  bool done = combine_indices(selection, indexed, &route) &&
              follow(selection, route, action, indexed, plain);
  tn_release(offsets);
  return done ? NULL : check_ranges(selection);
}

static tn_error *transfer(const selection *selection, tni_action action, tn_tensor *target,
                          const tn_tensor *plain) {
  const tni_subscript *plan = &selection->plan;
  tni_size count = tni_spec_numel(&plan->selected);
  if (!tni_is_number(count))
    return tni_fail(TN_ERROR_SHAPE, "the selected %s has too many elements",
                    tni_spec_phrase(&plan->selected).text);
  if (tni_spec_numel(&plan->common) == 0) return NULL;
  if (count == 0 || selection->input->numel == 0) return check_ranges(selection);
  if (action == TNI_READ) return move(selection, action, selection->input, plain);
  return tni_write_through(move, selection, action, target, plain, &plan->selected);
}

tn_error *tni_cpu_index(tn_tensor *const *results, const tn_tensor *input, tn_tensors indices,
                        tn_value dims) {
  selection selection;
  tn_error *error = select_elements(&selection, input, indices, dims);
  if (!error && !tni_same_sizes(&results[0]->spec, &selection.plan.selected))
    error = tni_settle_sizes(results[0], tni_spec_sizes(&selection.plan.selected));
  if (!error) error = transfer(&selection, TNI_READ, NULL, results[0]);
  release_selection(&selection);
  return error;
}

tn_error *tni_cpu_index_put(tn_tensor *const *results, tn_tensors indices, tn_value dims,
                            const tn_tensor *values, bool accumulate) {
  selection selection;
  tn_error *error = select_elements(&selection, results[0], indices, dims);
  if (!error) error = tni_check_written_sizes(&selection.plan, values);
  if (!error) error = transfer(&selection, accumulate ? TNI_ADD : TNI_WRITE, results[0], values);
  release_selection(&selection);
  return error;
}
