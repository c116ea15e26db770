/* Complex products that are too small for a library, or that none takes. Sums are in double. */
#include "cpu/kernels/gemm.h"

#include "cpu/threads.h"

typedef struct complex_sum {
  double real, imaginary;
} complex_sum;

static inline complex_sum load(const void *data, int64_t index, bool single) {
  if (single)
    return (complex_sum){((const float *)data)[2 * index], ((const float *)data)[2 * index + 1]};
  return (complex_sum){((const double *)data)[2 * index], ((const double *)data)[2 * index + 1]};
}

static inline complex_sum load_at(tni_matrix matrix, int64_t row, int64_t column, bool single) {
  return load(matrix.data, row * matrix.row_stride + column * matrix.column_stride, single);
}

static inline complex_sum multiply_add(complex_sum a, complex_sum b, complex_sum sum) {
  return (complex_sum){sum.real + (a.real * b.real - a.imaginary * b.imaginary),
                       sum.imaginary + (a.real * b.imaginary + a.imaginary * b.real)};
}

/* A factor of one is skipped, since its imaginary zero would turn an infinity into NaN. */
static complex_sum add_scaled(complex_sum factor, complex_sum term, complex_sum sum) {
  if (factor.real != 1 || factor.imaginary != 0) return multiply_add(factor, term, sum);
  return (complex_sum){sum.real + term.real, sum.imaginary + term.imaginary};
}

static void compute_elements(void *context, int64_t begin, int64_t end) {
  const tni_gemm *gemm = context;
  bool single = gemm->dtype == TN_COMPLEX64;
  for (int64_t item = begin; item < end; item++) {
    int64_t row = item / gemm->columns, column = item % gemm->columns;
    complex_sum sum = {0, 0};
    for (int64_t k = 0; k < gemm->depth; k++)
      sum = multiply_add(load_at(gemm->left, row, k, single),
                         load_at(gemm->right, k, column, single), sum);
    sum = add_scaled(load(&gemm->alpha, 0, single), sum, (complex_sum){0, 0});
    if (gemm->addend.data)
      sum =
          add_scaled(load(&gemm->beta, 0, single), load_at(gemm->addend, row, column, single), sum);
    int64_t index = row * gemm->result.row_stride + column;
    tni_store_scalar(gemm->result.data + index * tni_element_bytes(gemm->dtype), gemm->dtype,
                     tn_value_complex(sum.real, sum.imaginary));
  }
}

bool tni_complex_gemm(const tni_gemm *gemm) {
  tni_parallel_for(gemm->rows * gemm->columns, 16 * (gemm->depth + 4), compute_elements,
                   (void *)gemm);
  return true;
}
