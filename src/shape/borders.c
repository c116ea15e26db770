/* The shape of a tensor whose axes are lengthened or shortened at their ends. */
#include "generated/natives.h"
#include "shape/rules.h"

tn_error *tni_shape_bordered(tni_spec *results, const tn_tensor *input, tn_ints before,
                             tn_ints after) {
  *results = input->spec;
  bool has_data = tni_device_of(input) != &tni_meta_device;
  for (int32_t axis = 0; axis < results->rank; axis++) {
    tni_size *size = &results->sizes[axis];
    /* The kernel counts positions from either end, so neither may be out of range alone. */
    tni_size with_after = tni_size_add(*size, after.data[axis]);
    *size = tni_size_add(tni_size_add(*size, before.data[axis]), after.data[axis]);
    if (has_data && (!tni_is_number(*size) || !tni_is_number(with_after))) *size = TNI_SIZE_INVALID;
    if (tni_is_negative(*size) || *size == TNI_SIZE_INVALID)
      return tni_fail(TN_ERROR_SHAPE, "cannot pad axis %d of input %s by %s and %s: %s", axis,
                      tni_describe(input).text, tni_size_phrase(before.data[axis]).text,
                      tni_size_phrase(after.data[axis]).text,
                      *size == TNI_SIZE_INVALID ? "too large" : "its size would be negative");
  }
  return NULL;
}
