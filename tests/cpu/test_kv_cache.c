/* Caches of keys and values, against scaled_dot_product_attention in float64. */
#include "base/memory.h"
#include "line_samples.h"

typedef struct sample {
  int64_t heads, key_heads, tokens, length, width, value_width, window;
} sample;

/* One chunk and several; every size of tile; widths that must be gathered; blocks of queries. */
static const sample samples[] = {{12, 12, 1, 700, 64, 64, 0}, {14, 2, 1, 257, 48, 240, 0},
                                 {3, 1, 3, 515, 19, 7, 260},  {4, 2, 2, 2, 16, 32, 0},
                                 {2, 1, 70, 333, 24, 5, 0},   {2, 2, 131, 140, 8, 16, 33},
                                 {5, 1, 1, 1000, 32, 16, 300}};

enum { BLOCK_SIZE = 7 };

static tn_tensor *operand(tn_dtype dtype, int64_t heads, int64_t rows, int64_t width) {
  return random_tensor(dtype, TN_INTS(heads, rows, width), -2, 2, 1009);
}

static tn_tensor *plain(const sample *of, tn_tensor *query, tn_tensor *key, tn_tensor *value) {
  int64_t past = of->length - of->tokens;
  tn_tensor *seen =
      tn_tril(tn_ones(TN_INTS(of->tokens, of->length), .dtype = TN_BOOL), .diagonal = past);
  if (of->window) seen = tn_triu(seen, .diagonal = past + 1 - of->window);
  return tn_scaled_dot_product_attention(tn_to(query, TN_FLOAT64), tn_to(key, TN_FLOAT64),
                                         tn_to(value, TN_FLOAT64), seen, .enable_gqa = true);
}

static tn_tensor *whole_cache(tn_tensor *rows) {
  const int64_t *sizes = tn_tensor_sizes(rows).data;
  tn_tensor *cache =
      tn_full(TN_INTS(sizes[0], sizes[1] + 5, sizes[2]), NAN, .dtype = tn_tensor_dtype(rows));
  return tn_kv_cache_write_(cache, relaid(rows), 0);
}

static tn_tensor *paged_cache(tn_tensor *rows, tn_tensor *blocks) {
  const int64_t *sizes = tn_tensor_sizes(rows).data;
  tn_tensor *cache = tn_full(TN_INTS(tn_tensor_numel(blocks), sizes[0], BLOCK_SIZE, sizes[2]), NAN,
                             .dtype = tn_tensor_dtype(rows));
  tn_tensor *slots = tn_add(tn_mul(tn_unsqueeze(blocks, 1), BLOCK_SIZE), tn_arange_end(BLOCK_SIZE));
  return tn_paged_cache_write_(cache, tn_transpose(rows, 0, 1),
                               tn_narrow(tn_flatten(slots), 0, 0, sizes[1]));
}

static void check_sample(const sample *of, tn_dtype dtype, tn_dtype cache_dtype) {
  tn_tensor *query = relaid(operand(dtype, of->heads, of->tokens, of->width));
  tn_tensor *key = operand(cache_dtype, of->key_heads, of->length, of->width);
  tn_tensor *value = operand(cache_dtype, of->key_heads, of->length, of->value_width);
  tn_tensor *keys = whole_cache(key), *values = whole_cache(value);
  int64_t window = of->window ? of->window : TN_NO_INT;
  tn_set_num_threads(1);
  tn_tensor *alone = tn_kv_cache_attention(query, keys, values, of->length, .window = window);
  assert_near(alone, plain(of, query, key, value), dtype == TN_FLOAT64 ? 1e-14 : 4e-6);

  tn_set_num_threads(3);
  assert_identical(
      alone, tn_kv_cache_attention(query, relaid(keys), values, of->length, .window = window));
  tn_tensor *blocks = tn_randperm(of->length / BLOCK_SIZE + 2);
  tn_tensor *paged = tn_paged_attention(
      tn_transpose(query, 0, 1), paged_cache(key, blocks), paged_cache(value, blocks),
      tn_unsqueeze(blocks, 0), VECTOR(TN_INT32, (double)of->length),
      .offs = VECTOR(TN_INT64, (double)of->tokens), .window = window);
  assert_identical(alone, tn_transpose(paged, 0, 1));
}

static void every_path_is_accurate_whatever_the_threads_layout_and_pages(void **state) {
  (void)state;
  static const tn_dtype dtypes[][2] = {{TN_FLOAT32, TN_FLOAT32},
                                       {TN_FLOAT32, TN_BFLOAT16},
                                       {TN_FLOAT32, TN_FLOAT16},
                                       {TN_FLOAT64, TN_FLOAT64}};
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++)
    for (int trial = 0; tni_isa_supported(isa) && trial < COUNT_OF(samples) * COUNT_OF(dtypes);
         trial++) {
      tn_scope *scope = tn_scope_open();
      choose_isa(isa);
      const tn_dtype *pair = dtypes[trial / COUNT_OF(samples)];
      check_sample(&samples[trial % COUNT_OF(samples)], pair[0], pair[1]);
      tn_scope_close(scope);
    }
}

static void a_sequence_does_not_depend_on_the_rest_of_its_batch(void **state) {
  (void)state;
  tn_tensor *query = tn_randn(TN_INTS(3, 4, 1, 16)), *cache = tn_randn(TN_INTS(3, 2, 600, 16));
  tn_tensor *all =
      tn_kv_cache_attention(query, cache, cache, VECTOR(TN_INT64, 600, 0, 301), .is_causal = false);
  tn_tensor *own = tn_select(cache, 0, 2);
  assert_identical(tn_select(all, 0, 2),
                   tn_kv_cache_attention(tn_select(query, 0, 2), own, own, 301));
  assert_identical(tn_select(all, 0, 1), tn_zeros(TN_INTS(4, 1, 16)));
}

static void a_write_that_does_not_fit_changes_nothing(void **state) {
  tn_tensor *cache = tn_zeros(TN_INTS(2, 1, 4, 3)), *input = tn_ones(TN_INTS(2, 1, 2, 3));
  assert_refused(state, tn_kv_cache_write_(cache, input, VECTOR(TN_INT64, 0, 3)), TN_ERROR_INDEX,
                 "cannot write 2 tokens from position 3 of sequence 1");
  assert_refused(state, tn_kv_cache_write_(cache, input, -1), TN_ERROR_INDEX, "position -1");
  assert_refused(state, tn_kv_cache_write_(cache, input, INT64_MAX), TN_ERROR_INDEX, "capacity");
  assert_refused(state, tn_kv_cache_write_(cache, tn_ones(TN_INTS(2, 2, 1, 3)), 0), TN_ERROR_SHAPE,
                 "cannot match the heads of cache f32[2,1,4,3] with input f32[2,2,1,3]");
  tn_tensor *tokens = tn_ones(TN_INTS(2, 1, 3));
  assert_refused(state, tn_paged_cache_write_(cache, tokens, VECTOR(TN_INT32, 0, 8)),
                 TN_ERROR_INDEX, "slot 8 of token 1 is out of range");
  assert_refused(state, tn_paged_cache_write_(cache, tokens, VECTOR(TN_INT32, 1, -2)),
                 TN_ERROR_INDEX, "slot -2");
  assert_elements(tn_sum(cache), TN_FLOATS(0), 0);
}

static void a_write_may_come_from_the_cache_itself(void **state) {
  (void)state;
  tn_tensor *cache = tn_view(VECTOR(TN_FLOAT32, 1, 2, 3, 4), TN_INTS(1, 4, 1));
  assert_elements(tn_kv_cache_write_(cache, tn_narrow(cache, 1, 0, 3), 1), TN_FLOATS(1, 1, 2, 3),
                  0);
}

static void bad_lengths_are_reported(void **state) {
  tn_tensor *query = tn_ones(TN_INTS(2, 2, 3)), *cache = tn_ones(TN_INTS(1, 4, 3));
  assert_refused(state, tn_kv_cache_attention(query, cache, cache, 5), TN_ERROR_INDEX,
                 "lengths must be from 0 to the capacity 4, got 5");
  assert_refused(state, tn_kv_cache_attention(query, cache, cache, 1), TN_ERROR_VALUE,
                 "lengths must include the tokens of query");
  assert_refused(state,
                 tn_kv_cache_attention(query, cache, cache, 4, .attn_mask = tn_ones(TN_INTS(3))),
                 TN_ERROR_SHAPE, "attn_mask f32[3] is shorter than sequence 0");
  assert_refused(state,
                 tn_kv_cache_attention(query, cache, cache, 4, .window = 2, .is_causal = false),
                 TN_ERROR_VALUE, "window needs is_causal");
  assert_refused(state, tn_kv_cache_attention(cache, query, query, 2), TN_ERROR_SHAPE,
                 "the heads of key_cache f32[2,2,3] must divide");
}

static tn_tensor *attend_to_pages(tn_floats table, double length, tn_tensor *offs) {
  tn_tensor *cache = tn_ones(TN_INTS(3, 1, 2, 4));
  return tn_paged_attention(tn_ones(TN_INTS(1, 1, 4)), cache, cache,
                            tn_unsqueeze(vector_of(TN_INT32, table), 0), VECTOR(TN_INT64, length),
                            .offs = offs);
}

static void bad_blocks_are_reported(void **state) {
  assert_elements(attend_to_pages(TN_FLOATS(2, 99), 2, NULL), TN_FLOATS(1, 1, 1, 1), 0);
  assert_refused(state, attend_to_pages(TN_FLOATS(2, 3), 3, NULL), TN_ERROR_INDEX,
                 "block_table has 3 at [0, 1], which is out of range for caches of 3 blocks");
  assert_refused(state, attend_to_pages(TN_FLOATS(-1, 0), 1, NULL), TN_ERROR_INDEX, "has -1");
  assert_refused(state, attend_to_pages(TN_FLOATS(0, 1), 5, NULL), TN_ERROR_INDEX, "capacity 4");
  assert_refused(state, attend_to_pages(TN_FLOATS(0, 1), 2, VECTOR(TN_INT64, 2)), TN_ERROR_INDEX,
                 "offs must rise from 0 to at most 1, got 2");
  assert_refused(state, attend_to_pages(TN_FLOATS(0, 1), 2, VECTOR(TN_INT64, 0)), TN_ERROR_VALUE,
                 "offs must end at the 1 tokens of query");
}

static void a_gradient_is_refused(void **state) {
  tn_tensor *query = tracked(tn_ones(TN_INTS(1, 1, 2))), *cache = tn_ones(TN_INTS(1, 3, 2));
  tn_backward(tn_sum(tn_kv_cache_attention(query, cache, cache, 3)));
  assert_non_null(strstr(tn_error_message(tn_scope_error(*state)),
                         "kv_cache_attention: there is no gradient with respect to query"));
  tn_scope_clear_error(*state);
}

/* The table's examples cover sequences with few queries. */
static void a_prompt_reports_a_lack_of_memory(void **state) {
  tn_tensor *rows = tn_ones(TN_INTS(1, 40, 8));
  int64_t live = tn_live_bytes();
  for (int64_t allowed = 0;; allowed++) {
    tn_empty_cache();
    tni_fail_allocations_after(allowed);
    tn_tensor *result = tn_kv_cache_attention(rows, rows, rows, 40);
    tni_fail_allocations_after(-1);
    if (!tn_tensor_error(result)) {
      assert_near(result, rows, 1e-6);
      return;
    }
    assert_refused(state, result, TN_ERROR_MEMORY, "memory");
    assert_int_equal(tn_live_bytes(), live);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(every_path_is_accurate_whatever_the_threads_layout_and_pages),
      SCOPED_TEST(a_sequence_does_not_depend_on_the_rest_of_its_batch),
      SCOPED_TEST(a_write_that_does_not_fit_changes_nothing),
      SCOPED_TEST(a_write_may_come_from_the_cache_itself),
      SCOPED_TEST(bad_lengths_are_reported),
      SCOPED_TEST(bad_blocks_are_reported),
      SCOPED_TEST(a_gradient_is_refused),
      SCOPED_TEST(a_prompt_reports_a_lack_of_memory)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
