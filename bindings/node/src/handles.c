#include "handles.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/memory.h>
#include <tenon/random.h>
#include <tenon/runtime.h>

#include "loans.h"
#include "values.h"

enum {
  HANDLE_BYTES = 512,  /* about what a tensor and its node in a graph take, without elements */
  STEP_BYTES = 1 << 20 /* the least change that is worth a sweep, or telling the collector */
};

/* Slots in use form a ring in order of age, through slot 0. Free ones are chained by `older`. */
typedef struct slot {
  napi_ref object; /* weak; NULL if the slot is free */
  tn_tensor *tensor;
  tn_generator *generator;
  tnjs_loan *loan;
  int64_t serial;
  int32_t older, newer;
  bool kept;     /* no scope disposes of it */
  bool survives; /* the scope that is closing */
} slot;

typedef struct tnjs_handles {
  slot *slots;
  int32_t capacity, count, first_free;
  int64_t next_serial;
  bool on_gpu;             /* some tensor has been */
  int64_t reported_bytes;  /* what the collector has been told */
  int64_t least_bytes;     /* the least held since the last sweep */
  int64_t survivors_bytes; /* of the slots that it left, and the next must visit again */
} tnjs_handles;

tnjs_handles *tnjs_new_handles(void) {
  return calloc(1, sizeof(tnjs_handles));
}

static bool grow(tnjs_handles *handles) {
  if (handles->capacity > INT32_MAX / 2) return false;
  int32_t old = handles->capacity;
  int32_t capacity = old ? 2 * old : 1024;
  slot *slots = realloc(handles->slots, (size_t)capacity * sizeof *slots);
  if (!slots) return false;
  memset(slots + old, 0, (size_t)(capacity - old) * sizeof *slots);
  handles->slots = slots;
  handles->capacity = capacity;
  for (int32_t index = capacity - 1; index >= old && index > 0; index--) {
    slots[index].older = handles->first_free;
    handles->first_free = index;
  }
  return true;
}

/* The newest slot, still empty; 0 after a failure. */
static int32_t take_slot(tnjs *js) {
  tnjs_handles *handles = js->handles;
  if (!handles->first_free && !grow(handles)) {
    tnjs_out_of_memory(js);
    return 0;
  }
  slot *slots = handles->slots;
  int32_t index = handles->first_free;
  handles->first_free = slots[index].older;
  slots[index] = (slot){.serial = ++handles->next_serial, .older = slots[0].older};
  slots[slots[0].older].newer = index;
  slots[0].older = index;
  handles->count++;
  return index;
}

static void free_slot(tnjs *js, int32_t index) {
  tnjs_handles *handles = js->handles;
  slot gone = handles->slots[index];
  handles->slots[gone.older].newer = gone.newer;
  handles->slots[gone.newer].older = gone.older;
  handles->slots[index] = (slot){.older = handles->first_free};
  handles->first_free = index;
  handles->count--;
  if (gone.object) napi_delete_reference(js->env, gone.object);
  if (gone.generator) tn_generator_free(gone.generator);
  tn_release(gone.tensor);
  tnjs_leave_loan(gone.loan);
}

static int32_t newest_slot(const tnjs_handles *handles) {
  return handles->slots ? handles->slots[0].older : 0;
}

void tnjs_free_handles(tnjs *js) {
  if (!js->handles) return;
  while (js->handles->count)
    free_slot(js, newest_slot(js->handles));
  free(js->handles->slots);
  free(js->handles);
}

/* Counting by allocation gets views right, and what graphs have saved. It takes in the tensors of
 * other threads too, which at worst brings a collection forward. */
static int64_t held_bytes(const tnjs_handles *handles) {
  int64_t bytes = tn_live_bytes() + (int64_t)handles->count * HANDLE_BYTES;
  if (handles->on_gpu) bytes += tn_device_live_bytes("webgpu") + tn_device_live_bytes("cuda");
  return bytes;
}

static void sweep(tnjs *js) {
  tnjs_handles *handles = js->handles;
  napi_handle_scope scope;
  if (napi_open_handle_scope(js->env, &scope) != napi_ok) return;
  for (int32_t index = newest_slot(handles), older; index; index = older) {
    napi_value object;
    older = handles->slots[index].older;
    if (napi_get_reference_value(js->env, handles->slots[index].object, &object) == napi_ok &&
        !object)
      free_slot(js, index);
  }
  napi_close_handle_scope(js->env, scope);
  tnjs_return_loans(js);
  handles->least_bytes = held_bytes(handles) + js->lent_bytes;
  handles->survivors_bytes = (int64_t)handles->count * HANDLE_BYTES;
}

static void report_size(tnjs *js) {
  int64_t change = held_bytes(js->handles) - js->handles->reported_bytes;
  if (llabs(change) < STEP_BYTES) return;
  js->handles->reported_bytes += change;
  napi_adjust_external_memory(js->env, change, &(int64_t){0});
}

/* Sweeps once the growth pays for visiting every slot. */
static void tend(tnjs *js) {
  tnjs_handles *handles = js->handles;
  report_size(js);
  int64_t bytes = held_bytes(handles) + js->lent_bytes;
  if (bytes < handles->least_bytes) handles->least_bytes = bytes;
  if (bytes - handles->least_bytes < STEP_BYTES + handles->survivors_bytes / 2) return;
  sweep(js);
  report_size(js);
}

/* Takes `object`, which may be the NULL of a failure, as the owner of a slot, or frees the slot. */
static bool settle(tnjs *js, int32_t index, napi_value object) {
  napi_ref *reference = &js->handles->slots[index].object;
  bool settled = object && tnjs_ok(js, napi_create_reference(js->env, object, 0, reference));
  if (settled)
    tend(js);
  else
    free_slot(js, index);
  return settled;
}

static napi_value new_tensor_object(tnjs *js, int32_t index) {
  napi_value class;
  napi_value args[2];
  napi_value object;
  bool made = tnjs_ok(js, napi_get_reference_value(js->env, js->tensor_class, &class)) &&
              tnjs_ok(js, napi_get_reference_value(js->env, js->slot_key, &args[0])) &&
              tnjs_ok(js, napi_create_int32(js->env, index, &args[1])) &&
              tnjs_ok(js, napi_new_instance(js->env, class, 2, args, &object));
  return made ? object : NULL;
}

napi_value tnjs_wrap(tnjs *js, tn_tensor *tensor, tnjs_loan *loan) {
  const tn_error *error = tn_tensor_error(tensor);
  if (error) tnjs_throw(js, tn_error_status(error), "%s", tn_error_message(error));
  int32_t index = error ? 0 : take_slot(js);
  if (!index) {
    tn_release(tensor);
    return NULL;
  }
  js->handles->slots[index].tensor = tensor;
  js->handles->slots[index].loan = tnjs_join_loan(loan);
  js->handles->on_gpu |= !tn_tensor_data(tensor) && strcmp(tn_tensor_device(tensor), "cpu") != 0;
  napi_value object = new_tensor_object(js, index);
  return settle(js, index, object) ? object : NULL;
}

napi_value tnjs_adopt_generator(tnjs *js, napi_value object, tn_generator *generator) {
  int32_t index = take_slot(js);
  if (!index) {
    tn_generator_free(generator);
    return NULL;
  }
  js->handles->slots[index].generator = generator;
  js->handles->slots[index].kept = true;
  return settle(js, index, object) ? tnjs_integer(js, index) : NULL;
}

/* An object keeps its number after the slot has passed to another. */
static bool owns(tnjs *js, napi_value object, int32_t index) {
  if (index >= js->handles->capacity || !js->handles->slots[index].object) return false;
  napi_value owner = NULL;
  bool same = false;
  napi_get_reference_value(js->env, js->handles->slots[index].object, &owner);
  return owner && napi_strict_equals(js->env, owner, object, &same) == napi_ok && same;
}

bool tnjs_open(tnjs *js, napi_value value, tnjs_contents *contents) {
  *contents = (tnjs_contents){.kind = TNJS_OTHER};
  if (tnjs_type_of(js, value) != napi_object) return true;
  napi_value key;
  napi_value number;
  int32_t index;
  if (!tnjs_ok(js, napi_get_reference_value(js->env, js->slot_key, &key)) ||
      !tnjs_ok(js, napi_get_property(js->env, value, key, &number)))
    return false;
  if (napi_get_value_int32(js->env, number, &index) != napi_ok) return true;
  if (index < 0) {
    contents->kind = index == TNJS_FLOAT ? TNJS_FLOAT : TNJS_COMPLEX;
  } else if (owns(js, value, index)) {
    const slot *own = &js->handles->slots[index];
    *contents = (tnjs_contents){own->tensor ? TNJS_TENSOR : TNJS_GENERATOR, own->tensor,
                                own->generator, own->loan, index};
  } else {
    contents->kind = TNJS_DISPOSED;
  }
  return true;
}

bool tnjs_open_tensor(tnjs *js, const char *what, napi_value value, tnjs_contents *contents) {
  if (!tnjs_open(js, value, contents)) return false;
  if (contents->kind == TNJS_DISPOSED)
    tnjs_throw(js, TNJS_ERROR_DISPOSED, "%s " TNJS_IS_DISPOSED, what);
  else if (contents->kind != TNJS_TENSOR)
    tnjs_throw(js, TN_ERROR_ARGUMENT, "%s must be a tensor", what);
  return contents->kind == TNJS_TENSOR;
}

static napi_value dispose(tnjs *js, const napi_value *args) {
  tnjs_contents contents;
  if (tnjs_open(js, args[0], &contents) && contents.tensor) free_slot(js, contents.slot);
  return NULL;
}

static napi_value is_disposed(tnjs *js, const napi_value *args) {
  tnjs_contents contents;
  return tnjs_open(js, args[0], &contents) ? tnjs_bool(js, !contents.tensor) : NULL;
}

static napi_value keep(tnjs *js, const napi_value *args) {
  tnjs_contents contents;
  if (tnjs_open_tensor(js, "keep: the tensor", args[0], &contents))
    js->handles->slots[contents.slot].kept = true;
  return NULL;
}

static napi_value open_scope(tnjs *js, const napi_value *args) {
  (void)args;
  return tnjs_integer(js, js->handles->next_serial);
}

/* Disposes of the tensors that are newer than a mark, but for a list of survivors. Those stay newer
 * than the mark of any enclosing scope, and so pass to it. */
static napi_value close_scope(tnjs *js, const napi_value *args) {
  int64_t mark;
  uint32_t count;
  if (!tnjs_ok(js, napi_get_value_int64(js->env, args[0], &mark)) ||
      !tnjs_ok(js, napi_get_array_length(js->env, args[1], &count)))
    return NULL;
  for (uint32_t i = 0; i < count; i++) {
    tnjs_contents contents;
    napi_value item = tnjs_item(js, args[1], i);
    if (!item || !tnjs_open(js, item, &contents)) return NULL;
    if (!contents.tensor) continue;
    slot *own = &js->handles->slots[contents.slot];
    own->survives = own->serial > mark;
  }
  slot *slots = js->handles->slots;
  for (int32_t index = newest_slot(js->handles), older; index && slots[index].serial > mark;
       index = older) {
    older = slots[index].older;
    if (!slots[index].survives && !slots[index].kept) free_slot(js, index);
    slots[index].survives = false;
  }
  return NULL;
}

static napi_value collect(tnjs *js, const napi_value *args) {
  (void)args;
  sweep(js);
  report_size(js);
  return NULL;
}

const tnjs_function tnjs_handle_functions[] = {
    {"dispose", dispose},
    {"isDisposed", is_disposed},
    {"keep", keep},
    {"openScope", open_scope},
    {"closeScope", close_scope},
    {"collect", collect},
    {0},
};
