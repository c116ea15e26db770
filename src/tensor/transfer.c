#include "tensor/transfer.h"

#include "tensor/layout.h"

tn_error *tni_tensor_on(const tni_device *device, const tn_tensor *tensor, tn_tensor **moved) {
  const tni_device *own = tni_device_of(tensor);
  if (own == device) {
    *moved = tn_keep((tn_tensor *)tensor);
    return NULL;
  }
  TNI_TRY(tni_check_strided(tensor, "a tensor that goes to or from a GPU"));
  int64_t strides[TN_MAX_RANK];
  tni_dense_strides(tensor, strides);
  tn_tensor *copy;
  TNI_TRY(tni_tensor_new(device, &tensor->spec, strides, &copy));
  tn_error *error = (own->gpu ? own : device)->copy(copy, tensor);
  if (error)
    tn_release(copy);
  else
    *moved = copy;
  return error;
}

tn_error *tni_tensor_off_gpu(const tn_tensor *tensor, tn_tensor **moved) {
  const tni_device *own = tni_device_of(tensor);
  return tni_tensor_on(own->gpu ? &tni_cpu_device : own, tensor, moved);
}

tn_error *tni_check_off_gpu(const tn_tensor *part, const char *layout) {
  const tni_device *device = tni_device_of(part);
  return device->gpu ? tni_fail(TN_ERROR_DEVICE, "%s has no %s tensors", device->name, layout)
                     : NULL;
}
