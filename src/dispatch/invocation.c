#include "dispatch/invocation.h"

#include <tenon/autograd.h>

#include "dispatch/writing.h"
#include "tensor/accessors.h"
#include "tensor/scope.h"

enum { DEEPEST = 100 };

/* The callbacks that are running on this thread, or the calls that led to each if there are more.
 */
static _Thread_local int32_t nesting;

void tni_note_mistake(tni_invocation *invocation, tn_error *error) {
  if (invocation->mistake)
    tn_error_release(error);
  else
    invocation->mistake = error;
}

/* A failure on the scope came first, and is the likely cause of any other. */
static tn_error *run_in_scope(tni_invocation *invocation, tn_callback *callback, void *data) {
  if (!invocation->unscoped) tn_scope_open();
  TNI_TRY(tni_pending_failure());
  tn_error *returned = callback(&invocation->shown, data);
  tn_error *pending = tni_pending_failure();
  if (!pending) return returned;
  tn_error_release(returned);
  return pending;
}

tn_error *tni_run_callback(tni_context *context, tni_invocation *invocation, tn_callback *callback,
                           void *data) {
  int32_t levels = context->depth ? context->depth : 1;
  if (nesting + levels > DEEPEST)
    return tni_fail(TN_ERROR_CALLBACK, "callbacks nest over %d deep", DEEPEST);
  /* Nothing is known of how long it takes, or of what it waits for. */
  TNI_TRY(tni_prepare_to_run(context, INT64_MAX));
  invocation->shown.field_count = TN_INVOCATION_FIELDS;
  tni_hidden_scopes outer = tni_hide_scopes();
  bool grad = tn_set_grad_enabled(invocation->shown.recording);
  uint64_t reads = tni_element_reads;
  nesting += levels;
  tn_error *error = run_in_scope(invocation, callback, data);
  nesting -= levels;
  invocation->read_elements = tni_element_reads != reads;
  tni_element_reads = reads;
  tn_set_grad_enabled(grad);
  tni_restore_scopes(&outer);
  if (!error) return invocation->mistake;
  tn_error_release(invocation->mistake);
  return error;
}

static tn_error *fetch(const tn_tensor *tensor, tn_tensor **fetched) {
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &tensor->spec, NULL, fetched));
  tn_error *error = tni_device_of(tensor)->copy(*fetched, tensor);
  if (error) tn_release(*fetched);
  if (error) *fetched = NULL;
  return error;
}

tn_error *tni_as_contiguous(const tn_tensor *tensor, tn_tensor **contiguous) {
  if (tni_device_of(tensor)->gpu) return fetch(tensor, contiguous);
  return tensor->contiguous || tni_device_of(tensor) == &tni_meta_device
             ? tni_tensor_alias(tensor, contiguous)
             : tni_plain_copy(tensor, tensor->spec.dtype, contiguous);
}
