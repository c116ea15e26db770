/* Eigenvalues and singular values, with their vectors or without. */
#include "cpu/kernels/linalg/condensed.h"
#include "cpu/kernels/linalg/householder.h"
#include "cpu/kernels/linalg/lapack.h"
#include "generated/natives.h"

/* Up to this side, LAPACK is as fast, and its vectors have the signs that PyTorch's have. */
enum { SMALL = 16 };

/* The sweeps of an iteration are slow for their count of multiplications. */
static double iteration_products(const tn_tensor *input) {
  return 16 * tni_reduction_products(input) + 512 * tni_side(input, -1);
}

static const tn_tensor *if_wanted(const tn_tensor *vectors, bool wanted) {
  return wanted ? vectors : NULL;
}

/* A padded copy of `input`, or of its `lower` triangle, if condensed.h would serve it. Otherwise
 * there is no data. */
static tni_panel to_condense(tni_panel input, bool lower, tni_scratch *scratch) {
  if (tni_longer_side(&input) <= SMALL || tni_panel_is_complex(&input)) return (tni_panel){0};
  tni_panel copy = tni_scratch_padded(scratch, input.rows, input.columns, input.dtype);
  if (!copy.data) return copy;
  tni_copy_panel(&copy, &input);
  if (lower) tni_clear_above_diagonal(&copy);
  if (tni_is_tame(&copy)) return copy;
  scratch->taken--;
  return (tni_panel){0};
}

static tni_outcome eigh(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  const tni_panel *input = &operands[0], *values = &operands[1], *vectors = &operands[2];
  bool upper = *(const bool *)options;
  tni_panel matrix = to_condense(upper ? tni_transposed(input) : *input, true, scratch);
  if (matrix.data) return tni_condensed_eigh(&matrix, values->data, vectors, scratch);
  matrix = vectors->data ? tni_room_for(vectors, scratch)
                         : tni_scratch_panel(scratch, input->rows, input->rows, input->dtype);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_panel lower = upper ? tni_transposed(&matrix) : matrix;
  tni_copy_panel(&matrix, input);
  tni_clear_above_diagonal(&lower);
  tni_outcome outcome =
      tni_lapack_eigh(&matrix, upper, vectors->data != NULL, values->data, scratch);
  if (vectors->data) tni_deliver(vectors, &matrix);
  return outcome;
}

tn_error *tni_cpu_eigh(tn_tensor *const *results, const tn_tensor *input, bool upper,
                       bool with_vectors) {
  if (input->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){
      .task = eigh,
      .options = &upper,
      .operands = {{input, 2}, {results[0], 1}, {if_wanted(results[1], with_vectors), 2}},
      .products = iteration_products(input) / 2});
}

/* From the form that LAPACK gives for a real matrix; `parts` has a column for each part. */
static void make_complex(const tni_panel *values, const tni_panel *vectors, const tni_panel *parts,
                         const tni_panel *packed) {
  for (int32_t column = 0; column < values->rows; column++) {
    double imaginary = creal(tni_panel_get(parts, column, 1));
    tni_panel_set(values, column, 0,
                  tni_complex_of(creal(tni_panel_get(parts, column, 0)), imaginary));
    int32_t first = imaginary < 0 && column > 0 ? column - 1 : column;
    bool is_paired = imaginary != 0 && first + 1 < values->rows;
    for (int32_t row = 0; vectors->data && row < vectors->rows; row++) {
      double part = is_paired ? creal(tni_panel_get(packed, row, first + 1)) : 0;
      tni_panel_set(
          vectors, row, column,
          tni_complex_of(creal(tni_panel_get(packed, row, first)), imaginary < 0 ? -part : part));
    }
  }
}

static tni_outcome eig(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  const tni_panel *values = &operands[1], *vectors = &operands[2];
  tni_panel matrix = tni_scratch_copy(scratch, &operands[0]);
  tni_panel parts = tni_scratch_panel(scratch, matrix.rows, 2, matrix.dtype);
  tni_panel packed = {0};
  if (vectors->data) packed = tni_scratch_panel(scratch, matrix.rows, matrix.rows, matrix.dtype);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_outcome outcome = tni_lapack_eig(&matrix, parts.data, &packed, scratch);
  if (outcome) return outcome;
  if (tni_panel_is_complex(&matrix)) {
    tni_copy_panel(values, &parts);
    if (vectors->data) tni_copy_panel(vectors, &packed);
  } else {
    make_complex(values, vectors, &parts, &packed);
  }
  return 0;
}

tn_error *tni_cpu_eig(tn_tensor *const *results, const tn_tensor *input, bool with_vectors) {
  if (input->numel == 0) return NULL;
  return tni_run_batch(&(tni_batch){
      .task = eig,
      .operands = {{input, 2}, {results[0], 1}, {if_wanted(results[1], with_vectors), 2}},
      .products = 2 * iteration_products(input)});
}

static tni_outcome svd(const tni_panel *operands, const void *options, tni_scratch *scratch) {
  (void)options;
  const tni_panel *u = &operands[1], *values = &operands[2], *vh = &operands[3];
  bool is_wide = operands[0].rows < operands[0].columns;
  tni_panel matrix = to_condense(is_wide ? tni_transposed(operands) : operands[0], false, scratch);
  tni_panel v = tni_transposed(vh);
  if (matrix.data)
    return tni_condensed_svd(&matrix, is_wide ? &v : u, values->data, is_wide ? u : &v, scratch);
  matrix = tni_scratch_copy(scratch, &operands[0]);
  tni_panel left = {0}, right = {0};
  if (u->dtype) {
    left = tni_scratch_panel(scratch, u->rows, u->columns, u->dtype);
    right = tni_scratch_panel(scratch, vh->rows, vh->columns, vh->dtype);
  }
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_outcome outcome = tni_lapack_svd(&matrix, &left, values->data, &right, scratch);
  if (outcome || !u->dtype) return outcome;
  tni_copy_panel(u, &left);
  tni_copy_panel(vh, &right);
  return 0;
}

tn_error *tni_cpu_svd(tn_tensor *const *results, const tn_tensor *input, bool with_vectors) {
  if (!results[0]->numel && !results[1]->numel && !results[2]->numel) return NULL;
  return tni_run_batch(&(tni_batch){.task = svd,
                                    .operands = {{input, 2},
                                                 {if_wanted(results[0], with_vectors), 2},
                                                 {results[1], 1},
                                                 {if_wanted(results[2], with_vectors), 2}},
                                    .products = iteration_products(input)});
}
