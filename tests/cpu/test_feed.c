/* Seeded random layouts, dtypes and broadcasts through the iterator, against plain index
 * arithmetic. */
#include <sys/wait.h>
#include <unistd.h>

#include "cpu/isa.h"
#include "support/checks.h"
#include "tensor/half.h"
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
  static const int64_t lengths[] = {1, 2, 3, 15, 16, 17, 33, 127, 128, 130, 256, 300, 1100};
  int64_t room[4];
  tn_ints sizes = {room, (int32_t)below(5)};
  int64_t count = 1;
  for (int32_t axis = 0; axis < sizes.count; axis++) {
    room[axis] = lengths[below(sizeof lengths / sizeof *lengths)];
    if (count * room[axis] > 80000) room[axis] = 2;
    count *= room[axis];
  }
  tn_dtype dtype = (tn_dtype)(TN_UINT8 + below(11));
  tn_tensor *a = random_layout(sizes, dtype, false);
  tn_tensor *b = random_layout(sizes, below(2) ? dtype : (tn_dtype)(TN_UINT8 + below(11)), true);
  tn_tensor *mask = random_layout(sizes, TN_BOOL, true);
  tn_tensor *out = random_layout(sizes, TN_COMPLEX64, false);
  tn_tensor *product = tn_mul(a, b, .out = below(2) ? out : NULL);
  tn_tensor *chosen = tn_where(mask, a, 11);
  tn_tensor *copied = tn_copy_(random_layout(sizes, below(2) ? dtype : TN_FLOAT32, false), b);
  tn_tensor *doubled = tn_copy_(random_layout(sizes, dtype, false), a);
  tn_add_(doubled, below(2) ? doubled : a);
  for (int64_t i = 0; i < count; i++) {
    assert_true(element_at(product, sizes, i) == element_at(a, sizes, i) * element_at(b, sizes, i));
    assert_true(element_at(chosen, sizes, i) ==
                (element_at(mask, sizes, i) ? element_at(a, sizes, i) : 11));
    assert_true(element_at(copied, sizes, i) == element_at(b, sizes, i));
    assert_true(element_at(doubled, sizes, i) == 2 * element_at(a, sizes, i));
  }
}

static void every_layout_gives_the_same_elements(void **state) {
  (void)state;
  tn_manual_seed(1);
  for (int round = 0; round < 800; round++) {
    tn_scope *scope = tn_scope_open();
    tn_set_num_threads(1 + round % 3);
    check_one_layout();
    tn_scope_close(scope);
  }
  tn_set_num_threads(0);
}

static void results_beyond_the_cache_are_whole(void **state) {
  (void)state;
  enum { ROWS = 2051, COLUMNS = 2050 }; /* of doubles, just over the size that is streamed */
  tn_tensor *counting = tn_arange(0, ROWS * COLUMNS, .dtype = TN_FLOAT64);
  tn_tensor *matrix = tn_reshape(counting, TN_INTS(ROWS, COLUMNS));
  const double *copied = (const double *)tni_data(tn_clone(counting));
  const double *turned = (const double *)tni_data(tn_contiguous(tn_t(matrix)));
  const double *lowered = (const double *)tni_data(tn_sub(matrix, tn_select(matrix, 0, 0)));
  for (int64_t row = 0, at = 0; row < ROWS; row++)
    for (int64_t column = 0; column < COLUMNS; column++, at++)
      assert_true(copied[at] == (double)at && turned[column * ROWS + row] == (double)at &&
                  lowered[at] == (double)(at - column));
}

/* Every 16-bit value, in loops that convert by themselves. The factor is not rounded. */
static void check_halves(tn_dtype dtype, float (*widen)(uint16_t), uint16_t (*narrow)(float)) {
  enum { COUNT = 65536 + 5 };
  tn_tensor *input = tn_zeros(TN_INTS(COUNT), .dtype = dtype);
  for (int64_t at = 0; at < COUNT; at++)
    ((uint16_t *)tni_data(input))[at] = (uint16_t)at;
  for (int round = 0; round < 2; round++) {
    float factor = round ? 1.5f : 0.3337f; /* 1.5 makes ties */
    const uint16_t *results = (const uint16_t *)tni_data(tn_mul(input, (double)factor));
    for (int64_t at = 0; at < COUNT; at++) {
      float exact = widen((uint16_t)at) * factor;
      assert_true(isnan(exact) ? isnan(widen(results[at])) : results[at] == narrow(exact));
    }
  }
}

static void halves_are_rounded_once(void **state) {
  (void)state;
  tni_isa active = tni_active_isa;
  for (tni_active_isa = TNI_BASELINE; tni_isa_supported(tni_active_isa); tni_active_isa++) {
    check_halves(TN_BFLOAT16, tni_bfloat16_widen, tni_bfloat16_narrow);
    check_halves(TN_FLOAT16, tni_float16_widen, tni_float16_narrow);
  }
  tni_active_isa = active;
}

/* A loop on narrow integers narrows its repeated operands too, which these would not survive. */
static void narrow_integers_meet_wider_numbers(void **state) {
  (void)state;
  tn_tensor *bytes = tn_full(TN_INTS(2, 300), 200, .dtype = TN_UINT8);
  tn_tensor *column = tn_to(tn_reshape(DOUBLES(300, -100), TN_INTS(2, 1)), TN_INT16);
  assert_values(tn_sum(tn_gt(bytes, column), .dim = TN_INTS(1)), 0, 300);
  assert_values(tn_sum(tn_gt(bytes, tn_select(column, 0, 0))), 0);
  assert_values(tn_sum(tn_gt(bytes, 199)), 600);
}

static void complex_numbers_get_both_parts(void **state) {
  (void)state;
  tn_ints sizes = TN_INTS(130, 300);
  for (int round = 0; round < 20; round++) {
    tn_dtype dtype = round % 2 ? TN_FLOAT32 : TN_FLOAT64;
    tn_tensor *real = random_layout(sizes, dtype, false), *imag = random_layout(sizes, dtype, true);
    tn_tensor *joined = tn_complex(real, imag), *size = tn_abs(joined), *second = tn_imag(joined);
    for (int64_t i = 0; i < joined->numel; i++) {
      double x = element_at(real, sizes, i), y = element_at(imag, sizes, i);
      double exact = sqrt(x * x + y * y);
      assert_true(element_at(joined, sizes, i) == x && element_at(second, sizes, i) == y);
      assert_true(fabs(element_at(size, sizes, i) - exact) <=
                  exact * (round % 2 ? 0x1p-24 : 0x1p-52));
    }
  }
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
                                     SCOPED(results_beyond_the_cache_are_whole),
                                     SCOPED(halves_are_rounded_once),
                                     SCOPED(narrow_integers_meet_wider_numbers),
                                     SCOPED(complex_numbers_get_both_parts),
                                     SCOPED(a_forked_child_does_not_wait_for_lost_threads)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
