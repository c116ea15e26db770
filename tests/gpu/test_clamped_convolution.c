/* No public operator leads to this kernel on a GPU, so it is called as dispatch would call it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tenon/tenon.h>

#include "generated/natives.h"
#include "gpu/plan.h"

static tn_tensor *on_gpu(tn_ints sizes, const float *values) {
  tni_spec spec;
  tn_tensor *tensor;
  const tni_device *device = &tni_webgpu_device;
  assert_null(tni_spec_of_sizes(&spec, TN_FLOAT32, sizes));
  assert_null(tni_tensor_new(device, &spec, NULL, &tensor));
  assert_null(device->write(device, tensor->storage->memory, 0, values,
                            (size_t)tensor->numel * sizeof *values));
  return tensor;
}

static void the_sum_and_its_bias_are_clamped(void **state) {
  (void)state;
  tn_tensor *image = on_gpu(TN_INTS(1, 1, 4), (float[]){-3, 1, 2, 4});
  tn_tensor *weight = on_gpu(TN_INTS(1, 1, 2), (float[]){2, 1});
  tn_tensor *bias = on_gpu(TN_INTS(1), (float[]){0.5F});
  float found[3] = {9, 9, 9};
  tn_tensor *result = on_gpu(TN_INTS(1, 1, 3), found);
  assert_null(tni_gpu_clamped_convolution(&result, image, weight, bias, TN_INTS(1),
                                          tn_value_ints(&(int64_t){0}, 1), TN_INTS(1), 1, -1, 6,
                                          NULL));
  const tni_device *device = &tni_webgpu_device;
  assert_null(device->read(device, result->storage->memory, 0, found, sizeof found));
  assert_memory_equal(found, ((float[]){-1, 4.5F, 6}), sizeof found);
  tn_release(image);
  tn_release(weight);
  tn_release(bias);
  tn_release(result);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_sum_and_its_bias_are_clamped)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
