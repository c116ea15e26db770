/* Linear algebra where small samples do not reach: blocked paths, threads, failures within
 * a batch, singular matrices, and inputs that would make LAPACK print. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "cpu/isa.h"
#include "support/checks.h"
#include "support/factorisations.h"
#include "tensor/tensor.h"

#define MATRIX(rows, ...) tn_reshape(DOUBLES(__VA_ARGS__), TN_INTS(rows, -1))
#define assert_near(got, expected) check_near(got, expected, __LINE__)

static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_COMPLEX64, TN_COMPLEX128};

/* On either side of where Tenon's loops give way to LAPACK, and past its first block. */
static const int64_t sides[] = {1, 12, 13, 70};

static double largest(tn_tensor *tensor) {
  return tn_item(tn_amax(tn_abs(tn_detach(tensor))));
}

/* Relative to the largest element. */
static void check_near(tn_tensor *got, tn_tensor *expected, int line) {
  if (tn_scope_error(scope)) fail_msg("line %d: %s", line, tn_error_message(tn_scope_error(scope)));
  double epsilon = tni_real_dtype(got->spec.dtype) == TN_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
  double error = largest(tn_sub(got, expected));
  if (!(error <= 200 * epsilon * largest(expected)))
    fail_msg("line %d: %s is off by %g", line, tni_describe(got).text, error);
}

static tn_tensor *identity(int64_t side, tn_dtype dtype) {
  return tn_eye(side, .dtype = dtype);
}

/* Two matrices that are far from singular, and whose rows need exchanging. */
static tn_tensor *regular(int64_t rows, int64_t columns, tn_dtype dtype) {
  tn_tensor *noise = tn_randn(TN_INTS(2, rows, columns), .dtype = dtype);
  tn_tensor *ridge = tn_flip(tn_eye(rows, .m = columns, .dtype = dtype), TN_INTS(0));
  return tn_add(tn_mul(noise, 0.25 / sqrt((double)(rows + columns))), ridge);
}

static tn_tensor *with_gaps(tn_tensor *tensor) {
  return tn_select(tn_stack(TN_TENSORS(tensor, tensor), .dim = -1), -1, 1);
}

static tn_tensor *scale_columns(tn_tensor *matrix, tn_tensor *scales) {
  return tn_mul(matrix, tn_unsqueeze(scales, -2));
}

static void assert_orthonormal(tn_tensor *columns) {
  assert_near(tn_matmul(tn_mH(columns), columns),
              identity(tn_tensor_size(columns, -1), columns->spec.dtype));
}

static void check_systems(int64_t side, tn_dtype dtype) {
  tn_tensor *a = regular(side, side, dtype);
  assert_near(tn_matmul(tn_linalg_inv(a), a), identity(side, dtype));
  tn_linalg_lu_factor_results lu = tn_linalg_lu_factor(a);
  tn_tensor *definite = tn_matmul(a, tn_mH(a));
  tn_tensor *lower = tn_linalg_cholesky(definite);
  assert_near(tn_matmul(lower, tn_mH(lower)), definite);
  assert_near(tn_linalg_cholesky(tn_triu(definite), .upper = true), tn_mH(lower));
  tn_linalg_ldl_factor_results ldl = tn_linalg_ldl_factor(definite, .hermitian = true);
  for (int64_t count = 1; count < 20; count += 14) {
    tn_tensor *x = tn_randn(TN_INTS(3, 1, side, count), .dtype = dtype);
    assert_near(tn_linalg_solve(a, tn_matmul(a, x)), x);
    assert_near(tn_linalg_solve(a, tn_matmul(tn_mT(x), a), .left = false), tn_mT(x));
    assert_near(tn_linalg_lu_solve(with_gaps(lu.LU), with_gaps(lu.pivots), tn_matmul(tn_mH(a), x),
                                   .adjoint = true),
                x);
    assert_near(tn_cholesky_solve(tn_matmul(definite, x), lower), x);
    assert_near(tn_linalg_ldl_solve(ldl.LD, ldl.pivots, tn_matmul(definite, x), .hermitian = true),
                x);
  }
}

static void check_rebuilding(tn_tensor *a) {
  tn_linalg_lu_results lu = tn_linalg_lu(a);
  assert_near(tn_matmul(lu.P, tn_matmul(lu.L, lu.U)), a);
  assert_true(largest(lu.L) <= (tni_category_of(a->spec.dtype) == TNI_COMPLEX ? M_SQRT2 : 1));
  tn_linalg_qr_results qr = tn_linalg_qr(a, .mode = "complete");
  assert_near(tn_matmul(qr.Q, tn_triu(qr.R)), a);
  assert_orthonormal(qr.Q);
  tn_linalg_svd_results svd = tn_linalg_svd(with_gaps(a), .full_matrices = false);
  assert_near(tn_matmul(scale_columns(svd.U, svd.S), svd.Vh), a);
  assert_orthonormal(tn_linalg_svd(a).U);
  assert_orthonormal(tn_mH(tn_linalg_svd(a).Vh));
  assert_near(tn_linalg_svdvals(a), svd.S);
}

static void check_factors(int64_t rows, int64_t columns, tn_dtype dtype) {
  tn_tensor *a = regular(rows, columns, dtype);
  check_rebuilding(a);
  tn_tensor *b = tn_randn(TN_INTS(2, rows, 2), .dtype = dtype);
  tn_tensor *shortest = tn_matmul(tn_linalg_pinv(a), b);
  static const char *const drivers[] = {"gels", "gelsy", "gelsd", "gelss"};
  for (size_t i = 0; i < TNI_COUNT_OF(drivers); i++)
    assert_near(tn_linalg_lstsq(a, b, .driver = drivers[i]).solution, shortest);
}

static tn_linalg_eigh_results check_eigh(tn_tensor *hermitian) {
  tn_linalg_eigh_results eigh = tn_linalg_eigh(tn_triu(hermitian), .UPLO = "U");
  tn_tensor *vectors = eigh.eigenvectors;
  assert_orthonormal(vectors);
  assert_near(tn_matmul(scale_columns(vectors, eigh.eigenvalues), tn_mH(vectors)), hermitian);
  assert_near(tn_linalg_eigvalsh(tn_tril(hermitian)), eigh.eigenvalues);
  return eigh;
}

static void check_spectra(int64_t side, tn_dtype dtype) {
  tn_tensor *a = regular(side, side, dtype);
  tn_linalg_eig_results eig = tn_linalg_eig(a);
  assert_near(tn_matmul(tn_to(a, eig.eigenvalues->spec.dtype), eig.eigenvectors),
              scale_columns(eig.eigenvectors, eig.eigenvalues));
  tn_tensor *hermitian = tn_add(a, tn_mH(a));
  tn_linalg_eigh_results eigh = check_eigh(hermitian);
  tn_tensor *vectors = eigh.eigenvectors;
  assert_near(tn_matrix_exp(hermitian),
              tn_matmul(scale_columns(vectors, tn_exp(eigh.eigenvalues)), tn_mH(vectors)));
  assert_near(tn_linalg_slogdet(tn_mul(a, 3)).logabsdet,
              tn_sum(tn_log(tn_mul(tn_linalg_svdvals(a), 3)), .dim = TN_INTS(-1)));
}

static void factors_rebuild_their_matrix(void **state) {
  (void)state;
  for (size_t d = 0; d < TNI_COUNT_OF(dtypes); d++)
    for (size_t s = 0; s < TNI_COUNT_OF(sides); s++) {
      check_systems(sides[s], dtypes[d]);
      check_spectra(sides[s], dtypes[d]);
      check_factors(sides[s], 30, dtypes[d]);
      check_factors(sides[s], 5, dtypes[d]);
    }
}

/* Past several blocks of reflections, and where threads share each step of a reduction. */
static void large_real_factors_rebuild_their_matrix(void **state) {
  (void)state;
  tni_isa active = tni_active_isa;
  for (tni_active_isa = 0; tni_active_isa < TNI_ISA_COUNT; tni_active_isa++)
    for (tn_dtype dtype = TN_FLOAT32; dtype <= TN_FLOAT64; dtype++) {
      if (!tni_isa_supported(tni_active_isa)) continue;
      check_factors(211, 170, dtype);
      check_factors(33, 97, dtype);
      tn_tensor *a = tn_select(regular(271, 271, dtype), 0, 0), *symmetric = tn_add(a, tn_mT(a));
      check_eigh(symmetric);
      tn_tensor *values = tn_linalg_eigvalsh(symmetric), *singular = tn_linalg_svdvals(a);
      tn_set_num_threads(1);
      assert_true(largest(tn_sub(tn_linalg_eigvalsh(symmetric), values)) == 0);
      assert_true(largest(tn_sub(tn_linalg_svdvals(a), singular)) == 0);
      tn_set_num_threads(0);
    }
  tni_active_isa = active;
}

/* Its columns shrink from `top` to `bottom`, in powers of ten. */
static tn_tensor *graded(int64_t side, double top, double bottom) {
  return scale_columns(regular(side, side, TN_FLOAT32), tn_logspace(top, bottom, side));
}

static void factors_take_any_rank_and_scale(void **state) {
  (void)state;
  tn_tensor *matrices[] = {tn_ones(TN_INTS(40, 40)), identity(40, TN_FLOAT32),
                           graded(40, 0, -44),       tn_mT(graded(40, -30, 0)),
                           graded(40, 25, 25),       graded(40, -25, -25)};
  for (size_t i = 0; i < TNI_COUNT_OF(matrices); i++) {
    check_rebuilding(matrices[i]);
    check_eigh(tn_add(matrices[i], tn_mT(matrices[i])));
  }
  /* A block whose squares underflow keeps its own digits. */
  tn_tensor *block = tn_select(regular(20, 20, TN_FLOAT32), 0, 0);
  tn_tensor *both = tn_block_diag(TN_TENSORS(block, tn_mul(block, 0x1p-78)));
  assert_near(tn_mul(tn_narrow(tn_linalg_svdvals(both), 0, 20, 20), 0x1p78),
              tn_linalg_svdvals(block));
}

static void long_columns_keep_their_digits(void **state) {
  (void)state;
  tn_tensor *a = tn_rand(TN_INTS(100003, 6));
  tn_linalg_qr_results qr = tn_linalg_qr(a);
  assert_orthonormal(qr.Q);
  assert_near(qr.R, tn_linalg_qr(tn_to(a, TN_COMPLEX128)).R);
}

static void reflections_apply_as_their_product_does(void **state) {
  (void)state;
  for (size_t d = 0; d < TNI_COUNT_OF(dtypes); d++) {
    tn_tensor *a = regular(90, 70, dtypes[d]), *q = tn_linalg_qr(a, .mode = "complete").Q;
    tn_tensor *c = tn_randn(TN_INTS(2, 90, 49), .dtype = dtypes[d]);
    tn_geqrf_results found = tn_geqrf(a);
    assert_near(tn_orgqr(with_gaps(found.a), with_gaps(found.tau)), tn_narrow(q, -1, 0, 70));
    assert_near(tn_ormqr(found.a, found.tau, c), tn_matmul(q, c));
    assert_near(tn_ormqr(found.a, found.tau, a, .transpose = true), tn_triu(found.a));
    assert_near(tn_ormqr(found.a, found.tau, tn_mT(c), .left = false), tn_matmul(tn_mT(c), q));
  }
}

static void least_squares_find_the_rank(void **state) {
  tn_tensor *a = regular(60, 20, TN_FLOAT64), *b = tn_randn(TN_INTS(2, 60, 3), .dtype = TN_FLOAT64);
  assert_values(tn_linalg_lstsq(a, b).rank, 20, 20);
  tn_mul_(tn_select(tn_select(a, 0, 1), 1, 7), 1e-6);
  assert_values(tn_linalg_lstsq(a, b, .rcond = 1e-4).rank, 20, 19);
  tn_zero_(tn_select(tn_select(a, 0, 1), 1, 7));
  assert_near(tn_linalg_lstsq(a, b).solution, tn_matmul(tn_linalg_pinv(a), b));
  tn_linalg_lstsq(a, b, .driver = "gels");
  assert_failed(state, TN_ERROR_MATRIX, "[1] lacks the full rank");
  assert_values(tn_linalg_lu_factor_ex(a).info, 0, 8);

  /* LAPACK gets only a triangle of the first matrix, but all of the second. */
  tn_tensor *tall =
      tn_mul(regular(2000, 2, TN_FLOAT64), tn_reshape(DOUBLES(1, 0), TN_INTS(2, 1, 1)));
  tn_set_num_threads(1);
  assert_values(tn_linalg_lstsq(tall, tall, .driver = "gelss").rank, 2, 0);
}

static void a_batch_does_not_depend_on_the_threads(void **state) {
  (void)state;
  tn_tensor *a = tn_randn(TN_INTS(7, 150, 3, 3));
  tn_tensor *shared = tn_linalg_inv(a);
  tn_set_num_threads(1);
  assert_true(largest(tn_sub(tn_linalg_inv(a), shared)) == 0);
  tn_tensor *last = tn_select(tn_select(a, 0, 6), 0, 149);
  assert_true(largest(tn_sub(tn_linalg_inv(last), tn_select(tn_select(shared, 0, 6), 0, 149))) ==
              0);
}

/* Its products are too small for the libraries, which are free to depend on the threads. */
static void reflections_do_not_depend_on_the_threads(void **state) {
  (void)state;
  tn_tensor *a = tn_randn(TN_INTS(120, 120));
  tn_set_num_threads(1);
  tn_tensor *alone = tn_linalg_qr(a).Q;
  for (int32_t threads = 2; threads <= 4; threads++) {
    tn_set_num_threads(threads);
    assert_true(largest(tn_sub(tn_linalg_qr(a).Q, alone)) == 0);
  }
}

/* Identities, but for `value` at the end of the diagonal in two of them. */
static tn_tensor *spoiled_batch(int64_t side, double value) {
  tn_tensor *batch = tn_clone(tn_expand(identity(side, TN_FLOAT64), TN_INTS(4, 100, side, side)));
  double *elements = tn_tensor_data(batch);
  elements[(207 + 1) * side * side - 1] = elements[(350 + 1) * side * side - 1] = value;
  return batch;
}

static void the_first_bad_matrix_is_named(void **state) {
  tn_linalg_inv(spoiled_batch(3, 0));
  assert_failed(state, TN_ERROR_MATRIX,
                "the matrix at batch position [2, 7] is singular: its factorisation has a zero "
                "pivot at step 3");
  tn_linalg_lu_factor(spoiled_batch(14, 0));
  assert_failed(state, TN_ERROR_MATRIX, "[2, 7] is singular");
  tn_cholesky_inverse(spoiled_batch(3, 0));
  assert_failed(state, TN_ERROR_MATRIX, "[2, 7] is singular");
  tn_linalg_lstsq(spoiled_batch(2, 0), spoiled_batch(2, 1), .driver = "gels");
  assert_failed(state, TN_ERROR_MATRIX, "[2, 7] lacks the full rank");
  static const double indefinite[] = {-1, 0, NAN, INFINITY};
  for (size_t i = 0; i < TNI_COUNT_OF(indefinite); i++)
    for (int64_t side = 2; side < 20; side += 12) {
      tn_linalg_cholesky(spoiled_batch(side, indefinite[i]));
      assert_failed(state, TN_ERROR_MATRIX, "[2, 7] is not positive-definite");
    }
  for (int64_t side = 2; side < 20; side += 12) {
    tn_linalg_inv(spoiled_batch(side, NAN));
    assert_failed(state, TN_ERROR_MATRIX, "[2, 7] holds a NaN or an infinity");
    tn_linalg_qr(tn_mT(spoiled_batch(side, INFINITY)));
    assert_failed(state, TN_ERROR_MATRIX, "[2, 7] holds a NaN or an infinity");
    tn_tensor *unchecked = tn_linalg_inv_ex(spoiled_batch(side, NAN)).inverse;
    assert_values(tn_sum(tn_any(tn_isnan(unchecked), .dim = TN_INTS(2, 3))), 2);
  }
  tn_linalg_svd(spoiled_batch(2, NAN));
  assert_failed(state, TN_ERROR_MATRIX, "[2, 7] holds a NaN or an infinity");
  tn_linalg_eigvals(spoiled_batch(2, INFINITY));
  assert_failed(state, TN_ERROR_MATRIX, "[2, 7] holds a NaN or an infinity");
  tn_linalg_eigh(MATRIX(2, 1, 0, NAN, 1));
  assert_failed(state, TN_ERROR_MATRIX, "the matrix holds a NaN");
  assert_values(tn_linalg_eigvalsh(MATRIX(2, 1, NAN, 0, 2)), 1, 2);
  assert_values(tn_sum(tn_linalg_inv_ex(spoiled_batch(3, 0)).info), 6);
}

static void pivots_are_checked(void **state) {
  tn_tensor *factors = MATRIX(2, 2, 1, 1, 2);
  static const double bad[][2] = {{0, 1}, {1, 3}, {1, -1}, {-1, 2}, {INT32_MIN, INT32_MIN}};
  for (size_t i = 0; i < TNI_COUNT_OF(bad); i++) {
    tn_tensor *pivots = tn_to(DOUBLES(bad[i][0], bad[i][1]), TN_INT32);
    tn_linalg_lu_solve(factors, pivots, factors);
    assert_failed(state, TN_ERROR_INDEX, "the pivots of the matrix must be its rows");
    tn_lu_unpack(factors, pivots);
    assert_failed(state, TN_ERROR_INDEX, "the pivots of the matrix must be its rows");
    tn_linalg_ldl_solve(factors, pivots, factors);
    assert_failed(state, TN_ERROR_INDEX, "the pivots of the matrix must be its rows");
  }
  static const double unpaired[][2] = {{1, 1}, {-1, -1}, {-1, -2}};
  for (size_t i = 0; i < TNI_COUNT_OF(unpaired); i++) {
    tn_linalg_ldl_solve(factors, tn_to(DOUBLES(unpaired[i][0], unpaired[i][1]), TN_INT32), factors);
    assert_failed(state, TN_ERROR_INDEX, "the pivots of the matrix must be its rows");
  }
}

static void sizes_beyond_lapack_are_refused(void **state) {
  tn_linalg_svdvals(tn_expand(MATRIX(1, 1), TN_INTS(INT64_C(1) << 31, 1)));
  assert_failed(state, TN_ERROR_SHAPE, "LAPACK takes at most 2147483647 rows and columns");
}

static void call_with_awkward_inputs(tn_dtype dtype) {
  static const int64_t sizes[][3] = {{0, 0, 0}, {0, 0, 2}, {0, 3, 1},  {3, 0, 1},  {3, 3, 0},
                                     {1, 1, 1}, {3, 3, 1}, {27, 2, 2}, {2, 27, 0}, {27, 27, 2}};
  bool single = tni_real_dtype(dtype) == TN_FLOAT32;
  const double values[] = {NAN, INFINITY, 0, single ? FLT_MAX : DBL_MAX,
                           single ? FLT_TRUE_MIN : DBL_TRUE_MIN};
  for (size_t s = 0; s < TNI_COUNT_OF(sizes); s++)
    for (size_t v = 0; v < TNI_COUNT_OF(values); v++) {
      tn_scope *inner = tn_scope_open();
      tn_value value = tn_value_complex(values[v], values[v]);
      if (tni_real_dtype(dtype) == dtype) value = tn_value_float(values[v]);
      tn_tensor *a = tn_randn(TN_INTS(sizes[s][0], sizes[s][1]), .dtype = dtype);
      tn_tensor *b = tn_randn(TN_INTS(sizes[s][0], sizes[s][2]), .dtype = dtype);
      tn_tensor *everywhere = tn_full_like(a, value), *some = tn_gt(tn_real(a), 1);
      tn_tensor *here_and_there = tn_where(some, everywhere, a), *bad_b = tn_full_like(b, value);
      call_every_routine(everywhere, b);
      call_every_routine(here_and_there, b);
      call_every_routine(a, bad_b);
      tn_scope_clear_error(inner);
      tn_scope_close(inner);
    }
}

/* While LAPACK's output goes to a file. */
static FILE *heard;
static int true_stderr;

/* Fortran's STOP would end the program as if it had passed. */
static void fail_if_stopped(void) {
  if (!heard) return;
  char text[4096] = "";
  if (pread(fileno(heard), text, sizeof text - 1, 0) >= 0) dprintf(true_stderr, "%s", text);
  _Exit(1);
}

static void lapack_never_prints(void **state) {
  (void)state;
  assert_int_equal(atexit(fail_if_stopped), 0);
  heard = tmpfile();
  assert_non_null(heard);
  assert_int_equal(fflush(NULL), 0);
  int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
  assert_true(dup2(fileno(heard), STDOUT_FILENO) >= 0 && dup2(fileno(heard), STDERR_FILENO) >= 0);
  true_stderr = err;
  for (size_t d = 0; d < TNI_COUNT_OF(dtypes); d++)
    call_with_awkward_inputs(dtypes[d]);
  assert_int_equal(fflush(NULL), 0);
  assert_true(dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0);
  char text[512] = "";
  assert_true(pread(fileno(heard), text, sizeof text - 1, 0) >= 0);
  assert_int_equal(close(out) | close(err) | fclose(heard), 0);
  heard = NULL;
  assert_string_equal(text, "");
}

static tn_tensor *gradient_of_det(tn_tensor *matrix) {
  tn_backward(tn_linalg_det(tn_requires_grad_(matrix, true)));
  return tn_tensor_grad(matrix);
}

static void det_has_its_gradient_at_singular_matrices(void **state) {
  (void)state;
  assert_values(gradient_of_det(MATRIX(1, 0)), 1);
  assert_values(gradient_of_det(MATRIX(2, 1, 2, 2, 4)), 4, -2, -2, 1);
  assert_values(gradient_of_det(MATRIX(3, 1, 2, 3, 4, 5, 6, 7, 8, 9)), -3, 6, -3, 6, -12, 6, -3, 6,
                -3);
  assert_values(gradient_of_det(MATRIX(3, 0, 2, 3, 0, 0, 5, 0, 0, 0)), 0, 0, 0, 0, 0, 0, 10, 0, 0);
  assert_values(gradient_of_det(MATRIX(3, 0, 1, 2, 0, 3, 4, 0, 5, 7)), 1, 0, 0, 3, 0, 0, -2, 0, 0);
  assert_values(gradient_of_det(MATRIX(3, 1, 1, 1, 1, 1, 1, 1, 1, 1)), 0, 0, 0, 0, 0, 0, 0, 0, 0);

  /* The determinant is linear in a column, so its cofactors are those of any other column there. */
  tn_tensor *a = tn_select(regular(20, 20, TN_FLOAT64), 0, 0);
  tn_tensor *singular = tn_clone(a);
  tn_zero_(tn_select(singular, 1, 7));
  assert_near(tn_select(gradient_of_det(singular), 1, 7),
              tn_mul(tn_linalg_det(a), tn_select(tn_linalg_inv(a), 0, 7)));
}

static tn_tensor *diagonal_of(tn_floats values) {
  return tn_diag_embed(doubles(values));
}

static void determinants_overflow_only_if_they_must(void **state) {
  (void)state;
  assert_values(tn_linalg_det(diagonal_of(TN_FLOATS(1e200, -1e200, 1e-300, 1e-100))), -1);
  assert_values(tn_linalg_slogdet(diagonal_of(TN_FLOATS(1e300, 1e300))).logabsdet, 600 * log(10));
  assert_true(tn_item(tn_linalg_det(diagonal_of(TN_FLOATS(1e300, -1e300)))) == -INFINITY);
  assert_values(tn_mul(gradient_of_det(diagonal_of(TN_FLOATS(1e-200, 2e-200))), 1e200), 2, 0, 0, 1);
}

static void qr_takes_the_whole_range(void **state) {
  (void)state;
  static const double scales[] = {1e-300, 1e-150, 1, 1e150, 1e300};
  for (size_t i = 0; i < TNI_COUNT_OF(scales); i++) {
    tn_linalg_qr_results qr = tn_linalg_qr(tn_mul(MATRIX(2, 3, 1, 4, 2), scales[i]));
    assert_values(qr.Q, -0.6, -0.8, -0.8, 0.6);
    assert_values(tn_div(qr.R, scales[i]), -5, -2.2, 0, 0.4);
  }
}

/* The larger elements lie on the other diagonal, so every step exchanges rows and takes two. */
static void indefinite_systems_take_many_sides(void **state) {
  (void)state;
  for (size_t i = 0; i < 2 * TNI_COUNT_OF(dtypes); i++) {
    bool hermitian = i % 2;
    tn_tensor *half = tn_add(tn_flip(identity(21, dtypes[i / 2]), TN_INTS(0)),
                             tn_mul(tn_randn(TN_INTS(21, 21), .dtype = dtypes[i / 2]), 0.03));
    tn_tensor *a = tn_add(half, hermitian ? tn_mH(half) : tn_mT(half));
    tn_tensor *x = tn_randn(TN_INTS(21, 12), .dtype = dtypes[i / 2]);
    tn_linalg_ldl_factor_results ldl = tn_linalg_ldl_factor(a, .hermitian = hermitian);
    assert_near(tn_linalg_ldl_solve(ldl.LD, ldl.pivots, tn_matmul(a, x), .hermitian = hermitian),
                x);
  }
}

static void subnormal_pivots_are_divided_by(void **state) {
  (void)state;
  for (size_t i = 0; i < TNI_COUNT_OF(dtypes); i++) {
    double tiny = tni_real_dtype(dtypes[i]) == TN_FLOAT32 ? 0x1p-135 : 0x1p-1030;
    tn_tensor *ones = tn_ones(TN_INTS(13, 13), .dtype = dtypes[i]);
    tn_tensor *upper = tn_mul(tn_triu(ones), tiny);
    tn_tensor *square = tn_matmul(tn_tril(ones), upper);
    assert_true(largest(tn_sub(tn_triu(tn_linalg_lu_factor(square).LU), upper)) == 0);
    assert_near(tn_linalg_solve(square, square), identity(13, dtypes[i]));
  }
}

static void a_zero_pivot_hides_no_nan(void **state) {
  (void)state;
  assert_true(isnan(tn_item(tn_linalg_det(MATRIX(2, 0, 1, NAN, 1)))));
  assert_true(isnan(tn_item(tn_linalg_det(MATRIX(2, 0, NAN, 0, 1)))));
}

static void repeated_values_have_a_gradient(void **state) {
  (void)state;
  tn_tensor *a = tn_requires_grad_(identity(2, TN_FLOAT64), true);
  tn_backward(tn_sum(tn_linalg_eigh(a).eigenvalues));
  tn_backward(tn_sum(tn_real(tn_linalg_eig(a).eigenvalues)));
  tn_backward(tn_sum(tn_linalg_svd(a).S));
  assert_values(tn_tensor_grad(a), 3, 0, 0, 3);
}

static void a_loss_that_depends_on_phase_is_refused(void **state) {
  tn_tensor *a = tn_requires_grad_(tn_randn(TN_INTS(3, 3), .dtype = TN_COMPLEX128), true);
  tn_backward(tn_sum(tn_imag(tn_linalg_svd(a).U)));
  assert_failed(state, TN_ERROR_VALUE, "depends on the phase");
}

static void the_exponential_is_not_overscaled(void **state) {
  (void)state;
  assert_values(tn_matrix_exp(MATRIX(2, 1, 1e8, 0, -1)), exp(1), 1e8 * sinh(1), 0, exp(-1));
  assert_values(tn_matrix_exp(MATRIX(2, -1e308, -1e308, 0, -1e308)), 0, 0, 0, 0);
  assert_true(tn_item(tn_all(tn_isnan(tn_matrix_exp(MATRIX(2, 1, INFINITY, 0, 1))))) == 1);
}

static void any_power_takes_few_products(void **state) {
  (void)state;
  assert_values(tn_linalg_matrix_power(MATRIX(2, 0, -1, 1, 0), INT64_MAX), 0, 1, -1, 0);
  assert_values(tn_linalg_matrix_power(MATRIX(2, 1, 1, 0, 1), -1000001), 1, -1000001, 0, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(factors_rebuild_their_matrix),
      SCOPED(large_real_factors_rebuild_their_matrix),
      SCOPED(factors_take_any_rank_and_scale),
      SCOPED(long_columns_keep_their_digits),
      SCOPED(reflections_apply_as_their_product_does),
      SCOPED(least_squares_find_the_rank),
      SCOPED(a_batch_does_not_depend_on_the_threads),
      SCOPED(reflections_do_not_depend_on_the_threads),
      SCOPED(the_first_bad_matrix_is_named),
      SCOPED(pivots_are_checked),
      SCOPED(sizes_beyond_lapack_are_refused),
      SCOPED(lapack_never_prints),
      SCOPED(det_has_its_gradient_at_singular_matrices),
      SCOPED(determinants_overflow_only_if_they_must),
      SCOPED(qr_takes_the_whole_range),
      SCOPED(indefinite_systems_take_many_sides),
      SCOPED(subnormal_pivots_are_divided_by),
      SCOPED(a_zero_pivot_hides_no_nan),
      SCOPED(repeated_values_have_a_gradient),
      SCOPED(a_loss_that_depends_on_phase_is_refused),
      SCOPED(the_exponential_is_not_overscaled),
      SCOPED(any_power_takes_few_products),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
