#include "tensor/tensor.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/left_out.h"
#include "tensor/storage_block.h"

static bool is_row_major(const tn_tensor *tensor) {
  if (tensor->numel == 0) return true;
  tni_size expected = 1;
  for (int32_t axis = tensor->spec.rank - 1; axis >= 0; axis--) {
    if (tensor->spec.sizes[axis] == 1) continue;
    if (tensor->strides[axis] != expected) return false;
    expected = tni_size_multiply(expected, tensor->spec.sizes[axis]);
  }
  return true;
}

/* Counts the elements of a spec that a tensor on `device` may have. Empty axes are left out of the
 * test for overflow, since strides are products of the others. */
static tn_error *count_elements(const tni_device *device, const tni_spec *spec, tni_size *numel) {
  tni_size product = 1;
  bool empty = false;
  for (int32_t axis = 0; axis < spec->rank; axis++) {
    empty |= spec->sizes[axis] == 0;
    if (spec->sizes[axis] != 0) product = tni_size_multiply(product, spec->sizes[axis]);
  }
  tni_size bytes = tni_size_multiply(product, tni_element_bytes(spec->dtype));
  if (bytes == TNI_SIZE_INVALID)
    return tni_fail(TN_ERROR_SHAPE, "the size of %s overflows", tni_spec_phrase(spec).text);
  if (!tni_is_number(bytes) && device != &tni_meta_device)
    return tni_fail(TN_ERROR_SHAPE,
                    "%s has a size that is symbolic or overflows, so it cannot be on %s",
                    tni_spec_phrase(spec).text, device->name);
  *numel = empty ? 0 : product;
  return NULL;
}

/* Everything but the storage, the strides and what follows from them. NULL if there is no memory.
 */
static inline tn_tensor *start_header(tni_free_list *lists, const tni_spec *spec) {
  tn_tensor *tensor = tni_pool_take(lists, sizeof *tensor);
  if (!tensor) return NULL;
  atomic_init(&tensor->references, 1);
  tensor->error = NULL;
  tensor->storage = NULL;
  tensor->offset = 0;
  tensor->layout = TNI_STRIDED;
  tensor->tracking = (tni_tracking){0};
  tensor->spec = *spec;
  return tensor;
}

static tn_error *abandon(tn_tensor *header, tn_error *error) {
  tni_pool_give(tni_pool(), header, sizeof *header);
  return error;
}

/* Sizes and counts from 1 to this are plain: they are numbers, and so are their bytes. */
#define MOST_PLAIN ((int64_t)1 << 58)

static inline bool multiply_plainly(int64_t *count, tni_size size) {
  return size > 0 && !__builtin_mul_overflow(*count, size, count) && *count <= MOST_PLAIN;
}

/* Gives a header row-major strides, unless its sizes are not plain. */
static inline bool lay_out_plainly(tn_tensor *header) {
  int64_t count = 1;
  for (int64_t axis = header->spec.rank - 1; axis >= 0; axis--) {
    header->strides[axis] = count;
    if (!multiply_plainly(&count, header->spec.sizes[axis])) return false;
  }
  header->numel = count;
  header->contiguous = true;
  return true;
}

/* The same for any sizes, and with `strides` unless they are NULL. */
static tn_error *lay_out(tn_tensor *header, const tni_device *device, const int64_t *strides) {
  TNI_TRY(count_elements(device, &header->spec, &header->numel));
  if (strides)
    memcpy(header->strides, strides, (size_t)header->spec.rank * sizeof *strides);
  else
    tni_contiguous_strides(&header->spec, header->strides);
  header->contiguous = !strides || is_row_major(header);
  return NULL;
}

/* Completes a header, or frees it. */
__attribute__((noinline)) static tn_error *give_storage(tn_tensor *header, const tni_device *device,
                                                        const int64_t *strides, bool is_laid_out,
                                                        tn_tensor **tensor) {
  tn_error *error = is_laid_out ? NULL : lay_out(header, device, strides);
  if (!error && device->gpu) error = device->check_dtype(device, header->spec.dtype);
  if (error) return abandon(header, error);
  tni_size bytes = tni_size_multiply(header->numel, tni_element_bytes(header->spec.dtype));
  error = tni_storage_new(device, bytes, &header->storage);
  if (error) return abandon(header, error);
  *tensor = header;
  return NULL;
}

tn_error *tni_tensor_new(const tni_device *device, const tni_spec *spec, const int64_t *strides,
                         tn_tensor **tensor) {
  TNI_TRY(tni_check_dtype_is_built(spec->dtype));
  tni_free_list *lists = tni_pool();
  tn_tensor *made = start_header(lists, spec);
  if (!made) return tni_out_of_memory();
  if (strides || !lay_out_plainly(made)) return give_storage(made, device, strides, false, tensor);
  int64_t bytes = made->numel * tni_element_bytes(spec->dtype);
  if (!tni_is_attached(device, bytes)) return give_storage(made, device, NULL, true, tensor);
  made->storage = tni_attached_storage(lists, bytes);
  if (!made->storage) return abandon(made, tni_out_of_memory());
  *tensor = made;
  return NULL;
}

static tni_storage *storage_or_null(int64_t bytes) {
  tni_storage *storage = NULL;
  tn_error_release(tni_storage_new(&tni_cpu_device, bytes, &storage));
  return storage;
}

tn_tensor *tni_tensor_like(const tn_tensor *model, tn_dtype dtype) {
  int64_t bytes = model->numel * tni_element_bytes(dtype);
  tni_free_list *lists = tni_pool();
  tni_storage *storage = tni_is_attached(&tni_cpu_device, bytes)
                             ? tni_attached_storage(lists, bytes)
                             : storage_or_null(bytes);
  tn_tensor *made = storage ? start_header(lists, &model->spec) : NULL;
  if (!made) {
    tni_storage_release(storage);
    return NULL;
  }
  made->storage = storage;
  made->spec.dtype = dtype;
  made->numel = model->numel;
  made->contiguous = true;
  for (int64_t axis = model->spec.rank, stride = 1; axis-- > 0; stride *= model->spec.sizes[axis])
    made->strides[axis] = stride;
  return made;
}

void tni_view_reach(tn_ints sizes, const int64_t *strides, tni_size *lowest, tni_size *highest) {
  *lowest = *highest = 0;
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    tni_size *end = tni_is_negative(strides[axis]) ? lowest : highest;
    *end = tni_size_add(*end, tni_size_multiply(tni_size_add(sizes.data[axis], -1), strides[axis]));
  }
}

static tn_error *check_within(const tni_storage *storage, const tni_view *view, tni_size numel) {
  int64_t element = tni_element_bytes(view->spec.dtype);
  tni_size lowest = 0;
  tni_size highest = 0;
  if (numel != 0) tni_view_reach(tni_spec_sizes(&view->spec), view->strides, &lowest, &highest);
  tni_size first = tni_size_add(view->offset, lowest);
  tni_size end = tni_size_multiply(tni_size_add(tni_size_add(view->offset, highest), 1), element);
  tni_size spare = tni_size_subtract(storage->bytes, end);
  bool fits = tni_is_number(first) && tni_is_number(spare)
                  ? first >= 0 && (spare >= 0 || numel == 0)
                  : storage->device == &tni_meta_device && end != TNI_SIZE_INVALID;
  if (fits) return NULL;
  return tni_fail(TN_ERROR_SHAPE,
                  "a view %s with strides %s and offset %s does not fit in a storage of %s bytes",
                  tni_spec_phrase(&view->spec).text,
                  tni_sizes_phrase((tn_ints){view->strides, view->spec.rank}).text,
                  tni_size_phrase(view->offset).text, tni_size_phrase(storage->bytes).text);
}

static tn_error *share(tni_storage *storage, tni_size offset, tn_tensor *header,
                       tn_tensor **tensor) {
  if (!header) return tni_out_of_memory();
  tni_reference(&storage->references);
  header->storage = storage;
  header->offset = offset;
  *tensor = header;
  return NULL;
}

/* Gives a header the strides of a view, if it is plain, steps forwards and lies within `storage`.
 */
static inline bool view_plainly(tn_tensor *header, const tni_storage *storage,
                                const tni_view *view) {
  int64_t count = 1;
  int64_t last = view->offset;
  bool contiguous = true;
  for (int64_t axis = view->spec.rank - 1; axis >= 0; axis--) {
    int64_t size = view->spec.sizes[axis];
    int64_t stride = header->strides[axis] = view->strides[axis];
    int64_t span;
    contiguous &= stride == count || size == 1;
    if (!multiply_plainly(&count, size) || stride < 0 ||
        __builtin_mul_overflow(size - 1, stride, &span) ||
        __builtin_add_overflow(last, span, &last))
      return false;
  }
  header->numel = count;
  header->contiguous = contiguous;
  return view->offset >= 0 && last < MOST_PLAIN &&
         (last + 1) * tni_element_bytes(view->spec.dtype) <= storage->bytes;
}

tn_error *tni_tensor_over(tni_storage *storage, const tni_view *view, tn_tensor **tensor) {
  TNI_TRY(tni_check_dtype_is_built(view->spec.dtype));
  tn_tensor *header = start_header(tni_pool(), &view->spec);
  if (header && !view_plainly(header, storage, view)) {
    tn_error *error = lay_out(header, storage->device, view->strides);
    if (!error) error = check_within(storage, view, header->numel);
    if (error) return abandon(header, error);
  }
  return share(storage, view->offset, header, tensor);
}

static tn_tensor *copy_header(const tn_tensor *source) {
  tn_tensor *header = start_header(tni_pool(), &source->spec);
  if (!header) return NULL;
  header->numel = source->numel;
  header->layout = source->layout;
  header->contiguous = source->contiguous;
  memcpy(header->strides, source->strides, sizeof header->strides);
  return header;
}

tn_error *tni_tensor_alias(const tn_tensor *source, tn_tensor **alias) {
  return share(source->storage, source->offset, copy_header(source), alias);
}

tn_error *tni_tensor_hollow(const tn_tensor *source, tn_tensor **hollow) {
  tni_storage *storage;
  TNI_TRY(tni_storage_borrow(NULL, source->storage->bytes, NULL, NULL, &storage));
  storage->device = tni_device_of(source);
  storage->immutable = source->storage->immutable;
  tn_error *error = share(storage, source->offset, copy_header(source), hollow);
  tni_storage_release(storage);
  return error;
}

void tni_dense_strides(const tn_tensor *tensor, int64_t *strides) {
  const tni_spec *spec = &tensor->spec;
  tni_contiguous_strides(spec, strides);
  if (tensor->contiguous || !tni_is_number(tensor->numel)) return;
  /* An insertion sort from the innermost axis, in which a repeated axis keeps its place. */
  int32_t order[TN_MAX_RANK];
  for (int32_t count = 0; count < spec->rank; count++) {
    int32_t axis = spec->rank - 1 - count;
    int32_t at = count;
    order[at] = axis;
    for (int32_t other = count - 1; other >= 0 && tensor->strides[axis] != 0; other--) {
      int64_t mine = llabs(tensor->strides[axis]);
      int64_t theirs = llabs(tensor->strides[order[other]]);
      if (theirs == 0) continue;
      if (theirs < mine || (theirs == mine && spec->sizes[order[other]] <= spec->sizes[axis]))
        break;
      order[at] = order[other];
      order[at = other] = axis;
    }
  }
  int64_t stride = 1;
  for (int32_t at = 0; at < spec->rank; at++) {
    strides[order[at]] = stride;
    stride *= spec->sizes[order[at]];
  }
}

void tni_tensor_repoint(tn_tensor *tensor, const tn_tensor *source) {
  tni_reference(&source->storage->references);
  tni_storage_release(tensor->storage);
  tensor->tracking.reshapings++;
  tensor->storage = source->storage;
  tensor->offset = source->offset;
  tensor->numel = source->numel;
  tensor->layout = source->layout;
  tensor->contiguous = source->contiguous;
  tensor->spec = source->spec;
  memmove(tensor->strides, source->strides, (size_t)source->spec.rank * sizeof *source->strides);
}

tn_error *tni_settle_sizes(tn_tensor *result, tn_ints sizes) {
  tni_spec spec = result->spec;
  memcpy(spec.sizes, sizes.data, (size_t)spec.rank * sizeof *spec.sizes);
  tn_tensor *settled;
  TNI_TRY(tni_tensor_new(tni_device_of(result), &spec, NULL, &settled));
  tni_tensor_repoint(result, settled);
  tn_release(settled);
  return NULL;
}

tni_view tni_view_of(const tn_tensor *tensor) {
  tni_view view;
  view.spec = tensor->spec;
  view.offset = tensor->offset;
  memcpy(view.strides, tensor->strides, sizeof view.strides);
  return view;
}

/* With so many references, it does not matter who takes or gives up one. */
static tn_tensor no_memory = {.references = LONG_MAX / 2};
tn_tensor *const tni_no_memory_tensor = &no_memory;

__attribute__((constructor(101))) static void prepare_no_memory(void) {
  no_memory.error = tni_out_of_memory();
}

tn_tensor *tni_error_tensor(tn_error *error) {
  tn_tensor *tensor = start_header(tni_pool(), &(tni_spec){0});
  if (!tensor) {
    tn_error_release(error);
    return &no_memory;
  }
  tensor->error = error;
  tensor->numel = 0;
  tensor->contiguous = true;
  return tensor;
}

tn_error *tni_check_given(const tn_tensor *tensor, const char *function, const char *argument) {
  if (!tensor)
    return tni_fail(TN_ERROR_ARGUMENT, "%s: %s must be a tensor, got NULL", function, argument);
  return tensor->error ? tni_error_retain(tensor->error) : NULL;
}

tn_tensor *tn_keep(tn_tensor *tensor) {
  if (tensor) tni_reference(&tensor->references);
  return tensor;
}

void tn_release(tn_tensor *tensor) {
  while (tensor && tni_unreference(&tensor->references)) {
    tni_tracking *tracking = &tensor->tracking;
    tn_tensor *grad = tracking->grad;
    if (tracking->retained) *tracking->retained = NULL;
    tni_history_release(tracking->history);
    tni_history_release(tracking->hooks);
    if (tracking->base) tn_release(tracking->base);
    if (tensor->error) tn_error_release(tensor->error);
    tni_free_list *lists = tni_pool();
    tni_release_storage_to(lists, tensor->storage);
    tni_pool_give(lists, tensor, sizeof *tensor);
    tensor = grad;
  }
}
