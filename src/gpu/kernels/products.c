/* The matmul family. A product's batch is simplified, it is offered to the back end's library, and
 * what that leaves goes to kernels/tiles.c. */
#include "gpu/kernels/products.h"

#include <stdlib.h>

#include "generated/natives.h"
#include "gpu/kernels/tiles.h"

enum { RESULT, LEFT, RIGHT, ADDEND, OPERANDS };
enum { BATCH_AXES = 3, FEW_COLUMNS = 16 };

/* The arrays have one rank, and the same batch. An absent addend is the number 0. */
typedef struct job {
  tni_array arrays[OPERANDS];
  bool has_addend;
  tn_value alpha, beta;
} job;

/* `back` is 1 for the last axis. */
static int64_t size_of(const tni_array *array, int32_t back) {
  return back <= array->rank ? array->sizes[array->rank - back] : 1;
}

static int64_t stride_of(const tni_array *array, int32_t back) {
  return size_of(array, back) == 1 ? 0 : array->strides[array->rank - back];
}

static tni_array transposed(tni_array array) {
  return tni_axis_moved(array, -1, -2);
}

static tni_array dense_copy(tni_plan *plan, tni_array array, tn_dtype dtype) {
  tni_array copy = tni_plan_scratch(plan, dtype, (tn_ints){array.sizes, array.rank});
  tni_plan_copy(plan, copy, array);
  return copy;
}

static bool steps_evenly(const tni_array *array, int32_t axis) {
  return array->sizes[axis] == 1 || array->sizes[axis + 1] == 1 ||
         array->strides[axis] == array->sizes[axis + 1] * array->strides[axis + 1];
}

/* Makes one axis of `axis` and the next. */
static void join(tni_array *array, int32_t axis) {
  if (array->sizes[axis + 1] != 1) array->strides[axis] = array->strides[axis + 1];
  array->sizes[axis] *= array->sizes[axis + 1];
  for (array->rank--, axis++; axis < array->rank; axis++) {
    array->sizes[axis] = array->sizes[axis + 1];
    array->strides[axis] = array->strides[axis + 1];
  }
}

/* Joins the axes of the batch where it can. The last becomes more rows if it shares one right
 * matrix. */
static void simplify(job *job) {
  tni_array *arrays = job->arrays;
  for (int32_t axis = arrays[RESULT].rank - 3; axis >= 0; axis--) {
    bool into_rows = axis == arrays[RESULT].rank - 3;
    bool joins = !into_rows || !stride_of(&arrays[RIGHT], 3);
    for (int i = 0; i < OPERANDS; i++)
      joins &= (into_rows && i == RIGHT) || steps_evenly(&arrays[i], axis);
    if (joins && into_rows) arrays[RIGHT].sizes[axis] = 1;
    for (int i = 0; i < OPERANDS && joins; i++)
      join(&arrays[i], axis);
  }
}

static void transpose_job(job *job) {
  tni_array left = job->arrays[LEFT];
  job->arrays[LEFT] = job->arrays[RIGHT];
  job->arrays[RIGHT] = left;
  for (int i = 0; i < OPERANDS; i++)
    job->arrays[i] = transposed(job->arrays[i]);
}

/* The stride of the batch as one axis, or -1 if there is none. */
static int64_t batch_stride(tni_array array) {
  for (; array.rank > 3; join(&array, 0))
    if (!steps_evenly(&array, 0)) return -1;
  return stride_of(&array, 3);
}

static bool lies_by_rows(const tni_array *array) {
  return (size_of(array, 1) == 1 || stride_of(array, 1) == 1) &&
         (size_of(array, 2) == 1 || stride_of(array, 2) >= size_of(array, 1));
}

static bool is_regular(tni_array array) {
  return array.storage && batch_stride(array) >= 0 && lies_by_rows(&array);
}

static tni_offered_matrices matrices_of(tni_array array) {
  bool by_columns = !lies_by_rows(&array);
  if (by_columns) array = transposed(array);
  int64_t leading = size_of(&array, 2) == 1 ? size_of(&array, 1) : stride_of(&array, 2);
  return (tni_offered_matrices){tni_address_of(&array), by_columns, leading, batch_stride(array)};
}

static bool is_bias(const job *job) {
  const tni_array *addend = &job->arrays[ADDEND];
  return addend->storage && addend->dtype == job->arrays[RESULT].dtype &&
         tni_real_part(job->beta) == 1 && !batch_stride(*addend) && !stride_of(addend, 2) &&
         (size_of(addend, 1) == 1 || stride_of(addend, 1) == 1);
}

static tni_offered_product describe_offer(tni_plan *plan, job *job) {
  tni_array *arrays = job->arrays, *result = &arrays[RESULT], *addend = &arrays[ADDEND];
  for (int i = LEFT; i <= RIGHT; i++)
    if (!is_regular(arrays[i]) && !is_regular(transposed(arrays[i])))
      arrays[i] = dense_copy(plan, arrays[i], result->dtype);
  bool adds_matrix = job->has_addend && !is_bias(job);
  if (adds_matrix && (!is_regular(*addend) || addend->dtype != result->dtype))
    *addend = dense_copy(plan, *addend, result->dtype);
  if (plan->error) return (tni_offered_product){0};
  int64_t rows = size_of(result, 2), columns = size_of(result, 1);
  return (tni_offered_product){
      .dtype = result->dtype,
      .batch = tni_array_numel(result) / (rows * columns),
      .rows = rows,
      .columns = columns,
      .depth = size_of(&arrays[LEFT], 1),
      .left = matrices_of(arrays[LEFT]),
      .right = matrices_of(arrays[RIGHT]),
      .result = matrices_of(*result),
      .addend = adds_matrix ? matrices_of(*addend) : (tni_offered_matrices){0},
      .bias = job->has_addend && !adds_matrix ? tni_address_of(addend) : (tni_address){0},
      .alpha = tni_real_part(job->alpha),
      .beta = adds_matrix ? tni_real_part(job->beta) : 0};
}

static bool library_takes(tni_plan *plan, job *job) {
  tni_gpu *gpu = plan->device->gpu;
  tni_array *arrays = job->arrays, result = arrays[RESULT];
  if (!gpu || !gpu->backend->multiply || !tni_is_inexact(result.dtype) ||
      arrays[LEFT].dtype != result.dtype || arrays[RIGHT].dtype != result.dtype ||
      !size_of(&arrays[LEFT], 1))
    return false;
  bool is_staged = !is_regular(result), taken = false;
  if (is_staged)
    arrays[RESULT] = tni_plan_scratch(plan, result.dtype, (tn_ints){result.sizes, result.rank});
  tni_offered_product offer = describe_offer(plan, job);
  if (!plan->error && tni_plan_take(plan, tni_gpu_enter(plan->device)))
    tni_plan_take(plan, tni_gpu_leave(plan->device, gpu->backend->multiply(gpu, &offer, &taken)));
  if (taken && is_staged) tni_plan_copy(plan, result, arrays[RESULT]);
  arrays[RESULT] = result;
  return taken;
}

static void give_strides(tni_plan *plan, const void *context) {
  const tni_sums *sums = context;
  tni_plan_index(plan, "left_term", stride_of(&sums->left, 1));
  tni_plan_index(plan, "left_inner", stride_of(&sums->left, 3));
  tni_plan_index(plan, "left_middle", stride_of(&sums->left, 4));
  tni_plan_index(plan, "left_outer", stride_of(&sums->left, 5));
  tni_plan_index(plan, "right_column", stride_of(&sums->right, 1));
  tni_plan_index(plan, "right_term", stride_of(&sums->right, 2));
  tni_plan_index(plan, "right_inner", stride_of(&sums->right, 3));
  tni_plan_index(plan, "right_middle", stride_of(&sums->right, 4));
  tni_plan_index(plan, "right_outer", stride_of(&sums->right, 5));
  tni_plan_divisor(plan, "inner_batch", size_of(&sums->left, 3));
  tni_plan_divisor(plan, "middle_batch", size_of(&sums->left, 4));
}

static bool lies_along_last(tni_array array) {
  return !stride_of(&array, 2) || llabs(stride_of(&array, 1)) <= llabs(stride_of(&array, 2));
}

static void run_kernels(tni_plan *plan, job *job) {
  tni_array *arrays = job->arrays, *result = &arrays[RESULT];
  /* Neighbouring threads take columns, so the long side of a thin product should be those. */
  if (size_of(result, 1) < FEW_COLUMNS && size_of(result, 2) > size_of(result, 1))
    transpose_job(job);
  for (int i = LEFT; i <= RIGHT && result->rank > BATCH_AXES + 2; i++) {
    arrays[i] = dense_copy(plan, arrays[i], arrays[i].dtype);
    while (arrays[i].rank > 3)
      join(&arrays[i], 0);
  }
  int64_t rows = size_of(result, 2), columns = size_of(result, 1);
  tni_sums sums = {.by_blocks = "products.by_blocks",
                   .by_tiles = "products.by_tiles",
                   .give = give_strides,
                   .context = &sums,
                   .batch = tni_array_numel(result) / (rows * columns),
                   .rows = rows,
                   .columns = columns,
                   .depth = size_of(&arrays[LEFT], 1),
                   .left = arrays[LEFT],
                   .right = arrays[RIGHT],
                   .left_row = stride_of(&arrays[LEFT], 2),
                   .left_along_depth = lies_along_last(arrays[LEFT]),
                   .right_along_depth = lies_along_last(transposed(arrays[RIGHT]))};
  tni_plan_sums(plan, &sums, &(tni_ending){*result, arrays[ADDEND], job->alpha, job->beta, NULL});
}

/* `matrices`, with the batch of `result`. */
static tni_array in_batch(tni_array matrices, tni_array result) {
  result.sizes[result.rank - 2] = size_of(&matrices, 2);
  result.sizes[result.rank - 1] = size_of(&matrices, 1);
  return tni_expanded(matrices, (tn_ints){result.sizes, result.rank});
}

void tni_plan_product(tni_plan *plan, const tni_product *product) {
  tni_array result = product->result, left = product->left, right = product->right;
  if (plan->error || !tni_array_numel(&result)) return;
  tn_value one = tn_value_int(1);
  job job = {.alpha = product->alpha.tag ? product->alpha : one,
             .beta = product->beta.tag ? product->beta : one};
  /* A term whose factor is zero is not read, and an empty sum is zero whatever scales it. */
  job.has_addend = product->addend && tni_real_part(job.beta) != 0;
  if (!job.has_addend) job.beta = one;
  if (tni_real_part(job.alpha) == 0) left = tni_narrowed(left, left.rank - 1, 0, 0);
  if (!size_of(&left, 1)) job.alpha = one;
  job.arrays[RESULT] = result;
  job.arrays[LEFT] = in_batch(left, result);
  job.arrays[RIGHT] = in_batch(right, result);
  job.arrays[ADDEND] = tni_expanded(job.has_addend ? *product->addend : tni_array_or(NULL, 0),
                                    (tn_ints){result.sizes, result.rank});
  if (size_of(&result, 1) == 1 || (stride_of(&result, 2) == 1 && !lies_by_rows(&result)))
    transpose_job(&job);
  simplify(&job);
  if (!library_takes(plan, &job)) run_kernels(plan, &job);
}

/* With a new axis of one element, which `after` others follow. */
static tni_array with_axis(tni_array array, int32_t after) {
  array.sizes[array.rank] = 1;
  array.strides[array.rank++] = 0;
  return tni_axis_moved(array, -1, -1 - after);
}

/* A vector is a row on the left and a column on the right, and the result lacks that axis. */
static tn_error *multiply(const tn_tensor *result, tni_product product, const tn_tensor *addend) {
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(result));
  product.result = tni_array_of(result);
  tni_array added = tni_expanded(tni_array_or(addend, 0), tni_spec_sizes(&result->spec));
  if (product.right.rank == 1) {
    product.right = with_axis(product.right, 0);
    product.result = with_axis(product.result, 0);
    added = with_axis(added, 0);
  }
  if (product.left.rank == 1) {
    product.left = with_axis(product.left, 1);
    product.result = with_axis(product.result, 1);
    added = with_axis(added, 1);
  }
  product.addend = addend ? &added : NULL;
  tni_plan_product(&plan, &product);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_matmul(tn_tensor *const *results, const tn_tensor *input,
                         const tn_tensor *other) {
  return multiply(results[0],
                  (tni_product){.left = tni_array_of(input), .right = tni_array_of(other)}, NULL);
}

tn_error *tni_gpu_linear(tn_tensor *const *results, const tn_tensor *input, const tn_tensor *weight,
                         const tn_tensor *bias) {
  tni_array right = weight->spec.rank > 1 ? transposed(tni_array_of(weight)) : tni_array_of(weight);
  return multiply(results[0], (tni_product){.left = tni_array_of(input), .right = right}, bias);
}

tn_error *tni_gpu_addmm(tn_tensor *const *results, const tn_tensor *input, const tn_tensor *mat1,
                        const tn_tensor *mat2, tn_value beta, tn_value alpha) {
  tni_product product = {
      .left = tni_array_of(mat1), .right = tni_array_of(mat2), .alpha = alpha, .beta = beta};
  return multiply(results[0], product, input);
}
