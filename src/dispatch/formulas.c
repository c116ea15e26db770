/* Calls of pointwise, reduction and scan entries. */
#include "dispatch/formulas.h"

#include "base/left_out.h"
#include "dispatch/laws.h"
#include "dispatch/precedent.h"
#include "dispatch/writing.h"
#include "gpu/formulas.h"
#include "shape/promote.h"
#include "tensor/overlap.h"

/* Names an earlier operand that is at odds with operand `at` by itself. */
TNI_APART tn_error *explain_broadcast(const tni_frame *frame, int32_t at, tn_error *reason) {
  const tni_spec *refused = &frame->args[at].tensor->spec;
  int32_t blamed = TNI_NO_PARAM;
  for (int32_t other = 0; other < at; other++) {
    const tn_tensor *earlier = tni_as_tensor(frame->args[other]);
    if (!earlier) continue;
    tni_spec spec = earlier->spec;
    tn_error *clash = tni_broadcast_into(&spec, refused);
    if (clash || blamed == TNI_NO_PARAM) blamed = other;
    tn_error_release(clash);
  }
  const tni_param *params = frame->entry->params;
  return tni_explain_mismatch(reason, "broadcast", params[blamed].name,
                              &frame->args[blamed].tensor->spec, params[at].name, refused);
}

static inline bool have_same_axes(const tni_spec *a, const tni_spec *b) {
  if (a->rank != b->rank) return false;
  for (int32_t axis = 0; axis < a->rank; axis++)
    if (a->sizes[axis] != b->sizes[axis] || a->names[axis] != b->names[axis]) return false;
  return true;
}

TNI_INLINE tn_error *broadcast_operands(const tni_frame *frame, tni_spec *spec) {
  bool any = false;
  for (uint32_t rest = frame->entry->operands; rest; rest &= rest - 1) {
    const tn_value *operand = &frame->args[__builtin_ctz(rest)];
    if (operand->tag != TN_TAG_TENSOR) continue;
    if (!any) {
      *spec = operand->tensor->spec;
      any = true;
    } else if (!have_same_axes(spec, &operand->tensor->spec)) {
      tn_error *reason = tni_broadcast_into(spec, &operand->tensor->spec);
      if (reason) return explain_broadcast(frame, __builtin_ctz(rest), reason);
    }
  }
  if (!any) *spec = (tni_spec){0};
  return NULL;
}

static tn_error *promote_numbers(tni_frame *frame, const tni_kernel *kernel,
                                 tni_promotion *promotion) {
  for (int32_t i = 0; kernel && i < kernel->operand_count; i++) {
    if (kernel->operands[i]->types & TNI_TYPE_TENSOR) continue;
    tn_value number;
    TNI_TRY(tni_evaluate(frame, kernel->operands[i], &number));
    tni_promotion_add(promotion, &number);
  }
  return NULL;
}

/* Sets the call's common dtype. `asked` replaces that of the operands, unless it is none. */
TNI_INLINE tn_error *promote_operands(tni_call *call, tn_dtype asked) {
  const tni_frame *frame = &call->frame;
  const tni_param *params = frame->entry->params;
  uint8_t rule = call->form->rule;
  tni_promotion promotion = {0};
  int32_t counted = 0;
  const char *subject = "dtype";
  for (uint32_t rest = frame->entry->operands; rest && !asked; rest &= rest - 1) {
    int32_t at = __builtin_ctz(rest);
    if (params[at].flags & TNI_IS_MASK || frame->args[at].tag == TN_TAG_NONE) continue;
    tni_promotion_add(&promotion, &frame->args[at]);
    subject = counted++ ? "the operands" : params[at].name;
    if (rule & TNI_RULE_SAME) break;
  }
  if (rule & TNI_RULE_NUMBERS && !asked) {
    tn_dtype before = tni_promotion_result(&promotion);
    tni_promotion numbers = {0};
    TNI_TRY(promote_numbers(&call->frame, call->form->forward_kernel, &numbers));
    TNI_TRY(promote_numbers(&call->frame, call->form->finish_kernel, &numbers));
    tni_promotion_join(&promotion, &numbers);
    if (tni_promotion_result(&promotion) != before) subject = "the operands, with the numbers,";
  }
  tn_dtype promoted = asked ? asked : counted ? tni_promotion_result(&promotion) : TN_BOOL;
  TNI_TRY(tni_check_dtype(call->form, promoted, subject));
  call->common = tni_common_dtype(rule, promoted);
  if (call->request->precise && tni_is_inexact(call->common) &&
      !tni_is_inexact(promotion.with_axes) && !tni_is_inexact(promotion.without_axes)) {
    tn_dtype wide = tn_dtype_promote(call->common, TN_FLOAT64);
    if (call->form->dtypes >> wide & 1 || rule & TNI_RULE_FLOAT) call->common = wide;
  }
  return NULL;
}

inline __attribute__((always_inline)) tn_error *tni_bind_kernel(tni_frame *frame,
                                                                const tni_kernel *kernel,
                                                                tn_dtype common, uint8_t rule,
                                                                tni_bound_kernel *bound) {
  TNI_TRY(tni_check_dtype_is_built(common));
  bound->kernel = kernel;
  bound->type = tni_compute_type(common);
  bound->produced = tni_result_dtype(rule, tni_compute_dtype(bound->type));
  for (int32_t i = 0; kernel && i < kernel->operand_count; i++) {
    const tni_expr *expr = kernel->operands[i];
    tn_value *operand = &bound->operands[i];
    if (expr->kind == TNI_PARTIAL) continue;
    TNI_TRY(tni_evaluate(frame, expr, operand));
    if (operand->tag != TN_TAG_TENSOR && !tni_is_scalar(*operand))
      return tni_fail(TN_ERROR_ARGUMENT, "%s must be a tensor or a number here, got %s",
                      expr->kind == TNI_PARAM ? frame->entry->params[expr->slot].name
                                              : "an operand",
                      tni_types_phrase((tni_types)(1 << operand->tag)).text);
  }
  return NULL;
}

static bool holds_exactly(tn_dtype dtype, tn_dtype narrower) {
  return narrower == TN_BOOL || (tn_dtype_promote(dtype, narrower) == dtype &&
                                 tni_is_inexact(dtype) == tni_is_inexact(narrower));
}

tn_dtype tni_rounding_of(tn_value operand, tn_dtype common, uint8_t rule) {
  const tn_tensor *tensor = tni_as_tensor(operand);
  bool spared =
      rule & TNI_RULE_UNROUNDED && tni_is_inexact(common) && (!tensor || !tensor->spec.rank);
  bool needless = common == tni_compute_dtype(tni_compute_type(common)) ||
                  (tensor && holds_exactly(common, tensor->spec.dtype));
  return spared || needless ? TN_NO_DTYPE : common;
}

static tn_error *round_operand(tni_frame *frame, tn_value *operand, tn_dtype dtype) {
  if (dtype == TN_NO_DTYPE) return NULL;
  if (operand->tag != TN_TAG_TENSOR) {
    *operand = tni_cast_scalar(*operand, dtype);
    return NULL;
  }
  TNI_TRY(tni_plain_copy(operand->tensor, dtype, &operand->tensor));
  return tni_frame_hold(frame, *operand);
}

tn_error *tni_round_operands(tni_frame *frame, tni_bound_kernel *bound, tn_dtype common,
                             uint8_t rule) {
  for (int32_t i = 0; i < bound->kernel->operand_count; i++) {
    const tni_expr *expr = bound->kernel->operands[i];
    if (expr->kind == TNI_PARAM && expr->types & TNI_TYPE_TENSOR)
      TNI_TRY(round_operand(frame, &bound->operands[i],
                            tni_rounding_of(bound->operands[i], common, rule)));
  }
  return NULL;
}

/* A reduction's operands are first cast to the dtype that it is asked for. */
static tn_error *cast_operands(tni_frame *frame, tni_bound_kernel *map, tn_dtype asked) {
  for (int32_t i = 0; i < (map->kernel ? map->kernel->operand_count : 1); i++) {
    const tn_tensor *tensor = tni_as_tensor(map->operands[i]);
    if (tensor && asked != tni_compute_dtype(map->type) &&
        !holds_exactly(asked, tensor->spec.dtype))
      TNI_TRY(round_operand(frame, &map->operands[i], asked));
  }
  return NULL;
}

static inline const int64_t *choose_strides(const tni_spec *spec, const tn_value *operands,
                                            int32_t count, int64_t *strides) {
  for (int32_t i = 0; i < count && spec->rank > 1; i++) {
    const tn_tensor *tensor = tni_as_tensor(operands[i]);
    if (!tensor || !tni_same_sizes(&tensor->spec, spec) || tni_may_repeat_elements(tensor))
      continue;
    if (tensor->contiguous || !tni_spec_is_concrete(spec)) return NULL;
    tni_dense_strides(tensor, strides);
    return strides;
  }
  return NULL;
}

tn_error *tni_allocate_like(const tni_device *device, const tni_spec *spec,
                            const tn_value *operands, int32_t count, tn_tensor **result) {
  int64_t strides[TN_MAX_RANK];
  return tni_tensor_new(device, spec, choose_strides(spec, operands, count, strides), result);
}

TNI_INLINE tn_error *run_pointwise(tni_call *call, tn_tensor *const *outputs) {
  if (call->device == &tni_meta_device) return NULL;
  tni_bound_kernel bound;
  uint8_t rule = call->form->rule;
  TNI_TRY(tni_prepare_to_run(call->frame.context, outputs[0]->numel));
  TNI_TRY(tni_bind_kernel(&call->frame, call->form->forward_kernel, call->common, rule, &bound));
  if (call->common != tni_compute_dtype(bound.type))
    TNI_TRY(tni_round_operands(&call->frame, &bound, call->common, rule));
  for (int32_t i = 0; i < bound.kernel->operand_count && call->target_count; i++)
    TNI_TRY(tni_protect_operand(call, &bound.operands[i], true));
  if (TNI_RARELY(call->device->gpu))
    return tni_run_pointwise_on_gpu(call->frame.entry, &bound, outputs);
  if (call->sets_precedent) tni_set_precedent(call, &bound, outputs[0]->spec.dtype);
  return tni_run_pointwise(&bound, outputs);
}

/* A failure half-way would spoil a target, and a narrow result must be rounded before it widens. */
static bool needs_staging(const tni_call *call, const tni_spec *spec) {
  tn_dtype produced =
      tni_result_dtype(call->form->rule, tni_compute_dtype(tni_compute_type(call->common)));
  return call->target_count == 1 &&
         ((call->form->forward_kernel->may_fault && !tni_is_inexact(call->common)) ||
          (spec->dtype != produced && call->targets[0]->spec.dtype != spec->dtype));
}

TNI_APART tn_error *run_into_targets(tni_call *call, const tni_spec *spec) {
  tni_frame *frame = &call->frame;
  bool is_out = call->request->out.tag != TN_TAG_NONE;
  for (int32_t i = 0; i < call->target_count; i++) {
    tn_tensor *target = call->targets[i];
    bool may_resize = is_out;
    for (int32_t at = 0; at < frame->entry->param_count; at++)
      may_resize &= frame->args[at].tag != TN_TAG_TENSOR || frame->args[at].tensor != target;
    int64_t strides[TN_MAX_RANK];
    TNI_TRY(tni_fit_target(target, spec, call->device, may_resize,
                           choose_strides(spec, frame->args, frame->entry->param_count, strides)));
    for (int32_t other = 0; other < i; other++)
      if (tni_may_overlap(target, call->targets[other]))
        return tni_fail(TN_ERROR_VALUE, "the tensors to be written must not overlap");
  }
  tn_tensor *staged = NULL;
  if (needs_staging(call, spec)) {
    TNI_TRY(tni_tensor_new(call->device, spec, NULL, &staged));
    TNI_TRY(tni_frame_hold(frame, tn_value_tensor(staged)));
  }
  TNI_TRY(run_pointwise(call, staged ? &staged : call->targets));
  return staged ? tni_copy_on_device(call->targets[0], staged) : NULL;
}

tn_error *tni_call_pointwise(tni_call *call, tn_value *result) {
  const tni_frame *frame = &call->frame;
  tni_spec spec;
  TNI_TRY(promote_operands(call, TN_NO_DTYPE));
  TNI_TRY(broadcast_operands(frame, &spec));
  spec.dtype = tni_result_dtype(call->form->rule, call->common);
  if (call->request->in_place && spec.dtype != call->common && call->form->rule & TNI_RULE_REAL)
    return tni_fail(TN_ERROR_DTYPE, "cannot make the complex %s real in place",
                    tni_describe(call->targets[0]).text);
  if (call->target_count) {
    TNI_TRY(run_into_targets(call, &spec));
    for (int32_t i = 0; i < call->target_count; i++)
      tni_adopt_names(&call->targets[i]->spec, &spec);
    return NULL;
  }

  tn_tensor *outputs[TNI_MAX_RESULTS];
  int32_t made = 0;
  tn_error *error;
  int64_t room[TN_MAX_RANK];
  const int64_t *strides = choose_strides(&spec, frame->args, frame->entry->param_count, room);
  do {
    error = tni_tensor_new(call->device, &spec, strides, &outputs[made]);
  } while (!error && ++made < frame->entry->result_count);
  return tni_gather_results(outputs, made, error ? error : run_pointwise(call, outputs), result);
}

static tn_value role_of(const tni_frame *frame, int8_t role) {
  return role == TNI_NO_PARAM ? tn_value_of_tag(TN_TAG_NONE) : frame->args[role];
}

static tn_error *run_fold(tni_call *call, tni_fold *fold, tn_dtype asked, tn_tensor *output) {
  if (call->device == &tni_meta_device) return NULL;
  tni_frame *frame = &call->frame;
  const tni_case *form = call->form;
  TNI_TRY(tni_prepare_to_run(frame->context, tni_spec_numel(&fold->input)));
  TNI_TRY(tni_bind_kernel(frame, form->forward_kernel, call->common, form->rule, &fold->map));
  if (!form->forward_kernel) TNI_TRY(tni_evaluate(frame, form->forward, &fold->map.operands[0]));
  if (!form->forward_kernel && fold->map.operands[0].tag != TN_TAG_TENSOR)
    return tni_fail(TN_ERROR_ARGUMENT, "%s must be a tensor here, got %s",
                    frame->entry->params[form->forward->slot].name,
                    tni_types_phrase((tni_types)(1 << fold->map.operands[0].tag)).text);
  if (asked) TNI_TRY(cast_operands(frame, &fold->map, asked));
  TNI_TRY(tni_bind_kernel(frame, form->finish_kernel, fold->map.produced, 0, &fold->finish));
  TNI_TRY(tni_evaluate(frame, form->init, &fold->init));
  if (!tni_is_scalar(fold->init))
    return tni_fail(TN_ERROR_ARGUMENT, "init must be a number, got %s",
                    tni_types_phrase((tni_types)(1 << fold->init.tag)).text);
  if (tni_is_users(frame->entry) && form->kind == TNI_REDUCTION && form->init->kind != TNI_LITERAL)
    TNI_TRY(tni_check_init(form, tni_compute_type(fold->map.produced), fold->init));
  if (call->device->gpu) return tni_run_fold_on_gpu(frame->entry, fold, output);
  return form->kind == TNI_SCAN ? tni_run_scan(fold, output) : tni_run_reduction(fold, output);
}

tn_error *tni_call_fold(tni_call *call, tn_value *result) {
  const tni_frame *frame = &call->frame;
  const tni_roles *roles = &frame->entry->roles;
  tn_dtype asked = tni_as_dtype(role_of(frame, roles->dtype));
  tni_fold fold;
  fold.form = call->form;
  TNI_TRY(promote_operands(call, asked));
  TNI_TRY(broadcast_operands(frame, &fold.input));
  TNI_TRY(tni_reduced_axes(role_of(frame, roles->dim), fold.input.rank, &fold.axes));
  if (tni_spec_numel(&fold.input) == TNI_SIZE_INVALID)
    return tni_fail(TN_ERROR_SHAPE, "the size of %s overflows", tni_spec_phrase(&fold.input).text);
  tni_spec spec = fold.input;
  if (call->form->kind == TNI_REDUCTION)
    tni_reduce_spec(&spec, &fold.input, fold.axes, role_of(frame, roles->keepdim).integer);
  spec.dtype = tni_result_dtype(call->form->rule, asked ? asked : call->common);
  tn_tensor *output;
  TNI_TRY(tni_tensor_new(call->device, &spec, NULL, &output));
  return tni_gather_results(&output, 1, run_fold(call, &fold, asked, output), result);
}
