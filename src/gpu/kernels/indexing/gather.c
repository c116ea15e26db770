/* Reading through one tensor of indices, with a thread for each element of the result. */
#include "generated/natives.h"
#include "gpu/kernels/indexing/route.h"
#include "shape/rules.h"

void tni_plan_read(tni_plan *plan, const tni_route *route, const tni_indices *unchecked) {
  int64_t count = route->outer * route->length * route->inner;
  tni_plan_kernel(plan, unchecked ? "gather.check_and_read" : "gather.read", route->plain.dtype);
  tni_plan_input(plan, "indexed", TNI_AS_BITS, route->indexed);
  tni_plan_input(plan, "indices", TNI_AS_I64, route->indices);
  tni_plan_output(plan, "plain", TNI_AS_BITS, route->plain);
  tni_plan_index(plan, "size", route->size);
  tni_plan_divisor(plan, "length", route->length);
  tni_plan_divisor(plan, "inner", route->inner);
  if (unchecked) {
    tni_plan_index(plan, "least", unchecked->from_ends ? -route->size : 0);
    tni_plan_fault(plan);
  }
  tni_plan_for_items(plan, count);
  if (unchecked && (!count || tni_plan_await_fault(plan) >= 0))
    tni_plan_check_indices(plan, unchecked);
}

static tn_error *read_into(const tn_tensor *result, const tni_route *route,
                           const tni_indices *indices) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(result));
  tni_plan_read(&plan, route, indices);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_index_select(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                               const tn_tensor *index) {
  tni_indices indices = {index, "input", .indexed = input};
  TNI_TRY(tni_resolve_axis(dim, input->spec.rank, &indices.axis));
  tni_route route = tni_route_by_slices(tni_array_of(input), indices.axis, 1, tni_array_of(index),
                                        tni_array_of(results[0]));
  return read_into(results[0], &route, &indices);
}

tn_error *tni_gpu_embedding(tn_tensor *const *results, const tn_tensor *weight,
                            const tn_tensor *input) {
  tni_route route = {tni_array_of(weight),          tni_array_of(results[0]),
                     tni_array_of(input),           .outer = 1,
                     .size = weight->spec.sizes[0], .length = input->numel,
                     .inner = weight->spec.sizes[1]};
  route.indices.sizes[route.indices.rank++] = route.inner; /* with a stride of 0 */
  return read_into(results[0], &route, &(tni_indices){input, "weight", .indexed = weight});
}

static tn_error *gather(const tn_tensor *result, int64_t dim, tni_indices indices) {
  if (result->numel == 0) return NULL;
  TNI_TRY(tni_resolve_axis(dim, indices.indexed->spec.rank, &indices.axis));
  tni_route route = tni_route_by_elements(&indices, result);
  return read_into(result, &route, &indices);
}

tn_error *tni_gpu_gather(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                         const tn_tensor *index) {
  return gather(results[0], dim, (tni_indices){index, "input", input, .from_ends = false});
}

tn_error *tni_gpu_gather_from_ends(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                                   const tn_tensor *index) {
  return gather(results[0], dim, (tni_indices){index, "input", input, .from_ends = true});
}
