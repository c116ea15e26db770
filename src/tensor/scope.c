#include "tensor/scope.h"

#include <string.h>

#include "base/memory.h"

/* A tensor, or the array of a list of results. */
typedef struct tni_possession {
  tn_tensor *tensor;
  void *array;
} possession;

static _Thread_local tn_scope *innermost;

/* Stands in for a scope that could not be allocated, and for all that are opened inside it. */
static _Thread_local tn_scope spare;
static _Thread_local int64_t spare_depth;

tn_scope *tn_scope_open(void) {
  tn_scope *scope = spare_depth ? NULL : tni_allocate(sizeof *scope);
  if (!scope) {
    if (spare_depth++) return &spare;
    scope = &spare;
  }
  *scope = (tn_scope){.outer = innermost, .error = spare_depth ? tni_out_of_memory() : NULL};
  innermost = scope;
  return scope;
}

static void record(tn_error *error) {
  if (innermost && !innermost->error)
    innermost->error = error;
  else
    tn_error_release(error);
}

static void close_innermost(void) {
  tn_scope closing = *innermost;
  if (innermost == &spare)
    spare_depth = 0;
  else
    tni_free(innermost);
  innermost = closing.outer;
  while (closing.count--) {
    tn_release(closing.owned[closing.count].tensor);
    tni_free(closing.owned[closing.count].array);
  }
  tni_free(closing.owned);
  record(closing.error);
}

void tn_scope_close(tn_scope *scope) {
  if (scope == &spare && spare_depth > 1) {
    spare_depth--;
    return;
  }
  tn_scope *open = innermost;
  while (open && open != scope)
    open = open->outer;
  if (!open) return;
  for (tn_scope *outer = scope->outer; innermost != outer;)
    close_innermost();
}

tni_hidden_scopes tni_hide_scopes(void) {
  tni_hidden_scopes hidden = {innermost, spare_depth, spare};
  innermost = NULL;
  spare_depth = 0;
  return hidden;
}

void tni_restore_scopes(const tni_hidden_scopes *hidden) {
  while (innermost)
    close_innermost();
  innermost = hidden->innermost;
  spare_depth = hidden->spare_depth;
  spare = hidden->spare;
}

const tn_error *tn_scope_error(const tn_scope *scope) {
  return scope ? scope->error : NULL;
}

void tn_scope_clear_error(tn_scope *scope) {
  if (!scope) return;
  tn_error_release(scope->error);
  scope->error = NULL;
}

tn_error *tni_pending_failure(void) {
  for (const tn_scope *scope = innermost; scope; scope = scope->outer)
    if (scope->error) return tni_error_retain(scope->error);
  return NULL;
}

tn_status tni_report(tn_error *error, tn_error **destination) {
  tn_status status = tn_error_status(error);
  if (destination)
    *destination = error;
  else if (error)
    record(error);
  return status;
}

static bool make_room(tn_scope *scope, size_t more) {
  return scope->count + more <= scope->capacity ||
         tni_reserve(&scope->owned, &scope->capacity, scope->count + more, sizeof *scope->owned);
}

tn_tensor *tni_deliver(tn_tensor *tensor, tn_error *error) {
  tn_scope *scope = innermost;
  if (error) {
    record(tni_error_retain(error));
    tensor = tni_error_tensor(error);
  }
  if (!scope) return tensor;
  if (!make_room(scope, 1)) {
    tn_release(tensor);
    record(tni_out_of_memory());
    return tni_no_memory_tensor;
  }
  scope->owned[scope->count++] = (possession){.tensor = tensor};
  return tensor;
}

tn_tensors tni_deliver_list(tn_tensors list, tn_error *error) {
  if (error) {
    record(tni_error_retain(error));
    tn_tensor **array = tni_allocate(sizeof(tn_tensor *));
    if (!array) {
      tn_error_release(error);
      return (tn_tensors){&tni_no_memory_tensor, 1};
    }
    array[0] = tni_error_tensor(error);
    list = (tn_tensors){array, 1};
  }
  tn_scope *scope = innermost;
  if (!scope) return list;
  if (!make_room(scope, (size_t)list.count + 1)) {
    tn_release_list(list);
    record(tni_out_of_memory());
    return (tn_tensors){&tni_no_memory_tensor, 1};
  }
  scope->owned[scope->count++] = (possession){.array = (void *)list.data};
  for (int32_t i = 0; i < list.count; i++)
    scope->owned[scope->count++] = (possession){.tensor = list.data[i]};
  return list;
}

tn_ints tni_deliver_ints(tn_ints list, tn_error *error) {
  tn_scope *scope = innermost;
  if (!error && scope && !make_room(scope, 1)) {
    tn_release_ints(list);
    error = tni_out_of_memory();
  }
  if (error) {
    record(error);
    return (tn_ints){NULL, -1};
  }
  if (scope) scope->owned[scope->count++] = (possession){.array = (void *)list.data};
  return list;
}

void tn_release_ints(tn_ints list) {
  tni_free((void *)list.data);
}

void tn_release_list(tn_tensors list) {
  if (list.data == &tni_no_memory_tensor) return;
  for (int32_t i = 0; i < list.count; i++)
    tn_release(list.data[i]);
  tni_free((void *)list.data);
}

void tn_drop(tn_tensor *tensor) {
  for (tn_scope *scope = innermost; scope && tensor; scope = scope->outer) {
    for (size_t at = scope->count; at-- > 0;) {
      if (scope->owned[at].tensor != tensor) continue;
      memmove(scope->owned + at, scope->owned + at + 1,
              (--scope->count - at) * sizeof *scope->owned);
      tn_release(tensor);
      return;
    }
  }
}
