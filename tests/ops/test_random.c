/* The random operators: their bits, their distributions, and what they must not depend on. Every
 * draw is seeded, and a statistic may stray by five standard deviations. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cpu/kernels/philox.h"
#include "support/fixture.h"
#include "tensor/tensor.h"

enum { COUNT = 200000, BINS = 64 };
static const double TURN = 6.283185307179586;

static const double *doubles(tn_tensor *tensor) {
  if (tn_tensor_error(tensor)) fail_msg("%s", tn_error_message(tn_tensor_error(tensor)));
  return tn_tensor_data(tn_contiguous(tn_to(tensor, TN_FLOAT64)));
}

static bool same(tn_tensor *a, tn_tensor *b) {
  return tn_item(tn_all(tn_eq(a, b))) == 1;
}

/* Pearson's test that `bins` counts are equally likely. */
static void assert_even(const int *counts, int bins, double total) {
  double statistic = 0, expected = total / bins;
  for (int bin = 0; bin < bins; bin++)
    statistic += (counts[bin] - expected) * (counts[bin] - expected) / expected;
  if (statistic > bins - 1 + 5 * sqrt(2.0 * (bins - 1))) fail_msg("chi-squared is %g", statistic);
}

/* That the values are even over [0, 1), and so are pairs of neighbours over the square. */
static void assert_uniform(tn_tensor *tensor) {
  const double *values = doubles(tensor);
  int64_t count = tn_tensor_numel(tensor);
  int singles[BINS] = {0}, pairs[BINS] = {0};
  for (int64_t i = 0; i < count; i++) {
    assert_true(values[i] >= 0 && values[i] < 1);
    singles[(int)(values[i] * BINS)]++;
    if (i % 2) pairs[(int)(values[i - 1] * 8) * 8 + (int)(values[i] * 8)]++;
  }
  assert_even(singles, BINS, (double)count);
  assert_even(pairs, BINS, (double)count / 2);
}

static void assert_rate(tn_tensor *flags, double probability) {
  double count = (double)tn_tensor_numel(flags);
  double rate = tn_item(tn_mean(tn_to(flags, TN_FLOAT64)));
  if (!(fabs(rate - probability) <= 5 * sqrt(probability * (1 - probability) / count)))
    fail_msg("the rate is %g, not %g", rate, probability);
}

/* The vectors published with Random123. */
static void philox_gives_its_known_answers(void **state) {
  (void)state;
  static const struct {
    uint64_t key, counter, stream;
    uint32_t words[4];
  } answers[] = {
      {0, 0, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
      {UINT64_MAX, UINT64_MAX, UINT64_MAX, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
      {0x299f31d0a4093822,
       0x85a308d3243f6a88,
       0x0370734413198a2e,
       {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
  };
  for (tni_active_isa = 0; tni_active_isa < TNI_ISA_COUNT; tni_active_isa++)
    for (size_t i = 0; i < TNI_COUNT_OF(answers) && tni_isa_supported(tni_active_isa); i++)
      for (uint64_t place = 0; place < 32; place++) {
        uint32_t words[4 * 32];
        TNI_FOR_ISA(tni_random_loops)
            ->blocks(words, 32, answers[i].key, answers[i].counter - place, answers[i].stream);
        assert_memory_equal(words + 4 * place, answers[i].words, sizeof answers[i].words);
      }
}

static void rand_is_the_stream_of_its_seed(void **state) {
  (void)state;
  tn_generator *generator = tn_generator_new(0);
  const double *values = doubles(tn_rand(TN_INTS(5), .generator = generator));
  assert_true(values[0] == 0x6627e8p-24 && values[3] == 0x9b00dbp-24);
  uint64_t position;
  tn_generator_get_state(generator, NULL, &position);
  assert_int_equal(position, 2);
  tn_generator_get_state(NULL, NULL, &position);
  assert_int_equal(position, 0);
  tn_generator_free(generator);
}

/* Box and Muller's formula in double, on the words of the stream. */
static void randn_is_accurate(void **state) {
  (void)state;
  static uint32_t words[4096];
  TNI_FOR_ISA(tni_random_loops)->blocks(words, 1024, 1, 0, 0);
  for (tni_active_isa = 0; tni_active_isa < TNI_ISA_COUNT; tni_active_isa++) {
    if (!tni_isa_supported(tni_active_isa)) continue;
    tn_manual_seed(1);
    const double *values = doubles(tn_randn(TN_INTS(4096)));
    for (int i = 0; i < 4096; i += 2) {
      double fraction = (float)(words[i] >> 1) * 0x1p-31f + 0x1p-32f;
      double radius = sqrt(-2 * log(fraction));
      double angle = (((words[i + 1] >> 8) + 0.5) * 0x1p-24 - 0.5) * TURN / 4;
      int swapped = (int)(words[i + 1] >> 1 & 1);
      assert_true(fabs(values[i + swapped] - radius * cos(angle) * (words[i + 1] & 1 ? -1 : 1)) <
                  2e-6);
      assert_true(fabs(values[i + !swapped] - radius * sin(angle)) < 2e-6);
    }
  }
}

enum { KINDS = 4 };

static tn_tensor *draw_into(tn_tensor *target, int kind) {
  tn_manual_seed(7);
  switch (kind) {
  case 0: return tn_uniform_(target, .from = -2, .to = 3);
  case 1: return tn_normal_(target);
  case 2: return tn_bernoulli_(target, .p = 0.3);
  default: return tn_randint_like(target, -100, 100);
  }
}

static void threads_and_strides_change_nothing(void **state) {
  (void)state;
  for (tn_dtype dtype = TN_FLOAT16; dtype <= TN_COMPLEX128; dtype++)
    for (int kind = 0; kind < (dtype >= TN_COMPLEX64 ? 2 : KINDS); kind++) {
      tn_set_num_threads(1);
      tn_tensor *plain = draw_into(tn_empty(TN_INTS(131, 257), .dtype = dtype), kind);
      tn_set_num_threads(3);
      assert_true(same(draw_into(tn_empty_like(plain), kind), plain));
      assert_true(same(draw_into(tn_t(tn_empty(TN_INTS(257, 131), .dtype = dtype)), kind), plain));
      tn_tensor *wide = tn_zeros(TN_INTS(131, 260), .dtype = dtype);
      assert_true(same(draw_into(tn_narrow(wide, 1, 3, 257), kind), plain));
      assert_true(tn_item(tn_count_nonzero(tn_narrow(wide, 1, 0, 3))) == 0);
      assert_true(same(draw_into(tn_empty(TN_INTS(3), .dtype = dtype), kind),
                       tn_narrow(tn_select(plain, 0, 0), 0, 0, 3)));
    }
}

static void reals_have_their_distributions(void **state) {
  (void)state;
  for (tn_dtype dtype = TN_FLOAT32; dtype <= TN_COMPLEX128; dtype++) {
    tn_tensor *uniform = tn_uniform_(tn_empty(TN_INTS(COUNT), .dtype = dtype), .from = -1, .to = 3);
    tn_tensor *normal = tn_normal_(tn_empty_like(uniform), .mean = 5, .std = 2);
    double deviation = dtype >= TN_COMPLEX64 ? sqrt(2) : 2;
    if (dtype >= TN_COMPLEX64) {
      uniform = tn_view_as_real(uniform);
      normal = tn_view_as_real(normal);
    }
    assert_uniform(tn_div(tn_add(tn_to(uniform, TN_FLOAT64), 1), 4));
    normal = tn_div(tn_sub(tn_to(normal, TN_FLOAT64), 5), deviation);
    assert_uniform(tn_special_ndtr(normal));
    assert_rate(tn_gt(tn_abs(normal), 3.5), erfc(3.5 / sqrt(2)));
  }
}

static void uniform_numbers_never_round_up_to_their_limit(void **state) {
  (void)state;
  static const double ranges[][2] = {{0, 1}, {-1, 0}, {-3, -2}, {127, 128}};
  for (tn_dtype dtype = TN_FLOAT16; dtype <= TN_FLOAT32; dtype++)
    for (size_t i = 0; i < TNI_COUNT_OF(ranges); i++) {
      double from = ranges[i][0], to = ranges[i][1];
      tn_tensor *values =
          tn_uniform_(tn_empty(TN_INTS(COUNT), .dtype = dtype), .from = from, .to = to);
      assert_true(tn_item(tn_amin(values)) >= from && tn_item(tn_amax(values)) < to);
    }
}

/* Without rejection, a span of three quarters of 2^64 would favour one residue of three. */
static void integers_are_unbiased_over_huge_spans(void **state) {
  (void)state;
  int64_t high = INT64_C(1) << 62;
  const int64_t *values = tn_tensor_data(tn_randint(INT64_MIN, high, TN_INTS(COUNT)));
  int counts[9] = {0};
  for (int i = 0; i < COUNT; i++) {
    assert_true(values[i] < high);
    uint64_t offset = (uint64_t)values[i] - (uint64_t)INT64_MIN;
    counts[(offset >> 62) * 3 + offset % 3]++;
  }
  assert_even(counts, 9, COUNT);
  assert_rate(tn_lt(tn_randint(INT64_MIN, INT64_MAX, TN_INTS(COUNT)), 0), 0.5);
  assert_uniform(tn_div(tn_add(tn_randint(-32, 32, TN_INTS(COUNT), .dtype = TN_INT8), 32), 64));
}

static void integers_do_not_round_out_of_their_range(void **state) {
  tn_tensor *values = tn_randint(4097, 4111, TN_INTS(1000), .dtype = TN_FLOAT16);
  assert_true(tn_item(tn_amin(values)) == 4100 && tn_item(tn_amax(values)) == 4108);
  assert_non_null(tn_tensor_error(tn_randint(4097, 4100, TN_INTS(1), .dtype = TN_FLOAT16)));
  assert_non_null(tn_tensor_error(tn_randint(-1, 5, TN_INTS(1), .dtype = TN_UINT8)));
  assert_non_null(tn_tensor_error(tn_randperm(258, .dtype = TN_BFLOAT16)));
  tn_scope_clear_error(*state);
  assert_true(tn_item(tn_amax(tn_randperm(257, .dtype = TN_BFLOAT16))) == 256);
}

static void every_order_is_as_likely(void **state) {
  (void)state;
  int counts[24] = {0};
  for (int trial = 0; trial < 12000; trial++) {
    tn_tensor *order = tn_randperm(4);
    const int64_t *p = tn_tensor_data(order);
    counts[p[0] * 6 + (p[1] - (p[1] > p[0])) * 2 + (p[2] > p[3])]++;
    tn_drop(order);
  }
  assert_even(counts, 24, 12000);

  static bool seen[COUNT];
  tn_tensor *order = tn_randperm(COUNT, .dtype = TN_INT32);
  const int32_t *values = tn_tensor_data(order);
  for (int i = 0; i < COUNT; i++) {
    assert_true(values[i] >= 0 && values[i] < COUNT && !seen[values[i]]);
    seen[values[i]] = true;
  }
  assert_uniform(tn_div(tn_to(order, TN_FLOAT64), COUNT));
}

static void trials_succeed_at_their_rate(void **state) {
  static const double probabilities[] = {0, 0.001, 0.3, 1};
  tn_tensor *each = tn_tensor_copy_of(probabilities, TN_FLOAT64, TN_INTS(4));
  tn_tensor *table = tn_bernoulli_tensor_(tn_empty(TN_INTS(COUNT, 4), .dtype = TN_BOOL), each);
  for (int i = 0; i < 4; i++) {
    assert_rate(tn_bernoulli_(tn_empty(TN_INTS(COUNT)), .p = probabilities[i]), probabilities[i]);
    assert_rate(tn_select(table, 1, i), probabilities[i]);
  }

  tn_tensor *target = tn_full(TN_INTS(4), 7.0);
  tn_tensor *refused = tn_bernoulli_tensor_(target, tn_mul(each, 2));
  assert_non_null(strstr(tn_error_message(tn_tensor_error(refused)), "got 2 at element 3"));
  tn_scope_clear_error(*state);
  assert_true(tn_item(tn_amin(target)) == 7);
}

static void layers_use_one_draw_for_result_and_gradient(void **state) {
  (void)state;
  tn_tensor *input = tn_full(TN_INTS(COUNT), -1.0, .requires_grad = true);
  tn_tensor *dropped = tn_nn_dropout(input, .p = 0.75);
  assert_rate(tn_eq(dropped, 0), 0.75);
  assert_rate(tn_eq(dropped, -4), 0.25);
  assert_true(same(tn_grad_of(tn_sum(dropped), input, false), tn_neg(dropped)));

  tn_tensor *leaked = tn_rrelu(input, .lower = 0, .upper = 1, .training = true);
  assert_uniform(tn_neg(leaked));
  assert_true(same(tn_grad_of(tn_sum(leaked), input, false), tn_neg(leaked)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(philox_gives_its_known_answers),
      SCOPED(rand_is_the_stream_of_its_seed),
      SCOPED(randn_is_accurate),
      SCOPED(threads_and_strides_change_nothing),
      SCOPED(reals_have_their_distributions),
      SCOPED(uniform_numbers_never_round_up_to_their_limit),
      SCOPED(integers_are_unbiased_over_huge_spans),
      SCOPED(integers_do_not_round_out_of_their_range),
      SCOPED(every_order_is_as_likely),
      SCOPED(trials_succeed_at_their_rate),
      SCOPED(layers_use_one_draw_for_result_and_gradient),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
