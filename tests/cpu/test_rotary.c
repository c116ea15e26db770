/* Rotary embeddings, against their formula in plain operators. */
#include "line_samples.h"

/* The tables are [tokens, pairs]. */
static tn_tensor *plain(tn_tensor *input, tn_tensor *cos, tn_tensor *sin, bool interleaved) {
  int64_t pairs = tn_tensor_sizes(cos).data[1], axis = interleaved ? -1 : -2;
  tn_tensor *wide = tn_to(input, tn_tensor_dtype(cos));
  tn_tensor *both = tn_unflatten(tn_narrow(wide, -1, 0, 2 * pairs), -1,
                                 interleaved ? TN_INTS(pairs, 2) : TN_INTS(2, pairs));
  tn_tensor *first = tn_select(both, axis, 0), *second = tn_select(both, axis, 1);
  both = tn_stack(TN_TENSORS(tn_sub(tn_mul(first, cos), tn_mul(second, sin)),
                             tn_add(tn_mul(second, cos), tn_mul(first, sin))),
                  .dim = axis);
  tn_tensor *rest = tn_slice(wide, .dim = -1, .start = 2 * pairs);
  return tn_to(tn_cat(TN_TENSORS(tn_flatten(both, .start_dim = -2), rest), .dim = -1),
               tn_tensor_dtype(input));
}

static void rows_have_the_bits_of_the_formula(void **state) {
  (void)state;
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_BFLOAT16, TN_FLOAT16};
  for (int trial = 0; trial < 96; trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa(trial);
    tn_set_num_threads(1 + (int)random_below(3));
    tn_dtype dtype = dtypes[trial % 4];
    int64_t pairs = 1 + random_below(70), width = 2 * pairs + random_below(2) * random_below(9);
    int64_t tokens = random_below(4) ? 3 : 101;
    bool interleaved = random_below(2);
    tn_tensor *input = random_tensor(dtype, TN_INTS(2, 3, tokens, width), -2, 2, 1009);
    tn_rotary_tables_results tables = tn_rotary_tables(
        tokens + 4, 2 * pairs, .dtype = dtype == TN_FLOAT64 ? TN_FLOAT64 : TN_FLOAT32);
    tn_tensor *actual = tn_rotary_embedding(
        random_below(2) ? relaid(input) : input, tables.cos, tables.sin, tn_arange(4, tokens + 4),
        .interleaved = interleaved, .rotary_embedding_dim = 2 * pairs);
    assert_identical(actual, plain(input, tn_narrow(tables.cos, 0, 4, tokens),
                                   tn_narrow(tables.sin, 0, 4, tokens), interleaved));
    tn_scope_close(scope);
  }
}

static void mistakes_are_named(void **state) {
  tn_tensor *input = tn_ones(TN_INTS(1, 2, 1, 8)), *table = tn_ones(TN_INTS(5, 4));
  assert_refused(state, tn_rotary_embedding(input, table, table, VECTOR(TN_INT64, 5)),
                 TN_ERROR_INDEX, "position_ids has 5, which is not a row of cos_cache f32[5,4]");
  assert_refused(state, tn_rotary_embedding(input, table, table, VECTOR(TN_INT64, -1)),
                 TN_ERROR_INDEX, "-1");
  assert_refused(state, tn_rotary_embedding(input, table, table), TN_ERROR_SHAPE,
                 "cos_cache must cover the batch and tokens of input f32[1,2,1,8], but covers [5]");
  assert_refused(state, tn_rotary_embedding(input, table, table, .rotary_embedding_dim = 4),
                 TN_ERROR_SHAPE, "a column for each of 2 pairs");
  assert_refused(state, tn_rotary_embedding(input, table, table, .rotary_embedding_dim = 3),
                 TN_ERROR_SHAPE, "an even number");
  assert_refused(state, tn_rotary_embedding(tn_ones(TN_INTS(1, 5, 8)), table, table),
                 TN_ERROR_SHAPE, "num_heads must");
}

int main(void) {
  const struct CMUnitTest tests[] = {SCOPED_TEST(rows_have_the_bits_of_the_formula),
                                     SCOPED_TEST(mistakes_are_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
