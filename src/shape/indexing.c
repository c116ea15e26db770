/* The shapes of reads and writes through a tensor of indices. In all of them, a tensor without axes
 * counts as a vector of one element. */
#include "generated/natives.h"
#include "shape/rules.h"

static tni_spec with_an_axis(const tn_tensor *tensor) {
  tni_spec spec = tensor->spec;
  if (spec.rank == 0) tni_spec_push(&spec, 1, 0);
  return spec;
}

static tn_error *check_index_dtype(const char *name, const tn_tensor *index) {
  if (index->spec.dtype == TN_INT64 || index->spec.dtype == TN_INT32) return NULL;
  return tni_fail(TN_ERROR_DTYPE, "%s must be int64 or int32, got %s", name,
                  tni_describe(index).text);
}

static tn_error *check_same_dtype(const tn_tensor *input, const char *name,
                                  const tn_tensor *source) {
  if (source->spec.dtype == input->spec.dtype) return NULL;
  return tni_fail(TN_ERROR_DTYPE, "%s must have the dtype of input %s, got %s", name,
                  tni_describe(input).text, tni_describe(source).text);
}

/* The spec of the positions `index` of one axis of `input`. That axis takes the name of the
 * index's, if it has one. */
static tn_error *select_positions(tni_spec *result, const tn_tensor *input, int64_t dim,
                                  const tn_tensor *index) {
  int32_t axis;
  TNI_TRY(tni_resolve_axis(dim, input->spec.rank, &axis));
  TNI_TRY(check_index_dtype("index", index));
  if (index->spec.rank > 1)
    return tni_fail(TN_ERROR_SHAPE, "index must be a vector, got %s", tni_describe(index).text);
  *result = input->spec;
  if (result->rank > 0) {
    result->sizes[axis] = index->numel;
    if (index->spec.rank && index->spec.names[0]) result->names[axis] = index->spec.names[0];
  } else if (tni_sizes_differ(index->numel, 1)) {
    return tni_fail(TN_ERROR_SHAPE, "index must have one element for input %s, got %s",
                    tni_describe(input).text, tni_describe(index).text);
  }
  return NULL;
}

tn_error *tni_shape_index_select(tni_spec *results, const tn_tensor *input, int64_t dim,
                                 const tn_tensor *index) {
  return select_positions(results, input, dim, index);
}

/* Merges the names of `other` into those of the input, on all but the axis that is indexed. */
static tn_error *merge_names_beside(tni_spec *input, int32_t indexed, const char *name,
                                    const tn_tensor *other) {
  if (other->spec.rank != input->rank || !tni_spec_has_names(&other->spec)) return NULL;
  const tni_spec before = *input;
  for (int32_t axis = 0; axis < input->rank; axis++)
    if (axis != indexed)
      TNI_TRY(tni_explain_mismatch(tni_merge_name(&input->names[axis], other->spec.names[axis]),
                                   "match", "input", &before, name, &other->spec));
  return NULL;
}

tn_error *tni_shape_index_write(tni_spec *results, const tn_tensor *input, int64_t dim,
                                const tn_tensor *index, const tn_tensor *source) {
  tni_spec selected = {0};
  TNI_TRY(select_positions(&selected, input, dim, index));
  TNI_TRY(check_same_dtype(input, "source", source));
  if (!tni_same_sizes(&selected, &source->spec))
    return tni_fail(TN_ERROR_SHAPE, "source must be %s for input %s and index %s, got %s",
                    tni_spec_phrase(&selected).text, tni_describe(input).text,
                    tni_describe(index).text, tni_describe(source).text);
  *results = input->spec;
  int32_t axis;
  TNI_TRY(tni_resolve_axis(dim, input->spec.rank, &axis));
  TNI_TRY(merge_names_beside(results, axis, "source", source));
  if (!index->spec.rank || !source->spec.rank) return NULL;
  tni_name name = index->spec.names[0];
  return tni_explain_mismatch(tni_merge_name(&name, source->spec.names[axis]), "match", "index",
                              &index->spec, "source", &source->spec);
}

/* Checks that `index` has the rank of `other`, and is no larger on any axis but `free_axis`. */
static tn_error *check_index_within(const tn_tensor *index, const char *name,
                                    const tn_tensor *other, int32_t free_axis) {
  tni_spec inner = with_an_axis(index);
  tni_spec outer = with_an_axis(other);
  if (inner.rank != outer.rank)
    return tni_fail(TN_ERROR_SHAPE, "index must have as many axes as %s %s, got %s", name,
                    tni_describe(other).text, tni_describe(index).text);
  for (int32_t axis = 0; axis < inner.rank; axis++) {
    if (axis == free_axis) continue;
    if (tni_is_negative(tni_size_subtract(outer.sizes[axis], inner.sizes[axis])))
      return tni_fail(TN_ERROR_SHAPE, "index %s is larger than %s %s on axis %d",
                      tni_describe(index).text, name, tni_describe(other).text, axis);
    TNI_TRY(tni_explain_mismatch(tni_merge_name(&outer.names[axis], inner.names[axis]), "match",
                                 name, &other->spec, "index", &index->spec));
  }
  return NULL;
}

/* As in PyTorch, an index without elements may have any dtype and sizes. */
static tn_error *check_elementwise_index(const tn_tensor *input, int64_t dim,
                                         const tn_tensor *index) {
  int32_t axis;
  TNI_TRY(tni_resolve_axis(dim, input->spec.rank, &axis));
  if (index->numel == 0) return NULL;
  TNI_TRY(check_index_dtype("index", index));
  return check_index_within(index, "input", input, axis);
}

tn_error *tni_shape_gather(tni_spec *results, const tn_tensor *input, int64_t dim,
                           const tn_tensor *index) {
  TNI_TRY(check_elementwise_index(input, dim, index));
  *results = index->spec;
  results->dtype = input->spec.dtype;
  for (int32_t axis = 0; axis < results->rank && axis < input->spec.rank; axis++)
    if (!results->names[axis]) results->names[axis] = input->spec.names[axis];
  return NULL;
}

tn_error *tni_shape_scatter(tni_spec *results, const tn_tensor *input, int64_t dim,
                            const tn_tensor *index, const tn_tensor *src) {
  TNI_TRY(check_elementwise_index(input, dim, index));
  TNI_TRY(check_same_dtype(input, "src", src));
  *results = input->spec;
  if (index->numel != 0) TNI_TRY(check_index_within(index, "src", src, -1));
  int32_t axis;
  TNI_TRY(tni_resolve_axis(dim, input->spec.rank, &axis));
  TNI_TRY(merge_names_beside(results, axis, "index", index));
  return merge_names_beside(results, axis, "src", src);
}

tn_error *tni_shape_embedding(tni_spec *results, const tn_tensor *weight, const tn_tensor *input) {
  TNI_TRY(check_index_dtype("input", input));
  TNI_TRY(tni_check_rank(input->spec.rank + 1));
  *results = input->spec;
  results->dtype = weight->spec.dtype;
  tni_spec_push(results, weight->spec.sizes[1], weight->spec.names[1]);
  return NULL;
}

tn_error *tni_shape_nonzero(tni_spec *results, const tn_tensor *input) {
  *results = (tni_spec){TN_INT64, 2, .sizes = {input->spec.rank, TNI_SIZE_UNKNOWN}};
  return NULL;
}

tn_error *tni_shape_unravel_index(tni_spec *results, const tn_tensor *indices, tn_ints shape) {
  tni_spec whole;
  TNI_TRY(tni_spec_of_sizes(&whole, TN_INT64, shape));
  if (tni_spec_numel(&whole) == TNI_SIZE_INVALID)
    return tni_fail(TN_ERROR_SHAPE, "shape %s has too many elements", tni_sizes_phrase(shape).text);
  TNI_TRY(tni_check_rank(indices->spec.rank + 1));
  *results = (tni_spec){TN_INT64, 1, .sizes = {shape.count}};
  for (int32_t axis = 0; axis < indices->spec.rank; axis++)
    tni_spec_push(results, indices->spec.sizes[axis], indices->spec.names[axis]);
  return NULL;
}

tn_error *tni_shape_repeat_positions(tni_spec *results, const tn_tensor *repeats,
                                     tn_value output_size) {
  TNI_TRY(check_index_dtype("repeats", repeats));
  if (repeats->spec.rank != 1)
    return tni_fail(TN_ERROR_SHAPE, "repeats must be a vector, got %s", tni_describe(repeats).text);
  tni_size size = output_size.tag == TN_TAG_NONE ? TNI_SIZE_UNKNOWN : output_size.integer;
  return tni_spec_of_sizes(results, repeats->spec.dtype, TN_INTS(size));
}
