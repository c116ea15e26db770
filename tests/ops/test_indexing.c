/* Masks, subscripts, reducing scatters, segments and bags: their threaded and blocked paths against
 * plain loops, their edges and their messages. */
#include "support/checks.h"

static tn_tensor *longs(tn_ints values) {
  return tn_tensor_copy_of(values.data, TN_INT64, TN_INTS(values.count));
}
#define LONGS(...) longs(TN_INTS(__VA_ARGS__))

static const void *elements_as(tn_tensor *tensor, tn_dtype dtype) {
  assert_string_equal(tn_error_message(tn_tensor_error(tensor)), "");
  return tn_tensor_data(tn_contiguous(tn_to(tn_detach(tensor), dtype)));
}

static const int64_t *integers(tn_tensor *tensor) {
  return elements_as(tensor, TN_INT64);
}

static const double *reals(tn_tensor *tensor) {
  return elements_as(tensor, TN_FLOAT64);
}

static tn_tensor *counting(int64_t rows, int64_t columns, tn_dtype dtype) {
  return tn_view(tn_arange(0, rows * columns, .dtype = dtype), TN_INTS(rows, columns));
}

static tn_tensor *scrambled(tn_ints sizes, int64_t least, int64_t limit) {
  tn_tensor *index = tn_empty(sizes, .dtype = TN_INT64);
  int64_t *data = tn_tensor_data(index);
  for (int64_t i = 0; i < tn_tensor_numel(index); i++)
    data[i] = least + (i * 7919 + i * i % 13) % (limit - least);
  return index;
}

static tn_tensor *gradient(tn_tensor *result, tn_tensor *leaf) {
  tn_backward(tn_sum(result));
  return tn_tensor_grad(leaf);
}

static void nonzero_lists_coordinates_across_blocks(void **state) {
  (void)state;
  static const int64_t shapes[][3] = {{1, 1, 63}, {1, 65, 1}, {2, 32, 64}, {7, 131, 113}};
  for (int shape = 0; shape < 4; shape++) {
    const int64_t *sizes = shapes[shape];
    tn_tensor *values = scrambled((tn_ints){sizes, 3}, -1, 2);
    const int64_t *given = integers(values);
    for (tn_dtype dtype = TN_BOOL; dtype <= TN_COMPLEX128; dtype++) {
      tn_tensor *found = tn_nonzero(tn_to(values, dtype));
      const int64_t *rows = integers(found);
      int64_t count = 0;
      for (int64_t i = 0; i < tn_tensor_numel(values); i++) {
        if (!given[i]) continue;
        const int64_t *row = rows + 3 * count++;
        assert_true(row[0] == i / sizes[2] / sizes[1] && row[1] == i / sizes[2] % sizes[1] &&
                    row[2] == i % sizes[2]);
      }
      assert_int_equal(tn_tensor_size(found, 0), count);
    }
  }
  assert_values(tn_nonzero(DOUBLES(-0.0, NAN, 0x1p-1074, 0)), 1, 2);
  assert_int_equal(tn_nonzero_as_tuple(DOUBLES(1, 0), false).count, 1);
}

static void unravelling_is_exact_on_both_sides_of_32_bits(void **state) {
  const int64_t most = UINT32_MAX;
  tn_tensors small = tn_unravel_index(LONGS(most - 1, most - 3, most - 4), TN_INTS(most / 3, 3));
  assert_int_equal(integers(small.data[0])[1], most / 3 - 1);
  assert_values(small.data[1], 2, 0, 2);
  tn_tensors large = tn_unravel_index(LONGS(INT64_MAX - 1), TN_INTS(INT64_MAX / 7, 7));
  assert_int_equal(integers(large.data[0])[0], INT64_MAX / 7 - 1);
  tn_unravel_index(LONGS(6), TN_INTS(2, 3));
  assert_failed(state, TN_ERROR_INDEX, "index 6 is out of range for shape [2, 3], of size 6");
}

enum { ROWS = 301, COLUMNS = 403, PICKS = 70001 };

static void several_indices_read_and_accumulate_in_order(void **state) {
  (void)state;
  tn_tensor *rows = scrambled(TN_INTS(PICKS), -ROWS, ROWS);
  tn_tensor *columns = scrambled(TN_INTS(PICKS), -5, 6);
  tn_tensor *x = tn_t(counting(COLUMNS, ROWS, TN_INT64));
  const int64_t *read = integers(tn_index(x, TN_TENSORS(rows, columns)));
  tn_tensor *terms = tn_arange(0, PICKS);
  const int64_t *last = integers(tn_index_put(x, TN_TENSORS(rows, columns), terms));
  const int64_t *sums =
      integers(tn_index_put(x, TN_TENSORS(rows, columns), terms, .accumulate = true));
  tn_tensor *expected[] = {tn_contiguous(x), tn_contiguous(x)};
  int64_t *expected_last = tn_tensor_data(expected[0]);
  int64_t *expected_sums = tn_tensor_data(expected[1]);
  const int64_t *picks[] = {integers(rows), integers(columns)};
  for (int64_t i = 0; i < PICKS; i++) {
    int64_t row = (picks[0][i] + ROWS) % ROWS;
    int64_t column = (picks[1][i] + COLUMNS) % COLUMNS;
    assert_true(read[i] == column * ROWS + row);
    expected_last[row * COLUMNS + column] = i;
    expected_sums[row * COLUMNS + column] += i;
  }
  assert_memory_equal(last, expected_last, ROWS * COLUMNS * sizeof *last);
  assert_memory_equal(sums, expected_sums, ROWS * COLUMNS * sizeof *sums);
}

static void masks_read_and_write_any_layout(void **state) {
  (void)state;
  tn_tensor *dense = counting(ROWS, COLUMNS, TN_FLOAT32);
  tn_tensor *mask = tn_to(scrambled(TN_INTS(ROWS, COLUMNS), 0, 3), TN_BOOL);
  const int64_t *holds = integers(mask);
  tn_tensor *layouts[] = {dense, tn_t(tn_contiguous(tn_t(dense)))};
  for (int layout = 0; layout < 2; layout++) {
    tn_tensor *selected = tn_masked_select(layouts[layout], mask);
    const int64_t *read = integers(selected);
    const int64_t *written = integers(tn_masked_scatter_(layouts[layout], mask, tn_neg(selected)));
    for (int64_t i = 0; i < (int64_t)ROWS * COLUMNS; i++)
      assert_true(holds[i] ? *read++ == i && written[i] == -i : written[i] == i);
  }
}

static void rows_of_every_short_length_move_whole(void **state) {
  (void)state;
  for (int64_t width = 1; width <= 70; width++) {
    tn_tensor *x = counting(3, width, TN_UINT8);
    const int64_t *read = integers(tn_embedding(LONGS(2, 0), x));
    const int64_t *written = integers(tn_index_copy(x, 0, LONGS(1), tn_narrow(x, 0, 2, 1)));
    for (int64_t i = 0; i < width; i++)
      assert_true(read[i] == 2 * width + i && read[width + i] == i && written[i] == i &&
                  written[width + i] == read[i] && written[2 * width + i] == read[i]);
  }
}

/* Each call accumulates random terms, whose rounding shows their order. */
static tn_tensor *accumulated(int form) {
  tn_manual_seed(3);
  tn_tensor *terms = tn_randn(TN_INTS(600, 300));
  tn_tensor *table = tn_requires_grad_(tn_randn(TN_INTS(50, 300)), true);
  tn_tensor *rows = scrambled(TN_INTS(600), 0, 50);
  switch (form) {
  case 0: return tn_index_put(table, TN_TENSORS(rows), terms, .accumulate = true);
  case 1: return tn_index_reduce(table, 0, rows, terms, "mean");
  case 2: return tn_segment_reduce(terms, "sum", .lengths = LONGS(100, 1, 499));
  default:
    return gradient(
        tn_mul(tn_embedding_bag(tn_view(rows, TN_INTS(60, 10)), table), tn_narrow(terms, 0, 0, 60)),
        table);
  }
}

static void accumulation_does_not_depend_on_the_threads(void **state) {
  (void)state;
  for (int form = 0; form < 4; form++) {
    tn_set_num_threads(1);
    tn_tensor *alone = accumulated(form);
    tn_set_num_threads(3);
    assert_memory_equal(reals(alone), reals(accumulated(form)),
                        (size_t)tn_tensor_numel(alone) * sizeof(double));
  }
}

static void threads_deal_out_rows_by_their_index(void **state) {
  (void)state;
  enum { PLACES = 700, ROWS = 2000, WIDTH = 70 };
  tn_set_num_threads(3);
  tn_tensor *rows = scrambled(TN_INTS(ROWS), 0, PLACES);
  tn_tensor *terms = tn_randn(TN_INTS(ROWS, WIDTH), .dtype = TN_FLOAT64);
  tn_tensor *zeros = tn_zeros(TN_INTS(PLACES, WIDTH), .dtype = TN_FLOAT64);
  tn_tensor *sums = tn_clone(zeros), *last = tn_clone(zeros);
  const double *places = reals(rows), *from = reals(terms);
  for (int64_t at = 0; at < (int64_t)ROWS * WIDTH; at++) {
    int64_t to = (int64_t)places[at / WIDTH] * WIDTH + at % WIDTH;
    ((double *)tn_tensor_data(sums))[to] += from[at];
    ((double *)tn_tensor_data(last))[to] = from[at];
  }
  size_t bytes = sizeof(double) * PLACES * WIDTH;
  assert_memory_equal(reals(tn_index_add(zeros, 0, rows, terms)), reals(sums), bytes);
  assert_memory_equal(reals(tn_index_copy(zeros, 0, rows, terms)), reals(last), bytes);
  tn_tensor *by_columns = tn_t(tn_contiguous(tn_t(terms)));
  assert_memory_equal(reals(tn_index_add(zeros, 0, rows, by_columns)), reals(sums), bytes);
}

static void assert_sum_of_pairs(tn_tensor *sum) {
  assert_true(fabs(reals(sum)[0] / 60000.002 - 1) < 1e-6);
  assert_true(fabs(reals(sum)[1] / 340000.01 - 1) < 1e-6);
}

static void long_sums_do_not_drift(void **state) {
  (void)state;
  enum { COUNT = 200000 };
  tn_tensor *pair = tn_view(tn_to(DOUBLES(0.3, 1.7), TN_FLOAT32), TN_INTS(1, 2));
  tn_tensor *rows = tn_expand(pair, TN_INTS(COUNT, 2));
  tn_tensor *zeros = tn_zeros(TN_INTS(COUNT), .dtype = TN_INT64);
  assert_sum_of_pairs(tn_index_add(tn_zeros_like(pair), 0, zeros, rows));
  assert_sum_of_pairs(tn_segment_reduce(rows, "sum", .lengths = LONGS(COUNT)));
  assert_sum_of_pairs(
      tn_segment_reduce(tn_flatten(tn_t(rows)), "sum", .lengths = LONGS(COUNT, COUNT)));
  assert_sum_of_pairs(tn_embedding_bag(tn_unsqueeze(zeros, 0), pair, .mode = "sum"));
}

static void narrow_dtypes_reduce_wide(void **state) {
  (void)state;
  tn_tensor *index = tn_zeros(TN_INTS(768), .dtype = TN_INT64);
  tn_tensor *halves = tn_full(TN_INTS(768), 0.5, .dtype = TN_BFLOAT16);
  tn_tensor *zero = tn_new_zeros(halves, TN_INTS(1));
  assert_values(tn_index_put(zero, TN_TENSORS(index), halves, .accumulate = true), 384);
  assert_values(tn_segment_reduce(halves, "sum", .lengths = LONGS(768)), 384);
  assert_values(tn_embedding_bag(tn_unsqueeze(index, 0), tn_unsqueeze(halves, 1), .mode = "sum"),
                384);
  for (tn_dtype dtype = TN_UINT8; dtype <= TN_FLOAT16; dtype++) {
    tn_tensor *hundreds = tn_full(TN_INTS(768), 100, .dtype = dtype);
    assert_values(tn_scatter_reduce(tn_narrow(hundreds, 0, 0, 1), 0, index, hundreds, "mean"), 100);
  }
}

static void bfloat16_bags_sum_at_any_width_and_alignment(void **state) {
  (void)state;
  tn_tensor *wide = tn_to(scrambled(TN_INTS(9, 302), -2, 3), TN_BFLOAT16);
  tn_tensor *bags = scrambled(TN_INTS(2, 40), 0, 9);
  tn_tensor *scales = tn_to(scrambled(TN_INTS(2, 40), -1, 3), TN_BFLOAT16);
  static const int64_t widths[] = {2, 7, 34, 128, 300};
  for (int i = 0; i < 10; i++) {
    tn_tensor *table = tn_narrow(wide, 1, i % 2, widths[i / 2]);
    tn_tensor *sums = tn_embedding_bag(bags, table, .mode = "sum", .per_sample_weights = scales);
    tn_tensor *terms = tn_mul(tn_embedding(bags, table), tn_unsqueeze(scales, 2));
    assert_values(tn_count_nonzero(tn_sub(sums, tn_sum(terms, .dim = TN_INTS(1)))), 0);
  }
}

static void nan_wins_at_any_position_and_width(void **state) {
  (void)state;
  for (int64_t width = 1; width < 70; width += 17) {
    for (int64_t at = 0; at < 40; at += 13) {
      tn_tensor *x = counting(40, width, TN_FLOAT32);
      tn_fill_(tn_select(x, 0, at), NAN);
      tn_tensor *zeros = tn_zeros(TN_INTS(40), .dtype = TN_INT64);
      tn_tensor *start = tn_zeros(TN_INTS(1, width));
      tn_tensor *all = tn_cat(TN_TENSORS(
          tn_index_reduce(start, 0, zeros, x, "amax"), tn_index_reduce(start, 0, zeros, x, "amin"),
          tn_segment_reduce(x, "max", .lengths = LONGS(40)),
          tn_segment_reduce(x, "min", .lengths = LONGS(40)),
          tn_embedding_bag(tn_unsqueeze(tn_arange(0, 40), 0), x, .mode = "max")));
      assert_values(tn_sum(tn_isnan(all)), 5 * width);
    }
  }
}

static void gradients_hold_at_zeros_ties_and_repeats(void **state) {
  (void)state;
  tn_tensor *factors = LEAF(1e-200, 1e-200, 1e200, 0, 3);
  tn_tensor *products = tn_scatter_reduce(DOUBLES(1, 2), 0, LONGS(0, 0, 0, 1, 1), factors, "prod");
  assert_values(gradient(products, factors), 1, 1, 0, 6, 0);

  tn_tensor *ties = LEAF(2, 2, 1);
  tn_tensor *largest =
      tn_scatter_reduce(DOUBLES(2), 0, LONGS(0, 0, 0), ties, "amax", .include_self = false);
  assert_values(gradient(largest, ties), 0.5, 0.5, 0);

  tn_tensor *table = LEAF(1, 2, 3);
  tn_tensor *sums =
      tn_embedding_bag(LONGS(0, 1, 1, 1, 2, 0), tn_unsqueeze(table, 1), .offsets = LONGS(0, 2),
                       .scale_grad_by_freq = true, .mode = "sum");
  assert_values(gradient(tn_mul(tn_flatten(sums), DOUBLES(1, 2)), table), 1.5, 5.0 / 3, 2);
}

static void bad_arguments_are_named(void **state) {
  tn_tensor *table = tn_requires_grad_(counting(3, 2, TN_FLOAT32), true);
  const char *bad_row = "index -2 is out of range for axis 0 of weight f32[3,2], of size 3";
  tn_embedding(LONGS(0, -2), table);
  assert_failed(state, TN_ERROR_INDEX, bad_row);
  tn_embedding_bag(LONGS(0, -2), table, .offsets = LONGS(0));
  assert_failed(state, TN_ERROR_INDEX, bad_row);
  tn_embedding(LONGS(-2), table, .max_norm = 1.0);
  assert_failed(state, TN_ERROR_INDEX, "index -2 is out of range");
  assert_values(table, 0, 1, 2, 3, 4, 5);
  gradient(tn_embedding(LONGS(0), table, .sparse = true), table);
  assert_failed(state, TN_ERROR_VALUE, "sparse must be false");
  tn_embedding_bag(LONGS(0, 1), table, .offsets = LONGS(0, 2, 1));
  assert_failed(state, TN_ERROR_VALUE, "offsets must not fall, got 1 after 2");
  tn_segment_reduce(table, "sum", .offsets = LONGS(0, 4));
  assert_failed(state, TN_ERROR_INDEX, "offset 4 is out of range for an axis of size 3");
  tn_segment_reduce(table, "sum", .lengths = LONGS(1, INT64_MAX), .unsafe = true);
  assert_failed(state, TN_ERROR_INDEX, "lengths add up to more than the axis, of size 3");
  tn_take_along_dim(table, tn_view(LONGS(-3), TN_INTS(1, 1)), .dim = 1);
  assert_failed(state, TN_ERROR_INDEX, "index -3 is out of range for axis 1");
  tn_one_hot(LONGS(1, 4), .num_classes = 4);
  assert_failed(state, TN_ERROR_INDEX, "index 4 is out of range");
  tn_repeat_interleave_positions(LONGS(INT64_MAX, 1));
  assert_failed(state, TN_ERROR_VALUE, "repeats add up to more than a size can be");
  tn_repeat_interleave_positions(LONGS(2, 1), .output_size = 2);
  assert_failed(state, TN_ERROR_SHAPE, "output_size is 2, but repeats add up to 3");
  tn_index(table, TN_TENSORS(LONGS(0), LONGS(0)), .dims = TN_INTS(1, 0));
  assert_failed(state, TN_ERROR_VALUE, "dims must rise");
}

/* bfloat16 stops counting at 256. */
static void few_narrow_terms_reduce_wide_in_a_large_target(void **state) {
  tn_tensor *table = tn_t(tn_ones(TN_INTS(2, 9000), .dtype = TN_BFLOAT16));
  tn_tensor *rows = tn_expand(LONGS(7), TN_INTS(511));
  tn_tensor *ones = tn_ones(TN_INTS(511, 2), .dtype = TN_BFLOAT16);
  tn_index_add_(table, 0, rows, ones);
  tn_scatter_add_(table, 0, tn_unsqueeze(rows, 1), tn_mul(ones, 0.0));
  tn_index_put_(table, TN_TENSORS(tn_neg(rows), LONGS(1)), tn_select(ones, 1, 0),
                .accumulate = true);
  const double *found = reals(table);
  for (int64_t i = 0; i < 18000; i++)
    assert_true(found[i] == (i / 2 == 7 || i == 18000 - 13 ? 512 : 1));
  tn_index_add_(table, 0, LONGS(0, 9000), tn_narrow(ones, 0, 0, 2));
  assert_failed(state, TN_ERROR_INDEX, "index 9000 is out of range for axis 0 of input bf16");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(nonzero_lists_coordinates_across_blocks),
      SCOPED(unravelling_is_exact_on_both_sides_of_32_bits),
      SCOPED(several_indices_read_and_accumulate_in_order),
      SCOPED(masks_read_and_write_any_layout),
      SCOPED(rows_of_every_short_length_move_whole),
      SCOPED(accumulation_does_not_depend_on_the_threads),
      SCOPED(threads_deal_out_rows_by_their_index),
      SCOPED(long_sums_do_not_drift),
      SCOPED(narrow_dtypes_reduce_wide),
      SCOPED(few_narrow_terms_reduce_wide_in_a_large_target),
      SCOPED(bfloat16_bags_sum_at_any_width_and_alignment),
      SCOPED(nan_wins_at_any_position_and_width),
      SCOPED(gradients_hold_at_zeros_ties_and_repeats),
      SCOPED(bad_arguments_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
