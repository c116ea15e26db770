/* The shape rules of linear algebra. The last two axes of a tensor are its matrices, which the
 * table has checked that it has, and the others are the batch. */
#include <string.h>

#include "generated/natives.h"
#include "shape/rules.h"

typedef struct side {
  tni_size size;
  tni_name name;
} side;

static side side_of(const tn_tensor *tensor, int32_t axis) {
  axis += tensor->spec.rank;
  return (side){tensor->spec.sizes[axis], tensor->spec.names[axis]};
}

static side unnamed(side named) {
  return (side){named.size, 0};
}

static side shorter_side(const tn_tensor *tensor) {
  return (side){tni_size_min(side_of(tensor, -2).size, side_of(tensor, -1).size), 0};
}

/* One number for each matrix of `tensor`. */
static tni_spec numbers(const tn_tensor *tensor, tn_dtype dtype) {
  tni_spec spec = tensor->spec;
  spec.dtype = dtype;
  spec.rank -= 2;
  return spec;
}

static tni_spec vectors(tni_spec batch, side length) {
  tni_spec_push(&batch, length.size, length.name);
  return batch;
}

static tni_spec matrices(tni_spec batch, side rows, side columns) {
  return vectors(vectors(batch, rows), columns);
}

/* What stands for a result that was not asked for. */
static tni_spec nothing(tn_dtype dtype) {
  return (tni_spec){.dtype = dtype, .rank = 1};
}

static tn_error *check_fits_lapack(const tn_tensor *tensor) {
  if (side_of(tensor, -2).size <= INT32_MAX && side_of(tensor, -1).size <= INT32_MAX) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "LAPACK takes at most %d rows and columns, got %s", INT32_MAX,
                  tni_describe(tensor).text);
}

tn_error *tni_shape_matrices(tni_spec *results, const tn_tensor *input) {
  results[0] = input->spec;
  return check_fits_lapack(input);
}

tn_error *tni_shape_cholesky(tni_spec *results, const tn_tensor *input) {
  results[1] = numbers(input, TN_INT32);
  return tni_shape_matrices(results, input);
}

tn_error *tni_shape_pivoted_factors(tni_spec *results, const tn_tensor *input, bool with_info) {
  results[1] = vectors(numbers(input, TN_INT32), shorter_side(input));
  if (with_info) results[2] = numbers(input, TN_INT32);
  return tni_shape_matrices(results, input);
}

tn_error *tni_shape_row_order(tni_spec *results, const tn_tensor *factors) {
  results[0] = vectors(numbers(factors, TN_INT64), unnamed(side_of(factors, -2)));
  return check_fits_lapack(factors);
}

tn_error *tni_shape_determinant(tni_spec *results, const tn_tensor *input) {
  results[0] = numbers(input, input->spec.dtype);
  return NULL;
}

tn_error *tni_shape_log_determinant(tni_spec *results, const tn_tensor *input) {
  results[1] = numbers(input, tni_real_dtype(input->spec.dtype));
  return tni_shape_determinant(results, input);
}

/* Fails with the reason alone. */
static tn_error *pose_system(tni_spec *solution, const tn_tensor *matrix, const tn_tensor *sides) {
  side rows = side_of(matrix, -2), given = side_of(sides, -2);
  TNI_TRY(tni_merge_axis(&rows.size, &rows.name, given.size, given.name));
  if (matrix->spec.dtype != sides->spec.dtype)
    return tni_fail(TN_ERROR_DTYPE, "%s != %s", tni_dtype_short_name(matrix->spec.dtype),
                    tni_dtype_short_name(sides->spec.dtype));
  tni_spec batch = numbers(matrix, matrix->spec.dtype), other = numbers(sides, batch.dtype);
  TNI_TRY(tni_broadcast_into(&batch, &other));
  *solution = matrices(batch, side_of(matrix, -1), side_of(sides, -1));
  return NULL;
}

tn_error *tni_shape_solution(tni_spec *results, const tn_tensor *matrix, const tn_tensor *sides,
                             bool transposed) {
  tn_tensor posed = {.spec = matrix->spec};
  if (transposed)
    posed.spec =
        matrices(numbers(matrix, matrix->spec.dtype), side_of(matrix, -1), side_of(matrix, -2));
  TNI_TRY(check_fits_lapack(matrix));
  TNI_TRY(check_fits_lapack(sides));
  return tni_explain_mismatch(pose_system(results, &posed, sides), "solve", "the matrix",
                              &posed.spec, "the right-hand sides", &sides->spec);
}

tn_error *tni_shape_least_squares(tni_spec *results, const tn_tensor *input,
                                  const tn_tensor *sides) {
  TNI_TRY(tni_shape_solution(results, input, sides, false));
  results[1] = results[0];
  results[1].rank -= 2;
  results[2] = vectors(results[1], shorter_side(input));
  results[1].dtype = TN_INT64;
  results[2].dtype = tni_real_dtype(input->spec.dtype);
  return NULL;
}

tn_error *tni_shape_reflectors(tni_spec *results, const tn_tensor *input) {
  results[1] = vectors(numbers(input, input->spec.dtype), shorter_side(input));
  return tni_shape_matrices(results, input);
}

tn_error *tni_shape_qr(tni_spec *results, const tn_tensor *input, const char *mode) {
  tni_spec batch = numbers(input, input->spec.dtype);
  side rows = side_of(input, -2);
  side inner = strcmp(mode, "complete") == 0 ? unnamed(rows) : shorter_side(input);
  results[0] = strcmp(mode, "r") == 0 ? nothing(batch.dtype) : matrices(batch, rows, inner);
  results[1] = matrices(batch, inner, side_of(input, -1));
  return check_fits_lapack(input);
}

tn_error *tni_shape_eigen(tni_spec *results, const tn_tensor *input, bool hermitian,
                          bool with_vectors) {
  tn_dtype real = tni_real_dtype(input->spec.dtype);
  tn_dtype dtype = hermitian ? input->spec.dtype : tn_dtype_promote(real, TN_COMPLEX64);
  side rows = side_of(input, -2);
  results[0] = vectors(numbers(input, hermitian ? real : dtype), unnamed(rows));
  results[1] = with_vectors ? matrices(numbers(input, dtype), rows, unnamed(rows)) : nothing(dtype);
  return check_fits_lapack(input);
}

tn_error *tni_shape_svd(tni_spec *results, const tn_tensor *input, bool full, bool with_vectors) {
  tni_spec batch = numbers(input, input->spec.dtype);
  side rows = side_of(input, -2), columns = side_of(input, -1), count = shorter_side(input);
  results[0] = matrices(batch, rows, full ? unnamed(rows) : count);
  results[1] = vectors(numbers(input, tni_real_dtype(batch.dtype)), count);
  results[2] = matrices(batch, full ? unnamed(columns) : count, columns);
  if (!with_vectors) results[0] = results[2] = nothing(batch.dtype);
  return check_fits_lapack(input);
}
