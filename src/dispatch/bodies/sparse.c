/* Putting a sparse tensor together, and getting at its parts. */
#include "tensor/sparse.h"

#include "dispatch/body.h"
#include "generated/natives.h"
#include "tensor/transfer.h"

static tn_error *give(tni_body *body, tn_tensor *result) {
  body->result = tn_value_tensor(result);
  return tni_frame_hold(body->frame, body->result);
}

static const tn_tensor *without_gaps(tni_body *body, const tn_tensor *part) {
  if (!part || part->contiguous) return part;
  return tni_as_tensor(TNI_OP(body, contiguous, tn_value_tensor((tn_tensor *)part)));
}

tn_error *tni_body_as_sparse(tni_body *body, tn_ints sizes, const tn_tensor *offsets,
                             const tn_tensor *indices, const tn_tensor *stored) {
  tni_spec spec;
  TNI_TRY(tni_spec_of_sizes(&spec, stored->spec.dtype, sizes));
  const tn_tensor *parts[] = {without_gaps(body, offsets), without_gaps(body, indices),
                              without_gaps(body, stored)};
  if (body->error) return body->error;
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    if (parts[i]) TNI_TRY(tni_check_off_gpu(parts[i], "sparse"));
  tn_tensor *sparse;
  TNI_TRY(tni_sparse_new(&spec, parts, &sparse));
  return give(body, sparse);
}

static tni_spec spec_of_unknown_part(const tn_tensor *sparse, tni_sparse_part part) {
  tni_spec spec = {.dtype = part == TNI_STORED ? sparse->spec.dtype : TN_INT64};
  tni_size offsets = tni_size_add(sparse->spec.sizes[0], 1);
  tni_spec_push(&spec, part == TNI_OFFSETS ? offsets : TNI_SIZE_UNKNOWN, 0);
  bool has_rows = part == TNI_STORED && sparse->layout == TNI_ROW_SPARSE;
  for (int32_t axis = 1; has_rows && axis < sparse->spec.rank; axis++)
    tni_spec_push(&spec, sparse->spec.sizes[axis], 0);
  return spec;
}

static tn_error *give_part(tni_body *body, const tn_tensor *sparse, tni_sparse_part part) {
  tn_tensor *const *parts = tni_sparse_parts(sparse);
  tn_tensor *result;
  if (parts) {
    TNI_TRY(tni_tensor_alias(parts[part], &result));
  } else {
    tni_spec spec = spec_of_unknown_part(sparse, part);
    TNI_TRY(tni_tensor_new(&tni_meta_device, &spec, NULL, &result));
  }
  return give(body, result);
}

tn_error *tni_body_stored_offsets(tni_body *body, const tn_tensor *input) {
  return give_part(body, input, TNI_OFFSETS);
}

tn_error *tni_body_stored_indices(tni_body *body, const tn_tensor *input) {
  return give_part(body, input, TNI_INDICES);
}

tn_error *tni_body_stored_values(tni_body *body, const tn_tensor *input) {
  return give_part(body, input, TNI_STORED);
}

static bool owns_all_rows(const tn_tensor *sparse) {
  const tn_tensor *stored = tni_sparse_parts(sparse)[TNI_STORED];
  return stored->spec.sizes[0] == sparse->spec.sizes[0] && stored->references == 1 &&
         stored->storage->references == 1 && !stored->storage->borrowed;
}

tn_error *tni_body_claimed_rows(tni_body *body, const tn_tensor *input) {
  tn_value sparse = tn_value_tensor((tn_tensor *)input);
  if (tni_device_of(input) == &tni_meta_device) {
    body->result = TNI_OP(body, to_dense, sparse);
    return body->error;
  }
  const tn_tensor *filled = input;
  if (!owns_all_rows(input)) filled = tni_as_tensor(TNI_OP(body, with_all_rows, sparse));
  if (body->error) return body->error;
  tni_sparse_assign(sparse.tensor, filled);
  return give_part(body, input, TNI_STORED);
}
