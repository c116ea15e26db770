#include "dispatch/gpu_kernels.h"

#include <tenon/device.h>

#include "gpu/gpu.h"
#include "tensor/transfer.h"

static atomic_bool falls_back;
static _Atomic int64_t fallbacks;

void tn_set_cpu_fallback(bool allowed) {
  falls_back = allowed;
}

bool tn_get_cpu_fallback(void) {
  return falls_back;
}

int64_t tn_cpu_fallback_count(void) {
  return fallbacks;
}

tn_error *tni_fall_back(const tni_device *gpu) {
  if (!falls_back)
    return tni_fail(TN_ERROR_DEVICE,
                    "there is no kernel for this on %s; move the tensors to the CPU, or allow that "
                    "with set_cpu_fallback",
                    gpu->name);
  fallbacks++;
  return NULL;
}

/* A new result has no elements worth fetching. */
static tn_error *stand_in_for(tni_call *call, const tn_tensor *output, tn_tensor **host) {
  TNI_TRY(call->target_count
              ? tni_tensor_off_gpu(output, host)
              : tni_tensor_new(&tni_cpu_device, &output->spec, output->strides, host));
  return tni_frame_hold(&call->frame, tn_value_tensor(*host));
}

/* A kernel knows a tensor that it writes by its address, so one that is also an argument stays one.
 */
static tn_error *fetch_argument(tni_call *call, tn_value *value, tn_tensor *const *hosts) {
  for (int32_t i = 0; i < call->target_count; i++) {
    if (tni_as_tensor(*value) != call->targets[i]) continue;
    value->tensor = hosts[i];
    return NULL;
  }
  return tni_convert_tensors(&call->frame, value, tni_tensor_off_gpu);
}

static tn_error *run_through_cpu(tni_call *call, const tni_device *gpu, tn_value *values,
                                 tn_tensor *const *outputs) {
  const tni_native *kernel = &call->form->kernel;
  int32_t count = call->frame.entry->result_count;
  tn_tensor *hosts[TNI_MAX_RESULTS] = {0};
  for (int32_t i = 0; i < count; i++)
    TNI_TRY(stand_in_for(call, outputs[i], &hosts[i]));
  for (int32_t i = 0; i < kernel->arguments->count; i++)
    TNI_TRY(fetch_argument(call, &values[i], hosts));
  TNI_TRY(kernel->thunk(hosts, values));
  for (int32_t i = 0; i < count; i++) {
    if (!tni_same_sizes(&hosts[i]->spec, &outputs[i]->spec))
      TNI_TRY(tni_settle_sizes(outputs[i], tni_spec_sizes(&hosts[i]->spec)));
    TNI_TRY(gpu->copy(outputs[i], hosts[i]));
  }
  return NULL;
}

tn_error *tni_run_gpu_kernel(tni_call *call, const tni_device *gpu, tn_value *values,
                             tn_tensor *const *outputs) {
  if (call->form->gpu_kernel) {
    /* After the GPU's own failure, the operands may be wrong and the targets half-written. */
    int64_t failures = gpu->gpu->failures;
    tn_error *error = call->form->gpu_kernel((void *)outputs, values);
    bool is_refusal = tn_error_status(error) == TN_ERROR_DEVICE && gpu->gpu->failures == failures;
    if (!is_refusal || !falls_back) return error;
    tn_error_release(error);
  }
  TNI_TRY(tni_fall_back(gpu));
  return run_through_cpu(call, gpu, values, outputs);
}
