/* Fourier transforms on each route through the kernel: panels, split lines, chirps and real rows.
 */
#include "base/memory.h"
#include "support/checks.h"

static const int64_t lengths[] = {1, 2, 6, 7, 30, 61, 67, 134, 256, 375, 4096, 2 * 2053};

static double distance(tn_tensor *got, tn_tensor *expected) {
  return tn_item(tn_linalg_vector_norm(tn_sub(got, expected))) /
         tn_item(tn_linalg_vector_norm(expected));
}

/* The first few frequencies along axis 1, from the definition. */
static tn_tensor *by_definition(tn_tensor *signal, int64_t length, int64_t count) {
  tn_tensor *turns = tn_remainder(tn_outer(tn_arange_end(count), tn_arange_end(length)), length);
  tn_value step = tn_value_complex(0, -2 * M_PI / (double)length);
  return tn_matmul(tn_exp(tn_mul(tn_to(turns, TN_FLOAT64), step)), tn_to(signal, TN_COMPLEX128));
}

static void check_transforms(tn_ints sizes, tn_dtype dtype) {
  int64_t length = sizes.data[1];
  int64_t count = length < 12 ? length / 2 + 1 : 6;
  double tolerance = dtype == TN_FLOAT32 ? 1e-6 : 1e-14;
  tn_tensor *signal = tn_randn(sizes, .dtype = dtype);
  tn_tensor *whole = tn_fft_fft(signal, .dim = 1);
  tn_tensor *half = tn_fft_rfft(signal, .dim = 1);
  assert_true(distance(tn_narrow(whole, 1, 0, count), by_definition(signal, length, count)) <
              tolerance);
  assert_true(distance(half, tn_narrow(whole, 1, 0, length / 2 + 1)) < tolerance);
  assert_true(distance(tn_fft_ifft(whole, .dim = 1), signal) < tolerance);
  assert_true(distance(tn_fft_irfft(half, .n = length, .dim = 1), signal) < tolerance);
  tn_tensor *mirrored = tn_fft_ihfft(signal, .dim = 1, .norm = "forward");
  assert_true(distance(mirrored, tn_conj(half)) < tolerance);
  assert_true(distance(tn_fft_hfft(mirrored, .n = length, .dim = 1, .norm = "forward"), signal) <
              tolerance);
}

static void every_route_is_right_on_every_instruction_set(void **state) {
  (void)state;
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported((tni_isa)isa)) continue;
    tni_active_isa = (tni_isa)isa;
    for (size_t i = 0; i < TNI_COUNT_OF(lengths); i++) {
      check_transforms(TN_INTS(1, lengths[i], 1), TN_FLOAT32);
      check_transforms(TN_INTS(2, lengths[i], 9), TN_FLOAT32);
      check_transforms(TN_INTS(9, lengths[i], 1), TN_FLOAT64);
    }
  }
}

static void a_large_prime_length_finds_a_pure_tone(void **state) {
  (void)state;
  enum { PRIME = 100003, TONE = 4321 };
  tn_tensor *turns = tn_to(tn_remainder(tn_mul(tn_arange_end(PRIME), TONE), PRIME), TN_FLOAT64);
  tn_tensor *spectrum = tn_fft_fft(tn_exp(tn_mul(turns, tn_value_complex(0, 2 * M_PI / PRIME))));
  assert_true(distance(spectrum, tn_mul(tn_eq(tn_arange_end(PRIME), TONE), (double)PRIME)) < 1e-13);
}

static void results_do_not_depend_on_the_threads_or_on_other_rows(void **state) {
  (void)state;
  tn_tensor *signal = tn_randn(TN_INTS(40, 1000));
  tn_tensor *expected = tn_narrow(tn_fft_rfft(signal), 0, 1, 39);
  tn_set_num_threads(1);
  tn_fill_(tn_select(signal, 0, 0), NAN);
  assert_true(distance(tn_narrow(tn_fft_rfft(signal), 0, 1, 39), expected) == 0);
}

static void running_out_of_memory_on_any_route_is_an_error(void **state) {
  tn_tensor *signal = tn_randn(TN_INTS(2 * 2053));
  bool refused = true;
  for (int64_t allowed = 0; refused; allowed++) {
    tn_empty_cache();
    tni_fail_allocations_after(allowed);
    tn_fft_irfft(tn_fft_rfft(signal));
    refused = tni_fail_allocations_after(-1);
    assert_int_equal(tn_error_status(tn_scope_error(*state)), refused ? TN_ERROR_MEMORY : TN_OK);
    tn_scope_clear_error(*state);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(every_route_is_right_on_every_instruction_set),
      SCOPED(a_large_prime_length_finds_a_pure_tone),
      SCOPED(results_do_not_depend_on_the_threads_or_on_other_rows),
      SCOPED(running_out_of_memory_on_any_route_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
