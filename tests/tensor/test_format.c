/* Printing. The expected texts are PyTorch's, but for the name of the library. */
#include <string.h>

#include "support/fixture.h"

static const char *printed(const tn_tensor *tensor) {
  static char buffer[1024];
  size_t length = tn_tensor_format(tensor, buffer, sizeof buffer);
  assert_int_equal(length, strlen(buffer));
  return buffer;
}

#define FLOATS(...)                                                                                \
  tn_tensor_copy_of((float[]){__VA_ARGS__}, TN_FLOAT32,                                            \
                    TN_INTS(sizeof((float[]){__VA_ARGS__}) / sizeof(float)))

static void the_notation_follows_the_magnitudes(void **state) {
  (void)state;
  assert_string_equal(printed(FLOATS(1, -20)), "tensor([  1., -20.])");
  assert_string_equal(printed(FLOATS(0.5, NAN, -INFINITY)), "tensor([0.5000,    nan,   -inf])");
  assert_string_equal(printed(FLOATS(1, 1001)), "tensor([1.0000e+00, 1.0010e+03])");
  assert_string_equal(printed(FLOATS(0, -0.0f)), "tensor([0., -0.])");
  assert_string_equal(printed(tn_view_as_complex(FLOATS(1.5, -2))), "tensor(1.5000-2.j)");
}

static void large_tensors_are_summarised(void **state) {
  (void)state;
  assert_string_equal(printed(tn_view(tn_arange(0, 2000), TN_INTS(2, -1))),
                      "tensor([[   0,    1,    2,  ...,  997,  998,  999],\n"
                      "        [1000, 1001, 1002,  ..., 1997, 1998, 1999]])");
  assert_string_equal(printed(tn_expand(FLOATS(1), TN_INTS(1LL << 40))),
                      "tensor([1., 1., 1.,  ..., 1., 1., 1.])");
}

static void notes_say_what_the_elements_do_not(void **state) {
  (void)state;
  assert_string_equal(printed(tn_empty(TN_INTS(0, 2), .dtype = TN_INT64)),
                      "tensor([], size=(0, 2), dtype=tenon.int64)");
  assert_string_equal(printed(tn_empty(TN_INTS(2), .device = "meta", .requires_grad = true)),
                      "tensor(..., device='meta', size=(2,), requires_grad=True)");
  assert_string_equal(
      printed(tn_neg(tn_full(TN_INTS(17), -1, .dtype = TN_FLOAT64, .requires_grad = true))),
      "tensor([1., 1., 1., 1., 1., 1., 1., 1., 1., 1., 1., 1., 1., 1., 1., 1., 1.],\n"
      "       dtype=tenon.float64, grad_fn=<neg>)");
}

static void a_short_buffer_gets_the_start_and_the_full_length(void **state) {
  (void)state;
  char buffer[10];
  assert_int_equal(tn_tensor_format(FLOATS(1, 2), buffer, sizeof buffer), 16);
  assert_string_equal(buffer, "tensor([1");
  assert_int_equal(tn_tensor_format(FLOATS(1, 2), NULL, 0), 16);
}

static void an_error_tensor_prints_its_message(void **state) {
  (void)state;
  assert_string_equal(printed(tn_unsqueeze(FLOATS(1), 5)),
                      "tensor(<error: unsqueeze: dim must be from -2 to 1, got 5>)");
  assert_non_null(strstr(printed(NULL), "got NULL"));
  tn_scope_clear_error(scope);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(the_notation_follows_the_magnitudes),
      SCOPED(large_tensors_are_summarised),
      SCOPED(notes_say_what_the_elements_do_not),
      SCOPED(a_short_buffer_gets_the_start_and_the_full_length),
      SCOPED(an_error_tensor_prints_its_message),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
