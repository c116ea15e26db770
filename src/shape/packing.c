/* The shape rules of packing and quantising a matrix. */
#include "tensor/packing.h"

#include "generated/natives.h"
#include "shape/rules.h"

tn_error *tni_shape_packed_bytes(tni_spec *results, const tn_tensor *matrix, const char *format,
                                 int64_t group_size, bool has_zero_points) {
  const tni_size *sizes = matrix->spec.sizes;
  tni_packing packing = tni_plan_packing(format, sizes[1], group_size, has_zero_points, false);
  tni_size panels = tni_groups_covering(sizes[0], TNI_PANEL);
  tni_size bytes = tni_size_add(TNI_PACKING_BYTES, tni_size_multiply(panels, packing.panel_bytes));
  if (bytes == TNI_SIZE_INVALID)
    return tni_fail(TN_ERROR_SHAPE, "the packed size of %s overflows", tni_describe(matrix).text);
  *results = (tni_spec){TN_UINT8, 1, .sizes = {bytes}};
  return NULL;
}

tn_error *tni_shape_quantized(tni_spec *results, const tn_tensor *weight, int64_t group_size) {
  const tni_spec *spec = &weight->spec;
  results[0] = *spec;
  results[0].dtype = TN_INT8;
  results[1] = (tni_spec){.dtype = TN_FLOAT32};
  tni_spec_push(&results[1], spec->sizes[0], spec->names[0]);
  tni_spec_push(&results[1], tni_groups_covering(spec->sizes[1], group_size), 0);
  results[2] = results[1];
  return NULL;
}
