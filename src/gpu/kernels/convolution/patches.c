/* nn.functional.unfold and fold, with a thread for each element of the result. */
#include "cpu/kernels/convolution/patches.h"

#include "generated/natives.h"
#include "gpu/kernels/convolution/convolution.h"

static tn_error *move_patches(const char *kernel, const tn_tensor *result, const tn_tensor *input,
                              const tni_spec *image, tn_ints kernel_size, tn_ints dilation,
                              tn_ints padding, tn_ints stride) {
  static const char *const names[2][8] = {{"size_y", "taps_y", "places_y", "stride_y", "dilation_y",
                                           "padding_y", "padded_y", "period_y"},
                                          {"size_x", "taps_x", "places_x", "stride_x", "dilation_x",
                                           "padding_x", "padded_x", "period_x"}};
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(result));
  tni_plan_kernel(&plan, kernel, result->spec.dtype);
  tni_plan_input(&plan, "input", TNI_AS_VALUE, tni_array_of(input));
  tni_plan_output(&plan, "result", TNI_AS_VALUE, tni_array_of(result));
  for (int32_t i = 0; i < 2; i++) {
    int64_t size = image->sizes[image->rank - 2 + i], taps = tni_setting_for(kernel_size, i);
    int64_t step = tni_setting_for(stride, i), gap = tni_setting_for(dilation, i);
    int64_t padded = size + 2 * tni_setting_for(padding, i);
    tni_plan_divisor(&plan, names[i][0], size);
    tni_plan_divisor(&plan, names[i][1], taps);
    tni_plan_divisor(&plan, names[i][2], (padded - gap * (taps - 1) - 1) / step + 1);
    tni_plan_index(&plan, names[i][3], step);
    tni_plan_index(&plan, names[i][4], gap);
    tni_plan_index(&plan, names[i][5], tni_setting_for(padding, i));
    tni_plan_index(&plan, names[i][6], padded); /* which an index must hold */
    tni_plan_index(&plan, names[i][7], step / tni_common_divisor(step, gap));
  }
  tni_plan_for_items(&plan, result->numel);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_unfold_patches(tn_tensor *const *results, const tn_tensor *input,
                                 tn_ints kernel_size, tn_ints dilation, tn_ints padding,
                                 tn_ints stride) {
  return move_patches("patches.unfold", results[0], input, &input->spec, kernel_size, dilation,
                      padding, stride);
}

tn_error *tni_gpu_fold_patches(tn_tensor *const *results, const tn_tensor *input,
                               tn_ints kernel_size, tn_ints dilation, tn_ints padding,
                               tn_ints stride) {
  return move_patches("patches.fold", results[0], input, &results[0]->spec, kernel_size, dilation,
                      padding, stride);
}
