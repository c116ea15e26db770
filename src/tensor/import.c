/* Tensors made from the caller's memory. */
#include "tensor/scope.h"

static tn_error *check_source(const void *data, tn_dtype dtype, tn_ints sizes, tni_spec *spec) {
  if (!tni_is_dtype(dtype)) return tni_fail(TN_ERROR_DTYPE, "%d is not a dtype", (int)dtype);
  if (sizes.count > 0 && !sizes.data) return tni_fail(TN_ERROR_ARGUMENT, "sizes is NULL");
  TNI_TRY(tni_spec_of_sizes(spec, dtype, sizes));
  if (!tni_spec_is_concrete(spec)) return tni_fail(TN_ERROR_SHAPE, "sizes must not be negative");
  if (!data && tni_spec_numel(spec) != 0)
    return tni_fail(TN_ERROR_ARGUMENT, "data is NULL, but %s has elements",
                    tni_spec_phrase(spec).text);
  return NULL;
}

static tn_error *copy_of(const void *data, tn_dtype dtype, tn_ints sizes, tn_tensor **tensor) {
  tni_spec spec;
  TNI_TRY(check_source(data, dtype, sizes, &spec));
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &spec, NULL, tensor));
  tni_storage *storage = (*tensor)->storage;
  if (storage->bytes == 0) return NULL;
  return storage->device->write(storage->device, storage->memory, 0, data, (size_t)storage->bytes);
}

tn_tensor *tn_tensor_copy_of(const void *data, tn_dtype dtype, tn_ints sizes) {
  tn_tensor *tensor = NULL;
  tn_error *error = copy_of(data, dtype, sizes, &tensor);
  return tni_deliver(tensor, error ? tni_error_about("tensor_copy_of", error) : NULL);
}

/* Lays out a view of `data`, and a storage that spans it. */
static tn_error *span(char *data, const int64_t *strides, tn_deleter deleter, void *context,
                      tni_view *view, tni_storage **storage) {
  static tni_spec nowhere; /* an address for tensors without elements */
  int64_t element = tni_element_bytes(view->spec.dtype);
  int64_t alignment = tni_element_bytes(tni_real_dtype(view->spec.dtype));
  bool empty = tni_spec_numel(&view->spec) == 0;
  if (empty) data = (char *)&nowhere;
  if ((uintptr_t)data % (uintptr_t)alignment)
    return tni_fail(TN_ERROR_VALUE, "data for %s must be aligned to %d bytes",
                    tn_dtype_name(view->spec.dtype), (int)alignment);

  tni_contiguous_strides(&view->spec, view->strides);
  bool overflows = false;
  for (int32_t axis = 0; strides && axis < view->spec.rank; axis++) {
    view->strides[axis] = strides[axis];
    overflows |= !tni_is_number(tni_size_multiply(strides[axis], element));
  }
  tni_size lowest = 0;
  tni_size highest = -1;
  if (!empty) tni_view_reach(tni_spec_sizes(&view->spec), view->strides, &lowest, &highest);
  tni_size bytes = tni_size_multiply(tni_size_add(tni_size_subtract(highest, lowest), 1), element);
  if (overflows || !tni_is_number(bytes))
    return tni_fail(TN_ERROR_SHAPE, "the strides of %s overflow",
                    tni_spec_phrase(&view->spec).text);
  view->offset = -lowest;
  return tni_storage_borrow(data + lowest * element, bytes, deleter, context, storage);
}

tn_tensor *tn_tensor_borrow(void *data, tn_dtype dtype, tn_ints sizes, const int64_t *strides,
                            tn_deleter deleter, void *context) {
  tni_view view;
  tni_storage *storage = NULL;
  tn_tensor *tensor = NULL;
  tn_error *error = check_source(data, dtype, sizes, &view.spec);
  if (!error) error = span(data, strides, deleter, context, &view, &storage);
  if (!error) error = tni_tensor_over(storage, &view, &tensor);
  if (!storage && deleter) deleter(context);
  tni_storage_release(storage);
  return tni_deliver(tensor, error ? tni_error_about("tensor_borrow", error) : NULL);
}
