/* The public ways to read a tensor. */
#include "tensor/accessors.h"

#include <tenon/memory.h>

#include "base/layout.h"
#include "tensor/scalar.h"
#include "tensor/scope.h"

_Thread_local uint64_t tni_element_reads;

static const tn_tensor *or_nothing(const tn_tensor *tensor) {
  return tensor ? tensor : tni_no_memory_tensor;
}

const tn_error *tn_tensor_error(const tn_tensor *tensor) {
  return tensor ? tensor->error : NULL;
}

tn_dtype tn_tensor_dtype(const tn_tensor *tensor) {
  return or_nothing(tensor)->spec.dtype;
}

int32_t tn_tensor_rank(const tn_tensor *tensor) {
  return or_nothing(tensor)->spec.rank;
}

int64_t tn_tensor_numel(const tn_tensor *tensor) {
  return or_nothing(tensor)->numel;
}

tn_ints tn_tensor_sizes(const tn_tensor *tensor) {
  return tni_spec_sizes(&or_nothing(tensor)->spec);
}

int64_t tn_tensor_size(const tn_tensor *tensor, int64_t axis) {
  int32_t position = tni_position_of(tensor, axis);
  return position < 0 ? -1 : tensor->spec.sizes[position];
}

tn_ints tn_tensor_strides(const tn_tensor *tensor) {
  return (tn_ints){or_nothing(tensor)->strides, tn_tensor_rank(tensor)};
}

int64_t tn_tensor_storage_offset(const tn_tensor *tensor) {
  return or_nothing(tensor)->offset;
}

bool tn_tensor_is_contiguous(const tn_tensor *tensor) {
  return or_nothing(tensor)->contiguous;
}

const char *tn_tensor_layout(const tn_tensor *tensor) {
  return tni_layout_names[or_nothing(tensor)->layout];
}

bool tn_tensor_is_immutable(const tn_tensor *tensor) {
  return or_nothing(tensor)->storage && tensor->storage->immutable;
}

bool tn_tensor_shares_storage(const tn_tensor *tensor, const tn_tensor *other) {
  return or_nothing(tensor)->storage && tensor->storage == or_nothing(other)->storage;
}

const char *tn_tensor_device(const tn_tensor *tensor) {
  return or_nothing(tensor)->storage ? tni_device_of(tensor)->name : tni_meta_device.name;
}

void *tn_tensor_data(const tn_tensor *tensor) {
  tni_element_reads += tni_is_inexact(tn_tensor_dtype(tensor));
  bool has_data = or_nothing(tensor)->storage && tni_device_of(tensor) == &tni_cpu_device &&
                  tensor->storage->memory;
  return has_data && tensor->layout == TNI_STRIDED ? tni_data(tensor) : NULL;
}

static tn_error *read_item(const tn_tensor *tensor, tn_value *item) {
  *item = tn_value_of_tag(TN_TAG_NONE);
  TNI_TRY(tni_check_given(tensor, "item", "input"));
  tni_element_reads += tni_is_inexact(tensor->spec.dtype);
  tn_error *error = tni_read_item(tensor, item);
  return error ? tni_error_about("item", error) : NULL;
}

tn_status tn_tensor_item(const tn_tensor *tensor, tn_value *item, tn_error **error) {
  return tni_report(read_item(tensor, item), error);
}

double tn_item(const tn_tensor *tensor) {
  tn_value item;
  tn_error *error = read_item(tensor, &item);
  if (!error && item.tag == TN_TAG_COMPLEX)
    error = tni_fail(TN_ERROR_DTYPE, "item: expected a real tensor, got %s; use tn_tensor_item",
                     tni_describe(tensor).text);
  return tni_report(error, NULL) == TN_OK ? tni_real_part(item) : NAN;
}
