#include "dispatch/writing.h"

#include "cpu/copy.h"
#include "dispatch/body.h"
#include "generated/natives.h"
#include "graph/views.h"
#include "shape/rules.h"
#include "tensor/layout.h"
#include "tensor/overlap.h"
#include "tensor/sparse.h"

tn_error *tni_copy_on_device(tn_tensor *to, const tn_tensor *from) {
  const tni_device *device = tni_device_of(to);
  if (device == &tni_cpu_device) tni_copy_elements(to, from);
  return device->gpu ? device->copy(to, from) : NULL;
}

tn_error *tni_plain_copy(const tn_tensor *source, tn_dtype dtype, tn_tensor **copy) {
  TNI_TRY(tni_check_strided(source, "a tensor that must be copied"));
  tni_spec spec = source->spec;
  spec.dtype = dtype;
  TNI_TRY(tni_tensor_new(tni_device_of(source), &spec, NULL, copy));
  tn_error *error = tni_copy_on_device(*copy, source);
  if (error) tn_release(*copy);
  if (error) *copy = NULL;
  return error;
}

/* As in PyTorch, the storage is kept if it has the room. */
static tn_error *resize(tn_tensor *target, const tni_spec *sizes, const int64_t *strides) {
  tni_view view = {.spec = *sizes, .offset = target->offset};
  view.spec.dtype = target->spec.dtype;
  tni_contiguous_strides(sizes, view.strides);
  tn_tensor *resized;
  tn_error *cramped = tni_tensor_over(target->storage, &view, &resized);
  if (cramped) {
    tn_error_release(cramped);
    TNI_TRY(tni_tensor_new(tni_device_of(target), &view.spec, strides, &resized));
    tni_unlink_view(target);
  }
  tni_tensor_repoint(target, resized);
  tn_release(resized);
  return NULL;
}

static tn_error *check_target(const tn_tensor *target, const tni_spec *spec,
                              const tni_device *device, bool is_out) {
  const char *role = is_out ? "out " : "";
  if (target->storage->immutable)
    return tni_fail(TN_ERROR_VALUE, "cannot write to %sa %s %s, which is immutable",
                    is_out ? "out, " : "", tn_tensor_layout(target), tni_describe(target).text);
  if (tni_device_of(target) != device)
    return tni_fail(TN_ERROR_DEVICE, "cannot store a result on %s in %s%s on %s", device->name,
                    role, tni_describe(target).text, tni_device_of(target)->name);
  bool same_sizes = tni_same_sizes(&target->spec, spec);
  bool can_store = tni_can_store(spec->dtype, target->spec.dtype);
  if (!can_store || (!same_sizes && !is_out))
    return tni_fail(can_store ? TN_ERROR_SHAPE : TN_ERROR_DTYPE, "cannot store a result %s in %s%s",
                    tni_spec_phrase(spec).text, role, tni_describe(target).text);
  if (target->spec.rank == spec->rank && tni_spec_has_names(spec))
    TNI_TRY(tni_match_names("the result", spec, is_out ? "out" : "its target", &target->spec));
  bool repeats;
  TNI_TRY(tni_repeats_elements(target, &repeats));
  if (repeats)
    return tni_fail(
        TN_ERROR_VALUE,
        "cannot write to %s%s, in which several positions are one element; clone it first", role,
        tni_describe(target).text);
  return NULL;
}

tn_error *tni_fit_target(tn_tensor *target, const tni_spec *spec, const tni_device *device,
                         bool is_out, const int64_t *strides) {
  TNI_TRY(check_target(target, spec, device, is_out));
  return !is_out || tni_identical_sizes(&target->spec, spec) ? NULL : resize(target, spec, strides);
}

tn_error *tni_body_may_overlap(tni_body *body, const tn_tensor *first, const tn_tensor *second) {
  body->result = tn_value_bool(tni_may_overlap(first, second));
  return NULL;
}

tn_error *tni_body_distinct_targets(tni_body *body, tn_tensors tensors) {
  bool distinct = true;
  for (int32_t i = 0; i < tensors.count; i++) {
    const tn_tensor *target = tensors.data[i];
    TNI_TRY(check_target(target, &target->spec, tni_device_of(target), false));
    if (body->frame->context->grad) TNI_TRY(tni_check_recordable(target, tni_is_tracked(target)));
    for (int32_t other = 0; other < i; other++)
      distinct &= !tni_may_overlap(target, tensors.data[other]) ||
                  !tni_same_elements(target, tensors.data[other]);
  }
  body->result = tn_value_bool(distinct);
  return NULL;
}

static tn_error *protect_items(tni_call *call, tn_value *list, bool in_step) {
  tn_tensors items = tni_as_tensors(*list);
  TNI_TRY(tni_frame_list(&call->frame, TN_TAG_TENSORS, items.count, list));
  for (int32_t i = 0; i < items.count; i++) {
    tn_value item = tn_value_tensor(items.data[i]);
    TNI_TRY(tni_protect_operand(call, &item, in_step));
    ((tn_tensor **)list->tensors)[i] = tni_as_tensor(item);
  }
  return NULL;
}

tn_error *tni_protect_operand(tni_call *call, tn_value *operand, bool in_step) {
  if (operand->tag == TN_TAG_TENSORS && call->target_count)
    return protect_items(call, operand, in_step);
  for (int32_t i = 0; i < call->target_count && operand->tag == TN_TAG_TENSOR; i++) {
    const tn_tensor *target = call->targets[i];
    const tn_tensor *tensor = operand->tensor;
    if (in_step && tensor == target) continue;
    if (!tni_may_overlap(tensor, target) || (in_step && tni_same_elements(tensor, target)))
      continue;
    TNI_TRY(tni_plain_copy(tensor, tensor->spec.dtype, &operand->tensor));
    return tni_frame_hold(&call->frame, *operand);
  }
  return NULL;
}

/* The in-place form of a view changes how the tensor sees its storage. */
static tn_error *become_view(tni_context *context, tn_tensor *target, tn_tensor *view) {
  tni_edge edge = {0};
  if (context->grad) {
    TNI_TRY(tni_check_recordable(target, false));
    TNI_TRY(tni_edge_of(view, &edge));
  } else if (target->tracking.history) {
    return tni_fail(TN_ERROR_AUTOGRAD,
                    "cannot change the shape of %s, which has a history, while gradients are off",
                    tni_describe(target).text);
  }
  tni_tensor_repoint(target, view);
  if (edge.node) tni_set_history(target, edge.node, edge.output);
  return NULL;
}

/* A sparse result replaces the parts of a sparse `target`, or is spread over a strided one. */
static tn_error *write_sparse(tni_context *context, tn_tensor *target, tn_tensor *value) {
  if (context->grad && (tni_is_tracked(value) || tni_is_tracked(target)))
    return tni_out_needs_no_grad();
  if (!tni_is_sparse(target)) {
    tn_tensor *dense;
    TNI_TRY(tni_apply(context, &tni_entry_to_dense, TNI_VALUES(tn_value_tensor(value)), &dense));
    tn_value result = tn_value_tensor(dense);
    tn_value destination = tn_value_tensor(target);
    tn_error *error = tni_write_results(context, &destination, true, &result);
    tn_release(dense);
    return error;
  }
  if (target->layout != value->layout || target->spec.dtype != value->spec.dtype ||
      !tni_same_sizes(&target->spec, &value->spec) || tni_device_of(target) != tni_device_of(value))
    return tni_fail(TN_ERROR_ARGUMENT, "out must be strided, or a %s %s on %s, got a %s %s",
                    tn_tensor_layout(value), tni_describe(value).text, tni_device_of(value)->name,
                    tn_tensor_layout(target), tni_describe(target).text);
  if (tni_device_of(target) != &tni_meta_device) tni_sparse_assign(target, value);
  return NULL;
}

tn_error *tni_write_results(tni_context *context, const tn_value *destination, bool is_out,
                            const tn_value *results) {
  tn_tensors targets = tni_tensors_in(destination);
  tn_tensors values = tni_tensors_in(results);
  if (targets.count != values.count)
    return tni_fail(TN_ERROR_ARGUMENT, "out must be %d tensors, got %d", values.count,
                    targets.count);
  if (!values.count || (!is_out && values.data[0] == targets.data[0])) return NULL;
  if (!is_out && values.data[0]->storage == targets.data[0]->storage)
    return become_view(context, targets.data[0], values.data[0]);
  if (is_out && results->tag == TN_TAG_TENSOR && tni_is_sparse(results->tensor))
    return write_sparse(context, targets.data[0], results->tensor);
  for (int32_t i = 0; i < values.count; i++) {
    const tn_tensor *value = values.data[i];
    if (!value) return tni_fail(TN_ERROR_ARGUMENT, "there is no result %d to put in out", i);
    if (value->layout != TNI_STRIDED)
      return tni_fail(TN_ERROR_ARGUMENT, "a %s result cannot go in an existing tensor",
                      tn_tensor_layout(value));
    if (is_out && context->grad && (tni_is_tracked(value) || tni_is_tracked(targets.data[i])))
      return tni_out_needs_no_grad();
    TNI_TRY(check_target(targets.data[i], &value->spec, tni_device_of(value), is_out));
  }
  for (int32_t i = 0; i < values.count; i++) {
    const tni_spec *spec = &values.data[i]->spec;
    if (is_out && !tni_identical_sizes(&targets.data[i]->spec, spec))
      TNI_TRY(resize(targets.data[i], spec, NULL));
    tn_tensor *same;
    TNI_TRY(tni_apply(context, &tni_entry_copy_,
                      TNI_VALUES(tn_value_tensor(targets.data[i]), tn_value_tensor(values.data[i])),
                      &same));
    tn_release(same);
  }
  return NULL;
}

tn_error *tni_out_needs_no_grad(void) {
  return tni_fail(TN_ERROR_AUTOGRAD, "out cannot be used with tensors that require gradients");
}
