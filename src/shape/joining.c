/* The shapes of tensors that are joined along an axis. */
#include "generated/natives.h"
#include "shape/rules.h"

static tn_error *promote_all(tn_tensors tensors, tn_dtype *dtype) {
  if (tensors.count == 0) return tni_fail(TN_ERROR_VALUE, "tensors must not be an empty list");
  *dtype = tensors.data[0]->spec.dtype;
  for (int32_t i = 1; i < tensors.count; i++)
    *dtype = tn_dtype_promote(*dtype, tensors.data[i]->spec.dtype);
  return NULL;
}

/* Merges each axis of `other` into `result`, but adds up the sizes of the axis `joined`. Fails with
 * the reason alone. */
static tn_error *join(tni_spec *result, const tni_spec *other, int32_t joined) {
  if (other->rank != result->rank)
    return tni_fail(TN_ERROR_SHAPE, "%d != %d axes", result->rank, other->rank);
  for (int32_t axis = 0; axis < result->rank; axis++) {
    tni_size *size = &result->sizes[axis];
    if (axis == joined)
      *size = tni_size_add(*size, other->sizes[axis]);
    else
      TNI_TRY(tni_merge_axis(size, &result->names[axis], other->sizes[axis], other->names[axis]));
  }
  return NULL;
}

static tn_error *explain(tn_error *reason, const char *verb, tn_tensors tensors, int32_t first,
                         int32_t second) {
  char names[2][24];
  for (int i = 0; i < 2; i++) {
    tni_text name = tni_text_in(names[i], sizeof names[i]);
    tni_text_add(&name, "tensors[%d]", i ? second : first);
  }
  return tni_explain_mismatch(reason, verb, names[0], &tensors.data[first]->spec, names[1],
                              &tensors.data[second]->spec);
}

/* Programs start from such a tensor and append to it, so PyTorch lets it join any other. */
static bool is_empty_vector(const tn_tensor *tensor) {
  return tensor->spec.rank == 1 && tensor->spec.sizes[0] == 0;
}

/* Axes that are laid end to end need not be the same thing, and have no name if they are not. */
static tni_name joined_name(tn_tensors tensors, int32_t axis) {
  tni_name name = 0;
  for (int32_t i = 0; i < tensors.count; i++) {
    tni_name own = is_empty_vector(tensors.data[i]) ? 0 : tensors.data[i]->spec.names[axis];
    if (own && name && own != name) return 0;
    if (own) name = own;
  }
  return name;
}

tn_error *tni_shape_cat(tni_spec *results, tn_tensors tensors, int64_t dim) {
  tn_dtype dtype;
  TNI_TRY(promote_all(tensors, &dtype));
  *results = tensors.data[0]->spec;
  int32_t first = -1;
  int32_t axis = 0;
  for (int32_t i = 0; i < tensors.count; i++) {
    const tn_tensor *tensor = tensors.data[i];
    if (tensor->spec.rank == 0)
      return tni_fail(TN_ERROR_SHAPE, "tensors[%d] must have an axis, got %s", i,
                      tni_describe(tensor).text);
    if (is_empty_vector(tensor)) continue;
    if (first < 0) {
      first = i;
      *results = tensor->spec;
      TNI_TRY(tni_resolve_axis(dim, results->rank, &axis));
      continue;
    }
    tn_error *reason = join(results, &tensor->spec, axis);
    if (reason) return explain(reason, "join", tensors, first, i);
  }
  if (first >= 0) results->names[axis] = joined_name(tensors, axis);
  results->dtype = dtype;
  return NULL;
}

tn_error *tni_shape_stack(tni_spec *results, tn_tensors tensors, int64_t dim) {
  *results = (tni_spec){0};
  TNI_TRY(promote_all(tensors, &results->dtype));
  tni_spec each = tensors.data[0]->spec;
  int32_t added;
  TNI_TRY(tni_resolve_axis(dim, each.rank + 1, &added));
  TNI_TRY(tni_check_rank(each.rank + 1));
  for (int32_t i = 1; i < tensors.count; i++) {
    tn_error *reason = join(&each, &tensors.data[i]->spec, -1);
    if (reason) return explain(reason, "stack", tensors, 0, i);
  }
  for (int32_t axis = 0; axis <= each.rank; axis++) {
    if (axis == added) tni_spec_push(results, tensors.count, 0);
    if (axis < each.rank) tni_spec_push(results, each.sizes[axis], each.names[axis]);
  }
  return NULL;
}
