#include <malloc.h>
#include <pthread.h>

#include "support/checks.h"

static void count_call(void *count) {
  ++*(int *)count;
}

static void *release(void *tensor) {
  tn_release(tensor);
  return NULL;
}

static void a_scope_frees_all_but_what_is_kept(void **state) {
  (void)state;
  tn_scope *scope = tn_scope_open();
  tn_tensor *kept = tn_keep(tn_narrow(tn_ones(TN_INTS(10)), 0, 0, 2));
  tn_tensor *dropped = tn_zeros(TN_INTS(100));
  tn_unbind(dropped);
  assert_int_equal(tn_live_bytes(), 440);
  tn_drop(tn_zeros(TN_INTS(1000)));
  assert_int_equal(tn_live_bytes(), 440);
  tn_scope_open();
  tn_zeros(TN_INTS(7));
  tn_scope_close(scope);
  assert_int_equal(tn_live_bytes(), 40);
  assert_true(tn_item(tn_sum(kept)) == 2);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, release, kept), 0);
  pthread_join(thread, NULL);
}

static void without_a_scope_the_caller_owns_results(void **state) {
  (void)state;
  tn_tensor *x = tn_ones(TN_INTS(4));
  tn_tensors halves = tn_chunk(x, 2);
  tn_tensor *failure = tn_view(x, TN_INTS(3));
  assert_int_equal(tn_error_status(tn_tensor_error(failure)), TN_ERROR_SHAPE);
  tn_release(failure);
  tn_release(x);
  assert_int_equal(tn_live_bytes(), 16);
  tn_release_list(halves);
  assert_int_equal(tn_live_bytes(), 0);
}

static void borrowed_memory_is_shared_and_given_back_once(void **state) {
  (void)state;
  double memory[] = {1, 2, 3, 4, 5, 6};
  int deleted = 0;
  tn_scope *scope = tn_scope_open();
  tn_tensor *reversed =
      tn_tensor_borrow(memory + 5, TN_FLOAT64, TN_INTS(3), (int64_t[]){-2}, count_call, &deleted);
  tn_tensor *view = tn_keep(tn_narrow(reversed, 0, 1, 2));
  tn_scope_close(scope);
  assert_int_equal(deleted, 0);
  scope = tn_scope_open();
  tn_mul_(view, 10);
  assert_values(tn_tensor_borrow(memory, TN_FLOAT64, TN_INTS(6), NULL, NULL, NULL), 1, 20, 3, 40, 5,
                6);
  tn_scope_close(scope);
  tn_release(view);
  assert_int_equal(deleted, 1);
}

static void two_borrowings_of_one_buffer_may_overlap(void **state) {
  (void)state;
  double memory[40];
  for (int i = 0; i < 40; i++)
    memory[i] = i;
  tn_add_(tn_tensor_borrow(memory + 1, TN_FLOAT64, TN_INTS(39), NULL, NULL, NULL),
          tn_tensor_borrow(memory, TN_FLOAT64, TN_INTS(39), NULL, NULL, NULL));
  for (int i = 1; i < 40; i++)
    assert_true(memory[i] == 2 * i - 1);
}

static void a_refused_borrowing_still_runs_the_deleter(void **state) {
  double memory[2];
  int deleted = 0;
  tn_tensor_borrow((char *)memory + 1, TN_FLOAT64, TN_INTS(1), NULL, count_call, &deleted);
  assert_failed(state, TN_ERROR_VALUE, "aligned to 8 bytes");
  tn_tensor_borrow(memory, TN_FLOAT64, TN_INTS(-1), NULL, count_call, &deleted);
  assert_failed(state, TN_ERROR_SHAPE, "negative");
  tn_tensor_borrow(memory, TN_FLOAT64, TN_INTS(2), (int64_t[]){INT64_MAX}, count_call, &deleted);
  assert_failed(state, TN_ERROR_SHAPE, "overflow");
  tn_tensor_borrow(NULL, TN_FLOAT64, TN_INTS(2), NULL, count_call, &deleted);
  assert_failed(state, TN_ERROR_ARGUMENT, "data is NULL");
  assert_int_equal(deleted, 4);
}

static void a_freed_buffer_is_used_again(void **state) {
  (void)state;
#ifdef __SANITIZE_ADDRESS__
  int64_t kept = 0; /* the sanitiser has to see every free */
#else
  int64_t kept = 1 << 20;
#endif
  tn_empty_cache();
  tn_drop(tn_empty(TN_INTS(1 << 18)));
  assert_int_equal(tn_cached_bytes(), kept);
  tn_tensor *slightly_smaller = tn_empty(TN_INTS((1 << 18) - 100));
  assert_int_equal(tn_cached_bytes(), 0);
  assert_int_equal((uintptr_t)tn_tensor_data(slightly_smaller) % 64, 0);
  tn_drop(slightly_smaller);
  tn_empty_cache();
  assert_int_equal(tn_cached_bytes(), 0);
}

static void *make_and_free_many(void *unused) {
  tn_scope *own = tn_scope_open();
  for (int64_t count = 1; count < 200; count++)
    tn_neg(tn_ones(TN_INTS(count), .requires_grad = true));
  tn_scope_close(own);
  return unused;
}

static void a_thread_that_ends_gives_up_its_small_blocks(void **state) {
  (void)state;
  size_t before = 0;
  for (int i = 0; i < 20; i++) {
    pthread_t thread;
    if (i == 2) before = mallinfo2().uordblks;
    assert_int_equal(pthread_create(&thread, NULL, make_and_free_many, NULL), 0);
    pthread_join(thread, NULL);
  }
  assert_true(mallinfo2().uordblks < before + (32 << 10));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(a_scope_frees_all_but_what_is_kept),
      cmocka_unit_test(without_a_scope_the_caller_owns_results),
      SCOPED(borrowed_memory_is_shared_and_given_back_once),
      SCOPED(two_borrowings_of_one_buffer_may_overlap),
      SCOPED(a_refused_borrowing_still_runs_the_deleter),
      SCOPED(a_freed_buffer_is_used_again),
      SCOPED(a_thread_that_ends_gives_up_its_small_blocks),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
