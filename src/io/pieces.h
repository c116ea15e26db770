/* A tensor's elements in row-major order, for writing, without a copy of the whole. */
#ifndef TENON_IO_PIECES_H
#define TENON_IO_PIECES_H

#include "base/writer.h"
#include "tensor/tensor.h"

/* Start with only `tensor`, which is strided and on the cpu. */
typedef struct tni_pieces {
  const tn_tensor *tensor;
  int64_t done;     /* elements, with those of the piece */
  tn_tensor *piece; /* which the caller releases at the end */
} tni_pieces;

/* The next piece, which lasts until the one after. `*bytes` is 0 at the end. */
tn_error *tni_next_piece(tni_pieces *pieces, const char **data, size_t *bytes);

tn_error *tni_write_elements(tni_writer *writer, const tn_tensor *tensor);

static inline int64_t tni_bytes_of(const tn_tensor *tensor) {
  return tensor->numel * tni_element_bytes(tensor->spec.dtype);
}

#endif
