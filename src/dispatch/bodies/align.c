/* Ordering axes by name. */
#include "dispatch/body.h"
#include "generated/natives.h"
#include "shape/naming.h"

enum { NEW_AXIS = -1 };

typedef struct plan {
  int32_t rank;
  int64_t sources[TN_MAX_RANK]; /* for each axis of the result, that of the input or NEW_AXIS */
  int64_t names[TN_MAX_RANK];
} plan;

static tn_error *place(plan *plan, int32_t source, int64_t name) {
  TNI_TRY(tni_check_rank(plan->rank + 1));
  plan->sources[plan->rank] = source;
  plan->names[plan->rank++] = name;
  return NULL;
}

static int32_t count_in_list(tn_ints names, tni_name name) {
  int32_t count = 0;
  for (int32_t i = 0; i < names.count; i++)
    count += name && names.data[i] == tni_handle_of(name);
  return count;
}

/* Fails with the reason alone. */
static tn_error *find_listed(const tni_spec *input, tn_ints names, bool has_ellipsis,
                             tni_axes *listed) {
  *listed = 0;
  for (int32_t axis = 0; axis < input->rank; axis++) {
    tni_name name = input->names[axis];
    int32_t count = count_in_list(names, name);
    if (count > 1) return tni_fail(TN_ERROR_VALUE, "%s is listed twice", tni_name_text(name));
    if (count) {
      TNI_TRY(tni_find_name(input->names, input->rank, tni_handle_of(name), &(int32_t){0}));
      *listed |= 1u << axis;
    } else if (!has_ellipsis) {
      return name ? tni_fail(TN_ERROR_SHAPE, "axis %s is not listed", tni_name_text(name))
                  : tni_fail(TN_ERROR_SHAPE, "axis %d has no name, so only \"...\" can place it",
                             axis);
    }
  }
  return NULL;
}

static tn_error *make_plan(plan *plan, const tni_spec *input, tn_ints names) {
  int32_t ellipsis;
  tni_axes listed;
  TNI_TRY(tni_find_ellipsis(names, &ellipsis));
  TNI_TRY(find_listed(input, names, ellipsis >= 0, &listed));
  for (int32_t i = 0; i < names.count; i++) {
    int32_t before = plan->rank;
    for (int32_t axis = 0; axis < input->rank; axis++) {
      int64_t name = tni_handle_of(input->names[axis]);
      if (listed >> axis & 1 ? name == names.data[i] : i == ellipsis)
        TNI_TRY(place(plan, axis, name));
    }
    if (i != ellipsis && plan->rank == before) TNI_TRY(place(plan, NEW_AXIS, names.data[i]));
  }
  return NULL;
}

tn_error *tni_body_align(tni_body *body, const tn_tensor *input, tn_ints names) {
  plan plan = {0};
  tn_error *reason = make_plan(&plan, &input->spec, names);
  if (reason) {
    tn_error *error = tni_fail(tn_error_status(reason), "cannot align input %s to %s: %s",
                               tni_describe(input).text, tni_handles_phrase(names).text,
                               tn_error_message(reason));
    tn_error_release(reason);
    return error;
  }
  tn_value view = tn_value_tensor((tn_tensor *)input);
  for (int32_t axis = 0, next = input->spec.rank; axis < plan.rank; axis++) {
    if (plan.sources[axis] != NEW_AXIS) continue;
    view = TNI_OP(body, unsqueeze, view, tn_value_int(-1));
    plan.sources[axis] = next++;
  }
  view = TNI_OP(body, permute, view, tn_value_ints(plan.sources, plan.rank));
  body->result = TNI_OP(body, named, view, tn_value_ints(plan.names, plan.rank));
  return NULL;
}
