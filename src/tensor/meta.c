#include "tensor/meta.h"

#include <tenon/infer.h>

#include "tensor/scope.h"

tn_error *tni_meta_twin(const tn_tensor *source, tn_tensor **twin) {
  TNI_TRY(tni_tensor_hollow(source, twin));
  (*twin)->storage->device = &tni_meta_device;
  return NULL;
}

static tn_error *without_data(tn_dtype dtype, tn_ints sizes, const char *const *names,
                              tn_tensor **tensor) {
  if (!tni_is_dtype(dtype)) return tni_fail(TN_ERROR_DTYPE, "%d is not a dtype", (int)dtype);
  if (sizes.count > 0 && !sizes.data) return tni_fail(TN_ERROR_ARGUMENT, "sizes is NULL");
  tni_spec spec;
  TNI_TRY(tni_spec_of_sizes(&spec, dtype, sizes));
  for (int32_t axis = 0; names && axis < spec.rank; axis++)
    if (names[axis]) TNI_TRY(tni_name_intern(names[axis], &spec.names[axis]));
  return tni_tensor_new(&tni_meta_device, &spec, NULL, tensor);
}

tn_tensor *tn_tensor_without_data(tn_dtype dtype, tn_ints sizes, const char *const *names) {
  tn_tensor *tensor = NULL;
  tn_error *error = without_data(dtype, sizes, names, &tensor);
  return tni_deliver(tensor, error ? tni_error_about("tensor_without_data", error) : NULL);
}

size_t tn_tensor_format_spec(const tn_tensor *tensor, char *buffer, size_t capacity) {
  tni_text text = tni_text_in(buffer, buffer ? capacity : 0);
  tni_spec_print(&text, &(tensor ? tensor : tni_no_memory_tensor)->spec);
  return text.length;
}
