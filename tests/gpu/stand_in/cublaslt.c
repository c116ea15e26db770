/* cuBLASLt as its documentation has it, for matrices that are stored by columns. */
#include <stdlib.h>
#include <string.h>

#include "libraries.h"

#define FUNCTION(result, name, ...) EXPORTED result cublasLt##name(__VA_ARGS__);
#include "gpu/cuda/cublaslt.def"

#define ALSO(...) ALSO_IN("CUBLASLT", __VA_ARGS__)

/* For tests to read. */
EXPORTED int stand_in_products, stand_in_product_heuristics;

enum { A, B, C, D, MATRICES, EPILOGUE_DEFAULT = 1 };

typedef struct layout {
  void *real;
  tn_dtype dtype;
  int64_t rows, columns, leading, batch_stride;
  int32_t batch;
} layout;

typedef struct operation {
  void *real;
  int compute, scale;
  int32_t transposes[2];
  uint32_t epilogue;
  const void *bias;
} operation;

typedef struct preference {
  void *real;
  uint64_t workspace_bytes;
  uint32_t reductions, alignments[MATRICES];
} preference;

static char the_handle;

static int make(void **made, const void *contents, size_t bytes) {
  if (!(*made = malloc(bytes))) return refuse("out of memory");
  memcpy(*made, contents, bytes);
  return 0;
}

static int destroy(void *object, int status) {
  free(object);
  return status;
}

#define TAKE(member) take(&(member), sizeof(member), value, bytes)

static int take(void *member, size_t expected, const void *value, size_t bytes) {
  if (bytes != expected) return refuse("an attribute has %zu bytes, got %zu", expected, bytes);
  memcpy(member, value, bytes);
  return 0;
}

const char *cublasLtGetStatusString(int status) {
  (void)status;
  return last_refusal();
}

int cublasLtCreate(void **handle) {
  *handle = &the_handle;
  return need_context();
}

int cublasLtMatrixLayoutCreate(void **made, int type, uint64_t rows, uint64_t columns,
                               int64_t leading) {
  tn_dtype dtype = type == TNI_CUDA_R_16F    ? TN_FLOAT16
                   : type == TNI_CUDA_R_16BF ? TN_BFLOAT16
                   : type == TNI_CUDA_R_32F  ? TN_FLOAT32
                                             : TN_FLOAT64;
  layout new = {NULL, dtype, (int64_t)rows, (int64_t)columns, leading, 0, 1};
  if (leading < new.rows) return refuse("the leading dimension is less than the rows");
  TRY(ALSO(cublasLtMatrixLayoutCreate, &new.real, type, rows, columns, leading));
  return make(made, &new, sizeof new);
}

int cublasLtMatrixLayoutSetAttribute(void *object, int attribute, const void *value, size_t bytes) {
  layout *own = object;
  TRY(ALSO(cublasLtMatrixLayoutSetAttribute, own->real, attribute, value, bytes));
  switch (attribute) {
  case TNI_CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return TAKE(own->batch);
  case TNI_CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return TAKE(own->batch_stride);
  default: return refuse("attribute %d is not known", attribute);
  }
}

int cublasLtMatrixLayoutDestroy(void *object) {
  return destroy(object, ALSO(cublasLtMatrixLayoutDestroy, ((layout *)object)->real));
}

int cublasLtMatmulDescCreate(void **made, int compute, int scale) {
  operation new = {NULL, compute, scale, .epilogue = EPILOGUE_DEFAULT};
  TRY(ALSO(cublasLtMatmulDescCreate, &new.real, compute, scale));
  return make(made, &new, sizeof new);
}

int cublasLtMatmulDescSetAttribute(void *object, int attribute, const void *value, size_t bytes) {
  operation *own = object;
  TRY(ALSO(cublasLtMatmulDescSetAttribute, own->real, attribute, value, bytes));
  switch (attribute) {
  case TNI_CUBLASLT_MATMUL_DESC_TRANSA: return TAKE(own->transposes[A]);
  case TNI_CUBLASLT_MATMUL_DESC_TRANSB: return TAKE(own->transposes[B]);
  case TNI_CUBLASLT_MATMUL_DESC_EPILOGUE: return TAKE(own->epilogue);
  case TNI_CUBLASLT_MATMUL_DESC_BIAS_POINTER: return TAKE(own->bias);
  default: return refuse("attribute %d is not known", attribute);
  }
}

int cublasLtMatmulDescDestroy(void *object) {
  return destroy(object, ALSO(cublasLtMatmulDescDestroy, ((operation *)object)->real));
}

int cublasLtMatmulPreferenceCreate(void **made) {
  preference new = {.reductions = 7, .alignments = {256, 256, 256, 256}};
  TRY(ALSO(cublasLtMatmulPreferenceCreate, &new.real));
  return make(made, &new, sizeof new);
}

int cublasLtMatmulPreferenceSetAttribute(void *object, int attribute, const void *value,
                                         size_t bytes) {
  preference *own = object;
  TRY(ALSO(cublasLtMatmulPreferenceSetAttribute, own->real, attribute, value, bytes));
  switch (attribute) {
  case TNI_CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return TAKE(own->workspace_bytes);
  case TNI_CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return TAKE(own->reductions);
  case TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: return TAKE(own->alignments[A]);
  case TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: return TAKE(own->alignments[B]);
  case TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: return TAKE(own->alignments[C]);
  case TNI_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return TAKE(own->alignments[D]);
  default: return refuse("attribute %d is not known", attribute);
  }
}

int cublasLtMatmulPreferenceDestroy(void *object) {
  return destroy(object, ALSO(cublasLtMatmulPreferenceDestroy, ((preference *)object)->real));
}

/* A matrix after its transposition, if it has one. */
typedef struct view {
  int64_t rows, columns, row_stride, column_stride;
} view;

static view view_of(const operation *how, const layout *const *layouts, int which) {
  const layout *own = layouts[which];
  return which <= B && how->transposes[which] == TNI_CUBLAS_OP_T
             ? (view){own->columns, own->rows, own->leading, 1}
             : (view){own->rows, own->columns, 1, own->leading};
}

static int check(const void *handle, const operation *how, const layout *const *layouts) {
  const layout *d = layouts[D], *c = layouts[C];
  view a = view_of(how, layouts, A), b = view_of(how, layouts, B);
  bool is_wide = d->dtype == TN_FLOAT64;
  if (handle != &the_handle) return refuse("that is no handle of cuBLASLt");
  if (a.columns != b.rows || a.rows != d->rows || b.columns != d->columns || c->rows != d->rows ||
      c->columns != d->columns)
    return refuse("the sizes of the matrices do not fit");
  for (int i = 0; i < D; i++)
    if (layouts[i]->dtype != d->dtype || layouts[i]->batch != d->batch)
      return refuse("the matrices differ in type or in number");
  if (d->batch > 1 && !d->batch_stride) return refuse("the results overlap");
  if (how->compute != (is_wide ? TNI_CUBLAS_COMPUTE_64F : TNI_CUBLAS_COMPUTE_32F) ||
      how->scale != (is_wide ? TNI_CUDA_R_64F : TNI_CUDA_R_32F))
    return refuse("the compute type or the scale type does not go with the matrices");
  return need_context();
}

/* An algorithm is good only for the problem that it was found for. */
static uint64_t fingerprint(const operation *how, const layout *const *layouts) {
  uint64_t hash = how->epilogue;
  for (int i = 0; i < MATRICES; i++) {
    view seen = view_of(how, layouts, i);
    int64_t facts[] = {
        seen.rows,         seen.columns,      seen.row_stride,         seen.column_stride,
        layouts[i]->dtype, layouts[i]->batch, layouts[i]->batch_stride};
    for (size_t k = 0; k < sizeof facts / sizeof *facts; k++)
      hash = (hash ^ (uint64_t)facts[k]) * 0x100000001B3u;
  }
  return hash;
}

/* It needs all the alignment that it is promised. */
int cublasLtMatmulAlgoGetHeuristic(void *handle, void *how, void *a, void *b, void *c, void *d,
                                   void *wishes, int most, tni_cublaslt_heuristic *results,
                                   int *count) {
  const layout *const layouts[] = {a, b, c, d};
  const preference *wished = wishes;
  TRY(most < 1 || check(handle, how, layouts));
  if (wished->reductions & ~(uint32_t)TNI_CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE)
    return refuse("partial sums might be rounded to the type of the result");
  stand_in_product_heuristics++;
  *count = 0;
  if (setting("DECLINES", 0) == 1 || wished->workspace_bytes < WORKSPACE_BYTES)
    return TNI_CUBLAS_STATUS_NOT_SUPPORTED;
  results[(*count)++] = (tni_cublaslt_heuristic){
      .algorithm = {{wished->alignments[A], wished->alignments[B], wished->alignments[C],
                     wished->alignments[D], fingerprint(how, layouts)}},
      .workspace_bytes = WORKSPACE_BYTES};
  return 0;
}

typedef struct product {
  tn_dtype dtype;
  double alpha, beta;
  view views[MATRICES];
  char *elements[MATRICES], *bias;
} product;

static int64_t place(const product *job, int which, int64_t row, int64_t column) {
  return row * job->views[which].row_stride + column * job->views[which].column_stride;
}

static double element(const product *job, int which, int64_t row, int64_t column) {
  return load_element(job->elements[which], job->dtype, place(job, which, row, column));
}

static void multiply(const product *job) {
  for (int64_t row = 0; row < job->views[D].rows; row++)
    for (int64_t column = 0; column < job->views[D].columns; column++) {
      double sum = 0;
      for (int64_t k = 0; k < job->views[A].columns; k++)
        sum += element(job, A, row, k) * element(job, B, k, column);
      sum *= job->alpha;
      if (job->beta != 0) sum += job->beta * element(job, C, row, column);
      if (job->bias) sum += load_element(job->bias, job->dtype, row);
      store_element(job->elements[D], job->dtype, place(job, D, row, column), sum);
    }
}

int cublasLtMatmul(void *handle, void *described, const void *alpha, const void *a, void *a_layout,
                   const void *b, void *b_layout, const void *beta, const void *c, void *c_layout,
                   void *d, void *d_layout, const tni_cublaslt_algorithm *algorithm,
                   void *workspace, size_t workspace_bytes, void *stream) {
  const operation *how = described;
  const layout *const layouts[] = {a_layout, b_layout, c_layout, d_layout};
  const void *const pointers[] = {a, b, c, d};
  TRY(check(handle, how, layouts) || queue_on(stream) || use_workspace(workspace, workspace_bytes));
  if (setting("DECLINES", 0) == 2) return TNI_CUBLAS_STATUS_NOT_SUPPORTED;
  if (algorithm->opaque[MATRICES] != fingerprint(how, layouts))
    return refuse("the algorithm is for another problem");
  if (c == d && (layouts[C]->leading != layouts[D]->leading ||
                 layouts[C]->batch_stride != layouts[D]->batch_stride))
    return refuse("in place, C and D must be laid out alike");
  tn_dtype dtype = layouts[D]->dtype, scale = dtype == TN_FLOAT64 ? dtype : TN_FLOAT32;
  product job = {dtype, load_element(alpha, scale, 0), .beta = load_element(beta, scale, 0)};
  if (how->epilogue == TNI_CUBLASLT_EPILOGUE_BIAS)
    TRY(!(job.bias = device_elements(how->bias, dtype, layouts[D]->rows)));
  for (int64_t number = 0; number < layouts[D]->batch; number++) {
    for (int i = 0; i < MATRICES; i++) {
      const layout *own = layouts[i];
      if ((uintptr_t)pointers[i] % algorithm->opaque[i])
        return refuse("a matrix is less aligned than was promised");
      const char *first =
          (const char *)pointers[i] + number * own->batch_stride * tni_element_bytes(dtype);
      job.views[i] = view_of(how, layouts, i);
      job.elements[i] =
          device_elements(first, dtype, (own->columns - 1) * own->leading + own->rows);
      TRY(!job.elements[i]);
    }
    multiply(&job);
  }
  stand_in_products++;
  return 0;
}
