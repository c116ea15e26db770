/* An example is too short to fill a vector, so a pointwise entry also runs on longer inputs. */
#include "table/sample.h"

#include <string.h>

#include "cpu/isa.h"
#include "tensor/tensor.h"

enum { LENGTH = 75, SHIFT = 5 };

static tn_tensor *spread_of_values(tn_dtype dtype, int32_t input) {
  static const double edges[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN};
  tn_tensor *tensor = tn_empty(TN_INTS(LENGTH), .dtype = dtype);
  for (int64_t i = 0; i < LENGTH; i++) {
    double x = 6.5 * sin(1.37 * (double)i + input) * (i % 3 ? 1 : 0.1);
    if (dtype == TN_BOOL) x = x > 0;
    if (tni_category_of(dtype) == TNI_INTEGER) x = floor(fabs(x)) + 1;
    if (tni_category_of(dtype) == TNI_FLOATING && i % 5 == 0) x = edges[(i / 5 + input) % 7];
    set_element(tensor, i, __builtin_complex(x, dtype >= TN_COMPLEX64 ? cos((double)i) : 0.0));
  }
  return tensor;
}

static tensors each(const tensors *all, tn_tensor *(*change)(tn_tensor *)) {
  tensors changed = *all;
  for (int32_t i = 0; i < all->count; i++)
    changed.items[i] = change(all->items[i]);
  return changed;
}

static tn_tensor *without_start(tn_tensor *tensor) {
  return tn_narrow(tensor, 0, SHIFT, LENGTH - SHIFT);
}

static bool check_dtype(const sample *sample, tn_dtype dtype) {
  tensors inputs = sample->inputs;
  for (int32_t i = 0; i < inputs.count; i++) {
    bool is_mask = !strcmp(text_of(param_of(sample, i), "type"), "Mask");
    inputs.items[i] = spread_of_values(is_mask ? TN_BOOL : dtype, i);
  }
  tn_status failure;
  tni_active_isa = TNI_BASELINE;
  tensors baseline = call(sample, &inputs, &failure);
  if (failure) return false;
  double tolerance = dtype == TN_BFLOAT16  ? 1e-2
                     : dtype == TN_FLOAT16 ? 2e-3
                     : dtype == TN_FLOAT64 ? 1e-12
                                           : 1e-5;
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported((tni_isa)isa)) continue;
    tni_active_isa = (tni_isa)isa;
    tensors plain = call(sample, &inputs, NULL);
    assert_all_close(sample, tni_isa_name(tni_active_isa), &plain, &baseline, tolerance);
    tensors varied = each(&inputs, scattered);
    varied = call(sample, &varied, NULL);
    assert_all_close(sample, "long and strided", &varied, &plain, 0);
    varied = each(&inputs, without_start);
    varied = call(sample, &varied, NULL);
    plain = each(&plain, without_start);
    assert_all_close(sample, "at another position", &varied, &plain, 0);
  }
  return true;
}

void check_loops(const sample *sample) {
  tni_isa chosen = tni_active_isa;
  int taken = 0;
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    taken += check_dtype(sample, (tn_dtype)dtype);
  tni_active_isa = chosen;
  assert_true(taken > 0);
}
