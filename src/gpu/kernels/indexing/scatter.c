/* Writing through one tensor of indices, all of which are checked first. */
#include "generated/natives.h"
#include "gpu/kernels/indexing/route.h"
#include "shape/rules.h"

typedef enum index_form { BY_ELEMENT, BY_SLICE } index_form;

static tn_error *write_into(const tn_tensor *target, int64_t dim, const tn_tensor *index,
                            const tn_tensor *source, tni_action action, index_form form) {
  if (index->numel == 0) return NULL;
  tni_indices indices = {index, "input", .indexed = target};
  TNI_TRY(tni_resolve_axis(dim, target->spec.rank, &indices.axis));
  tni_route route = form == BY_ELEMENT
                        ? tni_route_by_elements(&indices, source)
                        : tni_route_by_slices(tni_array_of(target), indices.axis, 1,
                                              tni_array_of(index), tni_array_of(source));
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(target));
  tni_plan_check_indices(&plan, &indices);
  tni_plan_write(&plan, &route, action, false);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_index_copy(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                             const tn_tensor *source) {
  return write_into(results[0], dim, index, source, TNI_WRITE, BY_SLICE);
}

tn_error *tni_gpu_index_add(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                            const tn_tensor *source) {
  return write_into(results[0], dim, index, source, TNI_ADD, BY_SLICE);
}

tn_error *tni_gpu_scatter(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                          const tn_tensor *src) {
  return write_into(results[0], dim, index, src, TNI_WRITE, BY_ELEMENT);
}

tn_error *tni_gpu_scatter_add(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                              const tn_tensor *src) {
  return write_into(results[0], dim, index, src, TNI_ADD, BY_ELEMENT);
}

tn_error *tni_gpu_scatter_on_copy(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                                  const tn_tensor *index, const tn_tensor *src, bool adds) {
  TNI_TRY(tni_gpu_transfer(results[0], input));
  return write_into(results[0], dim, index, src, adds ? TNI_ADD : TNI_WRITE, BY_ELEMENT);
}

tn_error *tni_gpu_scatter_multiply(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                                   const tn_tensor *src) {
  return write_into(results[0], dim, index, src, TNI_MULTIPLY, BY_ELEMENT);
}

tn_error *tni_gpu_scatter_extreme(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                                  const tn_tensor *src, bool largest) {
  return write_into(results[0], dim, index, src, largest ? TNI_MAXIMUM : TNI_MINIMUM, BY_ELEMENT);
}

tn_error *tni_gpu_running_products(tn_tensor *const *results, int64_t dim, const tn_tensor *index) {
  return write_into(results[0], dim, index, results[1], TNI_RUNNING_PRODUCT, BY_ELEMENT);
}
