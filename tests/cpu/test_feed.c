/* Seeded random layouts, dtypes and broadcasts through the iterator, against plain index
 * arithmetic. */
#include <sys/wait.h>
#include <unistd.h>

#include "support/checks.h"
#include "tensor/scalar.h"

static uint64_t seed = 1;

static int64_t below(int64_t limit) {
  seed = seed * 6364136223846793005u + 1442695040888963407u;
  return (int64_t)(seed >> 33) % limit;
}

/* Small whole numbers, with the axes in a random order, gaps, and some axes of size 1 if allowed.
 */
static tn_tensor *random_layout(tn_ints sizes, tn_dtype dtype, bool may_broadcast) {
  int64_t own[4];
  int64_t strides[4];
  int64_t length = 1 + (below(4) == 0);
  int32_t first = sizes.count ? (int32_t)below(sizes.count) : 0;
  for (int32_t i = 0; i < sizes.count; i++) {
    int32_t axis = (first + sizes.count - i) % sizes.count;
    own[axis] = may_broadcast && below(4) == 0 ? 1 : sizes.data[axis];
    strides[axis] = length;
    length *= own[axis] + (below(4) == 0);
  }
  return tn_as_strided(tn_to(tn_randint(0, 9, TN_INTS(length)), dtype),
                       ((tn_ints){own, sizes.count}), ((tn_ints){strides, sizes.count}));
}

static double element_at(const tn_tensor *tensor, tn_ints sizes, int64_t position) {
  int64_t offset = 0;
  for (int32_t axis = sizes.count - 1; axis >= 0; position /= sizes.data[axis--])
    if (tensor->spec.sizes[axis] > 1) offset += position % sizes.data[axis] * tensor->strides[axis];
  tn_dtype dtype = tensor->spec.dtype;
  return tni_real_part(
      tni_load_scalar(tni_data(tensor) + offset * tni_element_bytes(dtype), dtype));
}

static void check_one_layout(void) {
  static const int64_t lengths[] = {1, 2, 3, 15, 16, 17, 33, 127, 130, 1100};
  int64_t room[4];
  tn_ints sizes = {room, (int32_t)below(5)};
  int64_t count = 1;
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    room[axis] = lengths[below(10)];
    if (count * room[axis] > 80000) room[axis] = 2;
    count *= room[axis];
  }
  tn_tensor *a = random_layout(sizes, (tn_dtype)(TN_UINT8 + below(9)), false);
  tn_tensor *b = random_layout(sizes, (tn_dtype)(TN_UINT8 + below(11)), true);
  tn_tensor *mask = random_layout(sizes, TN_BOOL, true);
  tn_tensor *out = random_layout(sizes, TN_COMPLEX64, false);
  tn_tensor *product = tn_mul(a, b, .out = below(2) ? out : NULL);
  tn_tensor *chosen = tn_where(mask, a, 11);
  tn_tensor *copied = tn_copy_(random_layout(sizes, TN_FLOAT32, false), b);
  for (int64_t i = 0; i < count; i++) {
    assert_true(element_at(product, sizes, i) == element_at(a, sizes, i) * element_at(b, sizes, i));
    assert_true(element_at(chosen, sizes, i) ==
                (element_at(mask, sizes, i) ? element_at(a, sizes, i) : 11));
    assert_true(element_at(copied, sizes, i) == element_at(b, sizes, i));
  }
}

static void every_layout_gives_the_same_elements(void **state) {
  (void)state;
  tn_manual_seed(1);
  for (int round = 0; round < 400; round++) {
    tn_scope *scope = tn_scope_open();
    tn_set_num_threads(1 + round % 3);
    check_one_layout();
    tn_scope_close(scope);
  }
  tn_set_num_threads(0);
}

static double threaded_work(void) {
  tn_tensor *square = tn_ones(TN_INTS(300, 300));
  return tn_item(tn_sum(tn_sub(tn_matmul(square, square), 299)));
}

static void a_forked_child_does_not_wait_for_lost_threads(void **state) {
  (void)state;
  tn_set_num_threads(2);
  assert_true(threaded_work() == 90000);
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(threaded_work() != 90000);
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {SCOPED(every_layout_gives_the_same_elements),
                                     SCOPED(a_forked_child_does_not_wait_for_lost_threads)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
