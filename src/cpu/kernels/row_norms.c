/* Euclidean norms over the last axes. A long row is cut into pieces, so that threads can share it,
 * and its norm is the norm of theirs. */
#include "cpu/kernels/row_norms.h"

#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum { PIECE = 16384 };

typedef struct norms {
  tn_dtype dtype;
  const char *elements;
  int64_t length, pieces;
  double *of_pieces;
} norms;

static void measure_pieces(void *context, int64_t begin, int64_t end) {
  const norms *job = context;
  tni_row_norm *norm =
      job->dtype == TN_FLOAT64 ? TNI_FOR_ISA(tni_row_norm_f64) : TNI_FOR_ISA(tni_row_norm_f32);
  for (int64_t piece = begin; piece < end; piece++) {
    int64_t start = piece % job->pieces * PIECE;
    int64_t offset = piece / job->pieces * job->length + start;
    job->of_pieces[piece] = norm(job->elements + offset * tni_element_bytes(job->dtype),
                                 tni_part_size(job->length, start, PIECE));
  }
}

tn_error *tni_cpu_row_norms(tn_tensor *const *results, const tn_tensor *input) {
  int64_t rows = results[0]->numel;
  if (rows == 0) return NULL;
  norms job = {.dtype = tni_working_float(input->spec.dtype), .length = input->numel / rows};
  job.pieces = tni_parts_covering(job.length, PIECE);
  tni_stage stage = {0};
  job.elements = tni_stage_input(&stage, input, job.dtype);
  double *of_rows = tni_stage_result(&stage, results[0], TN_FLOAT64);
  job.of_pieces =
      job.pieces == 1 ? of_rows : tni_stage_scratch(&stage, rows * job.pieces, TN_FLOAT64);
  if (stage.error) return tni_stage_finish(&stage);
  tni_parallel_for(rows * job.pieces, 32 + tni_part_size(job.length, 0, PIECE), measure_pieces,
                   &job);
  for (int64_t row = 0; job.pieces != 1 && row < rows; row++)
    of_rows[row] = (*TNI_FOR_ISA(tni_row_norm_f64))(job.of_pieces + row * job.pieces, job.pieces);
  return tni_stage_finish(&stage);
}
