/* Laying a convolution out for a back end's library. */
#include "gpu/kernels/convolution/convolution.h"

typedef tni_gpu_convolution_job job;

/* Uneven padding, and an image that a transpose has lengthened by a whole stride, do not. */
static bool has_usual_sizes(const job *job) {
  for (int i = 0; i < 3; i++) {
    int64_t span = job->dilation[i] * (job->arrays[TNI_OFFERED_WEIGHT].sizes[2 + i] - 1) + 1;
    int64_t slack = job->arrays[TNI_OFFERED_IMAGE].sizes[2 + i] + 2 * job->padding[i] - span;
    if (slack < 0 || slack / job->stride[i] + 1 != job->arrays[TNI_OFFERED_RESPONSE].sizes[2 + i])
      return false;
  }
  return true;
}

static tni_array in_memory_order(tni_array array, bool channels_last) {
  return channels_last ? tni_axis_moved(array, 1, -1) : array;
}

/* `array` if it is dense in that order, and else a stand-in, which is filled if it is `read`. */
static tni_array laid_out(tni_plan *plan, tni_array array, bool channels_last, bool read) {
  tni_array dense = in_memory_order(array, channels_last);
  bool is_dense = true;
  int64_t step = 1;
  for (int32_t axis = dense.rank; axis-- > 0; step *= dense.sizes[axis]) {
    is_dense &= dense.sizes[axis] == 1 || dense.strides[axis] == step;
    dense.strides[axis] = step;
  }
  if (!is_dense) dense = tni_plan_scratch(plan, array.dtype, (tn_ints){dense.sizes, dense.rank});
  if (plan->error) return array;
  if (channels_last) dense = tni_axis_moved(dense, -1, 1);
  if (!is_dense && read) tni_plan_copy(plan, dense, array);
  return dense;
}

static tni_offered_convolution describe(const job *job, const tni_array *arrays,
                                        bool channels_last) {
  tni_offered_convolution offer = {.dtype = arrays->dtype,
                                   .wanted = job->wanted,
                                   .axes = job->axes == 3 ? 3 : 2,
                                   .channels_last = channels_last,
                                   .groups = job->groups};
  int32_t skipped = 3 - offer.axes;
  for (int32_t i = 0; i < offer.axes; i++) {
    offer.stride[i] = job->stride[skipped + i];
    offer.padding[i] = job->padding[skipped + i];
    offer.dilation[i] = job->dilation[skipped + i];
  }
  for (int role = 0; role < TNI_OFFERED_ROLES; role++) {
    offer.operands[role].start = tni_address_of(&arrays[role]);
    for (int32_t axis = 0; axis < 2 + offer.axes; axis++) {
      int32_t own = axis < 2 ? axis : axis + skipped;
      offer.operands[role].sizes[axis] = arrays[role].sizes[own];
      offer.operands[role].strides[axis] = arrays[role].strides[own];
    }
  }
  return offer;
}

bool tni_plan_offer_convolution(tni_plan *plan, const job *job) {
  tni_gpu *gpu = plan->device->gpu;
  const tni_array *image = &job->arrays[TNI_OFFERED_IMAGE];
  if (!gpu || !gpu->backend->convolve || !tni_is_inexact(image->dtype) || !has_usual_sizes(job))
    return false;
  for (int role = 0; role < TNI_OFFERED_ROLES; role++)
    if (job->arrays[role].dtype != image->dtype) return false;
  bool channels_last = image->sizes[1] > 1 && image->strides[1] == 1, taken = false;
  tni_array arrays[TNI_OFFERED_ROLES];
  for (tni_offered_role role = 0; role < TNI_OFFERED_ROLES; role++)
    arrays[role] = laid_out(plan, job->arrays[role], channels_last, role != job->wanted);
  if (plan->error || !tni_plan_take(plan, tni_gpu_enter(plan->device))) return false;
  tni_offered_convolution offer = describe(job, arrays, channels_last);
  tni_plan_take(plan, tni_gpu_leave(plan->device, gpu->backend->convolve(gpu, &offer, &taken)));

  tni_ending ending = job->ending;
  tni_array sums = arrays[job->wanted];
  if (taken && (ending.addend.storage || ending.bounds || sums.storage != ending.result.storage)) {
    ending.result = in_memory_order(ending.result, channels_last);
    ending.addend = in_memory_order(ending.addend, channels_last);
    tni_plan_total(plan, in_memory_order(sums, channels_last), 1, &ending);
  }
  return taken;
}
