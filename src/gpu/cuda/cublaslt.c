/* cuBLASLt stores matrices by columns, so it sees each of ours transposed, and is asked for
 * D = alpha * A @ B + beta * C with A the right operand and B the left. Its compute type 32F never
 * rounds to TF32, and on one stream its results repeat. */
#include "base/memory.h"
#include "gpu/cuda/adapters.h"
#include "gpu/cuda/libraries.h"

enum { A, B, C, D, MATRICES };

/* What NVIDIA recommends from Hopper on; and an alignment that every epilogue can read. */
enum { MOST_WORKSPACE_BYTES = 32 << 20, BIAS_ALIGNMENT = 16 };

typedef struct problem {
  const tni_offered_product *product;
  const tni_offered_matrices *matrices[MATRICES];
  void *operation, *layouts[MATRICES];
} problem;

static tni_cublaslt_functions blas;
static bool was_tried;
static void *handle;

tn_error *tni_cuda_open_cublaslt(void) {
  static const tni_symbol_slot slots[] = {
#define FUNCTION(result, name, ...) {"cublasLt" #name, &blas.name},
#include "gpu/cuda/cublaslt.def"
#undef FUNCTION
  };
  static const char *const names[] = {"libcublasLt.so.13", "libcublasLt.so.12", NULL};
  if (was_tried) return NULL;
  bool is_loaded;
  TNI_TRY(tni_cuda_load_optional("cuBLASLt", "TENON_CUBLASLT_LIBRARY",
                                 names + (tni_cuda.version < 13), slots, TNI_COUNT_OF(slots),
                                 &is_loaded));
  if (is_loaded && blas.Create(&handle)) handle = NULL;
  was_tried = true;
  return NULL;
}

static int type_of(tn_dtype dtype) {
  switch (dtype) {
  case TN_FLOAT16: return TNI_CUDA_R_16F;
  case TN_BFLOAT16: return TNI_CUDA_R_16BF;
  case TN_FLOAT32: return TNI_CUDA_R_32F;
  default: return TNI_CUDA_R_64F;
  }
}

/* The functions that give a bool do so for success. */
#define SET(kind, object, attribute, type, value)                                                  \
  (blas.kind##SetAttribute(object, attribute, &(type){value}, sizeof(type)) == 0)

/* Of `rows` by `columns` as we count them. */
static bool describe_matrices(problem *problem, int which, int64_t rows, int64_t columns) {
  const tni_offered_product *product = problem->product;
  const tni_offered_matrices *matrices = problem->matrices[which];
  void **layout = &problem->layouts[which];
  if (blas.MatrixLayoutCreate(layout, type_of(product->dtype),
                              (uint64_t)(matrices->by_columns ? rows : columns),
                              (uint64_t)(matrices->by_columns ? columns : rows), matrices->leading))
    return false;
  return product->batch == 1 ||
         (SET(MatrixLayout, *layout, TNI_CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t,
              (int32_t)product->batch) &&
          SET(MatrixLayout, *layout, TNI_CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t,
              matrices->batch_stride));
}

static int32_t transform_of(const tni_offered_matrices *matrices) {
  return matrices->by_columns ? TNI_CUBLAS_OP_T : TNI_CUBLAS_OP_N;
}

static bool describe_operation(const tni_offered_product *product, void **made) {
  bool is_wide = product->dtype == TN_FLOAT64;
  if (blas.MatmulDescCreate(made, is_wide ? TNI_CUBLAS_COMPUTE_64F : TNI_CUBLAS_COMPUTE_32F,
                            is_wide ? TNI_CUDA_R_64F : TNI_CUDA_R_32F) ||
      !SET(MatmulDesc, *made, TNI_CUBLASLT_MATMUL_DESC_TRANSA, int32_t,
           transform_of(&product->right)) ||
      !SET(MatmulDesc, *made, TNI_CUBLASLT_MATMUL_DESC_TRANSB, int32_t,
           transform_of(&product->left)))
    return false;
  return !product->bias.buffer || (SET(MatmulDesc, *made, TNI_CUBLASLT_MATMUL_DESC_EPILOGUE,
                                       uint32_t, TNI_CUBLASLT_EPILOGUE_BIAS) &&
                                   SET(MatmulDesc, *made, TNI_CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                                       void *, tni_cuda_pointer(product->bias)));
}

static bool describe(problem *problem) {
  const tni_offered_product *product = problem->product;
  return describe_operation(product, &problem->operation) &&
         describe_matrices(problem, A, product->depth, product->columns) &&
         describe_matrices(problem, B, product->rows, product->depth) &&
         describe_matrices(problem, C, product->rows, product->columns) &&
         describe_matrices(problem, D, product->rows, product->columns);
}

/* The parts of a split sum are kept in the compute type, and not in a result of 16 bits. */
static bool state_preferences(const problem *problem, void *preference) {
  bool is_set = SET(MatmulPreference, preference, TNI_CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                    uint64_t, MOST_WORKSPACE_BYTES) &&
                SET(MatmulPreference, preference, TNI_CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                    uint32_t, TNI_CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  static const int attributes[MATRICES] = {TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                                           TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                                           TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                                           TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
  for (int i = 0; i < MATRICES && is_set; i++)
    is_set = SET(MatmulPreference, preference, attributes[i], uint32_t,
                 tni_cuda_alignment(problem->matrices[i]->start));
  return is_set;
}

static void choose(const problem *problem, tni_cuda_choice *choice) {
  void *preference, *const *layouts = problem->layouts;
  if (blas.MatmulPreferenceCreate(&preference)) return;
  tni_cublaslt_heuristic best = {0};
  int found = 0;
  choice->is_made = true;
  choice->is_possible =
      state_preferences(problem, preference) &&
      !blas.MatmulAlgoGetHeuristic(handle, problem->operation, layouts[A], layouts[B], layouts[C],
                                   layouts[D], preference, 1, &best, &found) &&
      found && !best.status;
  choice->product = best.algorithm;
  choice->workspace_bytes = best.workspace_bytes;
  blas.MatmulPreferenceDestroy(preference);
}

static tn_error *recall(const problem *problem, tni_cuda_choice **choice) {
  const tni_offered_product *product = problem->product;
  int64_t key[TNI_CUDA_LONGEST_KEY] = {'p',
                                       product->dtype,
                                       product->batch,
                                       product->rows,
                                       product->columns,
                                       product->depth,
                                       product->bias.buffer ? tni_cuda_alignment(product->bias) : 0,
                                       tni_cuda_pointer(problem->matrices[C]->start) ==
                                           tni_cuda_pointer(product->result.start)};
  for (int i = 0, at = 8; i < MATRICES; i++) {
    key[at++] = problem->matrices[i]->by_columns;
    key[at++] = problem->matrices[i]->leading;
    key[at++] = problem->matrices[i]->batch_stride;
    key[at++] = tni_cuda_alignment(problem->matrices[i]->start);
  }
  return tni_cuda_choice_for(key, choice);
}

static tn_error *run(tni_gpu *gpu, problem *problem, bool *taken) {
  tni_cuda_choice *choice;
  TNI_TRY(recall(problem, &choice));
  if ((choice->is_made && !choice->is_possible) || !describe(problem)) return NULL;
  if (!choice->is_made) choose(problem, choice);
  void *workspace, *at[MATRICES], *const *layouts = problem->layouts;
  if (!choice->is_possible || !tni_cuda_borrow_workspace(gpu, choice->workspace_bytes, &workspace))
    return NULL;
  for (int i = 0; i < MATRICES; i++)
    at[i] = tni_cuda_pointer(problem->matrices[i]->start);
  tni_cuda_scale alpha = tni_cuda_scale_of(problem->product->alpha, problem->product->dtype);
  tni_cuda_scale beta = tni_cuda_scale_of(problem->product->beta, problem->product->dtype);
  int status = blas.Matmul(handle, problem->operation, &alpha, at[A], layouts[A], at[B], layouts[B],
                           &beta, at[C], layouts[C], at[D], layouts[D], &choice->product, workspace,
                           choice->workspace_bytes, tni_cuda.stream);
  *taken = !status;
  if (status == TNI_CUBLAS_STATUS_NOT_SUPPORTED || status == TNI_CUBLAS_STATUS_INVALID_VALUE ||
      status == TNI_CUBLAS_STATUS_ARCH_MISMATCH)
    choice->is_possible = false;
  else if (status)
    return tni_fail(TN_ERROR_DEVICE, "cuBLASLt failed: %s", blas.GetStatusString(status));
  return NULL;
}

static bool fits(const problem *problem) {
  const tni_offered_product *product = problem->product;
  int64_t bits = product->batch | product->rows | product->columns | product->depth;
  for (int i = 0; i < MATRICES; i++)
    bits |= problem->matrices[i]->leading;
  return bits <= INT32_MAX && tni_cuda_alignment(product->bias) >= BIAS_ALIGNMENT;
}

tn_error *tni_cuda_multiply(tni_gpu *gpu, const tni_offered_product *product, bool *taken) {
  const tni_offered_matrices *addend =
      product->addend.start.buffer ? &product->addend : &product->result;
  problem problem = {product,
                     .matrices = {&product->right, &product->left, addend, &product->result}};
  *taken = false;
  TNI_TRY(tni_cuda_enter());
  tn_error *error = tni_cuda_open_cublaslt();
  if (!error && handle && fits(&problem)) error = run(gpu, &problem, taken);
  for (int i = 0; i < MATRICES; i++)
    if (problem.layouts[i]) blas.MatrixLayoutDestroy(problem.layouts[i]);
  if (problem.operation) blas.MatmulDescDestroy(problem.operation);
  return tni_cuda_leave(error);
}
