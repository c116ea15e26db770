/* Transfers in which one tensor of indices replaces the coordinate on one axis. */
#include <string.h>

#include "cpu/copy.h"
#include "cpu/kernels/indexing/transfer.h"
#include "generated/natives.h"
#include "shape/rules.h"

typedef enum index_form {
  BY_ELEMENT, /* the index gives the sizes to walk */
  BY_VECTOR,  /* it runs along the indexed axis alone */
  BY_ROW      /* it has any sizes, and each index stands for a row of a matrix */
} index_form;

typedef struct request {
  tni_action action;
  index_form form;
  bool into_result; /* a write whose target is thrown away if it fails */
  int32_t axis;
  const tn_tensor *index; /* of int64 */
  const tn_tensor *target;
} request;

/* Adds an array that is read from the corner of `tensor`, whatever the sizes of the walk. The axes
 * of the two correspond from the outermost. */
static void add_corner(tni_walk *walk, const tn_tensor *tensor) {
  int32_t array = walk->arrays;
  tni_walk_add(walk, NULL, tni_data(tensor));
  walk->dtypes[array] = tensor->spec.dtype;
  for (int32_t axis = 0; axis < tensor->spec.rank && axis < walk->rank; axis++)
    walk->steps[array][walk->rank - 1 - axis] =
        tensor->strides[axis] * tni_element_bytes(tensor->spec.dtype);
}

static int64_t size_of_axis(const tn_tensor *tensor, int32_t axis) {
  return tensor->spec.rank ? tensor->spec.sizes[axis] : 1;
}

/* False if an index is out of range. */
static bool run_request(const request *request, const tn_tensor *indexed, const tn_tensor *plain) {
  const tn_tensor *index = request->index;
  int64_t bytes = tni_element_bytes(indexed->spec.dtype);
  tni_transfer transfer;
  transfer.action = request->action;
  transfer.distinct = false;
  transfer.axis_size = size_of_axis(indexed, request->axis);
  transfer.axis_step = indexed->spec.rank ? indexed->strides[request->axis] * bytes : 0;
  tni_walk *walk = &transfer.walk;
  tni_walk_start(walk, tni_spec_sizes(request->form == BY_ELEMENT ? &index->spec : &plain->spec));
  add_corner(walk, plain);
  add_corner(walk, indexed);
  int32_t axis = walk->rank - 1 - request->axis;
  walk->steps[TNI_INDEXED][axis] = 0;
  if (request->form == BY_ROW) {
    memset(walk->steps[TNI_INDEXED], 0, sizeof walk->steps[TNI_INDEXED]);
    walk->steps[TNI_INDEXED][0] = indexed->strides[1] * bytes;
  }
  if (request->form != BY_VECTOR) {
    add_corner(walk, index);
  } else {
    tni_walk_add(walk, NULL, tni_data(index));
    if (index->spec.rank)
      walk->steps[TNI_INDEX][axis] = index->strides[0] * (int64_t)sizeof(int64_t);
  }
  return tni_run_transfer(&transfer);
}

static tn_error *check_range(const request *request, const tn_tensor *indexed) {
  const int64_t *bad = tni_first_outside(request->index, 0, size_of_axis(indexed, request->axis));
  if (!bad) return NULL;
  return tni_bad_index(*bad, request->form == BY_ROW ? "weight" : "input", indexed, request->axis);
}

/* A read finds a bad index as it goes. */
static tn_error *read_into(const request *request, tn_tensor *target, const tn_tensor *source) {
  return target->numel > 0 && run_request(request, source, target) ? NULL
                                                                   : check_range(request, source);
}

/* A write that the caller would see looks first, so as to leave nothing half done. */
static tn_error *move(const void *context, tni_action action, const tn_tensor *indexed,
                      const tn_tensor *plain) {
  request own = *(const request *)context;
  own.action = action;
  if (action != TNI_READ && !own.into_result && indexed == own.target)
    TNI_TRY(check_range(&own, own.target));
  return run_request(&own, indexed, plain) ? NULL : check_range(&own, own.target);
}

static tn_error *write_into(const request *request, tn_tensor *target, const tn_tensor *source) {
  if (source->numel == 0) return check_range(request, target);
  return tni_write_through(move, request, request->action, target, source,
                           request->form == BY_ELEMENT ? &request->index->spec : &source->spec);
}

static tn_error *transfer(request request, tn_tensor *target, const tn_tensor *source, int64_t dim,
                          const tn_tensor *index) {
  if (index->numel == 0) return NULL;
  bool reads = request.action == TNI_READ;
  TNI_TRY(tni_resolve_axis(dim, (reads ? source : target)->spec.rank, &request.axis));
  tn_tensor *wide;
  TNI_TRY(tni_converted(index, TN_INT64, &wide));
  request.index = wide;
  request.target = target;
  tn_error *error = (reads ? read_into : write_into)(&request, target, source);
  tn_release(wide);
  return error;
}

tn_error *tni_cpu_index_select(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                               const tn_tensor *index) {
  return transfer((request){TNI_READ, .form = BY_VECTOR}, results[0], input, dim, index);
}

tn_error *tni_cpu_index_copy(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                             const tn_tensor *source) {
  return transfer((request){TNI_WRITE, .form = BY_VECTOR}, results[0], source, dim, index);
}

tn_error *tni_cpu_index_add(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                            const tn_tensor *source) {
  return transfer((request){TNI_ADD, .form = BY_VECTOR}, results[0], source, dim, index);
}

tn_error *tni_cpu_embedding(tn_tensor *const *results, const tn_tensor *weight,
                            const tn_tensor *input) {
  return transfer((request){TNI_READ, .form = BY_ROW}, results[0], weight, 0, input);
}

tn_error *tni_cpu_gather(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                         const tn_tensor *index) {
  return transfer((request){TNI_READ, .form = BY_ELEMENT}, results[0], input, dim, index);
}

/* Negative positions are rare, so they are looked for only once a plain gather has failed. */
tn_error *tni_cpu_gather_from_ends(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                                   const tn_tensor *index) {
  tn_error *error = tni_cpu_gather(results, input, dim, index);
  if (tn_error_status(error) != TN_ERROR_INDEX) return error;
  tn_error_release(error);
  int32_t axis;
  tn_tensor *counted;
  TNI_TRY(tni_resolve_axis(dim, input->spec.rank, &axis));
  tni_spec spec = index->spec;
  spec.dtype = TN_INT64;
  TNI_TRY(tni_tensor_new(&tni_cpu_device, &spec, NULL, &counted));
  tni_copy_elements(counted, index);
  int64_t size = size_of_axis(input, axis);
  int64_t *positions = (int64_t *)tni_data(counted);
  for (int64_t i = 0; i < counted->numel; i++)
    if (positions[i] < 0 && positions[i] >= -size) positions[i] += size;
  error = tni_cpu_gather(results, input, dim, counted);
  tn_release(counted);
  return error;
}

tn_error *tni_cpu_scatter(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                          const tn_tensor *src) {
  return transfer((request){TNI_WRITE, .form = BY_ELEMENT}, results[0], src, dim, index);
}

tn_error *tni_cpu_scatter_add(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                              const tn_tensor *src) {
  return transfer((request){TNI_ADD, .form = BY_ELEMENT}, results[0], src, dim, index);
}

tn_error *tni_cpu_scatter_on_copy(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                                  const tn_tensor *index, const tn_tensor *src, bool adds) {
  tni_copy_elements(results[0], input);
  return transfer((request){adds ? TNI_ADD : TNI_WRITE, BY_ELEMENT, .into_result = true},
                  results[0], src, dim, index);
}

tn_error *tni_cpu_scatter_multiply(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                                   const tn_tensor *src) {
  return transfer((request){TNI_MULTIPLY, .form = BY_ELEMENT}, results[0], src, dim, index);
}

tn_error *tni_cpu_scatter_extreme(tn_tensor *const *results, int64_t dim, const tn_tensor *index,
                                  const tn_tensor *src, bool largest) {
  return transfer((request){largest ? TNI_MAXIMUM : TNI_MINIMUM, BY_ELEMENT, .into_result = true},
                  results[0], src, dim, index);
}

tn_error *tni_cpu_running_products(tn_tensor *const *results, int64_t dim, const tn_tensor *index) {
  return transfer((request){TNI_RUNNING_PRODUCT, .form = BY_ELEMENT}, results[0], results[1], dim,
                  index);
}
