/* cat and stack. The result is a matrix, whose rows are the positions of the axes that lie outside
 * the joined one in memory, and each input fills some of its columns. */
#include <string.h>

#include "cpu/cast.h"
#include "cpu/copy.h"
#include "cpu/threads.h"
#include "generated/natives.h"
#include "shape/views.h"
#include "tensor/cache.h"

/* An input that is dense, in the order and of the result's dtype. All in bytes. */
typedef struct piece {
  const char *data;
  int64_t column, width;
} piece;

typedef struct job {
  char *result;
  tn_dtype dtype;
  int64_t row_bytes;
  piece *pieces;
  int32_t count;
} job;

/* Narrow pieces are copied a few rows at a time, while those rows of the result stay in cache. */
enum { BAND_BYTES = 16384, NARROW_ELEMENTS = 2 };

static void copy_band(const job *job, const piece *piece, int64_t first_row, int64_t rows) {
  char *to = job->result + first_row * job->row_bytes + piece->column;
  const char *from = piece->data + first_row * piece->width;
  int64_t element = tni_element_bytes(job->dtype);
  if (rows > 1 && piece->width <= NARROW_ELEMENTS * element) {
    tni_cast_loop *copy = tni_cast_between(job->dtype, job->dtype);
    for (int64_t at = 0; at < piece->width; at += element)
      copy(to + at, job->row_bytes, from + at, piece->width, rows);
    return;
  }
  for (int64_t row = 0; row < rows; row++)
    memcpy(to + row * job->row_bytes, from + row * piece->width, (size_t)piece->width);
}

static void copy_part_of_row(const job *job, int64_t row, int64_t begin, int64_t end) {
  for (const piece *piece = job->pieces; piece < job->pieces + job->count; piece++) {
    int64_t first = begin > piece->column ? begin : piece->column;
    int64_t last = end < piece->column + piece->width ? end : piece->column + piece->width;
    if (first < last)
      memcpy(job->result + row * job->row_bytes + first,
             piece->data + row * piece->width + (first - piece->column), (size_t)(last - first));
  }
}

/* Fills the elements of the result from `begin` up to `end`. */
static void copy_range(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  int64_t at = begin * tni_element_bytes(job->dtype);
  int64_t stop = end * tni_element_bytes(job->dtype);
  while (at < stop) {
    int64_t row = at / job->row_bytes;
    int64_t column = at % job->row_bytes;
    int64_t rows = (stop - at < BAND_BYTES ? stop - at : BAND_BYTES) / job->row_bytes;
    if (column == 0 && rows > 0) {
      for (int32_t i = 0; i < job->count; i++)
        copy_band(job, &job->pieces[i], row, rows);
      at += rows * job->row_bytes;
    } else {
      copy_part_of_row(job, row, column, column + stop - at);
      at += job->row_bytes - column;
    }
  }
}

/* Copies an input of any strides and dtype to `offset` elements into the result. */
static tn_error *copy_general(tn_tensor *result, int32_t axis, int64_t offset,
                              const tn_tensor *input) {
  if (input->spec.rank == result->spec.rank) {
    tni_copy_into_part(result, offset, input);
    return NULL;
  }
  tni_view view = tni_view_of(result);
  tni_view_remove_axes(&view, 1u << axis);
  view.offset += offset;
  tn_tensor *part;
  TNI_TRY(tni_tensor_over(result->storage, &view, &part));
  tni_copy_elements(part, input);
  tn_release(part);
  return NULL;
}

/* Whether `input` is stored as its columns of the result would be, without the others. */
static bool is_in_order(const tn_tensor *result, const tn_tensor *input) {
  if (result->contiguous) return input->contiguous;
  int64_t strides[TN_MAX_RANK];
  tni_channels_last_strides(&input->spec, strides);
  for (int32_t axis = 0; axis < input->spec.rank; axis++)
    if (input->spec.sizes[axis] > 1 && input->strides[axis] != strides[axis]) return false;
  return true;
}

tn_error *tni_cpu_join(tn_tensor *const *results, tn_tensors tensors, int64_t dim) {
  tn_tensor *result = results[0];
  if (result->numel == 0) return NULL;
  int32_t axis;
  TNI_TRY(tni_resolve_axis(dim, result->spec.rank, &axis));
  int64_t rows = result->numel / (result->spec.sizes[axis] * result->strides[axis]);
  int64_t element = tni_element_bytes(result->spec.dtype);
  size_t scratch_bytes = (size_t)tensors.count * sizeof(piece);
  job job = {.result = tni_data(result),
             .dtype = result->spec.dtype,
             .row_bytes = result->numel / rows * element,
             .pieces = tni_cache_take(scratch_bytes)};
  if (!job.pieces) return tni_out_of_memory();
  tn_error *error = NULL;
  int64_t column = 0;
  for (int32_t i = 0; i < tensors.count && !error; i++) {
    const tn_tensor *input = tensors.data[i];
    int64_t width = input->numel / rows;
    if (width == 0) continue;
    if (input->spec.dtype == job.dtype && is_in_order(result, input))
      job.pieces[job.count++] = (piece){tni_data(input), column * element, width * element};
    else
      error = copy_general(result, axis, column, input);
    column += width;
  }
  if (!error && job.count) tni_parallel_for(result->numel, 1, copy_range, &job);
  tni_cache_give(job.pieces, scratch_bytes);
  return error;
}
