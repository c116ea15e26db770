/* Attention, against its definition in float64 operators. */
#include <float.h>

#include "line_samples.h"

#define attend tn_scaled_dot_product_attention

typedef struct sample {
  int64_t heads, key_heads, queries, keys, width, value_width;
  bool causal;
  int64_t mask_rows; /* 0 for no mask */
} sample;

/* Lone queries, and heads that go together; partial panels and blocks; sums in several parts. */
static const sample samples[] = {
    {3, 3, 1, 200, 37, 70, false, 1},   {12, 2, 1, 130, 16, 5, false, 1},
    {2, 2, 66, 100, 7, 33, true, 0},    {1, 1, 270, 197, 8, 8, true, 270},
    {4, 2, 35, 103, 19, 16, false, 35}, {9, 9, 20, 20, 32, 3, false, 0},
    {2, 1, 130, 97, 5, 4, false, 1}};

enum { OPERANDS = 4, OUTCOMES = OPERANDS + 1 };

static tn_tensor *fused(const sample *sample, tn_tensor *const *operands) {
  return attend(operands[0], operands[1], operands[2], .attn_mask = operands[3],
                .is_causal = sample->causal, .enable_gqa = true);
}

static tn_tensor *plain(const sample *sample, tn_tensor *const *operands) {
  tn_tensor *query = tn_unflatten(operands[0], 0, TN_INTS(sample->key_heads, -1));
  tn_tensor *scores = tn_matmul(query, tn_transpose(tn_unsqueeze(operands[1], 1), -1, -2));
  scores = tn_div(scores, sqrt((double)sample->width));
  if (operands[3]) scores = tn_add(scores, operands[3]);
  if (sample->causal) {
    tn_tensor *future = tn_full(TN_INTS(sample->queries, sample->keys), -INFINITY);
    scores = tn_add(scores, tn_triu(future, .diagonal = 1));
  }
  tn_tensor *output = tn_matmul(tn_softmax(scores, -1), tn_unsqueeze(operands[2], 1));
  return tn_flatten(output, .end_dim = 1);
}

typedef tn_tensor *method(const sample *sample, tn_tensor *const *operands);

/* `given` is the operands, then the upstream gradient. `found` gets their gradients, then the
 * output. */
static void run(method *method, const sample *sample, tn_dtype dtype, tn_tensor *const *given,
                tn_tensor **found) {
  tn_tensor *leaves[OPERANDS];
  for (int i = 0; i < OPERANDS; i++)
    leaves[i] = given[i] ? tracked(tn_detach(tn_to(given[i], dtype))) : NULL;
  found[OPERANDS] = sound(method(sample, leaves));
  assert_null(tn_backward(tn_sum(tn_mul(found[OPERANDS], tn_to(given[OPERANDS], dtype)))));
  for (int i = 0; i < OPERANDS; i++)
    found[i] = leaves[i] ? tn_tensor_grad(leaves[i]) : NULL;
}

static tn_tensor *operand(tn_dtype dtype, int64_t heads, int64_t rows, int64_t width) {
  tn_tensor *values = random_tensor(dtype, TN_INTS(heads, rows, width), -2, 2, 1009);
  return random_below(2) ? relaid(values) : values;
}

static void every_path_is_accurate_and_the_same_on_any_number_of_threads(void **state) {
  (void)state;
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_FLOAT16};
  for (int trial = 0; trial < COUNT_OF(samples) * COUNT_OF(dtypes); trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa(trial);
    const sample *of = &samples[trial % COUNT_OF(samples)];
    tn_dtype dtype = dtypes[trial / COUNT_OF(samples)];
    tn_tensor *given[] = {operand(dtype, of->heads, of->queries, of->width),
                          operand(dtype, of->key_heads, of->keys, of->width),
                          operand(dtype, of->key_heads, of->keys, of->value_width),
                          of->mask_rows ? operand(dtype, 1, of->mask_rows, of->keys) : NULL,
                          operand(dtype, of->heads, of->queries, of->value_width)};
    tn_tensor *expected[OUTCOMES], *alone[OUTCOMES], *shared[OUTCOMES];
    run(plain, of, TN_FLOAT64, given, expected);
    tn_set_num_threads(1);
    run(fused, of, dtype, given, alone);
    tn_set_num_threads(2 + trial % 4);
    run(fused, of, dtype, given, shared);
    double allowed = dtype == TN_FLOAT64 ? 1e-13 : dtype == TN_FLOAT32 ? 32 * FLT_EPSILON : 0x1p-10;
    for (int i = 0; i < OUTCOMES; i++) {
      if (!expected[i]) continue;
      assert_near(alone[i], expected[i], allowed);
      assert_identical(shared[i], alone[i]);
    }
    tn_scope_close(scope);
  }
}

static void assert_zeros(tn_tensor *tensor) {
  assert_elements(tn_sum(tn_abs(tensor)), TN_FLOATS(0), 0);
}

/* The last query is blind. The others must fare as they would without it. */
static void assert_blind_query(int64_t queries, int64_t keys, bool additive, bool recorded) {
  tn_tensor *query = tracked(operand(TN_FLOAT32, 1, queries, 5));
  tn_tensor *key = tracked(operand(TN_FLOAT32, 1, keys, 5));
  tn_tensor *mask = tn_ones(TN_INTS(queries, keys), .dtype = additive ? TN_FLOAT32 : TN_BOOL);
  tn_fill_(tn_select(mask, 0, -1), additive ? -INFINITY : 0);
  tn_tensor *output = attend(query, key, key, .attn_mask = mask);
  assert_zeros(tn_select(output, 1, -1));
  assert_zeros(tn_select(tn_grad_of(tn_sum(output), query, recorded), 1, -1));
  tn_tensor *all = attend(query, key, key, .attn_mask = mask);
  tn_tensor *others = attend(tn_narrow(query, 1, 0, queries - 1), key, key);
  assert_near(tn_grad_of(tn_sum(all), key, recorded), tn_grad_of(tn_sum(others), key, false), 1e-5);
}

static void a_query_that_may_see_no_key_gives_zeros_and_a_zero_gradient(void **state) {
  (void)state;
  for (int trial = 0; trial < 16; trial++)
    assert_blind_query(trial & 1 ? 2 : 40, trial & 2 ? 3 : 150, trial & 4, trial & 8);
  tn_tensor *query = tracked(tn_ones(TN_INTS(3, 2))), *none = tn_ones(TN_INTS(0, 2));
  tn_tensor *output = attend(query, none, none);
  assert_elements(output, TN_FLOATS(0, 0, 0, 0, 0, 0), 0);
  assert_zeros(tn_grad_of(tn_sum(output), query, false));
}

/* Some models hide a score with the most negative number, which makes all those of a row equal. */
static void a_row_masked_with_the_lowest_number_takes_the_mean(void **state) {
  (void)state;
  tn_tensor *value = tracked(operand(TN_FLOAT32, 1, 128, 3));
  tn_tensor *output = attend(operand(TN_FLOAT32, 1, 32, 4), operand(TN_FLOAT32, 1, 128, 4), value,
                             .attn_mask = tn_full(TN_INTS(1), -FLT_MAX));
  assert_near(tn_select(output, 1, 9), tn_mean(value, .dim = TN_INTS(1)), 1e-5);
  assert_near(tn_grad_of(tn_sum(output), value, false), tn_full_like(value, 0.25), 1e-6);
}

static void large_scores_do_not_overflow_and_nan_stays_in_its_query(void **state) {
  (void)state;
  tn_tensor *key = tn_unsqueeze(tn_to(tn_arange(0, 200), TN_FLOAT32), 1);
  for (int64_t queries = 2; queries < 100; queries *= 6) {
    tn_tensor *query = tn_full(TN_INTS(queries, 1), 1e30);
    tn_fill_(tn_select(query, 0, 1), NAN);
    const double *output = elements_of(attend(query, key, key));
    for (int64_t row = 0; row < queries; row++)
      assert_within(output[row], row == 1 ? NAN : 199, 0);
  }
}

static void dropout_repeats_for_a_seed_on_any_processor(void **state) {
  (void)state;
  tn_tensor *zeros = tn_zeros(TN_INTS(3, 150, 1)), *first = NULL;
  for (int trial = 0; trial < 2 * TNI_ISA_COUNT; trial++) {
    choose_isa(trial);
    tn_set_num_threads(1 + trial % 4);
    tn_manual_seed(7);
    tn_dtype dtype = trial % 2 ? TN_FLOAT64 : TN_FLOAT32;
    tn_tensor *query = tn_to(zeros, dtype);
    tn_tensor *kept =
        tn_ne(attend(query, query, tn_eye(150, .dtype = dtype), .dropout_p = 0.25), 0);
    if (first) assert_identical(kept, first);
    first = kept;
  }
  assert_elements(tn_mean(tn_to(first, TN_FLOAT64)), TN_FLOATS(0.75), 0.01);
  assert_zeros(attend(zeros, zeros, tn_ones_like(zeros), .dropout_p = 1));
}

static void heads_from_a_transpose_keep_their_layout(void **state) {
  (void)state;
  tn_tensor *heads = tracked(tn_detach(tn_transpose(tn_ones(TN_INTS(2, 7, 3, 4)), 1, 2)));
  tn_tensor *output = attend(heads, heads, heads);
  assert_true(tn_transpose(output, 1, 2)->contiguous);
  assert_true(tn_transpose(tn_grad_of(tn_sum(output), heads, false), 1, 2)->contiguous);
}

/* The most that `method` holds at once, going forward and backward. The allocator keeps what is
 * freed, so that is no more than what it has afterwards. */
static int64_t peak_bytes(method *method, const sample *sample, tn_tensor *const *given) {
  tn_empty_cache();
  tn_scope *scope = tn_scope_open();
  tn_tensor *found[OUTCOMES];
  run(method, sample, TN_FLOAT32, given, found);
  tn_scope_close(scope);
  return tn_cached_bytes();
}

static tn_tensor *fused_with_dropout(const sample *sample, tn_tensor *const *operands) {
  return attend(operands[0], operands[1], operands[2], .attn_mask = operands[3],
                .is_causal = sample->causal, .dropout_p = 0.5);
}

static void the_scores_are_never_stored(void **state) {
  (void)state;
#ifdef __SANITIZE_ADDRESS__
  skip(); /* The allocator then keeps nothing, so there is nothing to measure. */
#endif
  enum { TOKENS = 4096, FEW = TOKENS / 4 };
  tn_set_num_threads(1);
  int64_t peaks[2];
  for (int i = 0; i < 2; i++) {
    int64_t tokens = i ? TOKENS : FEW;
    sample sample = {1, 1, tokens, tokens, 2, 2, true, 1};
    tn_tensor *x = operand(TN_FLOAT32, 1, tokens, 2);
    tn_tensor *given[] = {x, x, x, operand(TN_FLOAT32, 1, 1, tokens), x};
    peaks[i] = peak_bytes(fused_with_dropout, &sample, given);
    if (!i) assert_true(peak_bytes(plain, &sample, given) >= FEW * FEW * (int64_t)sizeof(float));
  }
  assert_in_range(peaks[1], peaks[0], 5 * peaks[0]);
  assert_in_range(peaks[1], 1, TOKENS * TOKENS - 1); /* less than even a byte for each score */
}

static void arguments_that_do_not_fit_are_named(void **state) {
  tn_tensor *query = tn_zeros(TN_INTS(6, 3, 4)), *key = tn_zeros(TN_INTS(6, 5, 4));
  tn_tensor *four = tn_zeros(TN_INTS(4, 5, 4));
  assert_refused(state, attend(query, tn_zeros(TN_INTS(5, 2)), key), TN_ERROR_SHAPE,
                 "cannot contract query f32[6,3,4] with key f32[5,2]: 4 != 2");
  assert_refused(state, attend(query, key, query), TN_ERROR_SHAPE, "value f32[6,3,4]: 5 != 3");
  assert_refused(state, attend(query, four, four), TN_ERROR_SHAPE, "leading axes");
  assert_refused(state, attend(query, four, four, .enable_gqa = true), TN_ERROR_SHAPE,
                 "the heads of key f32[4,5,4] must divide");
  assert_refused(state, attend(query, key, tn_to(key, TN_FLOAT16)), TN_ERROR_DTYPE, "value must");
  assert_refused(state, attend(query, key, key, .attn_mask = tn_zeros(TN_INTS(2, 1, 3, 5))),
                 TN_ERROR_SHAPE, "the mask is the larger");
  assert_refused(state, attend(query, key, key, .attn_mask = tn_arange(0, 5)), TN_ERROR_DTYPE,
                 "attn_mask must be bool");
  assert_refused(state, attend(query, key, key, .dropout_p = 1.5), TN_ERROR_VALUE, "dropout_p");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(every_path_is_accurate_and_the_same_on_any_number_of_threads),
      SCOPED_TEST(a_query_that_may_see_no_key_gives_zeros_and_a_zero_gradient),
      SCOPED_TEST(a_row_masked_with_the_lowest_number_takes_the_mean),
      SCOPED_TEST(large_scores_do_not_overflow_and_nan_stays_in_its_query),
      SCOPED_TEST(dropout_repeats_for_a_seed_on_any_processor),
      SCOPED_TEST(heads_from_a_transpose_keep_their_layout),
      SCOPED_TEST(the_scores_are_never_stored),
      SCOPED_TEST(arguments_that_do_not_fit_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
