#include "cpu/kernels/linalg/elimination.h"

#include <cblas.h>
#include <float.h>
#include <math.h>

#include "cpu/kernels/linalg/blocked_lu.h"
#include "cpu/kernels/linalg/lapack.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

/* The longest side that the loops here take. */
enum { SMALL = 12 };

/* BLAS is faster for right-hand sides of more elements. */
enum { FEW_UNKNOWNS = 64 };

/* Right-hand sides that stay with one thread. */
enum { STRIP = 16 };

typedef struct small_loops {
  tni_outcome (*factor_lu)(const tni_panel *factors, int32_t *pivots, const tni_panel *matrix);
  tni_outcome (*factor_cholesky)(const tni_panel *lower, const tni_panel *matrix);
  void (*substitute)(const tni_triangle *triangle, const tni_panel *sides);
} small_loops;

/* The compiler's complex division guards against overflow, in a call that takes far longer. */
static inline double complex divide_complex(double complex a, double complex b) {
  double square = creal(b) * creal(b) + cimag(b) * cimag(b);
  double size = fabs(creal(a)) + fabs(cimag(a));
  bool is_tame = square > 1e-200 && square < 1e200 && size < 1e100 && (size > 1e-100 || size == 0);
  return is_tame ? a * conj(b) / square : a / b;
}

#define SIZE_OF fabs
#define CONJUGATE(x) (x)
#define DIVIDE(a, b) ((a) / (b))

#define ELEMENT float
#define WIDE double
#define NAMED(name) name##_f32
#include "cpu/kernels/linalg/elimination.inc"

#define ELEMENT double
#define WIDE double
#define NAMED(name) name##_f64
#include "cpu/kernels/linalg/elimination.inc"

#undef SIZE_OF
#undef CONJUGATE
#undef DIVIDE
#define SIZE_OF(x) (fabs(creal(x)) + fabs(cimag(x)))
#define CONJUGATE conj
#define DIVIDE divide_complex

#define ELEMENT float complex
#define WIDE double complex
#define NAMED(name) name##_c64
#include "cpu/kernels/linalg/elimination.inc"

#define ELEMENT double complex
#define WIDE double complex
#define NAMED(name) name##_c128
#include "cpu/kernels/linalg/elimination.inc"

/* NULL if `panel` is not small. */
static const small_loops *loops_for(const tni_panel *panel) {
  static const small_loops *const loops[] = {&loops_f32, &loops_f64, &loops_c64, &loops_c128};
  return tni_longer_side(panel) <= SMALL ? loops[panel->dtype - TN_FLOAT32] : NULL;
}

/* OpenBLAS multiplies by the inverse of a pivot, which overflows if that is subnormal. */
static bool has_subnormal_pivot(const tni_panel *matrix) {
  double least = tni_real_dtype(matrix->dtype) == TN_FLOAT32 ? FLT_MIN : DBL_MIN;
  for (int32_t step = 0; step < tni_shorter_side(matrix); step++) {
    double size = SIZE_OF(tni_panel_get(matrix, step, step));
    if (size > 0 && size < least) return true;
  }
  return false;
}

/* Subtracts `factor` times the row `from` from the row `to`, from the column `first` on. */
static void subtract_row(const tni_panel *panel, int32_t to, double complex factor, int32_t from,
                         int32_t first) {
  for (int32_t column = first; column < panel->columns; column++)
    tni_panel_set(panel, to, column,
                  tni_panel_get(panel, to, column) - factor * tni_panel_get(panel, from, column));
}

static tni_outcome factor_by_division(const tni_panel *factors, int32_t *pivots) {
  tni_outcome outcome = 0;
  for (int32_t step = 0; step < tni_shorter_side(factors); step++) {
    int32_t best = step;
    for (int32_t row = step + 1; row < factors->rows; row++)
      if (SIZE_OF(tni_panel_get(factors, row, step)) > SIZE_OF(tni_panel_get(factors, best, step)))
        best = row;
    pivots[step] = best + 1;
    tni_swap_rows(factors, step, best);
    double complex pivot = tni_panel_get(factors, step, step);
    if (pivot == 0 && !outcome) outcome = step + 1;
    for (int32_t row = step + 1; row < factors->rows; row++) {
      double complex factor = tni_panel_get(factors, row, step);
      if (pivot != 0) factor = divide_complex(factor, pivot);
      tni_panel_set(factors, row, step, factor);
      subtract_row(factors, row, factor, step, step + 1);
    }
  }
  return outcome;
}

static void substitute_by_division(const tni_triangle *triangle, const tni_panel *sides) {
  for (int32_t step = 0; step < sides->rows; step++) {
    int32_t row = triangle->upper ? sides->rows - 1 - step : step;
    int32_t first = triangle->upper ? row + 1 : 0;
    for (int32_t known = first; known < first + step; known++)
      subtract_row(sides, row, tni_panel_get(&triangle->panel, row, known), known, 0);
    double complex pivot = tni_panel_get(&triangle->panel, row, row);
    for (int32_t column = 0; column < sides->columns; column++) {
      double complex rest = tni_panel_get(sides, row, column);
      tni_panel_set(sides, row, column,
                    tni_panel_is_complex(sides) ? divide_complex(rest, pivot)
                                                : creal(rest) / creal(pivot));
    }
  }
}

tni_outcome tni_factor_lu(const tni_panel *factors, int32_t *pivots, const tni_panel *matrix,
                          tni_scratch *scratch) {
  const small_loops *loops = loops_for(matrix);
  if (loops) return loops->factor_lu(factors, pivots, matrix);
  if (!tni_panel_is_complex(matrix) && tni_shorter_side(matrix) > 0 && tni_panel_is_finite(matrix))
    return tni_blocked_lu(factors, pivots, matrix, scratch);
  tni_copy_panel(factors, matrix);
  tni_outcome outcome = tni_lapack_lu(factors, pivots);
  if (!has_subnormal_pivot(factors)) return outcome;
  tni_copy_panel(factors, matrix);
  return factor_by_division(factors, pivots);
}

tni_outcome tni_factor_cholesky(const tni_panel *lower, const tni_panel *matrix) {
  const small_loops *loops = loops_for(matrix);
  if (loops) return loops->factor_cholesky(lower, matrix);
  tni_copy_panel(lower, matrix);
  tni_clear_above_diagonal(lower);
  /* The upper factor of the transpose is the transpose of the lower factor. */
  tni_outcome outcome = tni_lapack_cholesky(lower, lower->row_stride != 1);
  for (int32_t step = 0; step < (outcome ? outcome : lower->rows); step++)
    if (!isfinite(creal(tni_panel_get(lower, step, step)))) return step + 1;
  return outcome;
}

static bool has_dense_rows(const tni_panel *matrix) {
  return matrix->column_stride == 1 && matrix->row_stride >= matrix->columns &&
         matrix->row_stride <= INT32_MAX;
}

tni_panel tni_readable_triangles(const tni_panel *matrix, tni_scratch *scratch) {
  tni_panel transposed = tni_transposed(matrix);
  if (has_dense_rows(matrix) || has_dense_rows(&transposed)) return *matrix;
  return tni_scratch_copy(scratch, matrix);
}

/* A triangle as a row-major BLAS describes it. */
typedef struct blas_triangle {
  enum CBLAS_UPLO half;
  enum CBLAS_TRANSPOSE transpose;
  enum CBLAS_DIAG diagonal;
  const void *data;
  int leading;
} blas_triangle;

static void call_trsv(blas_triangle a, const tni_panel *side) {
  void *x = side->data;
  int step = (int)side->row_stride;
  if (side->dtype == TN_FLOAT32)
    cblas_strsv(CblasRowMajor, a.half, a.transpose, a.diagonal, side->rows, a.data, a.leading, x,
                step);
  else if (side->dtype == TN_FLOAT64)
    cblas_dtrsv(CblasRowMajor, a.half, a.transpose, a.diagonal, side->rows, a.data, a.leading, x,
                step);
  else
    (side->dtype == TN_COMPLEX64 ? cblas_ctrsv : cblas_ztrsv)(
        CblasRowMajor, a.half, a.transpose, a.diagonal, side->rows, a.data, a.leading, x, step);
}

static void call_trsm(blas_triangle a, const tni_panel *sides) {
  static const float complex narrow_one = 1;
  static const double complex wide_one = 1;
  void *x = sides->data;
  int rows = sides->rows, columns = sides->columns, leading = (int)sides->row_stride;
  if (sides->dtype == TN_FLOAT32)
    cblas_strsm(CblasRowMajor, CblasLeft, a.half, a.transpose, a.diagonal, rows, columns, 1, a.data,
                a.leading, x, leading);
  else if (sides->dtype == TN_FLOAT64)
    cblas_dtrsm(CblasRowMajor, CblasLeft, a.half, a.transpose, a.diagonal, rows, columns, 1, a.data,
                a.leading, x, leading);
  else if (sides->dtype == TN_COMPLEX64)
    cblas_ctrsm(CblasRowMajor, CblasLeft, a.half, a.transpose, a.diagonal, rows, columns,
                &narrow_one, a.data, a.leading, x, leading);
  else
    cblas_ztrsm(CblasRowMajor, CblasLeft, a.half, a.transpose, a.diagonal, rows, columns, &wide_one,
                a.data, a.leading, x, leading);
}

/* Complex trsv may read past its vector (see lapack.h), so it gets a copy with room for that. */
static void solve_one_side(blas_triangle a, const tni_panel *side) {
  if (!tni_panel_is_complex(side)) {
    call_trsv(a, side);
    return;
  }
  size_t bytes = ((size_t)side->rows + 1) * (size_t)tni_element_bytes(side->dtype);
  tni_panel copy = {tni_cache_take(bytes), side->dtype, side->rows, 1, 1, side->rows};
  if (!copy.data) {
    call_trsm(a, side);
    return;
  }
  tni_copy_panel(&copy, side);
  call_trsv(a, &copy);
  tni_copy_panel(side, &copy);
  tni_cache_give(copy.data, bytes);
}

typedef struct substitution {
  blas_triangle triangle;
  const tni_panel *sides;
  int64_t strips;
} substitution;

/* OpenBLAS would share out the sides too, but would not notice when its threads stall. */
static void solve_strips(void *context, int64_t begin, int64_t end) {
  const substitution *job = context;
  tni_panel sides = tni_rest(job->sides, 0, (int32_t)begin * STRIP);
  if (end < job->strips) sides.columns = (int32_t)(end - begin) * STRIP;
  tni_library_call call = tni_enter_library(0);
  (sides.columns == 1 ? solve_one_side : call_trsm)(job->triangle, &sides);
  tni_leave_library(call);
}

void tni_solve_triangle(const tni_triangle *triangle, const tni_panel *sides) {
  if (tni_shorter_side(sides) == 0) return;
  const small_loops *loops = loops_for(sides);
  if (loops && sides->rows * sides->columns <= FEW_UNKNOWNS) {
    loops->substitute(triangle, sides);
    return;
  }
  const tni_panel *matrix = &triangle->panel;
  if (!triangle->unit && has_subnormal_pivot(matrix)) {
    substitute_by_division(triangle, sides);
    return;
  }
  bool by_rows = has_dense_rows(matrix);
  blas_triangle described = {triangle->upper == by_rows ? CblasUpper : CblasLower,
                             by_rows ? CblasNoTrans : CblasTrans,
                             triangle->unit ? CblasUnit : CblasNonUnit, matrix->data,
                             (int)(by_rows ? matrix->row_stride : matrix->column_stride)};
  substitution job = {described, sides, sides->columns < STRIP ? 1 : sides->columns / STRIP};
  int64_t cost = (int64_t)sides->rows * sides->rows / 4 * tni_element_bytes(sides->dtype);
  tni_parallel_for(job.strips, cost, solve_strips, &job);
}

void tni_exchange_rows(const tni_panel *sides, const tni_panel *pivots, bool undo) {
  for (int32_t step = 0; step < pivots->rows && sides->columns; step++) {
    int32_t row = undo ? pivots->rows - 1 - step : step;
    tni_swap_rows(sides, row, tni_pivot_at(pivots, row) - 1);
  }
}
