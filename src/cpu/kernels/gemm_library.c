/* The adapter to the matrix libraries: oneDNN for float32 if the build has it, and else CBLAS. */
#include "cpu/kernels/gemm.h"

#include <cblas.h>
#include <string.h>
#ifdef TNI_HAVE_ONEDNN
#include <oneapi/dnnl/dnnl.h>
#endif

#include "cpu/threads.h"

/* A matrix as a row-major BLAS describes it. `leading` is zero if it cannot. */
typedef struct blas_matrix {
  const void *data;
  enum CBLAS_TRANSPOSE transpose;
  int leading;
} blas_matrix;

/* BLAS prints a complaint about a leading dimension that is less than a line, even where there is
 * only one line and the stride means nothing. */
static int leading_dimension(int64_t lines, int64_t line_stride, int64_t length, int64_t stride) {
  int64_t leading = lines == 1 ? length : line_stride;
  return (length == 1 || stride == 1) && leading >= length && leading <= INT32_MAX ? (int)leading
                                                                                   : 0;
}

static blas_matrix describe(tni_matrix matrix, int64_t rows, int64_t columns) {
  int leading = leading_dimension(rows, matrix.row_stride, columns, matrix.column_stride);
  if (leading) return (blas_matrix){matrix.data, CblasNoTrans, leading};
  leading = leading_dimension(columns, matrix.column_stride, rows, matrix.row_stride);
  return (blas_matrix){matrix.data, CblasTrans, leading};
}

bool tni_library_takes_gemm(const tni_gemm *gemm) {
  return tni_is_inexact(gemm->dtype) && !gemm->right_form && gemm->depth > 0 &&
         (gemm->rows | gemm->columns | gemm->depth) <= INT32_MAX &&
         leading_dimension(gemm->rows, gemm->result.row_stride, gemm->columns, 1) &&
         describe(gemm->left, gemm->rows, gemm->depth).leading &&
         describe(gemm->right, gemm->depth, gemm->columns).leading;
}

static void copy_addend_rows(void *context, int64_t begin, int64_t end) {
  const tni_gemm *gemm = context;
  int64_t bytes = tni_element_bytes(gemm->dtype);
  for (int64_t row = begin; row < end; row++)
    memcpy(gemm->result.data + row * gemm->result.row_stride * bytes,
           gemm->addend.data + row * gemm->addend.row_stride * bytes,
           (size_t)(gemm->columns * bytes));
}

typedef union blas_scalar {
  tni_element element;
  float f32;
  double f64;
} blas_scalar;

/* The arguments of a call, under BLAS's names. */
typedef struct blas_call {
  int m, n, k;
  blas_matrix a, b;
  void *c;
  int c_leading;
  blas_scalar alpha, beta;
} blas_call;

static blas_call describe_call(const tni_gemm *gemm) {
  return (blas_call){(int)gemm->rows,
                     (int)gemm->columns,
                     (int)gemm->depth,
                     describe(gemm->left, gemm->rows, gemm->depth),
                     describe(gemm->right, gemm->depth, gemm->columns),
                     gemm->result.data,
                     leading_dimension(gemm->rows, gemm->result.row_stride, gemm->columns, 1),
                     {gemm->alpha},
                     {gemm->addend.data ? gemm->beta : (tni_element){{0}}}};
}

static void call_gemm(tn_dtype dtype, blas_call x) {
  if (dtype == TN_FLOAT32)
    cblas_sgemm(CblasRowMajor, x.a.transpose, x.b.transpose, x.m, x.n, x.k, x.alpha.f32, x.a.data,
                x.a.leading, x.b.data, x.b.leading, x.beta.f32, x.c, x.c_leading);
  else if (dtype == TN_FLOAT64)
    cblas_dgemm(CblasRowMajor, x.a.transpose, x.b.transpose, x.m, x.n, x.k, x.alpha.f64, x.a.data,
                x.a.leading, x.b.data, x.b.leading, x.beta.f64, x.c, x.c_leading);
  else
    (dtype == TN_COMPLEX64 ? cblas_cgemm : cblas_zgemm)(
        CblasRowMajor, x.a.transpose, x.b.transpose, x.m, x.n, x.k, &x.alpha, x.a.data, x.a.leading,
        x.b.data, x.b.leading, &x.beta, x.c, x.c_leading);
}

/* For one complex row, which gemm would spend most of its time packing the right matrix for. */
static void call_gemv(tn_dtype dtype, blas_call x) {
  bool by_rows = x.b.transpose == CblasNoTrans;
  enum CBLAS_ORDER order = by_rows ? CblasColMajor : CblasRowMajor;
  int step = x.a.transpose == CblasNoTrans ? 1 : x.a.leading;
  (dtype == TN_COMPLEX64 ? cblas_cgemv : cblas_zgemv)(order, CblasNoTrans, x.n, x.k, &x.alpha,
                                                      x.b.data, x.b.leading, x.a.data, step,
                                                      &x.beta, x.c, 1);
}

/* OpenBLAS 0.3.21's complex gemv may read the element that would follow its vector, which need not
 * be there. So the vector's last element is left to gemm. */
static void call_complex_gemv(tn_dtype dtype, blas_call x) {
  int64_t bytes = tni_element_bytes(dtype);
  blas_call last = x;
  last.k = 1;
  x.k--;
  last.a.data =
      (const char *)x.a.data + bytes * x.k * (x.a.transpose == CblasTrans ? x.a.leading : 1);
  last.b.data = (const char *)x.b.data + bytes * x.k * x.b.leading;
  call_gemm(dtype, last);
  tni_store_scalar(&x.beta, dtype, tn_value_int(1));
  call_gemv(dtype, x);
}

static bool call_library(tn_dtype dtype, blas_call x) {
#ifdef TNI_HAVE_ONEDNN
  if (dtype == TN_FLOAT32)
    return dnnl_sgemm(x.a.transpose == CblasTrans ? 'T' : 'N',
                      x.b.transpose == CblasTrans ? 'T' : 'N', x.m, x.n, x.k, x.alpha.f32, x.a.data,
                      x.a.leading, x.b.data, x.b.leading, x.beta.f32, x.c,
                      x.c_leading) == dnnl_success;
#endif
  if (x.m > 1 || tni_category_of(dtype) != TNI_COMPLEX)
    call_gemm(dtype, x);
  else
    (x.b.transpose == CblasNoTrans ? call_complex_gemv : call_gemv)(dtype, x);
  return true;
}

bool tni_library_gemm(const tni_gemm *gemm) {
  /* The libraries add to what the result holds. */
  if (gemm->addend.data && gemm->addend.data != gemm->result.data)
    tni_parallel_for(gemm->rows, gemm->columns, copy_addend_rows, (void *)gemm);
  tni_library_call call = tni_enter_library(tni_gemm_work(gemm));
  bool done = call_library(gemm->dtype, describe_call(gemm));
  tni_leave_library(call);
  return done;
}
