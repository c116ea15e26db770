/* Copies within a GPU, and to and from it. */
#include "cpu/copy.h"
#include "generated/natives.h"
#include "gpu/plan.h"

void tni_plan_copy(tni_plan *plan, tni_array to, tni_array from) {
  int32_t order[TN_MAX_RANK];
  tni_memory_order(&to, order);
  if (!from.storage) from.dtype = to.dtype;
  tni_port_type type = from.dtype == to.dtype ? TNI_AS_BITS : TNI_AS_VALUE;
  tni_plan_kernel(plan, "copy.copy", from.dtype);
  tni_plan_input(plan, "input", type,
                 tni_permuted(tni_expanded(from, (tn_ints){to.sizes, to.rank}), order));
  tni_plan_output(plan, "output", type, tni_permuted(to, order));
  tni_plan_for_items(plan, tni_array_numel(&to));
}

static tn_error *copy_on_gpu(const tn_tensor *to, tni_array from) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(to));
  tni_plan_copy(&plan, tni_array_of(to), from);
  return tni_plan_close(&plan);
}

static bool has_strides(const tn_tensor *tensor, const int64_t *strides) {
  for (int32_t axis = 0; axis < tensor->spec.rank; axis++)
    if (tensor->spec.sizes[axis] != 1 && tensor->strides[axis] != strides[axis]) return false;
  return true;
}

static size_t bytes_of(const tn_tensor *tensor) {
  return (size_t)(tensor->numel * tni_element_bytes(tensor->spec.dtype));
}

/* Whether `tensor` has the elements of `spec`, without gaps, in the order of `strides`. */
static bool lies_as(const tn_tensor *tensor, const tni_spec *spec, const int64_t *strides) {
  return tensor->spec.dtype == spec->dtype && tni_same_sizes(&tensor->spec, spec) &&
         has_strides(tensor, strides);
}

/* Between two tensors that lie alike, on the host and on a GPU. */
static tn_error *move_bytes(tn_tensor *to, const tn_tensor *from) {
  const tn_tensor *remote = tni_device_of(to)->gpu ? to : from;
  const tni_device *device = tni_device_of(remote);
  size_t offset = (size_t)(remote->offset * tni_element_bytes(remote->spec.dtype));
  if (remote == to)
    return device->write(device, to->storage->memory, offset, tni_data(from), bytes_of(to));
  return device->read(device, from->storage->memory, offset, tni_data(to), bytes_of(to));
}

/* Bytes cross in the form of the tensor on the GPU, so that the host does any casting. Either side
 * goes through a tensor of that form unless it has it already. */
static tn_error *cross(tn_tensor *to, const tn_tensor *from) {
  bool uploads = tni_device_of(to)->gpu;
  const tn_tensor *remote = uploads ? to : from;
  int64_t strides[TN_MAX_RANK];
  tni_dense_strides(remote, strides);
  bool fills_words =
      bytes_of(to) == (size_t)to->storage->bytes || tni_element_bytes(to->spec.dtype) >= 4;
  tn_tensor *sent = NULL;
  tn_tensor *received = NULL;
  tn_error *error = NULL;
  if (!lies_as(from, &remote->spec, strides)) {
    error = tni_tensor_new(tni_device_of(from), &remote->spec, strides, &sent);
    if (!error) error = tni_gpu_transfer(sent, from);
  }
  if (!error && (!lies_as(to, &remote->spec, strides) || (uploads && !fills_words)))
    error = tni_tensor_new(tni_device_of(to), &remote->spec, strides, &received);
  if (!error) error = move_bytes(received ? received : to, sent ? sent : from);
  if (!error && received) error = tni_gpu_transfer(to, received);
  tn_release(sent);
  tn_release(received);
  return error;
}

static tn_error *cross_by_host(tn_tensor *to, const tn_tensor *from) {
  tn_tensor *between;
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &from->spec, NULL, &between));
  tn_error *error = cross(between, from);
  if (!error) error = cross(to, between);
  tn_release(between);
  return error;
}

tn_error *tni_gpu_transfer(tn_tensor *to, const tn_tensor *from) {
  const tni_device *target = tni_device_of(to), *source = tni_device_of(from);
  if (!to->numel || target == &tni_meta_device) return NULL;
  if (source == &tni_meta_device)
    return tni_fail(TN_ERROR_DEVICE, "a tensor on the meta device has no data to read");
  if (!target->gpu && !source->gpu) {
    tni_copy_elements(to, from);
    return NULL;
  }
  if (target == source || (target->gpu && !source->gpu && !from->spec.rank))
    return copy_on_gpu(to, tni_array_of(from));
  return target->gpu && source->gpu ? cross_by_host(to, from) : cross(to, from);
}

tn_error *tni_gpu_copy(tn_tensor *const *results, const tn_tensor *source) {
  return tni_gpu_transfer(results[0], source);
}

tn_error *tni_gpu_fill(tn_tensor *const *results, tn_value scalar) {
  return copy_on_gpu(results[0], tni_array_of_value(scalar));
}
