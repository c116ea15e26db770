/* Views of the same elements, in the same order, with other sizes. */
#include <string.h>

#include "generated/natives.h"
#include "shape/views.h"

/* The spec of `count` elements with `sizes`, of which one may be -1. Fails with the reason alone.
 */
static tn_error *infer_sizes(tni_spec *spec, tni_size count, tn_ints sizes) {
  TNI_TRY(tni_check_rank(sizes.count));
  int32_t open = -1;
  tni_size given = 1;
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    tni_size size = sizes.data[axis];
    if (size == -1 && open < 0)
      open = axis;
    else if (tni_is_negative(size))
      return tni_fail(TN_ERROR_SHAPE, "only one size may be negative, and must be -1");
    else
      given = tni_size_multiply(given, size);
    tni_spec_push(spec, size, 0);
  }
  if (given == TNI_SIZE_INVALID) return tni_fail(TN_ERROR_SHAPE, "the size overflows");
  if (open < 0) {
    if (!tni_sizes_differ(count, given)) return NULL;
    return tni_fail(TN_ERROR_SHAPE, "%s != %s elements", tni_size_phrase(count).text,
                    tni_size_phrase(given).text);
  }
  if (given == 0) return tni_fail(TN_ERROR_SHAPE, "-1 is ambiguous beside a size of 0");
  spec->sizes[open] = tni_size_divide(count, given);
  if (!tni_sizes_differ(count, tni_size_multiply(spec->sizes[open], given))) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "%s is not a multiple of %s", tni_size_phrase(count).text,
                  tni_size_phrase(given).text);
}

static tni_size product_of(const tni_spec *spec, int32_t begin, int32_t end) {
  tni_size product = 1;
  for (int32_t axis = begin; axis < end; axis++)
    product = tni_size_multiply(product, spec->sizes[axis]);
  return product;
}

static bool surely_same_count(tni_size a, tni_size b) {
  return a == b && a != 0 && a != TNI_SIZE_UNKNOWN;
}

/* An axis passes through unchanged if it keeps its size and the number of elements on one side. */
static bool is_same_axis(const tni_spec *a, int32_t in_a, const tni_spec *b, int32_t in_b) {
  return a->sizes[in_a] == b->sizes[in_b] &&
         (surely_same_count(product_of(a, 0, in_a), product_of(b, 0, in_b)) ||
          surely_same_count(product_of(a, in_a + 1, a->rank), product_of(b, in_b + 1, b->rank)));
}

/* How many axes of size 1 stand in a row with `axis`, which counts too. */
static int32_t ones_around(const tni_spec *spec, int32_t axis) {
  int32_t first = axis;
  int32_t end = axis;
  while (end < spec->rank && spec->sizes[end] == 1)
    end++;
  while (end > axis && first > 0 && spec->sizes[first - 1] == 1)
    first--;
  return end - first;
}

/* Axes of size 1 cannot be told apart, so they keep their names only if as many remain. */
static void carry_names(tni_spec *result, const tni_spec *input) {
  if (!tni_spec_has_names(input)) return;
  if (result->rank == input->rank &&
      memcmp(result->sizes, input->sizes, (size_t)input->rank * sizeof *input->sizes) == 0) {
    memcpy(result->names, input->names, sizeof input->names);
    return;
  }
  for (int32_t from = 0, next = 0; from < input->rank; from++) {
    for (int32_t axis = next; axis < result->rank; axis++) {
      if (!is_same_axis(input, from, result, axis)) continue;
      if (ones_around(input, from) != ones_around(result, axis)) break;
      result->names[axis] = input->names[from];
      next = axis + 1;
      break;
    }
  }
}

/* Neighbouring axes that step through memory as one. */
typedef struct run {
  tni_size size, stride;
} run;

/* The innermost comes first. */
static int32_t find_runs(const tni_spec *spec, const int64_t *strides, run *runs) {
  int32_t count = 0;
  for (int32_t axis = spec->rank - 1; axis >= 0; axis--) {
    tni_size size = spec->sizes[axis];
    if (size == 0) return 0;
    if (size == 1) continue;
    if (count && strides[axis] == tni_size_multiply(runs[count - 1].size, runs[count - 1].stride))
      runs[count - 1].size = tni_size_multiply(runs[count - 1].size, size);
    else
      runs[count++] = (run){size, strides[axis]};
  }
  return count;
}

/* Deals the axes of `result` out to the runs of the input. Fails if one would straddle two. */
static bool find_strides(tni_view *result, const tni_spec *input, const int64_t *strides) {
  run runs[TN_MAX_RANK];
  int32_t count = find_runs(input, strides, runs);
  if (count == 0) {
    tni_contiguous_strides(&result->spec, result->strides);
    return true;
  }
  int32_t current = 0;
  tni_size dealt = 1;
  for (int32_t axis = result->spec.rank - 1; axis >= 0; axis--) {
    if (dealt == runs[current].size && result->spec.sizes[axis] != 1 && current + 1 < count) {
      current++;
      dealt = 1;
    }
    result->strides[axis] = tni_size_multiply(dealt, runs[current].stride);
    dealt = tni_size_multiply(dealt, result->spec.sizes[axis]);
  }
  return current == count - 1;
}

static tn_error *explain(tn_error *reason, const tni_spec *input, tn_ints sizes) {
  tn_error *error =
      tni_fail(TN_ERROR_SHAPE, "cannot give input %s the sizes %s: %s", tni_spec_phrase(input).text,
               tni_sizes_phrase(sizes).text, tn_error_message(reason));
  tn_error_release(reason);
  return error;
}

/* Whether a size is unknown or has a quotient or minimum in it. Two products of such sizes may be
 * equal without looking so, and then nothing shows that a view is impossible. */
static bool hides_factors(const tni_spec *spec) {
  for (int32_t axis = 0; axis < spec->rank; axis++)
    if (strpbrk(tni_size_phrase(spec->sizes[axis]).text, "(?")) return true;
  return false;
}

/* The elements of a view whose axes are unnamed, not empty, and in row-major order; otherwise 0. */
static int64_t count_if_plain(const tni_view *view) {
  int64_t count = 1;
  for (int32_t axis = view->spec.rank - 1; axis >= 0; axis--) {
    int64_t size = view->spec.sizes[axis];
    if (size <= 0 || view->spec.names[axis] || (size > 1 && view->strides[axis] != count) ||
        __builtin_mul_overflow(count, size, &count))
      return 0;
  }
  return count;
}

/* Returns whether the view was plain and the sizes were right for it. */
static bool reshape_plainly(tni_view *view, tn_ints sizes) {
  int64_t count = count_if_plain(view);
  int64_t given = 1;
  int32_t open = 0;
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    if (sizes.data[axis] == -1)
      open++;
    else if (sizes.data[axis] <= 0 || __builtin_mul_overflow(given, sizes.data[axis], &given))
      return false;
  }
  int64_t rest = open ? count / given : 1;
  if (!count || open > 1 || rest * given != count || sizes.count > TN_MAX_RANK) return false;
  view->spec.rank = sizes.count;
  for (int64_t axis = sizes.count - 1, stride = 1; axis >= 0; axis--) {
    view->spec.sizes[axis] = sizes.data[axis] == -1 ? rest : sizes.data[axis];
    view->spec.names[axis] = 0;
    view->strides[axis] = stride;
    stride *= view->spec.sizes[axis];
  }
  return true;
}

static tn_error *reshape_any(tni_view *view, tn_ints sizes) {
  tni_view input = tni_view_take_axes(view);
  tn_error *reason = infer_sizes(&view->spec, tni_spec_numel(&input.spec), sizes);
  bool has_strides = reason || find_strides(view, &input.spec, input.strides);
  if (!has_strides && (hides_factors(&input.spec) || hides_factors(&view->spec)))
    tni_contiguous_strides(&view->spec, view->strides);
  else if (!has_strides)
    reason = tni_fail(TN_ERROR_SHAPE, "its strides %s allow no such view; reshape would copy",
                      tni_sizes_phrase((tn_ints){input.strides, input.spec.rank}).text);
  if (reason) return explain(reason, &input.spec, sizes);
  carry_names(&view->spec, &input.spec);
  return NULL;
}

tn_error *tni_view_reshape(tni_view *view, tn_ints sizes) {
  return reshape_plainly(view, sizes) ? NULL : reshape_any(view, sizes);
}

tn_error *tni_view_flatten(tni_view *view, int64_t first, int64_t last) {
  int64_t sizes[TN_MAX_RANK];
  int32_t rank = 0;
  for (int32_t axis = 0; axis < view->spec.rank; axis++)
    if (rank && axis > first && axis <= last)
      sizes[rank - 1] = tni_size_multiply(sizes[rank - 1], view->spec.sizes[axis]);
    else
      sizes[rank++] = view->spec.sizes[axis];
  return tni_view_reshape(view, (tn_ints){sizes, rank});
}

bool tni_reshape_must_copy(const tn_tensor *tensor, tn_ints sizes) {
  if (tensor->contiguous) return false;
  tni_view view = {0};
  tn_error *error = infer_sizes(&view.spec, tensor->numel, sizes);
  if (!error) return !find_strides(&view, &tensor->spec, tensor->strides);
  tn_error_release(error);
  return false;
}

tn_error *tni_view_unflatten(tni_view *view, int64_t dim, tn_ints sizes) {
  int32_t split;
  TNI_TRY(tni_resolve_real_axis(&view->spec, dim, &split));
  if (sizes.count == 0) return tni_fail(TN_ERROR_SHAPE, "sizes must not be empty");
  TNI_TRY(tni_check_rank((int64_t)view->spec.rank - 1 + sizes.count));
  tni_spec parts = {0};
  tn_error *reason = infer_sizes(&parts, view->spec.sizes[split], sizes);
  if (reason) {
    tn_error *error = tni_fail(TN_ERROR_SHAPE, "cannot give axis %d of input %s the sizes %s: %s",
                               split, tni_spec_phrase(&view->spec).text,
                               tni_sizes_phrase(sizes).text, tn_error_message(reason));
    tn_error_release(reason);
    return error;
  }
  int64_t steps[TN_MAX_RANK];
  tni_contiguous_strides(&parts, steps);
  tni_view input = tni_view_take_axes(view);
  for (int32_t axis = 0; axis < input.spec.rank; axis++) {
    if (axis != split || parts.rank == 1) {
      tni_view_push_from(view, &input, axis);
      continue;
    }
    for (int32_t part = 0; part < parts.rank; part++)
      tni_view_push(view, parts.sizes[part], 0,
                    tni_size_multiply(steps[part], input.strides[axis]));
  }
  return NULL;
}
