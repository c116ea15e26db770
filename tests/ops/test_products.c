/* Matrix products on the paths that small samples miss: tiles, libraries, threads and batches. */
#include <complex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "cpu/kernels/gemm.h"
#include "generated/natives.h"
#include "support/fixture.h"

static void assert_refused(void **state, const tn_tensor *result, const char *message) {
  assert_non_null(tn_tensor_error(result));
  assert_string_equal(tn_error_message(tn_tensor_error(result)), message);
  tn_scope_clear_error(*state);
}

static void assert_same(tn_tensor *got, tn_tensor *expected) {
  if (tn_tensor_error(got)) fail_msg("%s", tn_error_message(tn_tensor_error(got)));
  assert_true(got->spec.dtype == expected->spec.dtype &&
              tni_same_sizes(&got->spec, &expected->spec));
  assert_true(tn_item(tn_all(tn_eq(got, expected))) == 1);
}

/* Small whole numbers, whose sums are exact in any order. */
static tn_tensor *whole_numbers(tn_ints sizes, tn_dtype dtype) {
  tn_tensor *real = tn_to(tn_randint(-3, 4, sizes), dtype);
  if (tni_category_of(dtype) != TNI_COMPLEX) return real;
  return tn_add(real, tn_mul(tn_to(tn_randint(-3, 4, sizes), dtype), tn_value_complex(0, 1)));
}

typedef enum layout { BY_ROWS, BY_COLUMNS, PADDED, SCATTERED, REPEATED, LAYOUT_COUNT } layout;

static tn_tensor *matrix(int64_t rows, int64_t columns, tn_dtype dtype, layout layout) {
  const int64_t strides[LAYOUT_COUNT][2] = {
      {columns, 1}, {1, rows}, {columns + 3, 1}, {-2 * columns, 2}, {0, 1}};
  tn_tensor *memory = whole_numbers(TN_INTS(2 * rows * (columns + 3)), dtype);
  int64_t offset = layout == SCATTERED ? 2 * columns * (rows - 1) : 0;
  return tn_tensor_borrow(tni_data(memory) + offset * tni_element_bytes(dtype), dtype,
                          TN_INTS(rows, columns), strides[layout], NULL, NULL);
}

static double complex *elements(tn_tensor *tensor) {
  return tn_tensor_data(tn_contiguous(tn_to(tensor, TN_COMPLEX128)));
}

/* The product of two matrices by its definition, in complex128. */
static tn_tensor *defined_product(tn_tensor *left, tn_tensor *right) {
  int64_t rows = tn_tensor_size(left, 0), depth = tn_tensor_size(left, 1);
  int64_t columns = tn_tensor_size(right, 1);
  tn_tensor *product = tn_zeros(TN_INTS(rows, columns), .dtype = TN_COMPLEX128);
  double complex *a = elements(left), *b = elements(right), *c = tn_tensor_data(product);
  for (int64_t i = 0; i < rows; i++)
    for (int64_t k = 0; k < depth; k++)
      for (int64_t j = 0; j < columns; j++)
        c[i * columns + j] += a[i * depth + k] * b[k * columns + j];
  return product;
}

/* Integers wrap, and floating numbers round once. */
static tn_tensor *stored_as(tn_tensor *exact, tn_dtype dtype) {
  if (tni_category_of(dtype) == TNI_COMPLEX) return tn_to(exact, dtype);
  return tn_to(tn_to(tn_real(exact), TN_INT64), dtype);
}

static void check_addmm(const int64_t *sizes, tn_dtype dtype, int variant) {
  tn_scope *scope = tn_scope_open();
  tn_tensor *left = matrix(sizes[0], sizes[2], dtype, variant % LAYOUT_COUNT);
  tn_tensor *right = matrix(sizes[2], sizes[1], dtype, variant / LAYOUT_COUNT % LAYOUT_COUNT);
  tn_tensor *addend = matrix(variant % 3 ? sizes[0] : 1, variant % 4 ? sizes[1] : 1, dtype,
                             variant / 2 % LAYOUT_COUNT);
  tn_tensor *product = defined_product(left, right);
  tn_tensor *sum = tn_add(tn_mul(product, 2), tn_mul(tn_to(addend, TN_COMPLEX128), 3));
  assert_same(tn_mm(left, right), stored_as(product, dtype));
  assert_same(tn_addmm(addend, left, right, .beta = 3, .alpha = 2), stored_as(sum, dtype));
  tn_scope_close(scope);
}

static void small_products_are_right_in_every_dtype_layout_and_instruction_set(void **state) {
  (void)state;
  static const int64_t sizes[][3] = {{1, 1, 77}, {3, 3, 3},  {1, 37, 41}, {37, 1, 41}, {2, 33, 35},
                                     {5, 34, 1}, {23, 9, 7}, {15, 47, 6}, {7, 5, 300}};
  tni_isa chosen = tni_active_isa;
  for (tni_isa isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported(isa)) continue;
    tni_active_isa = isa;
    for (tn_dtype dtype = TN_UINT8; dtype <= TN_COMPLEX128; dtype++)
      for (size_t i = 0; i < TNI_COUNT_OF(sizes); i++)
        for (int variant = 0; variant < LAYOUT_COUNT * LAYOUT_COUNT; variant++)
          check_addmm(sizes[i], dtype, variant);
  }
  tni_active_isa = chosen;
}

static void large_products_are_right_on_several_threads(void **state) {
  (void)state;
  static const int64_t sizes[][3] = {{250, 211, 47}, {19, 512, 290}, {500, 10, 270}, {1, 700, 600},
                                     {700, 1, 600},  {1, 1, 100003}, {1500, 1400, 1}};
  static const tn_dtype dtypes[] = {TN_INT32, TN_INT64, TN_FLOAT32, TN_FLOAT64, TN_COMPLEX64};
  static const int variants[] = {0, 1, 5, 6, 12, 18, 24};
  tn_set_num_threads(3);
  for (size_t d = 0; d < TNI_COUNT_OF(dtypes); d++)
    for (size_t i = 0; i < TNI_COUNT_OF(sizes); i++)
      for (size_t v = 0; v < (sizes[i][2] == 1 ? 1 : TNI_COUNT_OF(variants)); v++)
        check_addmm(sizes[i], dtypes[d], variants[v]);
}

/* The sizes reach each method's ragged edges, and its second stretch of the depth or the columns.
 */
static void each_method_is_right_at_its_edges(void **state) {
  (void)state;
  static const int64_t sizes[][3] = {{1, 4133, 11},  {3, 1103, 19}, {5, 269, 70},  {2, 259, 1100},
                                     {9, 43, 1},     {2, 9, 2051},  {4, 6, 67},    {14, 7, 2500},
                                     {101, 5, 333},  {8, 70, 131},  {31, 33, 270}, {41, 403, 21},
                                     {130, 1, 1100}, {2, 16400, 1}};
  static const tn_dtype dtypes[] = {TN_INT32, TN_FLOAT16, TN_BFLOAT16, TN_FLOAT32, TN_FLOAT64};
  static const int variants[] = {0, 1, 5, 7, 12, 15};
  tni_isa chosen = tni_active_isa;
  tn_set_num_threads(3);
  for (tni_active_isa = 0; tni_active_isa < TNI_ISA_COUNT; tni_active_isa++)
    for (size_t d = 0; d < TNI_COUNT_OF(dtypes) && tni_isa_supported(tni_active_isa); d++)
      for (size_t i = 0; i < TNI_COUNT_OF(sizes); i++)
        for (size_t v = 0; v < TNI_COUNT_OF(variants); v++)
          check_addmm(sizes[i], dtypes[d], variants[v]);
  tni_active_isa = chosen;
}

/* Some processors multiply these without widening them, if there are no factors. */
static void bfloat16_pairs_are_right_in_every_layout(void **state) {
  (void)state;
  static const int64_t sizes[][3] = {{17, 32, 33}, {170, 75, 258}, {37, 64, 515}};
  tn_set_num_threads(3);
  for (size_t i = 0; i < TNI_COUNT_OF(sizes); i++)
    for (int variant = 0; variant < LAYOUT_COUNT * LAYOUT_COUNT; variant++) {
      int64_t m = sizes[i][0], n = sizes[i][1], k = sizes[i][2];
      tn_tensor *left = matrix(m, k, TN_BFLOAT16, variant % LAYOUT_COUNT);
      tn_tensor *right = matrix(k, n, TN_BFLOAT16, variant / LAYOUT_COUNT);
      tn_tensor *addend = matrix(variant % 3 ? m : 1, n, TN_BFLOAT16, variant / 2 % LAYOUT_COUNT);
      tn_tensor *sum = tn_add(defined_product(left, right), addend);
      assert_same(tn_addmm(addend, left, right), stored_as(sum, TN_BFLOAT16));
    }
}

/* AVX2 and AVX-512 leave them no real product. */
static void the_libraries_are_right_too(void **state) {
  (void)state;
  static const int64_t sizes[] = {250, 211, 47};
  tni_isa chosen = tni_active_isa;
  tni_active_isa = TNI_BASELINE;
  for (tn_dtype dtype = TN_FLOAT32; dtype <= TN_FLOAT64; dtype++) {
    assert_true(tni_gemm_wants_library(&(tni_gemm){dtype, sizes[0], sizes[1], .depth = sizes[2]}));
    for (int variant = 0; variant < 13; variant++)
      check_addmm(sizes, dtype, variant);
  }
  tni_active_isa = chosen;
}

static void results_do_not_depend_on_the_number_of_threads(void **state) {
  (void)state;
  static const int64_t sizes[][3] = {{3, 1103, 190}, {20, 150, 700}, {301, 37, 1300}};
  for (size_t i = 0; i < 2 * TNI_COUNT_OF(sizes); i++) {
    int64_t m = sizes[i / 2][0], n = sizes[i / 2][1], k = sizes[i / 2][2];
    tn_tensor *left = tn_randn(TN_INTS(m, k));
    tn_tensor *right = i % 2 ? tn_t(tn_randn(TN_INTS(n, k))) : tn_randn(TN_INTS(k, n));
    if (tni_gemm_wants_library(&(tni_gemm){TN_FLOAT32, m, n, .depth = k})) continue;
    tn_set_num_threads(1);
    tn_tensor *alone = tn_mm(left, right);
    tn_set_num_threads(3);
    assert_same(tn_mm(left, right), alone);
  }
}

/* Checks `left @ right`, of two batch axes, against its matrices one by one. */
static void check_batch(tn_tensor *left, tn_tensor *right) {
  tn_tensor *product = tn_matmul(left, right);
  int64_t outer = tn_tensor_size(product, 0), inner = tn_tensor_size(product, 1);
  left = tn_expand(left, TN_INTS(outer, inner, tn_tensor_size(left, -2), tn_tensor_size(left, -1)));
  right =
      tn_expand(right, TN_INTS(outer, inner, tn_tensor_size(right, -2), tn_tensor_size(right, -1)));
  for (int64_t i = 0; i < outer; i++)
    for (int64_t j = 0; j < inner; j++)
      assert_same(tn_select(tn_select(product, 0, i), 0, j),
                  stored_as(defined_product(tn_select(tn_select(left, 0, i), 0, j),
                                            tn_select(tn_select(right, 0, i), 0, j)),
                            TN_FLOAT32));
}

static void batches_broadcast_fold_and_split(void **state) {
  (void)state;
  static const int64_t sizes[][3] = {{1, 20, 9}, {20, 1, 9}, {1, 1, 9}, {5, 20, 9}, {90, 150, 170}};
  tn_set_num_threads(2);
  for (size_t i = 0; i < TNI_COUNT_OF(sizes); i++) {
    int64_t m = sizes[i][0], n = sizes[i][1], k = sizes[i][2];
    tn_tensor *left = whole_numbers(TN_INTS(2, 3, m, k), TN_FLOAT32);
    tn_tensor *right = whole_numbers(TN_INTS(2, 3, k, n), TN_FLOAT32);
    tn_tensor *one_left = whole_numbers(TN_INTS(m, k), TN_FLOAT32);
    tn_tensor *one_right = whole_numbers(TN_INTS(k, n), TN_FLOAT32);
    check_batch(left, right);
    check_batch(left, one_right);
    check_batch(one_left, right);
    check_batch(tn_transpose(left, 0, 1), one_right);
    check_batch(tn_transpose(whole_numbers(TN_INTS(2, m, 3, k), TN_FLOAT32), 1, 2), one_right);
    check_batch(left, tn_narrow(right, 1, 0, 1));
    check_batch(tn_narrow(left, 1, 0, 1), tn_narrow(right, 0, 0, 1));
    check_batch(tn_narrow(left, 0, 0, 1), tn_narrow(right, 0, 0, 1));

    tn_tensor *biases[] = {whole_numbers(TN_INTS(n), TN_FLOAT32),
                           whole_numbers(TN_INTS(m, n), TN_FLOAT32),
                           whole_numbers(TN_INTS(3, 1, 1), TN_FLOAT32)};
    for (size_t b = 0; b < TNI_COUNT_OF(biases); b++)
      assert_same(tn_linear(left, tn_t(one_right), .bias = biases[b]),
                  tn_add(tn_matmul(left, one_right), biases[b]));
  }
}

static void integers_stay_exact(void **state) {
  (void)state;
  int64_t large = (INT64_C(1) << 53) + 1;
  tn_tensor *left = tn_full(TN_INTS(7, 3), large), *right = tn_full(TN_INTS(3, 9), 5);
  assert_same(tn_mm(left, right), tn_full(TN_INTS(7, 9), 15 * large));
}

static void long_sums_do_not_drift(void **state) {
  (void)state;
  tn_tensor *halves = tn_full(TN_INTS(768), 0.5, .dtype = TN_BFLOAT16);
  assert_true(tn_item(tn_dot(halves, tn_ones_like(halves))) == 384);
  tn_tensor *terms = tn_full(TN_INTS(2000000), 0.3);
  assert_true(fabs(tn_item(tn_dot(terms, tn_ones_like(terms))) / 600000.02 - 1) < 1e-6);
}

static void an_empty_sum_is_zero_and_has_a_gradient(void **state) {
  (void)state;
  tn_tensor *left = tn_ones(TN_INTS(2, 0), .requires_grad = true);
  tn_tensor *right = tn_ones(TN_INTS(0, 3), .requires_grad = true);
  tn_tensor *product = tn_matmul(left, right);
  assert_same(product, tn_zeros(TN_INTS(2, 3)));
  assert_int_equal(tn_backward(tn_sum(product)), TN_OK);
  assert_same(tn_tensor_grad(left), tn_zeros(TN_INTS(2, 0)));
  assert_same(tn_tensor_grad(right), tn_zeros(TN_INTS(0, 3)));
  tn_tensor *bias = whole_numbers(TN_INTS(40), TN_FLOAT32);
  assert_same(tn_linear(tn_ones(TN_INTS(9, 0)), tn_ones(TN_INTS(40, 0)), .bias = bias),
              tn_expand(bias, TN_INTS(9, 40)));
}

static void a_zero_factor_hides_nan_but_a_zero_element_does_not(void **state) {
  (void)state;
  for (int64_t n = 2; n <= 200; n *= 10) {
    tn_tensor *nans = tn_full(TN_INTS(n, n), NAN), *ones = tn_ones(TN_INTS(n, n));
    assert_same(tn_addmm(nans, ones, ones, .beta = 0), tn_mul(ones, n));
    assert_same(tn_addmm(ones, nans, ones, .alpha = 0), ones);
    assert_true(tn_item(tn_all(tn_isnan(tn_mm(nans, tn_zeros_like(ones))))) == 1);
    assert_true(tn_item(tn_all(tn_isnan(tn_mm(tn_zeros_like(ones), nans)))) == 1);
  }
}

/* The libraries are told that the old result counts for nothing, and must not read it. */
static void stale_memory_does_not_reach_a_result(void **state) {
  (void)state;
  tni_isa chosen = tni_active_isa;
  for (int variant = 0; variant < 4; variant++)
    for (tn_dtype dtype = TN_FLOAT32; dtype <= TN_COMPLEX128; dtype++) {
      int64_t rows = variant & 1 ? 100 : 1;
      tni_active_isa = variant & 2 ? chosen : TNI_BASELINE;
      tn_tensor *left = tn_ones(TN_INTS(rows, 300), .dtype = dtype);
      tn_tensor *right = tn_ones(TN_INTS(300, 200), .dtype = dtype);
      tn_tensor *result = tn_full(TN_INTS(rows, 200), NAN, .dtype = dtype);
      assert_null(tni_cpu_matmul(&result, left, right));
      assert_same(result, tn_full_like(result, 300));
    }
}

static void nothing_past_a_complex_vector_is_read(void **state) {
  (void)state;
  enum { DEPTH = 64, PAGES = 1 << 16 };
  char *memory = mmap(NULL, 2 * (size_t)PAGES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(memory, PAGES, PROT_READ | PROT_WRITE), 0);
  for (tn_dtype dtype = TN_COMPLEX64; dtype <= TN_COMPLEX128; dtype++)
    for (int64_t columns = 20; columns < 24; columns++) {
      char *start = memory + PAGES - DEPTH * tni_element_bytes(dtype);
      tn_tensor *row = tn_tensor_borrow(start, dtype, TN_INTS(1, DEPTH), NULL, NULL, NULL);
      tn_tensor *right = whole_numbers(TN_INTS(DEPTH, columns), dtype);
      tn_copy_(row, whole_numbers(TN_INTS(1, DEPTH), dtype));
      assert_same(tn_matmul(row, right), stored_as(defined_product(row, right), dtype));
    }
  assert_int_equal(munmap(memory, 2 * (size_t)PAGES), 0);
}

static void gradients_are_laid_out_like_their_arguments(void **state) {
  (void)state;
  for (int variant = 0; variant < 4; variant++) {
    tn_tensor *batch = whole_numbers(TN_INTS(3, 4, 5), TN_FLOAT32);
    tn_tensor *input = variant & 1 ? tn_select(batch, 0, 0) : batch;
    tn_tensor *weight = matrix(6, 5, TN_FLOAT32, variant & 2 ? BY_COLUMNS : BY_ROWS);
    tn_requires_grad_(weight, true);
    tn_tensor *outputs[] = {tn_linear(input, weight), tn_matmul(input, tn_t(weight)),
                            tn_matmul(weight, tn_mT(input))};
    tn_tensor *sums = tn_sum(tn_reshape(input, TN_INTS(-1, 5)), .dim = TN_INTS(0));
    for (size_t i = 0; i < TNI_COUNT_OF(outputs); i++) {
      tn_tensor *grad = tn_grad_of(tn_sum(outputs[i]), weight, false);
      assert_same(grad, tn_expand(sums, TN_INTS(6, 5)));
      assert_memory_equal(grad->strides, weight->strides, 2 * sizeof *grad->strides);
    }
  }
}

static void mismatches_are_named(void **state) {
  tn_tensor *input = tn_ones(TN_INTS(8, 64));
  assert_refused(state, tn_matmul(input, tn_ones(TN_INTS(32, 10))),
                 "matmul: cannot contract input f32[8,64] with other f32[32,10]: 64 != 32");
  assert_refused(state, tn_mv(input, tn_ones(TN_INTS(64), .dtype = TN_FLOAT64)),
                 "mv: cannot contract input f32[8,64] with vec f64[64]: f32 != f64");
  assert_refused(state, tn_addmm(tn_ones(TN_INTS(3)), input, tn_t(input)),
                 "addmm: cannot combine input f32[3] with the product f32[8,8]: 3 != 8");
}

static tni_name name_of(const char *text) {
  tni_name name;
  assert_null(tni_name_intern(text, &name));
  return name;
}

static void the_shape_rule_keeps_symbols_and_names(void **state) {
  (void)state;
  tni_name batch = name_of("batch"), width = name_of("width"), classes = name_of("classes");
  tn_tensor input = {.spec = {TN_FLOAT32, 3, {batch, 0, width}, {tni_size_symbol(batch), 5, 64}}};
  tn_tensor other = {.spec = {TN_FLOAT32, 2, {width, classes}, {64, 10}}};
  tni_spec result;
  assert_null(tni_shape_matmul(&result, &input, &other, "other"));
  assert_string_equal(tni_spec_phrase(&result).text, "f32[batch,5,classes=10]");

  other.spec.names[0] = name_of("height");
  tn_error *error = tni_shape_matmul(&result, &input, &other, "other");
  assert_non_null(error);
  assert_string_equal(tn_error_message(error),
                      "cannot contract input f32[batch,5,width=64] with other "
                      "f32[height=64,classes=10]: axis width is not axis height");
  tn_error_release(error);
}

static void libraries_are_not_given_sizes_past_32_bits(void **state) {
  (void)state;
  int64_t huge = INT64_C(1) << 31;
  tni_gemm fitting = {.dtype = TN_FLOAT64, .rows = 4, .columns = 4, .depth = 4};
  fitting.result = fitting.left = fitting.right = (tni_matrix){NULL, 4, 1};
  assert_true(tni_library_takes_gemm(&fitting));
  tni_gemm tall = fitting, spread = fitting;
  tall.rows = huge;
  spread.right.row_stride = huge;
  assert_false(tni_library_takes_gemm(&tall));
  assert_false(tni_library_takes_gemm(&spread));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(small_products_are_right_in_every_dtype_layout_and_instruction_set),
      SCOPED(large_products_are_right_on_several_threads),
      SCOPED(each_method_is_right_at_its_edges),
      SCOPED(bfloat16_pairs_are_right_in_every_layout),
      SCOPED(the_libraries_are_right_too),
      SCOPED(results_do_not_depend_on_the_number_of_threads),
      SCOPED(batches_broadcast_fold_and_split),
      SCOPED(integers_stay_exact),
      SCOPED(long_sums_do_not_drift),
      SCOPED(an_empty_sum_is_zero_and_has_a_gradient),
      SCOPED(a_zero_factor_hides_nan_but_a_zero_element_does_not),
      SCOPED(stale_memory_does_not_reach_a_result),
      SCOPED(nothing_past_a_complex_vector_is_read),
      SCOPED(gradients_are_laid_out_like_their_arguments),
      SCOPED(mismatches_are_named),
      SCOPED(the_shape_rule_keeps_symbols_and_names),
      SCOPED(libraries_are_not_given_sizes_past_32_bits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
