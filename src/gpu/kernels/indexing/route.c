#include "gpu/kernels/indexing/route.h"

int64_t tni_elements_in(const tni_array *array, int32_t first, int32_t end) {
  int64_t count = 1;
  for (int32_t axis = first; axis < end && axis < array->rank; axis++)
    count *= array->sizes[axis];
  return count;
}

static tni_array with_an_axis(const tn_tensor *tensor) {
  tni_array array = tni_array_of(tensor);
  return array.rank ? array : tni_expanded(array, TN_INTS(1));
}

tni_route tni_route_by_elements(const tni_indices *indices, const tn_tensor *plain) {
  tni_route route = {with_an_axis(indices->indexed), with_an_axis(plain),
                     with_an_axis(indices->tensor), indices->axis,
                     .size = tni_indexed_size(indices)};
  for (int32_t axis = 0; axis < route.indices.rank; axis++) {
    route.plain.sizes[axis] = route.indices.sizes[axis];
    if (axis != route.axis) route.indexed.sizes[axis] = route.indices.sizes[axis];
  }
  route.outer = tni_elements_in(&route.indices, 0, route.axis);
  route.length = route.indices.sizes[route.axis];
  route.inner = tni_elements_in(&route.indices, route.axis + 1, TN_MAX_RANK);
  return route;
}

tni_route tni_route_by_slices(tni_array indexed, int32_t first, int32_t count, tni_array vector,
                              tni_array plain) {
  tni_route route = {indexed,
                     plain,
                     .axis = 1,
                     .outer = tni_elements_in(&indexed, 0, first),
                     .size = tni_elements_in(&indexed, first, first + count),
                     .length = tni_array_numel(&vector),
                     .inner = tni_elements_in(&indexed, first + count, TN_MAX_RANK)};
  route.indices = tni_along_route(&route, vector);
  return route;
}

tni_array tni_along_route(const tni_route *route, tni_array vector) {
  vector = tni_expanded(vector, TN_INTS(route->outer, route->inner, route->length));
  return tni_axis_moved(vector, 2, 1);
}
