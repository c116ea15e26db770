/* Describing kernels. gpu/launch.c launches them. */
#include "gpu/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "tensor/transfer.h"

/* Narrow indices leave room to add two of them. */
enum { MOST_NARROW = (1 << 30) - 1 };

void tni_plan_open(tni_plan *plan, const tni_device *device) {
  memset(plan, 0, offsetof(tni_plan, signature));
  plan->device = device;
  if (device->gpu)
    plan->dialect = device->gpu->backend->dialect;
  else if (device != &tni_meta_device)
    plan->error = tni_fail(TN_ERROR_DEVICE, "the result is on cpu, but an argument is on a GPU");
}

void tni_plan_open_for_source(tni_plan *plan, const tni_dialect *dialect, tni_text *source,
                              const char *suffix) {
  tni_plan_open(plan, &tni_meta_device);
  plan->dialect = dialect;
  plan->source = source;
  plan->suffix = suffix;
}

tn_error *tni_plan_close(tni_plan *plan) {
  for (size_t i = 0; i < plan->scratch_count; i++)
    tn_release(plan->scratch[i]);
  tni_free(plan->scratch);
  return plan->error;
}

bool tni_plan_take(tni_plan *plan, tn_error *error) {
  if (plan->error)
    tn_error_release(error);
  else
    plan->error = error;
  return !plan->error;
}

static tn_error *make_scratch(tni_plan *plan, tn_dtype dtype, tn_ints sizes, tn_tensor **tensor) {
  tni_spec spec;
  TNI_TRY(tni_spec_of_sizes(&spec, dtype, sizes));
  if (!tni_reserve(&plan->scratch, &plan->scratch_capacity, plan->scratch_count + 1,
                   sizeof *tensor))
    return tni_out_of_memory();
  TNI_TRY(tni_tensor_new(plan->device, &spec, NULL, tensor));
  plan->scratch[plan->scratch_count++] = *tensor;
  return NULL;
}

tni_array tni_plan_scratch(tni_plan *plan, tn_dtype dtype, tn_ints sizes) {
  tn_tensor *tensor = NULL;
  if (!plan->error) plan->error = make_scratch(plan, dtype, sizes, &tensor);
  return tni_array_or(tensor, 0);
}

void tni_plan_kernel(tni_plan *plan, const char *kernel, tn_dtype dtype) {
  memset(&plan->signature, 0, offsetof(tni_signature, ports));
  plan->signature.kernel = kernel;
  plan->signature.dtype = (uint8_t)dtype;
  plan->launch.word_count = TNI_FIRST_WORDS;
  if (!plan->error && plan->device->gpu)
    plan->error = plan->device->check_dtype(plan->device, dtype);
}

static bool has_room(tni_plan *plan, bool fits, const char *what) {
  if (!fits && !plan->error)
    plan->error = tni_fail(TN_ERROR_DEVICE, "a kernel on %s cannot take so many %s",
                           plan->device->name, what);
  return !plan->error;
}

void tni_plan_text(tni_plan *plan, const char *text) {
  int at = 0;
  while (at < TNI_MOST_FORMULAS && plan->signature.formulas[at])
    at++;
  if (has_room(plan, at < TNI_MOST_FORMULAS, "formulas")) plan->signature.formulas[at] = text;
}

static void add_port(tni_plan *plan, tni_port port) {
  if (has_room(plan, plan->signature.port_count < TNI_MOST_PORTS, "arguments"))
    plan->signature.ports[plan->signature.port_count++] = port;
}

static void add_word(tni_plan *plan, uint64_t word) {
  if (has_room(plan, plan->launch.word_count < TNI_MOST_WORDS - TNI_MOST_SLOTS, "strided axes"))
    plan->launch.words[plan->launch.word_count++] = word;
}

static void make_room_for(tni_plan *plan, int64_t index) {
  plan->signature.wide |= index > MOST_NARROW || index < -MOST_NARROW;
}

static void add_index(tni_plan *plan, int64_t index) {
  make_room_for(plan, index);
  add_word(plan, (uint64_t)index);
}

/* Granlund and Montgomery's reciprocal, which is exact for dividends under 2^31. */
static void add_divisor(tni_plan *plan, int64_t divisor) {
  add_index(plan, divisor);
  if (divisor < 1 || divisor > MOST_NARROW) divisor = 1;
  int shift = 31 + (divisor > 1 ? 64 - __builtin_clzll((uint64_t)divisor - 1) : 0);
  add_word(plan, (uint64_t)shift << 32 | (((uint64_t)1 << shift) / (uint64_t)divisor + 1));
}

static void add_number(tni_plan *plan, tni_port port, tn_value number) {
  add_port(plan, port);
  if (port.type == TNI_AS_INDEX) {
    add_index(plan, tni_cast_scalar(number, TN_INT64).integer);
    return;
  }
  if (port.type == TNI_AS_VALUE && plan->signature.dtype == TN_BOOL)
    number = tni_cast_scalar(number, TN_BOOL);
  tni_element element = {0};
  tni_store_scalar(&element,
                   port.type == TNI_AS_BITS ? port.dtype
                                            : tni_port_dtype(port.type, plan->signature.dtype),
                   number);
  uint64_t word;
  memcpy(&word, &element, sizeof word);
  add_word(plan, word);
}

/* Drops the axes of one element, and joins neighbours that step alike. Innermost first. */
static int32_t merge_axes(const tni_array *array, int64_t *sizes, int64_t *strides) {
  int32_t count = 0;
  for (int32_t axis = array->rank; axis-- > 0;) {
    if (array->sizes[axis] == 1) continue;
    if (count && array->strides[axis] == sizes[count - 1] * strides[count - 1]) {
      sizes[count - 1] *= array->sizes[axis];
      continue;
    }
    sizes[count] = array->sizes[axis];
    strides[count++] = array->strides[axis];
  }
  return count;
}

/* The slot of the array's storage, grown to hold its elements. */
static uint8_t claim_slot(tni_plan *plan, const tni_array *array, tni_port_role role) {
  tni_signature *signature = &plan->signature;
  int64_t element = tni_element_bytes(array->dtype), lowest = 0, highest = 0;
  tni_view_reach((tn_ints){array->sizes, array->rank}, array->strides, &lowest, &highest);
  int64_t low = (array->offset + lowest) * element, high = (array->offset + highest + 1) * element;
  uint8_t slot = 0;
  while (slot < signature->slot_count && plan->reaches[slot].storage != array->storage)
    slot++;
  if (!has_room(plan, slot < TNI_MOST_SLOTS, "tensors")) return 0;
  bool is_new = slot == signature->slot_count;
  signature->slot_count += is_new;
  plan->reaches[slot].storage = array->storage;
  if (is_new || low < plan->reaches[slot].low) plan->reaches[slot].low = low;
  if (is_new || high > plan->reaches[slot].high) plan->reaches[slot].high = high;
  signature->slots[slot].written |= role != TNI_PORT_INPUT;
  signature->slots[slot].narrow |= role != TNI_PORT_INPUT && element < 4;
  make_room_for(plan, (plan->reaches[slot].high - plan->reaches[slot].low) / element);
  return slot;
}

static tn_error *check_array(const tni_plan *plan, const tni_array *array) {
  const tni_device *device = array->storage ? array->storage->device : &tni_cpu_device;
  if (device != plan->device)
    return tni_fail(TN_ERROR_DEVICE, "a tensor is on %s, but the result is on %s", device->name,
                    plan->device->name);
  return device->gpu ? device->check_dtype(device, array->dtype) : NULL;
}

/* Bits have only a width, so all the dtypes of that width share a kernel. */
static tn_dtype integer_as_wide_as(tn_dtype dtype) {
  int64_t bytes = tni_element_bytes(dtype);
  return bytes == 8 ? TN_INT64 : bytes == 4 ? TN_INT32 : bytes == 2 ? TN_INT16 : TN_UINT8;
}

static void add_array(tni_plan *plan, tni_port port, tni_array array) {
  if (plan->error) return;
  port.dtype = (uint8_t)array.dtype;
  if (!array.storage && port.role == TNI_PORT_INPUT) {
    port.role = TNI_PORT_REPEATED;
    port.dtype = port.type == TNI_AS_BITS ? port.dtype : 0;
    add_number(plan, port, array.number);
    return;
  }
  if (!tni_plan_take(plan, check_array(plan, &array))) return;
  if (port.type == TNI_AS_BITS) port.dtype = (uint8_t)integer_as_wide_as(array.dtype);
  int64_t numel = tni_array_numel(&array);
  if (!numel) array.rank = 0, array.offset = 0; /* nothing of it is touched */
  make_room_for(plan, numel);
  int64_t sizes[TN_MAX_RANK], strides[TN_MAX_RANK];
  port.number = merge_axes(&array, sizes, strides);
  if (array.by_offset || (port.number == 1 && strides[0] == 1)) port.number = TNI_BY_OFFSET;
  if (port.number == 1 && !strides[0]) port.number = 0;
  port.slot = claim_slot(plan, &array, port.role);
  add_port(plan, port);
  if (plan->error) return;
  plan->offset_words[plan->signature.port_count - 1] = plan->launch.word_count;
  add_word(plan, (uint64_t)array.offset);
  for (int32_t axis = 0; axis < port.number; axis++) {
    add_index(plan, strides[axis]);
    if (axis + 1 < port.number) add_divisor(plan, sizes[axis]);
  }
}

void tni_plan_input(tni_plan *plan, const char *name, tni_port_type type, tni_array array) {
  add_array(plan, (tni_port){name, .role = TNI_PORT_INPUT, .type = (uint8_t)type}, array);
}

void tni_plan_output(tni_plan *plan, const char *name, tni_port_type type, tni_array array) {
  add_array(plan, (tni_port){name, .role = TNI_PORT_OUTPUT, .type = (uint8_t)type}, array);
}

void tni_plan_updated(tni_plan *plan, const char *name, tni_port_type type, tni_array array) {
  add_array(plan, (tni_port){name, .role = TNI_PORT_UPDATED, .type = (uint8_t)type}, array);
}

void tni_plan_number(tni_plan *plan, const char *name, tni_port_type type, tn_value number) {
  uint8_t dtype = type == TNI_AS_BITS ? TN_INT64 : 0;
  add_number(plan, (tni_port){name, 0, TNI_PORT_NUMBER, (uint8_t)type, dtype, 0}, number);
}

void tni_plan_index(tni_plan *plan, const char *name, int64_t number) {
  add_port(plan, (tni_port){name, .role = TNI_PORT_NUMBER, .type = TNI_AS_INDEX});
  add_index(plan, number);
}

void tni_plan_real(tni_plan *plan, const char *name, double number) {
  tni_plan_number(plan, name, TNI_AS_REAL, tn_value_float(number));
}

void tni_plan_divisor(tni_plan *plan, const char *name, int64_t number) {
  add_port(plan, (tni_port){name, .role = TNI_PORT_DIVISOR, .type = TNI_AS_INDEX});
  add_divisor(plan, number);
}

void tni_plan_constant(tni_plan *plan, const char *name, int32_t number) {
  add_port(plan, (tni_port){name, number, .role = TNI_PORT_CONSTANT, .type = TNI_AS_I32});
}

void tni_plan_flag(tni_plan *plan, const char *name, bool holds) {
  add_port(plan, (tni_port){name, holds, .role = TNI_PORT_CONSTANT, .type = TNI_AS_BOOL});
}

void tni_plan_fault(tni_plan *plan) {
  plan->fault = tni_plan_scratch(plan, TN_INT64, (tn_ints){0});
  if (!plan->error)
    plan->error = plan->device->write(plan->device, plan->fault.storage->memory, 0, &(int64_t){-1},
                                      sizeof(int64_t));
  tni_plan_output(plan, "fault", TNI_AS_I64, plan->fault);
}

int64_t tni_plan_await_fault(tni_plan *plan) {
  if (plan->source) return -1;
  int64_t fault = tni_plan_await_element(plan, plan->fault, 0).integer;
  return plan->error ? -1 : fault;
}

tn_value tni_plan_await_element(tni_plan *plan, tni_array array, int64_t position) {
  if (plan->error) return tn_value_int(0);
  if (!array.storage) return array.number;
  for (int32_t axis = array.rank; axis-- > 0; position /= array.sizes[axis])
    array.offset += position % array.sizes[axis] * array.strides[axis];
  tni_element element = {0};
  size_t bytes = (size_t)tni_element_bytes(array.dtype);
  const tni_device *device = array.storage->device;
  plan->error =
      device->read(device, array.storage->memory, (size_t)array.offset * bytes, &element, bytes);
  return plan->error ? tn_value_int(0) : tni_load_scalar(&element, array.dtype);
}

tn_tensor *tni_plan_await_tensor(tni_plan *plan, const tn_tensor *tensor) {
  tn_tensor *copy;
  if (!tni_reserve(&plan->scratch, &plan->scratch_capacity, plan->scratch_count + 1, sizeof copy))
    tni_plan_take(plan, tni_out_of_memory());
  if (plan->error || !tni_plan_take(plan, tni_tensor_off_gpu(tensor, &copy))) return NULL;
  return plan->scratch[plan->scratch_count++] = copy;
}
