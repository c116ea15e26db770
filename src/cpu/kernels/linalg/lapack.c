#include "cpu/kernels/linalg/lapack.h"

#include <lapacke.h>
#include <string.h>

#include "cpu/threads.h"

/* Calls the routine for the dtype of `matrix`. Arrays are passed as void pointers. */
#define EITHER(matrix, narrow, wide, ...)                                                          \
  (tni_real_dtype((matrix)->dtype) == TN_FLOAT32 ? narrow(LAPACK_COL_MAJOR, __VA_ARGS__)           \
                                                 : wide(LAPACK_COL_MAJOR, __VA_ARGS__))
#define REAL(matrix, name, ...)                                                                    \
  EITHER(matrix, LAPACKE_s##name##_work, LAPACKE_d##name##_work, __VA_ARGS__)
#define COMPLEX(matrix, name, ...)                                                                 \
  EITHER(matrix, LAPACKE_c##name##_work, LAPACKE_z##name##_work, __VA_ARGS__)
#define ANY(matrix, name, ...)                                                                     \
  (tni_panel_is_complex(matrix) ? COMPLEX(matrix, name, __VA_ARGS__)                               \
                                : REAL(matrix, name, __VA_ARGS__))

/* An array and its leading dimension. */
#define STORED(panel) (void *)(panel)->data, leading_dimension(panel)

/* No routine works on blocks of more columns than this. */
enum { BLOCK = 64 };

/* For more right-hand sides, it pays to turn LDL's factors into a triangle first. */
enum { FEW_SIDES = 8 };

/* The workspaces of a call, of the matrix's dtype, of its real dtype and of ints. */
enum { MAIN, REALS, INTS, WORKSPACE_COUNT };
typedef struct workspace {
  void *arrays[WORKSPACE_COUNT];
  int32_t counts[WORKSPACE_COUNT];
} workspace;

static int32_t leading_dimension(const tni_panel *panel) {
  return panel->columns > 1 && panel->column_stride > panel->rows ? (int32_t)panel->column_stride
         : panel->rows                                            ? panel->rows
                                                                  : 1;
}

/* The side of a square float32 matrix from which OpenBLAS gains by its threads. It has its own
 * elimination; other routines make many thin calls, and would share out each. */
enum { THREADED_ELIMINATION = 384, THREADED_REDUCTION = 768 };

static tni_library_call enter(const tni_panel *matrix, double threaded_side) {
  double weight = (double)tni_element_bytes(matrix->dtype) / (tni_panel_is_complex(matrix) ? 2 : 4);
  double products = weight * matrix->rows * matrix->columns * tni_shorter_side(matrix);
  return tni_enter_library(2.0 * TNI_GRAIN * products /
                           (threaded_side * threaded_side * threaded_side));
}

static tni_outcome leave(tni_library_call call, tni_outcome outcome) {
  tni_leave_library(call);
  return outcome;
}

static tni_outcome convergence(tni_outcome outcome) {
  return outcome > 0 ? TNI_NOT_CONVERGED : outcome;
}

tni_outcome tni_lapack_lu(const tni_panel *matrix, int32_t *pivots) {
  if (tni_shorter_side(matrix) == 0) return 0;
  tni_library_call call = enter(matrix, THREADED_ELIMINATION);
  return leave(call, ANY(matrix, getrf, matrix->rows, matrix->columns, STORED(matrix), pivots));
}

tni_outcome tni_lapack_cholesky(const tni_panel *matrix, bool upper) {
  if (matrix->rows == 0) return 0;
  tni_library_call call = enter(matrix, THREADED_ELIMINATION);
  return leave(call, ANY(matrix, potrf, upper ? 'U' : 'L', matrix->rows, STORED(matrix)));
}

/* For the routines that need one element for each column, and use blocks if they get more. */
static int32_t room_for_blocks(const tni_panel *matrix) {
  return matrix->columns < INT32_MAX / BLOCK - 2 * BLOCK ? (matrix->columns + 2 * BLOCK) * BLOCK
                                                         : INT32_MAX;
}

/* A workspace holds matrices too, so it has a column to spare as they do. */
static void *take_workspace(tni_scratch *scratch, int64_t count, const tni_panel *matrix) {
  return tni_scratch_take(scratch, count + tni_longer_side(matrix) + 2 * BLOCK, matrix->dtype);
}

tni_outcome tni_lapack_ldl(const tni_panel *matrix, int32_t *pivots, bool hermitian,
                           tni_scratch *scratch) {
  if (matrix->rows == 0) return 0;
  int32_t size = matrix->rows, room = room_for_blocks(matrix);
  void *work = take_workspace(scratch, room, matrix);
  if (!work) return TNI_NO_MEMORY;
  tni_library_call call = enter(matrix, THREADED_REDUCTION);
  return leave(call, hermitian && tni_panel_is_complex(matrix)
                         ? COMPLEX(matrix, hetrf, 'L', size, STORED(matrix), pivots, work, room)
                         : ANY(matrix, sytrf, 'L', size, STORED(matrix), pivots, work, room));
}

/* Gives the factors the form that sytrs_3 takes: the exchanges reach the earlier columns, and what
 * is below the diagonal of D moves to `below`. sytrs2 would do that and undo it, and exchange each
 * row with itself too, which takes a third of its time. */
static void gather_exchanges(const tni_panel *factors, int32_t *pivots, const tni_panel *below) {
  for (int32_t step = 0; step < factors->rows; step++) {
    tni_panel earlier = *factors;
    earlier.columns = step;
    tni_panel_set(below, step, 0, 0);
    if (pivots[step] < 0) {
      tni_panel_set(below, step, 0, tni_panel_get(factors, step + 1, step));
      tni_panel_set(factors, step + 1, step, 0);
      pivots[step] = -(step + 1);
      tni_panel_set(below, ++step, 0, 0);
    }
    int32_t other = (pivots[step] < 0 ? -pivots[step] : pivots[step]) - 1;
    if (other != step && earlier.columns) tni_swap_rows(&earlier, step, other);
  }
}

tni_outcome tni_lapack_ldl_solve(const tni_panel *factors, int32_t *pivots, const tni_panel *sides,
                                 bool hermitian, tni_scratch *scratch) {
  if (tni_shorter_side(sides) == 0) return 0;
  int32_t size = sides->rows, count = sides->columns;
  void *work = take_workspace(scratch, size, factors);
  if (!work) return TNI_NO_MEMORY;
  tni_library_call call =
      enter(factors, count <= FEW_SIDES ? THREADED_REDUCTION : THREADED_ELIMINATION);
  if (count <= FEW_SIDES)
    return leave(
        call, hermitian && tni_panel_is_complex(sides)
                  ? COMPLEX(sides, hetrs, 'L', size, count, STORED(factors), pivots, STORED(sides))
                  : ANY(sides, sytrs, 'L', size, count, STORED(factors), pivots, STORED(sides)));
  gather_exchanges(factors, pivots, &(tni_panel){work, factors->dtype, size, 1, 1, size});
  return leave(
      call,
      hermitian && tni_panel_is_complex(sides)
          ? COMPLEX(sides, hetrs_3, 'L', size, count, STORED(factors), work, pivots, STORED(sides))
          : ANY(sides, sytrs_3, 'L', size, count, STORED(factors), work, pivots, STORED(sides)));
}

tni_outcome tni_lapack_qr(const tni_panel *matrix, void *scales, tni_scratch *scratch) {
  if (tni_shorter_side(matrix) == 0) return 0;
  int32_t rows = matrix->rows, columns = matrix->columns, room = room_for_blocks(matrix);
  void *work = take_workspace(scratch, room, matrix);
  if (!work) return TNI_NO_MEMORY;
  tni_library_call call = enter(matrix, THREADED_REDUCTION);
  return leave(call, ANY(matrix, geqrf, rows, columns, STORED(matrix), scales, work, room));
}

tni_outcome tni_lapack_expand_q(const tni_panel *matrix, int32_t count, const void *scales,
                                tni_scratch *scratch) {
  int32_t rows = matrix->rows, columns = matrix->columns, room = room_for_blocks(matrix);
  void *work = take_workspace(scratch, room, matrix);
  if (!work) return TNI_NO_MEMORY;
  tni_library_call call = enter(matrix, THREADED_REDUCTION);
  return leave(
      call, tni_panel_is_complex(matrix)
                ? COMPLEX(matrix, ungqr, rows, columns, count, STORED(matrix), scales, work, room)
                : REAL(matrix, orgqr, rows, columns, count, STORED(matrix), scales, work, room));
}

tni_outcome tni_lapack_reflect(const tni_panel *vectors, const void *scales, bool adjoint,
                               const tni_panel *matrix, tni_scratch *scratch) {
  int32_t rows = matrix->rows, columns = matrix->columns, room = room_for_blocks(matrix);
  void *work = take_workspace(scratch, room, matrix);
  if (!work) return TNI_NO_MEMORY;
  tni_library_call call = enter(matrix, THREADED_REDUCTION);
  return leave(call,
               tni_panel_is_complex(matrix)
                   ? COMPLEX(matrix, unmqr, 'L', adjoint ? 'C' : 'N', rows, columns,
                             vectors->columns, STORED(vectors), scales, STORED(matrix), work, room)
                   : REAL(matrix, ormqr, 'L', adjoint ? 'T' : 'N', rows, columns, vectors->columns,
                          STORED(vectors), scales, STORED(matrix), work, room));
}

tni_outcome tni_lapack_tridiagonal_eigh(const tni_diagonals *matrix, const tni_panel *vectors,
                                        tni_scratch *scratch) {
  int32_t side = matrix->side;
  if (!vectors->data)
    return convergence(matrix->dtype == TN_FLOAT32
                           ? LAPACKE_ssterf_work(side, matrix->diagonal, matrix->beside)
                           : LAPACKE_dsterf_work(side, matrix->diagonal, matrix->beside));
  int64_t room = 1 + (int64_t)side * (side + 4), ints = 3 + (int64_t)side * 5;
  if (room > INT32_MAX) return TNI_TOO_LARGE;
  void *work = tni_scratch_take(scratch, room, matrix->dtype);
  int32_t *indices = tni_scratch_take(scratch, ints, TN_INT32);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_library_call call = enter(vectors, THREADED_REDUCTION);
  return convergence(leave(call, REAL(matrix, stedc, 'I', side, matrix->diagonal, matrix->beside,
                                      STORED(vectors), work, room, indices, ints)));
}

tni_outcome tni_lapack_bidiagonal_svd(const tni_diagonals *matrix, const tni_panel *left,
                                      const tni_panel *right, tni_scratch *scratch) {
  int64_t side = matrix->side, room = side * (left->data ? 3 * side + 4 : 4);
  if (room > INT32_MAX) return TNI_TOO_LARGE;
  void *work = tni_scratch_take(scratch, room, matrix->dtype);
  int32_t *indices = tni_scratch_take(scratch, 8 * side, TN_INT32);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_library_call call = enter(left, THREADED_REDUCTION);
  return convergence(
      leave(call, REAL(matrix, bdsdc, 'U', left->data ? 'I' : 'N', side, matrix->diagonal,
                       matrix->beside, STORED(left), STORED(right), NULL, NULL, work, indices)));
}

/* The routines that query their workspace */

/* Calls one, or if the counts of `space` are -1, asks it for those that it would like. */
typedef int32_t routine(const tni_panel *matrix, void *arguments, const workspace *space);

/* A float32 answer may have been rounded down. */
static int64_t answer_in(void *answer, tn_dtype dtype) {
  double count = creal(tni_panel_get(&(tni_panel){answer, dtype, 1, 1, 1, 1}, 0, 0));
  return (int64_t)(count * (1 + 0x1p-23));
}

/* `least` is what the routine's manual asks for. LAPACK works out its answers in ints, so it is not
 * asked if they might overflow. */
static tni_outcome size_workspace(routine *call, const tni_panel *matrix, void *arguments,
                                  const double *least, int64_t *counts) {
  double complex answers[INTS] = {0};
  int32_t ints = 0;
  for (int i = 0; i < WORKSPACE_COUNT; i++)
    if (least[i] + 4.0 * BLOCK * tni_shorter_side(matrix) > INT32_MAX) return TNI_TOO_LARGE;
  workspace query = {{&answers[MAIN], &answers[REALS], &ints}, {-1, -1, -1}};
  int32_t info = call(matrix, arguments, &query);
  if (info) return info;
  int64_t liked[WORKSPACE_COUNT] = {answer_in(&answers[MAIN], matrix->dtype),
                                    answer_in(&answers[REALS], tni_real_dtype(matrix->dtype)),
                                    ints};
  for (int i = 0; i < WORKSPACE_COUNT; i++) {
    counts[i] = liked[i] > (int64_t)least[i] ? liked[i] : (int64_t)least[i];
    if (counts[i] > INT32_MAX) counts[i] = INT32_MAX;
  }
  return 0;
}

static tni_outcome call_with_workspace(routine *call, const tni_panel *matrix, void *arguments,
                                       const double *least, tni_scratch *scratch) {
  if (!tni_panel_is_finite(matrix)) return TNI_NOT_FINITE;
  if (scratch->queried_rows != matrix->rows) {
    tni_outcome outcome = size_workspace(call, matrix, arguments, least, scratch->workspace);
    if (outcome) return outcome;
    scratch->queried_rows = matrix->rows;
  }
  const tn_dtype dtypes[] = {matrix->dtype, tni_real_dtype(matrix->dtype), TN_INT32};
  workspace space;
  for (int i = 0; i < WORKSPACE_COUNT; i++) {
    space.arrays[i] = i == MAIN ? take_workspace(scratch, scratch->workspace[i], matrix)
                                : tni_scratch_take(scratch, scratch->workspace[i], dtypes[i]);
    space.counts[i] = (int32_t)scratch->workspace[i];
  }
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_library_call library = enter(matrix, THREADED_REDUCTION);
  return leave(library, call(matrix, arguments, &space));
}

#define SIZED(space, which) (space)->arrays[which], (space)->counts[which]

typedef struct decomposition {
  char job, triangle;
  void *values;
  const tni_panel *left, *right;
} decomposition;

static int32_t call_eigh(const tni_panel *matrix, void *arguments, const workspace *space) {
  const decomposition *x = arguments;
  if (tni_panel_is_complex(matrix))
    return COMPLEX(matrix, heevd, x->job, x->triangle, matrix->rows, STORED(matrix), x->values,
                   SIZED(space, MAIN), SIZED(space, REALS), SIZED(space, INTS));
  return REAL(matrix, syevd, x->job, x->triangle, matrix->rows, STORED(matrix), x->values,
              SIZED(space, MAIN), SIZED(space, INTS));
}

tni_outcome tni_lapack_eigh(const tni_panel *matrix, bool upper, bool with_vectors, void *values,
                            tni_scratch *scratch) {
  if (matrix->rows == 0) return 0;
  double size = matrix->rows;
  double reals = with_vectors ? 1 + 6 * size + 2 * size * size : 1 + 2 * size;
  /* LAPACK's answer for complex vectors leaves no room to transform them back in blocks. */
  double blocks = with_vectors ? size * size + (2 + BLOCK) * (size + BLOCK) : 1 + size;
  bool is_complex = tni_panel_is_complex(matrix);
  double least[WORKSPACE_COUNT] = {is_complex ? blocks : reals, is_complex ? reals : 0};
  decomposition arguments = {with_vectors ? 'V' : 'N', upper ? 'U' : 'L', .values = values};
  return convergence(call_with_workspace(call_eigh, matrix, &arguments, least, scratch));
}

static int32_t call_eig(const tni_panel *matrix, void *arguments, const workspace *space) {
  const decomposition *x = arguments;
  int32_t size = matrix->rows;
  if (tni_panel_is_complex(matrix))
    return COMPLEX(matrix, geev, 'N', x->job, size, STORED(matrix), x->values, NULL, 1,
                   STORED(x->right), SIZED(space, MAIN), space->arrays[REALS]);
  void *imaginary = (char *)x->values + size * tni_element_bytes(matrix->dtype);
  return REAL(matrix, geev, 'N', x->job, size, STORED(matrix), x->values, imaginary, NULL, 1,
              STORED(x->right), SIZED(space, MAIN));
}

tni_outcome tni_lapack_eig(const tni_panel *matrix, void *values, const tni_panel *vectors,
                           tni_scratch *scratch) {
  if (matrix->rows == 0) return 0;
  double least[WORKSPACE_COUNT] = {4.0 * matrix->rows, 2.0 * matrix->rows};
  decomposition arguments = {vectors->data ? 'V' : 'N', .values = values, .right = vectors};
  return convergence(call_with_workspace(call_eig, matrix, &arguments, least, scratch));
}

static int32_t call_svd(const tni_panel *matrix, void *arguments, const workspace *space) {
  const decomposition *x = arguments;
  int32_t rows = matrix->rows, columns = matrix->columns;
  if (tni_panel_is_complex(matrix))
    return COMPLEX(matrix, gesdd, x->job, rows, columns, STORED(matrix), x->values, STORED(x->left),
                   STORED(x->right), SIZED(space, MAIN), space->arrays[REALS], space->arrays[INTS]);
  return REAL(matrix, gesdd, x->job, rows, columns, STORED(matrix), x->values, STORED(x->left),
              STORED(x->right), SIZED(space, MAIN), space->arrays[INTS]);
}

tni_outcome tni_lapack_svd(const tni_panel *matrix, const tni_panel *left, void *values,
                           const tni_panel *right, tni_scratch *scratch) {
  double few = tni_shorter_side(matrix), many = tni_longer_side(matrix);
  if (few == 0) {
    tni_set_identity(left);
    tni_set_identity(right);
    return 0;
  }
  bool full = left->columns == left->rows && right->rows == right->columns;
  decomposition arguments = {.job = 'N', .values = values, .left = left, .right = right};
  double least[WORKSPACE_COUNT] = {10 * few + many, 7 * few, 8 * few};
  if (left->data) {
    arguments.job = full ? 'A' : 'S';
    least[MAIN] += (tni_panel_is_complex(matrix) ? 1 : 4) * few * few;
    if (tni_panel_is_complex(matrix)) least[REALS] += 3 * few * few + 2 * few * many;
  }
  return convergence(call_with_workspace(call_svd, matrix, &arguments, least, scratch));
}

#define PROBLEM(matrix, problem)                                                                   \
  (matrix)->rows, (matrix)->columns, (problem)->sides.columns, STORED(matrix),                     \
      STORED(&(problem)->sides)

static int32_t call_gels(const tni_panel *matrix, void *arguments, const workspace *space) {
  const tni_least_squares *x = arguments;
  return ANY(matrix, gels, 'N', PROBLEM(matrix, x), SIZED(space, MAIN));
}

static int32_t call_gelsy(const tni_panel *matrix, void *arguments, const workspace *space) {
  tni_least_squares *x = arguments;
  void *order = space->arrays[INTS];
  /* A column whose entry is not zero would be kept in front. */
  if (space->counts[INTS] > 0) memset(order, 0, (size_t)matrix->columns * sizeof(int32_t));
  if (tni_panel_is_complex(matrix))
    return COMPLEX(matrix, gelsy, PROBLEM(matrix, x), order, x->rcond, &x->rank, SIZED(space, MAIN),
                   space->arrays[REALS]);
  return REAL(matrix, gelsy, PROBLEM(matrix, x), order, x->rcond, &x->rank, SIZED(space, MAIN));
}

static int32_t call_gelsd(const tni_panel *matrix, void *arguments, const workspace *space) {
  tni_least_squares *x = arguments;
  if (tni_panel_is_complex(matrix))
    return COMPLEX(matrix, gelsd, PROBLEM(matrix, x), x->values, x->rcond, &x->rank,
                   SIZED(space, MAIN), space->arrays[REALS], space->arrays[INTS]);
  return REAL(matrix, gelsd, PROBLEM(matrix, x), x->values, x->rcond, &x->rank, SIZED(space, MAIN),
              space->arrays[INTS]);
}

static int32_t call_gelss(const tni_panel *matrix, void *arguments, const workspace *space) {
  tni_least_squares *x = arguments;
  if (tni_panel_is_complex(matrix))
    return COMPLEX(matrix, gelss, PROBLEM(matrix, x), x->values, x->rcond, &x->rank,
                   SIZED(space, MAIN), space->arrays[REALS]);
  return REAL(matrix, gelss, PROBLEM(matrix, x), x->values, x->rcond, &x->rank, SIZED(space, MAIN));
}

tni_outcome tni_lapack_least_squares(const tni_panel *matrix, tni_least_squares *problem,
                                     tni_scratch *scratch) {
  static routine *const drivers[] = {call_gels, call_gelsy, call_gelsd, call_gelss};
  double few = tni_shorter_side(matrix), many = tni_longer_side(matrix);
  double sides = problem->sides.columns;
  problem->rank = 0;
  if (few == 0) {
    tni_clear_panel(&problem->sides);
    return 0;
  }
  if (!tni_panel_is_finite(&problem->sides)) return TNI_NOT_FINITE;
  /* The drivers like blocks of columns, and the last two a copy of the sides. */
  if (BLOCK * (matrix->columns + sides) + 3 * few * (few + sides) > INT32_MAX) return TNI_TOO_LARGE;
  double least[WORKSPACE_COUNT] = {5 * few + many + sides, 5 * few + 2.0 * matrix->columns,
                                   matrix->columns};
  tni_outcome outcome =
      call_with_workspace(drivers[problem->driver], matrix, problem, least, scratch);
  return problem->driver == TNI_GELS ? outcome : convergence(outcome);
}
