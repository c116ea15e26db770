#include "shape/rules.h"

#include <inttypes.h>
#include <string.h>

tn_error *tni_resolve_axis(int64_t dim, int32_t rank, int32_t *axis) {
  int32_t count = rank ? rank : 1;
  if (dim < -count || dim >= count)
    return tni_fail(TN_ERROR_INDEX, "dim must be from %d to %d, got %" PRId64, -count, count - 1,
                    dim);
  *axis = (int32_t)(dim < 0 ? dim + count : dim);
  return NULL;
}

tn_error *tni_resolve_axes(tn_ints dims, int32_t rank, tni_axes *axes) {
  *axes = 0;
  for (int32_t i = 0; i < dims.count; i++) {
    int32_t axis;
    TNI_TRY(tni_resolve_axis(dims.data[i], rank, &axis));
    if (*axes >> axis & 1)
      return tni_fail(TN_ERROR_VALUE, "dim %s names axis %d twice", tni_sizes_phrase(dims).text,
                      axis);
    *axes |= 1u << axis;
  }
  return NULL;
}

tn_error *tni_reduced_axes(tn_value dim, int32_t rank, tni_axes *axes) {
  tni_axes all = (1u << rank) - 1;
  *axes = all;
  if (dim.tag == TN_TAG_INT)
    TNI_TRY(tni_resolve_axes((tn_ints){&dim.integer, 1}, rank, axes));
  else if (dim.tag == TN_TAG_INTS && dim.count > 0)
    TNI_TRY(tni_resolve_axes((tn_ints){dim.ints, dim.count}, rank, axes));
  *axes &= all;
  return NULL;
}

void tni_reduce_spec(tni_spec *result, const tni_spec *input, tni_axes axes, bool keepdim) {
  *result = (tni_spec){.dtype = input->dtype};
  for (int32_t axis = 0; axis < input->rank; axis++) {
    bool reduced = axes >> axis & 1;
    if (!reduced || keepdim)
      tni_spec_push(result, reduced ? 1 : input->sizes[axis], input->names[axis]);
  }
}

static _Thread_local bool forgiving;

bool tni_forgive_names(bool forgive) {
  bool before = forgiving;
  forgiving = forgive;
  return before;
}

static inline tn_error *merge_name(tni_name *name, tni_name other) {
  if (!other || *name == other) return NULL;
  if (*name && !forgiving)
    return tni_fail(TN_ERROR_SHAPE, "axis %s is not axis %s", tni_name_text(*name),
                    tni_name_text(other));
  *name = *name ? 0 : other;
  return NULL;
}

tn_error *tni_merge_name(tni_name *name, tni_name other) {
  return merge_name(name, other);
}

tn_error *tni_merge_axis(tni_size *size, tni_name *name, tni_size other_size, tni_name other_name) {
  TNI_TRY(merge_name(name, other_name));
  if (tni_sizes_differ(*size, other_size))
    return tni_fail(TN_ERROR_SHAPE, "%s != %s", tni_size_phrase(*size).text,
                    tni_size_phrase(other_size).text);
  *size = tni_size_merge(*size, other_size);
  return NULL;
}

tn_error *tni_broadcast_into(tni_spec *result, const tni_spec *other) {
  int32_t added = other->rank - result->rank;
  if (added > 0) {
    memmove(result->sizes + added, result->sizes, (size_t)result->rank * sizeof *result->sizes);
    memmove(result->names + added, result->names, (size_t)result->rank * sizeof *result->names);
    for (int32_t axis = 0; axis < added; axis++) {
      result->sizes[axis] = 1;
      result->names[axis] = 0;
    }
    result->rank = other->rank;
  }
  for (int32_t from = 0, axis = result->rank - other->rank; from < other->rank; from++, axis++) {
    tni_size *size = &result->sizes[axis];
    if (*size == 1) *size = other->sizes[from];
    TNI_TRY(tni_merge_axis(size, &result->names[axis],
                           other->sizes[from] == 1 ? *size : other->sizes[from],
                           other->names[from]));
  }
  return NULL;
}

tn_error *tni_match_names(const char *first_name, const tni_spec *first, const char *second_name,
                          const tni_spec *second) {
  for (int32_t a = first->rank - 1, b = second->rank - 1; a >= 0 && b >= 0; a--, b--) {
    tn_error *reason = merge_name(&(tni_name){first->names[a]}, second->names[b]);
    if (reason)
      return tni_explain_mismatch(reason, "match", first_name, first, second_name, second);
  }
  return NULL;
}

void tni_adopt_names(tni_spec *target, const tni_spec *result) {
  for (int32_t axis = 0; axis < target->rank && target->rank == result->rank; axis++)
    if (result->names[axis] && !target->names[axis] && !forgiving)
      target->names[axis] = result->names[axis];
}

tn_error *tni_explain_mismatch(tn_error *reason, const char *verb, const char *first_name,
                               const tni_spec *first, const char *second_name,
                               const tni_spec *second) {
  if (!reason) return NULL;
  tn_error *error = tni_fail(tn_error_status(reason), "cannot %s %s %s with %s %s: %s", verb,
                             first_name, tni_spec_phrase(first).text, second_name,
                             tni_spec_phrase(second).text, tn_error_message(reason));
  tn_error_release(reason);
  return error;
}
