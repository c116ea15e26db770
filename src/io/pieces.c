#include "io/pieces.h"

#include "cpu/copy.h"
#include "tensor/transfer.h"

enum { LARGEST_COPY = 4 << 20 }; /* bytes */

/* From the element `first` on: a stretch of one axis, and all of the axes after it. */
static tni_view slab_at(const tn_tensor *tensor, int64_t first) {
  tni_view view = tni_view_of(tensor);
  int64_t room = LARGEST_COPY / tni_element_bytes(view.spec.dtype);
  for (int32_t axis = view.spec.rank - 1; axis >= 0; axis--) {
    int64_t size = view.spec.sizes[axis];
    int64_t index = first % size;
    first /= size;
    view.offset += index * view.strides[axis];
    view.spec.sizes[axis] = size - index < room ? size - index : room;
    room = view.spec.sizes[axis] == size ? room / size : 1;
  }
  return view;
}

static tn_error *copy_slab(const tn_tensor *tensor, int64_t first, tn_tensor **copy) {
  tni_view view = slab_at(tensor, first);
  tn_tensor *slab;
  TNI_TRY(tni_tensor_over(tensor->storage, &view, &slab));
  tn_tensor *fetched = NULL;
  tn_error *error = tni_tensor_off_gpu(slab, &fetched);
  if (!error) error = tni_contiguous_as(fetched, view.spec.dtype, copy);
  tn_release(fetched);
  tn_release(slab);
  return error;
}

tn_error *tni_next_piece(tni_pieces *pieces, const char **data, size_t *bytes) {
  const tn_tensor *next = pieces->tensor;
  tn_release(pieces->piece);
  pieces->piece = NULL;
  *bytes = 0;
  if (pieces->done == next->numel) return NULL;
  if (!next->contiguous || tni_device_of(next)->gpu) {
    TNI_TRY(copy_slab(next, pieces->done, &pieces->piece));
    next = pieces->piece;
  }
  pieces->done += next->numel;
  *data = tni_data(next);
  *bytes = (size_t)tni_bytes_of(next);
  return NULL;
}

tn_error *tni_write_elements(tni_writer *writer, const tn_tensor *tensor) {
  tni_pieces pieces = {.tensor = tensor};
  tn_error *error = NULL;
  while (!error && pieces.done < tensor->numel) {
    const char *data = NULL;
    size_t bytes;
    error = tni_next_piece(&pieces, &data, &bytes);
    if (!error) error = tni_writer_write(writer, TNI_NEXT, data, bytes);
  }
  tn_release(pieces.piece);
  return error;
}
