#include "dispatch/undecided.h"

#include "dispatch/call.h"
#include "generated/entries.h"
#include "lang/compiler.h"

/* A select whose arms are being brought together. */
typedef struct branch {
  tni_frame *frame;
  tni_size margin; /* at least zero just where the likely arm is taken; unknown if there is none */
} branch;

static tn_error *find_margin(tni_frame *frame, const tni_expr *condition, bool likely,
                             tni_size *margin) {
  *margin = TNI_SIZE_UNKNOWN;
  condition = tni_behind_lets(condition);
  tni_operator code = (tni_operator)condition->code;
  if (condition->kind != TNI_OPERATOR || code < TNI_LESS || code > TNI_GREATER_EQUAL) return NULL;
  tn_value lesser;
  tn_value greater;
  TNI_TRY(tni_evaluate(frame, condition->items[code > TNI_LESS_EQUAL], &lesser));
  TNI_TRY(tni_evaluate(frame, condition->items[code <= TNI_LESS_EQUAL], &greater));
  if (lesser.tag != TN_TAG_INT || greater.tag != TN_TAG_INT) return NULL;
  *margin = tni_size_subtract(tni_size_subtract(greater.integer, lesser.integer),
                              code == TNI_LESS || code == TNI_GREATER);
  if (!likely) *margin = tni_size_subtract(-1, *margin);
  return NULL;
}

/* Whether `gap` is at least zero where the likely arm is taken, and at most zero elsewhere. */
static bool follows_margin(const branch *branch, tni_size gap) {
  tni_size rest = tni_size_subtract(gap, branch->margin);
  return rest == 0 || rest == 1;
}

static tni_size either_size(const branch *branch, tni_size likely, tni_size other) {
  if (likely == other) return likely;
  if (follows_margin(branch, tni_size_subtract(likely, other))) return tni_size_max(likely, other);
  if (follows_margin(branch, tni_size_subtract(other, likely))) return tni_size_min(likely, other);
  return TNI_SIZE_UNKNOWN;
}

static tn_error *cannot_tell(const char *what, tn_value likely, tn_value other) {
  tni_phrase arms;
  tni_text text = tni_text_in(arms.text, sizeof arms.text);
  tni_print_value(&text, likely);
  tni_text_add(&text, " or ");
  tni_print_value(&text, other);
  return tni_fail(TN_ERROR_SHAPE,
                  "%s depends on data, or on what a symbol stands for: it would be %s", what,
                  arms.text);
}

/* A view of the likely arm, so that gradients flow on. */
static tn_error *either_tensor(const branch *branch, tn_value *value, tn_value other) {
  const tni_spec *likely = &value->tensor->spec;
  if (likely->rank != other.tensor->spec.rank)
    return cannot_tell("the number of axes", *value, other);
  if (likely->dtype != other.tensor->spec.dtype) return cannot_tell("a dtype", *value, other);
  tni_spec spec = *likely;
  bool differs = false;
  for (int32_t axis = 0; axis < spec.rank; axis++) {
    spec.sizes[axis] = either_size(branch, likely->sizes[axis], other.tensor->spec.sizes[axis]);
    differs |= spec.sizes[axis] != likely->sizes[axis];
  }
  if (!differs) return NULL;
  int64_t strides[TN_MAX_RANK];
  tni_contiguous_strides(&spec, strides);
  TNI_TRY(tni_apply(
      branch->frame->context, &tni_entry_as_strided,
      TNI_VALUES(*value, tn_value_ints(spec.sizes, spec.rank), tn_value_ints(strides, spec.rank)),
      &value->tensor));
  value->tensor->spec = spec;
  return tni_frame_hold(branch->frame, *value);
}

static tn_error *either(const branch *branch, tn_value *value, tn_value other);

static tn_error *either_list(const branch *branch, tn_value *value, tn_value other) {
  if (value->count != other.count) return cannot_tell("the length of a list", *value, other);
  tn_value *items;
  TNI_TRY(tni_frame_values(branch->frame, other.count, &items));
  for (int32_t i = 0; i < other.count; i++) {
    items[i] = tni_list_item(*value, i);
    TNI_TRY(either(branch, &items[i], tni_list_item(other, i)));
  }
  return tni_make_list(branch->frame, items, other.count, value);
}

/* `*value` starts as the likely arm. Arms of other kinds, such as the dtype to compute in, leave it
 * so. */
static tn_error *either(const branch *branch, tn_value *value, tn_value other) {
  if (tni_is_list(*value) && tni_is_list(other)) return either_list(branch, value, other);
  if (value->tag == TN_TAG_TENSOR && other.tag == TN_TAG_TENSOR)
    return either_tensor(branch, value, other);
  if (value->tag == TN_TAG_INT && other.tag == TN_TAG_INT)
    *value = tni_size_value(either_size(branch, value->integer, other.integer));
  else if (tni_is_scalar(*value) &&
           (value->tag != other.tag || value->integer != other.integer || other.count))
    *value = tni_unknown_like(*value);
  return NULL;
}

tn_error *tni_evaluate_both_arms(tni_frame *frame, const tni_expr *select, bool likely,
                                 tn_value *value) {
  enum { COST = 256 }; /* conditions and failed lets are evaluated again, and may nest */
  TNI_TRY(tni_frame_charge(frame, COST));
  TNI_TRY(tni_evaluate(frame, select->items[likely ? 1 : 2], value));
  bool blamed = frame->context->blamed;
  tn_value other;
  tn_error *error = tni_evaluate(frame, select->items[likely ? 2 : 1], &other);
  if (tn_error_status(error) == TN_ERROR_MEMORY) return error;
  if (error) {
    tn_error_release(error);
    frame->context->blamed = blamed;
    return NULL;
  }
  branch branch = {frame, 0};
  TNI_TRY(find_margin(frame, select->items[0], likely, &branch.margin));
  return either(&branch, value, other);
}
