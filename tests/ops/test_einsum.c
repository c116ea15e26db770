/* einsum and multi_dot: the order of their products, their copies, limits and messages. */
#include <stdio.h>

#include "dispatch/bodies/contraction_order.h"
#include "support/checks.h"

/* A tensor with two such axes cannot even be described. */
#define HUGE_SIZE (1LL << 40)

static tn_tensor *meta(int64_t rows, int64_t columns) {
  return tn_empty(TN_INTS(rows, columns), .device = "meta");
}

static void assert_sizes(const tn_tensor *tensor, tn_ints expected) {
  assert_string_equal(tn_error_message(tn_tensor_error(tensor)), "");
  assert_int_equal(tn_tensor_sizes(tensor).count, expected.count);
  assert_memory_equal(tn_tensor_sizes(tensor).data, expected.data,
                      (size_t)expected.count * sizeof(int64_t));
}

/* "ab,bc,cd" and so on, for up to 25 matrices. */
static const char *chain_equation(int count) {
  static char text[80];
  for (int i = 0; i < count; i++)
    snprintf(text + 3L * i, 4, "%c%c%s", 'a' + i, 'b' + i, i + 1 < count ? "," : "");
  return text;
}

static void chains_avoid_huge_intermediates(void **state) {
  tn_tensor *matrices[25];
  for (int i = 0; i < 25; i++)
    matrices[i] = i % 2 ? meta(2, HUGE_SIZE) : meta(HUGE_SIZE, 2);
  assert_non_null(tn_tensor_error(tn_matmul(matrices[0], matrices[1])));
  tn_scope_clear_error(*state);
  for (int count = 3; count <= 25; count += 2) {
    tn_tensors chain = {matrices, count};
    assert_sizes(tn_einsum(chain_equation(count), chain), TN_INTS(HUGE_SIZE, 2));
    assert_sizes(tn_linalg_multi_dot(chain), TN_INTS(HUGE_SIZE, 2));
  }
}

/* The fewest multiplications, by trying every pair at every step. */
static double cheapest(const tni_labels *factors, int count, tni_labels result,
                       const tni_size *sizes) {
  double best = count == 1 ? 0 : INFINITY;
  for (int i = 0; i < count; i++) {
    for (int j = i + 1; j < count; j++) {
      tni_labels next[8];
      tni_labels needed = result;
      int left = 0;
      for (int k = 0; k < count; k++)
        if (k != i && k != j) needed |= next[left++] = factors[k];
      next[left] = (factors[i] | factors[j]) & needed;
      best = fmin(best, tni_volume(sizes, factors[i] | factors[j]) +
                            cheapest(next, count - 1, result, sizes));
    }
  }
  return best;
}

static void few_factors_take_the_cheapest_order(void **state) {
  (void)state;
  enum { LABELS = 9, TRIALS = 100 };
  const int64_t *draws = tn_tensor_data(tn_randint(0, 1 << 20, TN_INTS(TRIALS, 3, LABELS)));
  for (int trial = 0; trial < TRIALS; trial++) {
    int count = 2 + trial % 5;
    tni_labels factors[8] = {0};
    tni_labels result = 0;
    tni_size sizes[LABELS];
    for (int label = 0; label < LABELS; label++, draws += 3) {
      sizes[label] = 2 + draws[0] % 30;
      factors[draws[1] % count] |= tni_label_bit(label);
      factors[draws[2] % count] |= tni_label_bit(label);
      if (draws[1] % count == draws[2] % count || label == 0) result |= tni_label_bit(label);
    }
    double least = cheapest(factors, count, result, sizes);
    tni_contraction steps[8];
    tni_order_contractions(factors, count, result, sizes, steps);
    double cost = 0;
    for (const tni_contraction *step = steps; step < steps + count - 1; step++) {
      cost += tni_volume(sizes, factors[step->first] | factors[step->second]);
      factors[step->first] = step->kept;
    }
    assert_true(cost == least);
    assert_int_equal(factors[0], result);
  }
}

/* A recorded product keeps its factors, so any copy of one is still there to be counted. */
static void assert_no_copy(const char *equation, tn_ints first_sizes, tn_ints second_sizes) {
  tn_tensor *first = tn_ones(first_sizes, .requires_grad = true);
  tn_tensor *second = tn_ones(second_sizes, .requires_grad = true);
  int64_t before = tn_live_bytes();
  tn_tensor *product = tn_einsum(equation, TN_TENSORS(first, second));
  int64_t with_product = tn_live_bytes();
  tn_empty(tn_tensor_sizes(product));
  if (with_product - before != tn_live_bytes() - with_product) fail_msg("%s copies", equation);
}

static void common_products_copy_nothing(void **state) {
  (void)state;
  assert_no_copy("bqhd,bkhd->bhqk", TN_INTS(2, 5, 3, 4), TN_INTS(2, 6, 3, 4));
  assert_no_copy("bchw,oc->bohw", TN_INTS(2, 3, 8, 8), TN_INTS(5, 3));
  assert_no_copy("bchw,oc->bhwo", TN_INTS(2, 3, 8, 8), TN_INTS(5, 3));
  assert_no_copy("ijk,jkl->li", TN_INTS(2, 3, 4), TN_INTS(3, 4, 5));
  assert_no_copy("ijk,kji->j", TN_INTS(2, 3, 4), TN_INTS(4, 3, 2));
}

static void white_space_counts_for_nothing(void **state) {
  (void)state;
  tn_tensor *x = tn_view(DOUBLES(1, 2, 3, 4), TN_INTS(2, 2));
  assert_values(tn_einsum(" . . .\ti , i J - > J ...\r\n", TN_TENSORS(x, x)), 7, 15, 10, 22);
}

static void mistakes_in_an_equation_are_named(void **state) {
  static const struct {
    const char *equation;
    tn_status status;
    const char *words;
  } mistakes[] = {
      {"ij", TN_ERROR_VALUE, "einsum: equation has subscripts for 1 operands, got 2"},
      {"ij,j1", TN_ERROR_VALUE, "a letter, \"...\", \",\" or \"->\" at position 4, got '1'"},
      {"ij,j\xc3\xa9", TN_ERROR_VALUE, "at position 4, got the byte 0xc3"},
      {"i..,jk", TN_ERROR_VALUE, "all three dots of an ellipsis at position 1"},
      {"...i...,jk", TN_ERROR_VALUE, "no second ellipsis for one tensor at position 4"},
      {"ij,jk-k", TN_ERROR_VALUE, "\"->\" or its end at position 5, got '-'"},
      {"ij,jk->i,k", TN_ERROR_VALUE, "or its end at position 8, got ','"},
      {"ij,jk->iK", TN_ERROR_VALUE, "subscript K, which no operand has"},
      {"ij,jk->ii", TN_ERROR_VALUE, "subscript i twice"},
      {"ij,j", TN_ERROR_SHAPE, "1 subscripts for the 2 axes of operand 1, f32[3,4]"},
      {"abcdefghijklmnopq,j", TN_ERROR_SHAPE, "more than 16 subscripts"},
      {"ii,jk", TN_ERROR_SHAPE, "i of operand 0, f32[2,3], is repeated with two sizes: 2 != 3"},
      {"ij,kj", TN_ERROR_SHAPE, "j of operand 1, f32[3,4], does not fit earlier ones: 3 != 4"},
      {"...,...", TN_ERROR_SHAPE, "subscript ... of operand 1"},
  };
  for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
    tn_einsum(mistakes[i].equation, TN_TENSORS(tn_ones(TN_INTS(2, 3)), tn_ones(TN_INTS(3, 4))));
    assert_failed(state, mistakes[i].status, mistakes[i].words);
  }
}

static void limits_are_reached_and_then_refused(void **state) {
  tn_tensor *operands[TNI_MAX_FACTORS + 1];
  char equation[2 * TNI_MAX_FACTORS + 2];
  for (size_t i = 0; i <= TNI_MAX_FACTORS; i++) {
    operands[i] = i ? operands[0] : DOUBLES(1, 2);
    equation[2 * i] = 'i';
    equation[2 * i + 1] = i + 1 < TNI_MAX_FACTORS ? ',' : '\0';
  }
  assert_values(tn_einsum(equation, ((tn_tensors){operands, TNI_MAX_FACTORS})), 0x1p256);
  tn_einsum(equation, ((tn_tensors){operands, TNI_MAX_FACTORS + 1}));
  assert_failed(state, TN_ERROR_VALUE, "from 1 to 256 operands, got 257");

  tn_tensor *x = tn_ones(TN_INTS(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2));
  assert_values(tn_einsum("abcdefghijklm,nopqrstuvwxyz,ABCDEFGHIJKLM,NOPQRSTUVWXYZ,...a->",
                          TN_TENSORS(x, x, x, x, x)),
                32);
  tn_einsum("abcdefghijklm,nopqrstuvwxyz,ABCDEFGHIJKLM,NOPQRSTUVWXYZ,...->",
            TN_TENSORS(x, x, x, x, x));
  assert_failed(state, TN_ERROR_VALUE, "more than 64 letters and axes of an ellipsis");
  tn_einsum("abcdefghijklm,nopqrstuvwxyz", TN_TENSORS(x, x));
  assert_failed(state, TN_ERROR_SHAPE, "16");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(chains_avoid_huge_intermediates),   SCOPED(few_factors_take_the_cheapest_order),
      SCOPED(common_products_copy_nothing),      SCOPED(white_space_counts_for_nothing),
      SCOPED(mistakes_in_an_equation_are_named), SCOPED(limits_are_reached_and_then_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
