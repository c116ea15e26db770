#include "dispatch/naming.h"

#include <inttypes.h>
#include <string.h>

#include "generated/entries.h"
#include "shape/naming.h"

tn_error *tni_list_names(tni_frame *frame, const tni_spec *spec, tn_value *list) {
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, spec->rank, list));
  for (int32_t axis = 0; axis < spec->rank; axis++)
    ((int64_t *)list->ints)[axis] = tni_handle_of(spec->names[axis]);
  return NULL;
}

static tn_error *check_is_name(int64_t handle, const char *subject) {
  if (handle == TN_NO_NAME || handle == TNI_OTHER_AXES || tni_name_of(handle)) return NULL;
  if (tni_is_handle(handle)) return tni_fail(TN_ERROR_VALUE, "%s holds an invalid name", subject);
  return tni_fail(TN_ERROR_ARGUMENT, "expected a name in %s, got %" PRId64, subject, handle);
}

/* Broadcasts `count` names into `axes`, whose sizes mean nothing. */
static tn_error *merge_names(tni_spec *axes, const tni_name *names, int32_t count) {
  tni_spec other = {0};
  for (int32_t axis = 0; axis < count; axis++)
    tni_spec_push(&other, 1, names[axis]);
  tni_spec before = *axes;
  tn_error *reason = tni_broadcast_into(axes, &other);
  if (!reason) return NULL;
  tn_error *error = tni_fail(TN_ERROR_SHAPE, "cannot match the axes %s with %s: %s",
                             tni_names_phrase(before.names, before.rank).text,
                             tni_names_phrase(names, count).text, tn_error_message(reason));
  tn_error_release(reason);
  return error;
}

/* The same for the names of a tensor, of each in a list, or in a list. Other values have none. */
static tn_error *merge_value(tni_spec *axes, const tn_value *value) {
  tn_tensors tensors = tni_tensors_in(value);
  for (int32_t i = 0; i < tensors.count; i++)
    if (tensors.data[i])
      TNI_TRY(merge_names(axes, tensors.data[i]->spec.names, tensors.data[i]->spec.rank));
  if (value->tag != TN_TAG_INTS) return NULL;
  TNI_TRY(tni_check_rank(value->count));
  tni_name names[TN_MAX_RANK];
  for (int32_t i = 0; i < value->count; i++) {
    TNI_TRY(check_is_name(value->ints[i], "a list of names"));
    names[i] = tni_name_of(value->ints[i]);
  }
  return merge_names(axes, names, value->count);
}

tn_error *tni_broadcast_names(tni_frame *frame, const tn_value *operands, int32_t count,
                              tn_value *list) {
  tni_spec axes = {0};
  for (int32_t i = 0; i < count; i++)
    TNI_TRY(merge_value(&axes, &operands[i]));
  return tni_list_names(frame, &axes, list);
}

/* The axes among which the names in `param` are looked up. */
static tn_error *axes_for(tni_frame *frame, int32_t param, tni_spec *axes) {
  const tni_entry *entry = frame->entry;
  for (int32_t i = 0; i < entry->namings.count; i++) {
    const tni_naming *naming = &entry->namings.items[i];
    if (naming->role != TNI_LOOKUP || naming->slot != param) continue;
    tn_value value;
    TNI_TRY(tni_evaluate(frame, naming->expr, &value));
    return merge_value(axes, &value);
  }
  bool broadcasts = entry->kind == TNI_REDUCTION || entry->kind == TNI_SCAN;
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!tni_tensors_in(&frame->args[i]).count) continue;
    TNI_TRY(merge_value(axes, &frame->args[i]));
    if (!broadcasts) break;
  }
  return NULL;
}

static tn_error *look_up_dims(tni_frame *frame, int32_t param, int64_t *dims, int32_t count) {
  tni_spec axes = {0};
  TNI_TRY(axes_for(frame, param, &axes));
  for (int32_t i = 0; i < count; i++) {
    if (!tni_is_handle(dims[i])) continue;
    int32_t position;
    tn_error *error = tni_find_name(axes.names, axes.rank, dims[i], &position);
    if (error) return tni_error_about(frame->entry->params[param].name, error);
    dims[i] = position;
  }
  return NULL;
}

static tn_error *copy_list(tni_frame *frame, tn_value *list) {
  tn_ints given = tni_as_ints(*list);
  TNI_TRY(tni_frame_list(frame, TN_TAG_INTS, given.count, list));
  if (given.count) memcpy((int64_t *)list->ints, given.data, (size_t)given.count * sizeof(int64_t));
  return NULL;
}

tn_error *tni_resolve_names(tni_frame *frame, int32_t param) {
  const tni_param *declared = &frame->entry->params[param];
  tn_value *value = &frame->args[param];
  int64_t *items = &value->integer;
  int32_t count = 1;
  if (value->tag == TN_TAG_INTS) {
    TNI_TRY(copy_list(frame, value));
    items = (int64_t *)value->ints;
    count = value->count;
  }
  if (declared->flags & TNI_IS_DIM) return look_up_dims(frame, param, items, count);
  for (int32_t i = 0; i < count; i++) {
    if (items[i] == TN_NO_INT) items[i] = TN_NO_NAME;
    TNI_TRY(check_is_name(items[i], declared->name));
  }
  if (value->tag == TN_TAG_INT && *items == TNI_OTHER_AXES)
    return tni_fail(TN_ERROR_VALUE, "%s must be one name, got \"...\"", declared->name);
  return NULL;
}

bool tni_has_names(const tni_frame *frame) {
  for (int32_t i = 0; i < frame->entry->param_count; i++) {
    const tn_value *value = &frame->args[i];
    if (frame->entry->params[i].flags & TNI_IS_NAME && value->tag != TN_TAG_NONE) return true;
    tn_tensors tensors = tni_tensors_in(value);
    for (int32_t item = 0; item < tensors.count; item++)
      if (tni_spec_has_names(&tensors.data[item]->spec)) return true;
  }
  return false;
}

tn_error *tni_rename(tni_context *context, tn_tensor **tensor, const tni_spec *wanted) {
  tn_tensor *old = *tensor;
  if (old->spec.rank != wanted->rank || tni_same_names(&old->spec, wanted)) return NULL;
  if (old->references == 1) {
    memcpy(old->spec.names, wanted->names, sizeof wanted->names);
    return NULL;
  }
  int64_t names[TN_MAX_RANK];
  for (int32_t axis = 0; axis < wanted->rank; axis++)
    names[axis] = tni_handle_of(wanted->names[axis]);
  TNI_TRY(tni_apply(context, &tni_entry_named,
                    TNI_VALUES(tn_value_tensor(old), tn_value_ints(names, wanted->rank)), tensor));
  tn_release(old);
  return NULL;
}

/* Makes the value of a `names` clause a list that outlasts the values that the frame holds. */
static tn_error *keep_names(tni_frame *frame, tn_value *value) {
  tn_value given = *value;
  if (given.tag != TN_TAG_INTS) return tni_broadcast_names(frame, &given, 1, value);
  for (int32_t i = 0; i < given.count; i++)
    TNI_TRY(check_is_name(given.ints[i], "the names clause"));
  return copy_list(frame, value);
}

/* Evaluates `namings`, and keeps the list for each result in `names`. */
static tn_error *follow(tni_frame *frame, tni_namings namings, tn_value *names, bool *gives) {
  for (const tni_naming *naming = namings.items; namings.count-- > 0; naming++) {
    if (naming->role == TNI_LOOKUP) continue;
    tn_value value;
    TNI_TRY(tni_evaluate(frame, naming->expr, &value));
    if (naming->role == TNI_MATCH) continue;
    TNI_TRY(keep_names(frame, &value));
    for (int32_t i = 0; i < frame->entry->result_count; i++)
      if (naming->slot == TNI_NO_PARAM || naming->slot == i) names[i] = value;
    *gives = true;
  }
  return NULL;
}

static tn_error *name_results(tni_frame *frame, const tn_value *names, tn_value *result) {
  tn_tensors results = tni_tensors_in(result);
  tni_frame_release_values(frame); /* so that a new result is known by its one reference */
  for (int32_t i = 0; i < results.count; i++) {
    const tn_value *list = &names[frame->entry->result_count > 1 ? i : 0];
    tn_tensor **tensor = (tn_tensor **)&results.data[i];
    if (!*tensor || list->tag == TN_TAG_NONE) continue;
    tni_spec wanted = (*tensor)->spec;
    TNI_TRY(tni_set_names(&wanted, tni_as_ints(*list)));
    TNI_TRY(tni_rename(frame->context, tensor, &wanted));
  }
  return NULL;
}

tn_error *tni_run_with_names(tni_call *call, tn_error *(*run)(tni_call *, tn_value *),
                             tn_value *result) {
  tni_frame *frame = &call->frame;
  tn_value names[TNI_MAX_RESULTS] = {0};
  bool gives = false;
  TNI_TRY(follow(frame, frame->entry->namings, names, &gives));
  TNI_TRY(follow(frame, call->form->namings, names, &gives));
  if (!gives) return run(call, result);
  bool writes = call->target_count > 0;
  bool forgave = tni_forgive_names(true);
  tn_error *error = run(call, result);
  tni_forgive_names(forgave);
  return error || writes ? error : name_results(frame, names, result);
}
