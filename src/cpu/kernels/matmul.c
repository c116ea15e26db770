/* The kernels of the matmul family: they turn tensors into a batch of matrix products, and choose
 * how to compute those. */
#include <math.h>
#include <tenon/runtime.h>

#include "base/left_out.h"
#include "cpu/balance.h"
#include "cpu/copy.h"
#include "cpu/kernels/gemm.h"
#include "cpu/tuning.h"
#include "cpu/walk.h"
#include "generated/natives.h"

/* A whole batch of less work takes a few microseconds, so complex64 is summed in double. */
enum { PRECISE_COMPLEX_WORK = 1 << 11 };

/* The operands, which are also the arrays of a walk over the batch. */
enum { RESULT, LEFT, RIGHT, ADDEND, OPERAND_COUNT };

typedef struct request {
  const tn_tensor *operands[OPERAND_COUNT]; /* the addend may be NULL */
  bool right_transposed;
  tn_value alpha, beta;
} request;

typedef struct batch {
  tni_gemm gemm; /* without data */
  tni_walk walk;
  tni_gemm_loops *multiply;
  int64_t element_bytes[OPERAND_COUNT];
  int right; /* the operand that is the right matrix of the products */
  atomic_bool out_of_memory;
} batch;

/* Axes are counted from the last, which is 0. One that is missing or of size 1 broadcasts. */
static int64_t size_from_end(const tn_tensor *tensor, int32_t back) {
  return back < tensor->spec.rank ? tensor->spec.sizes[tensor->spec.rank - 1 - back] : 1;
}

static int64_t stride_from_end(const tn_tensor *tensor, int32_t back) {
  return tensor && size_from_end(tensor, back) != 1 ? tensor->strides[tensor->spec.rank - 1 - back]
                                                    : 0;
}

static tni_matrix transposed(tni_matrix matrix) {
  return (tni_matrix){matrix.data, matrix.column_stride, matrix.row_stride};
}

/* A vector operand has no rows, or no columns, and neither has the result. */
static tni_matrix matrix_of(const tn_tensor *tensor, bool has_rows, bool has_columns) {
  return (tni_matrix){NULL, has_rows ? stride_from_end(tensor, has_columns) : 0,
                      has_columns ? stride_from_end(tensor, 0) : 0};
}

static bool is_zero(tn_value scalar) {
  return tni_real_part(scalar) == 0 && tni_imaginary_part(scalar) == 0;
}

static void describe_batch(batch *batch, const request *request) {
  const tn_tensor *const *operands = request->operands;
  const tn_tensor *result = operands[RESULT];
  bool has_rows = operands[LEFT]->spec.rank > 1, has_columns = operands[RIGHT]->spec.rank > 1;
  tni_gemm *gemm = &batch->gemm;
  *gemm = (tni_gemm){.dtype = result->spec.dtype,
                     .rows = has_rows ? size_from_end(result, has_columns) : 1,
                     .columns = has_columns ? size_from_end(result, 0) : 1,
                     .depth = is_zero(request->alpha) ? 0 : size_from_end(operands[LEFT], 0),
                     .result = matrix_of(result, has_rows, has_columns),
                     .left = matrix_of(operands[LEFT], has_rows, true),
                     .right = matrix_of(operands[RIGHT], true, has_columns),
                     .addend = matrix_of(operands[ADDEND], has_rows, has_columns)};
  if (request->right_transposed && has_columns) gemm->right = transposed(gemm->right);
  /* An empty sum is zero whatever it is scaled by. */
  tni_store_scalar(&gemm->alpha, gemm->dtype, gemm->depth ? request->alpha : tn_value_int(1));
  tni_store_scalar(&gemm->beta, gemm->dtype, request->beta);

  tni_walk *walk = &batch->walk;
  int32_t batch_rank = result->spec.rank - has_rows - has_columns;
  tni_walk_start(walk, (tn_ints){result->spec.sizes, batch_rank});
  walk->arrays = operands[ADDEND] ? OPERAND_COUNT : ADDEND;
  for (int32_t array = 0; array < walk->arrays; array++) {
    int32_t matrix_axes = array == LEFT || array == RIGHT ? 2 : has_rows + has_columns;
    walk->data[array] = tni_data(operands[array]);
    batch->element_bytes[array] = tni_element_bytes(operands[array]->spec.dtype);
    for (int32_t axis = 0; axis < walk->rank; axis++)
      walk->steps[array][axis] =
          stride_from_end(operands[array], matrix_axes + axis) * batch->element_bytes[array];
  }
  if (batch_rank > 1) tni_walk_merge(walk);
}

/* Makes the innermost axis of the batch into more rows, if it shares one right matrix and the rows
 * of the other operands are evenly spaced. */
static void fold_batch(batch *batch) {
  tni_gemm *gemm = &batch->gemm;
  tni_walk *walk = &batch->walk;
  if (walk->sizes[0] == 1 || walk->steps[RIGHT][0] != 0) return;
  tni_matrix *matrices[OPERAND_COUNT] = {&gemm->result, &gemm->left, NULL, &gemm->addend};
  const int64_t *bytes = batch->element_bytes;
  for (int32_t array = 0; array < walk->arrays && gemm->rows > 1; array++)
    if (array != RIGHT &&
        walk->steps[array][0] != gemm->rows * matrices[array]->row_stride * bytes[array])
      return;
  for (int32_t array = 0; array < walk->arrays && gemm->rows == 1; array++)
    if (array != RIGHT) matrices[array]->row_stride = walk->steps[array][0] / bytes[array];
  gemm->rows *= walk->sizes[0];
  walk->count /= walk->sizes[0];
  walk->sizes[0] = 1;
}

/* Computes a column as the row that is its transpose, since rows are what vectors run along. */
static void turn_column_into_row(batch *batch) {
  tni_gemm *gemm = &batch->gemm;
  tni_walk *walk = &batch->walk;
  tni_matrix left = gemm->left;
  gemm->left = transposed(gemm->right);
  gemm->right = transposed(left);
  gemm->result = transposed(gemm->result);
  gemm->addend = transposed(gemm->addend);
  gemm->columns = gemm->rows;
  gemm->rows = 1;
  char *data = walk->data[LEFT];
  walk->data[LEFT] = walk->data[RIGHT];
  walk->data[RIGHT] = data;
  int64_t bytes = batch->element_bytes[LEFT];
  batch->element_bytes[LEFT] = batch->element_bytes[RIGHT];
  batch->element_bytes[RIGHT] = bytes;
  batch->right = LEFT;
  for (int32_t axis = 0; axis < walk->rank; axis++) {
    int64_t step = walk->steps[LEFT][axis];
    walk->steps[LEFT][axis] = walk->steps[RIGHT][axis];
    walk->steps[RIGHT][axis] = step;
  }
}

static void plan_batch(batch *batch, const request *request) {
  describe_batch(batch, request);
  batch->right = RIGHT;
  fold_batch(batch);
  if (batch->gemm.columns == 1 && batch->gemm.rows > 1) {
    turn_column_into_row(batch);
    fold_batch(batch);
  }
  tn_dtype stored = request->operands[batch->right]->spec.dtype;
  if (stored == TN_BFLOAT16) batch->gemm.right_form = TNI_AS_BFLOAT16;
  if (stored == TN_FLOAT16) batch->gemm.right_form = TNI_AS_FLOAT16;
}

static void multiply_range(void *context, int64_t begin, int64_t end) {
  batch *batch = context;
  tni_gemm gemm = batch->gemm;
  tni_cursor cursor;
  tni_cursor_seek(&cursor, &batch->walk, NULL, begin);
  for (int64_t item = begin; item < end; item++) {
    if (item > begin) tni_cursor_advance(&cursor, &batch->walk, 1);
    gemm.result.data = cursor.data[RESULT];
    gemm.left.data = cursor.data[LEFT];
    gemm.right.data = cursor.data[RIGHT];
    gemm.addend.data = batch->walk.arrays > ADDEND ? cursor.data[ADDEND] : NULL;
    if (!batch->multiply(&gemm)) batch->out_of_memory = true;
  }
}

static tn_error *run_batch(batch *batch) {
  const tni_gemm *gemm = &batch->gemm;
  batch->out_of_memory = false;
  bool precise = gemm->dtype == TN_COMPLEX64 &&
                 tni_gemm_work(gemm) * (double)batch->walk.count < PRECISE_COMPLEX_WORK;
  batch->multiply = precise ? tni_complex_gemm : tni_choose_gemm(gemm);
  if (batch->element_bytes[LEFT] == 1) batch->multiply = TNI_FOR_OTHER_DTYPE(tni_int8_gemm);
  if (TNI_HAS_HALF && batch->element_bytes[LEFT] == 2) batch->multiply = tni_bfloat16_gemm;
  /* Threads take whole products, unless a few large ones would not go round evenly. */
  int64_t count = batch->walk.count;
  double work = tni_gemm_work(gemm);
  bool large = work >= 4 * TNI_GRAIN;
  if (count == 1 ||
      (large && count < 8 * (int64_t)tn_get_num_threads() && count % tn_get_num_threads()))
    multiply_range(batch, 0, count);
  else
    tni_balanced_for(count, 256 + (int64_t)fmin(work, 0x1p60), multiply_range, batch);
  return batch->out_of_memory ? tni_out_of_memory() : NULL;
}

/* Narrow dtypes are summed in wider ones. For integers that gives the same low bits. */
static tn_dtype computing_dtype(tn_dtype dtype) {
  if (tni_element_bytes(dtype) >= 4) return dtype;
  return tni_is_inexact(dtype) ? TN_FLOAT32 : TN_INT32;
}

/* Which operands are worth a contiguous copy, as a set of bits. */
static unsigned operands_to_copy(const batch *batch, const request *request) {
  const tni_gemm *gemm = &batch->gemm;
  if (tni_category_of(gemm->dtype) == TNI_COMPLEX && gemm->depth && tni_gemm_wants_library(gemm) &&
      !tni_library_takes_gemm(gemm))
    return 1u << LEFT | 1u << RIGHT;
  bool would_fold = batch->walk.count > 1 && request->operands[RIGHT]->spec.rank == 2;
  return would_fold && gemm->rows < TNI_FEW_ROWS && gemm->rows < gemm->columns ? 1u << LEFT : 0;
}

/* Whether the right matrix is better widened as it is read, which is then only a few times. */
static bool reads_narrow(const tni_gemm *gemm) {
  bool along_rows = gemm->right.column_stride == 1 && gemm->columns >= 32;
  bool along_columns = gemm->right.row_stride == 1 && gemm->left.column_stride == 1 &&
                       gemm->depth >= 64 && gemm->columns > 4;
  return gemm->right_form && gemm->rows <= TNI_FEW_ROWS && (along_rows || along_columns);
}

static bool is_one(tn_value scalar) {
  return tni_real_part(scalar) == 1;
}

/* Whether neither matrix need be widened, and the product is large enough to fill its tiles. */
static bool multiplies_pairs(const tni_gemm *gemm, const request *request) {
  return gemm->dtype == TN_BFLOAT16 && gemm->rows > TNI_FEW_ROWS / 2 && gemm->columns >= 32 &&
         gemm->depth >= 32 && is_one(request->alpha) &&
         (!request->operands[ADDEND] || is_one(request->beta)) &&
         tni_has_extension(TNI_BFLOAT16_PAIRS);
}

/* Replaces an operand with a dense copy in `dtype`, which `copies` holds. */
static tn_error *copy_operand(request *request, int operand, tn_dtype dtype, bool by_columns,
                              tn_tensor **copies) {
  const tn_tensor *source = request->operands[operand];
  tni_spec spec = source->spec;
  spec.dtype = dtype;
  int64_t strides[TN_MAX_RANK], step = 1;
  for (int32_t back = 0; back < spec.rank; back++) {
    int32_t axis = spec.rank - 1 - (by_columns && back < 2 ? 1 - back : back);
    strides[axis] = step;
    step *= spec.sizes[axis];
  }
  tn_tensor *copy;
  TNI_TRY(tni_tensor_new(tni_device_of(source), &spec, strides, &copy));
  if (operand != RESULT) tni_copy_elements(copy, source);
  tn_release(copies[operand]);
  request->operands[operand] = copies[operand] = copy;
  return NULL;
}

/* Copies every narrow operand, along its memory, but those whose bits are in `kept`. */
static tn_error *widen_operands(request *request, unsigned kept, tn_tensor **copies) {
  tn_dtype dtype = computing_dtype(request->operands[RESULT]->spec.dtype);
  for (int i = RESULT; i < OPERAND_COUNT && request->operands[i]; i++) {
    const tn_tensor *source = request->operands[i];
    bool by_columns = (i == LEFT || i == RIGHT) && stride_from_end(source, 1) == 1 &&
                      stride_from_end(source, 0) > 1;
    if (!(kept >> i & 1) && source->spec.dtype != dtype)
      TNI_TRY(copy_operand(request, i, dtype, by_columns, copies));
  }
  return NULL;
}

static tn_error *multiply_through(request *request, tn_tensor **copies) {
  const tn_tensor **operands = request->operands;
  batch batch;
  plan_batch(&batch, request);
  bool in_pairs = multiplies_pairs(&batch.gemm, request);
  /* The second round is for a plan that the strides of the first copies have changed. */
  for (int rounds = tni_element_bytes(batch.gemm.dtype) < 4 ? 2 : 0; rounds > 0; rounds--) {
    unsigned kept = reads_narrow(&batch.gemm) ? 1u << batch.right : 0;
    TNI_TRY(widen_operands(request, in_pairs ? 1u << LEFT | 1u << RIGHT : kept, copies));
    plan_batch(&batch, request);
  }
  unsigned wanted = operands_to_copy(&batch, request);
  for (int i = LEFT; i <= RIGHT; i++)
    if (wanted >> i & 1 && !operands[i]->contiguous) {
      TNI_TRY(copy_operand(request, i, operands[i]->spec.dtype, false, copies));
      plan_batch(&batch, request);
    }
  if (operands[ADDEND] && batch.gemm.columns > 1 && batch.gemm.addend.column_stride != 1) {
    tni_copy_elements((tn_tensor *)operands[RESULT], operands[ADDEND]);
    operands[ADDEND] = operands[RESULT];
    plan_batch(&batch, request);
  }
  return run_batch(&batch);
}

static tn_error *multiply(tn_tensor *result, request request) {
  if (result->numel == 0) return NULL;
  tn_tensor *copies[OPERAND_COUNT] = {NULL};
  tn_error *error = multiply_through(&request, copies);
  if (!error && copies[RESULT]) tni_copy_elements(result, copies[RESULT]);
  for (int i = 0; i < OPERAND_COUNT; i++)
    if (copies[i]) tn_release(copies[i]);
  return error;
}

tn_error *tni_cpu_matmul(tn_tensor *const *results, const tn_tensor *input,
                         const tn_tensor *other) {
  tn_value one = tn_value_int(1);
  return multiply(results[0], (request){{results[0], input, other, NULL}, false, one, one});
}

tn_error *tni_cpu_linear(tn_tensor *const *results, const tn_tensor *input, const tn_tensor *weight,
                         const tn_tensor *bias) {
  tn_value one = tn_value_int(1);
  return multiply(results[0], (request){{results[0], input, weight, bias}, true, one, one});
}

tn_error *tni_cpu_addmm(tn_tensor *const *results, const tn_tensor *input, const tn_tensor *mat1,
                        const tn_tensor *mat2, tn_value beta, tn_value alpha) {
  const tn_tensor *addend = is_zero(beta) ? NULL : input;
  return multiply(results[0], (request){{results[0], mat1, mat2, addend}, false, alpha, beta});
}
