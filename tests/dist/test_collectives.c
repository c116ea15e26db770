/* Every rank draws the inputs of all, and so can work out alone what a collective must give.
 *
 * With the argument "huge", it tries more than 2^31 elements instead, in 4.3 GB for each rank. */
#include "dist/job.h"

static bool is_whole(tn_dtype dtype) {
  return dtype <= TN_INT64;
}

/* Small whole numbers, whose sums and products are exact, for each rank along the first axis. */
static tn_tensor *draw(tn_dtype dtype, int64_t rows, int64_t columns) {
  tn_ints sizes = TN_INTS(size, rows, columns);
  tn_tensor *real = tn_floor(tn_mul(tn_rand(sizes), dtype == TN_BOOL ? 2 : 5));
  return tn_to(dtype < TN_COMPLEX64 ? real : tn_complex(real, tn_round(tn_randn(sizes))), dtype);
}

static void check_reductions(tn_tensor *all, tn_tensor *own) {
  tn_dtype dtype = tn_tensor_dtype(all);
  tn_ints ranks = TN_INTS(0);
  assert_close(tn_all_reduce(group, own, "sum"), tn_to(tn_sum(all, .dim = ranks), dtype), 0);
  assert_close(tn_all_reduce(group, own, "prod"), tn_to(tn_prod(all, .dim = 0), dtype), 0);
  if (!is_whole(dtype))
    assert_close(tn_all_reduce(group, own, "mean"), tn_mean(all, .dim = ranks), 5e-7);
  if (dtype >= TN_COMPLEX64) return;
  assert_close(tn_all_reduce(group, own, "min"), tn_amin(all, .dim = ranks), 0);
  assert_close(tn_all_reduce(group, own, "max"), tn_amax(all, .dim = ranks), 0);
}

static void check_all(tn_tensor *all) {
  tn_tensor *own = tn_select(all, 0, rank);
  tn_tensor *before = tn_clone(own);
  check_reductions(all, own);
  assert_close(tn_all_gather(group, own), all, 0);
  for (int32_t root = 0; root < size; root++)
    assert_close(tn_broadcast(group, own, root), tn_select(all, 0, root), 0);
  assert_close(own, before, 0);
}

static void every_dtype_shape_and_layout_works(void **state) {
  (void)state;
  for (tn_dtype dtype = TN_BOOL; dtype <= TN_COMPLEX128; dtype++) {
    tn_tensor *all = draw(dtype, 7, 11);
    check_all(all);
    check_all(tn_transpose(all, 1, 2));
    check_all(tn_expand(tn_narrow(all, 2, 3, 1), TN_INTS(size, 7, 4)));
    check_all(tn_select(tn_select(all, 1, 0), 1, 0)); /* fewer elements than ranks */
    check_all(draw(dtype, 0, 3));
  }
}

static void ranks_may_differ_in_layout(void **state) {
  (void)state;
  tn_tensor *all = draw(TN_FLOAT32, 5, 6);
  tn_tensor *own = tn_select(all, 0, rank);
  check_reductions(all, rank % 2 ? own : tn_t(tn_contiguous(tn_t(own))));
}

static void assert_equal(tn_tensor *actual, tn_tensor *expected) {
  assert_int_equal(tn_item(tn_sum(tn_eq(actual, expected))), tn_tensor_numel(expected));
}

static void a_tensor_of_several_pieces_arrives_whole(void **state) {
  (void)state;
  tn_tensor *ramp = tn_arange_end(1100003, .dtype = TN_FLOAT64);
  tn_tensor *own = tn_add(ramp, rank);
  assert_equal(tn_all_reduce(group, own, "mean"), tn_add(ramp, (size - 1) / 2.0));
  assert_equal(tn_broadcast(group, own, size - 1), tn_add(ramp, size - 1));
  assert_equal(tn_all_gather(group, own), tn_add(ramp, tn_unsqueeze(tn_arange_end(size), 1)));
}

static void narrow_floats_are_rounded_once(void **state) {
  (void)state;
  /* One by one in bfloat16, each 1 would be lost. In float16 the sum would overflow. */
  assert_values(tn_all_reduce(group, tn_to(DOUBLES(rank ? 1 : 256), TN_BFLOAT16), "sum"),
                255 + size);
  assert_values(tn_all_reduce(group, tn_to(DOUBLES(60000), TN_FLOAT16), "mean"), 60000);
}

static void integers_keep_their_bits_and_wrap(void **state) {
  (void)state;
  int64_t large = ((int64_t)1 << 60) + 1;
  tn_tensor *total = tn_all_reduce(group, tn_full(TN_INTS(1), large), "sum");
  assert_true(*(int64_t *)tn_tensor_data(total) == large * size);
  total = tn_all_reduce(group, tn_full(TN_INTS(999), 200, .dtype = TN_UINT8), "sum");
  assert_close(total, tn_full_like(total, 200 * size % 256), 0);
}

static void nan_wins_a_minimum_or_maximum_from_any_rank(void **state) {
  (void)state;
  tn_tensor *own = tn_where(tn_eq(tn_arange_end(size), rank), NAN, 1.0);
  assert_true(tn_item(tn_all(tn_isnan(tn_all_reduce(group, own, "min")))));
  assert_true(tn_item(tn_all(tn_isnan(tn_all_reduce(group, own, "max")))));
  assert_same_everywhere(tn_all_reduce(group, DOUBLES(rank % 2 ? 0.0 : -0.0), "max"));
}

static void sums_go_in_the_order_of_the_ranks(void **state) {
  (void)state;
  tn_tensor *all = tn_randn(TN_INTS(size, 1001));
  tn_tensor *expected = tn_select(all, 0, 0);
  for (int32_t other = 1; other < size; other++)
    expected = tn_add(expected, tn_select(all, 0, other));
  assert_close(tn_all_reduce(group, tn_select(all, 0, rank), "sum"), expected, 0);
}

static void names_of_axes_stay(void **state) {
  (void)state;
  tn_tensor *own = tn_named(tn_ones(TN_INTS(2, 3)), TN_AXES("row", "column"));
  assert_string_equal(tn_tensor_name(tn_all_reduce(group, own, "sum"), 1), "column");
  assert_string_equal(tn_tensor_name(tn_broadcast(group, own, 0), 1), "column");
  assert_string_equal(tn_tensor_name(tn_all_gather(group, own), 2), "column");
}

static tn_tensor *collective(int which, tn_tensor *own) {
  if (which < 2) return tn_all_reduce(group, own, which ? "mean" : "sum");
  return which == 2 ? tn_broadcast(group, own, size - 1) : tn_all_gather(group, own);
}

static tn_tensor *in_one_process(int which, tn_tensor *all) {
  if (which < 2) return which ? tn_mean(all, .dim = TN_INTS(0)) : tn_sum(all, .dim = TN_INTS(0));
  return which == 2 ? tn_select(all, 0, size - 1) : all;
}

static tn_tensor *loss_of(int32_t owner, tn_tensor *result) {
  return tn_sum(tn_sin(tn_mul(result, owner + 1)));
}

static void gradients_are_those_of_the_sum_of_the_losses(void **state) {
  (void)state;
  for (int which = 0; which < 4; which++) {
    tn_tensor *all = leaf_copy(tn_randn(TN_INTS(size, 5), .dtype = TN_FLOAT64));
    tn_tensor *total = loss_of(0, in_one_process(which, all));
    for (int32_t other = 1; other < size; other++)
      total = tn_add(total, loss_of(other, in_one_process(which, all)));
    tn_tensor *first = tn_grad_of(total, all, true);
    tn_tensor *second = tn_grad_of(tn_sum(tn_square(first)), all, false);

    tn_tensor *own = leaf_copy(tn_select(all, 0, rank));
    tn_tensor *grad = tn_grad_of(loss_of(rank, collective(which, own)), own, true);
    assert_close(grad, tn_select(first, 0, rank), 1e-12);
    assert_close(tn_grad_of(tn_sum(tn_square(grad)), own, false), tn_select(second, 0, rank),
                 1e-11);
  }
}

static void bad_arguments_are_refused(void **state) {
  tn_all_reduce(group, DOUBLES(1), "median");
  assert_failed(state, TN_ERROR_VALUE, "must be sum, mean, prod, min or max, got 'median'");
  tn_all_reduce(group, DOUBLES(1), NULL);
  assert_failed(state, TN_ERROR_VALUE, "must be sum, mean");
  tn_all_reduce(group, tn_arange_end(2), "mean");
  assert_failed(state, TN_ERROR_DTYPE, "all_reduce: mean does not take int64");
  tn_all_reduce(group, tn_to(DOUBLES(1), TN_COMPLEX64), "max");
  assert_failed(state, TN_ERROR_DTYPE, "all_reduce: max does not take complex64");
  tn_all_reduce(group, LEAF(1), "prod");
  assert_failed(state, TN_ERROR_AUTOGRAD, "all_reduce: prod has no gradient");
  tn_broadcast(group, DOUBLES(1), size);
  assert_failed(state, TN_ERROR_INDEX, "root must be a rank from 0 to");
  tn_all_gather(group, NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "all_gather: input must not be NULL");
  tn_all_gather(group, tn_empty(TN_INTS(2), .device = "meta"));
  assert_failed(state, TN_ERROR_DEVICE, "input must be on cpu, got meta");
  tn_all_gather(group, tn_ones(TN_INTS(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)));
  assert_failed(state, TN_ERROR_SHAPE, "fewer than 16 axes");
}

static void without_a_scope_the_caller_owns_the_result(void **state) {
  tn_tensor *own = tn_keep(DOUBLES(2));
  tn_scope_close(scope);
  tn_tensor *total = tn_all_reduce(group, own, "sum");
  tn_tensor *failed = tn_broadcast(group, own, -1);
  tn_tensor *passed_on = tn_all_gather(group, failed);
  *state = scope = tn_scope_open();
  assert_values(total, 2 * size);
  assert_int_equal(tn_error_status(tn_tensor_error(passed_on)), TN_ERROR_INDEX);
  tn_release(own);
  tn_release(total);
  tn_release(failed);
  tn_release(passed_on);
}

static void assert_filled(tn_tensor *tensor, int value) {
  assert_int_equal(tn_item(tn_amin(tensor)), value);
  assert_int_equal(tn_item(tn_amax(tensor)), value);
  tn_drop(tensor);
}

static void more_elements_than_an_int_counts(void **state) {
  (void)state;
  tn_tensor *own =
      tn_expand(tn_full(TN_INTS(1), rank + 1, .dtype = TN_INT8), TN_INTS(((int64_t)1 << 31) + 5));
  assert_filled(tn_all_reduce(group, own, "sum"), size * (size + 1) / 2);
  assert_filled(tn_broadcast(group, own, size - 1), size);
  tn_tensor *all = tn_all_gather(group, own);
  for (int32_t other = 0; other < size; other++)
    assert_filled(tn_select(all, 0, other), other + 1);
}

int main(int argc, char **argv) {
  start_job();
  const struct CMUnitTest huge[] = {IN_GROUP(more_elements_than_an_int_counts)};
  if (argc > 1 && !strcmp(argv[1], "huge"))
    return end_job(cmocka_run_group_tests(huge, NULL, NULL));
  const struct CMUnitTest tests[] = {
      IN_GROUP(every_dtype_shape_and_layout_works),
      IN_GROUP(ranks_may_differ_in_layout),
      IN_GROUP(a_tensor_of_several_pieces_arrives_whole),
      IN_GROUP(narrow_floats_are_rounded_once),
      IN_GROUP(integers_keep_their_bits_and_wrap),
      IN_GROUP(nan_wins_a_minimum_or_maximum_from_any_rank),
      IN_GROUP(sums_go_in_the_order_of_the_ranks),
      IN_GROUP(names_of_axes_stay),
      IN_GROUP(gradients_are_those_of_the_sum_of_the_losses),
      IN_GROUP(bad_arguments_are_refused),
      IN_GROUP(without_a_scope_the_caller_owns_the_result),
  };
  return end_job(cmocka_run_group_tests(tests, NULL, NULL));
}
