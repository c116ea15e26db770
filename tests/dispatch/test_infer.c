/* tn_infer, the text of specs, and the counters of memory, through the public interface. */
#include <string.h>

#include "base/memory.h"
#include "support/fixture.h"

static const char *spec_of(const tn_tensor *tensor) {
  static char text[512];
  if (tn_tensor_error(tensor)) {
    tn_scope_clear_error(scope);
    return tn_error_message(tn_tensor_error(tensor));
  }
  assert_true(tn_tensor_format_spec(tensor, text, sizeof text) < sizeof text);
  return text;
}

static tn_value spec(const char *text) {
  return tn_value_tensor(tn_tensor_of_spec(text));
}

static int64_t size_of(const char *text) {
  int64_t size;
  assert_int_equal(tn_size_parse(text, &size, NULL), TN_OK);
  return size;
}

/* The spec of the one result, or the message of the error. */
static const char *infer(const char *name, const char *const *keywords, const tn_value *args,
                         int32_t count) {
  static char text[512];
  tn_result result;
  if (tn_infer(tn_op_find(name), args, keywords, count, NULL, &result) == TN_OK) {
    assert_int_equal(result.value.tag, TN_TAG_TENSOR);
    assert_string_equal(tn_tensor_device(result.value.tensor), "meta");
    assert_false(tn_tensor_requires_grad(result.value.tensor));
    tn_tensor_format_spec(result.value.tensor, text, sizeof text);
  } else {
    strncpy(text, tn_error_message(result.error), sizeof text - 1);
  }
  tn_result_release(&result);
  return text;
}

#define ARGUMENTS(...)                                                                             \
  (tn_value[]){__VA_ARGS__}, (int32_t)(sizeof((tn_value[]){__VA_ARGS__}) / sizeof(tn_value))
#define INFER(name, ...) infer(name, NULL, ARGUMENTS(__VA_ARGS__))

static void assert_has(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("'%s' lacks '%s'", text, part);
}

static void products_keep_symbols_and_sums_check_names(void **state) {
  (void)state;
  assert_string_equal(INFER("matmul", spec("f32[batch,seq=128,d=64]"), spec("f32[d=64,h=256]")),
                      "f32[batch,seq=128,h=256]");
  assert_has(INFER("add", spec("f32[batch=8,time=8]"), spec("f32[time=8,batch=8]")),
             "axis batch is not axis time");
}

static void symbols_serve_as_sizes_and_as_scalars(void **state) {
  (void)state;
  int64_t sizes[] = {size_of("b*t"), -1};
  assert_string_equal(INFER("reshape", spec("f16[b,t,8,4]"), tn_value_ints(sizes, 2)),
                      "f16[b*t,32]");
  assert_string_equal(INFER("arange", tn_value_int(size_of("n+1"))), "i64[n+1]");
  assert_string_equal(INFER("div", spec("i32[n]"), tn_value_size(size_of("n"))), "f32[n]");

  tn_result result;
  tn_value on_cpu[] = {tn_value_tensor(tn_ones(TN_INTS(2))), tn_value_size(size_of("n"))};
  assert_int_equal(tn_call(tn_op_find("mul"), on_cpu, NULL, 2, NULL, &result), TN_ERROR_DEVICE);
  tn_result_release(&result);
}

static void real_arguments_are_never_written(void **state) {
  (void)state;
  tn_tensor *x = tn_full(TN_INTS(2, 3), 5.0, .requires_grad = true);
  tn_value given = tn_value_tensor(x);
  assert_string_equal(INFER("add_", given, spec("f32[3]")), "f32[2,3]");
  assert_string_equal(INFER("unsqueeze_", given, tn_value_int(0)), "f32[1,2,3]");
  assert_string_equal(infer("neg", (const char *[]){NULL, "out"}, ARGUMENTS(spec("f32[7]"), given)),
                      "f32[7]");
  assert_string_equal(INFER("cat", tn_value_tensors((tn_tensor *[]){x, x}, 2)), "f32[4,3]");
  assert_string_equal(spec_of(x), "f32[2,3]");
  assert_true(tn_item(tn_sum(x)) == 30);
}

static void factories_allocate_nothing_and_draw_nothing(void **state) {
  (void)state;
  tn_value huge = tn_value_ints((int64_t[]){1 << 20, 1 << 20}, 2);
  tn_device_reset_peak("cpu");
  assert_string_equal(INFER("randn", huge), "f32[1048576,1048576]");
  assert_string_equal(
      infer("zeros", (const char *[]){NULL, "device"}, ARGUMENTS(huge, tn_value_string("cpu"))),
      "f32[1048576,1048576]");
  assert_string_equal(INFER("nn.functional.dropout", spec("f32[n,8]")), "f32[n,8]");
  uint64_t position;
  tn_generator_get_state(NULL, NULL, &position);
  assert_int_equal(position, 0);
  assert_int_equal(tn_device_peak_bytes("cpu"), 0);
}

static void what_depends_on_data_is_unknown(void **state) {
  (void)state;
  assert_string_equal(INFER("nonzero", spec("f32[4,5]")), "i64[?,2]");
  assert_string_equal(INFER("one_hot", spec("i64[5]")), "i64[5,?]");
  assert_string_equal(INFER("matmul", spec("f32[?,4]"), spec("f32[4,k]")), "f32[?,k]");

  tn_result result;
  tn_value pair[] = {spec("f32[3]"), spec("f32[3]")};
  assert_int_equal(tn_infer(tn_op_find("equal"), pair, NULL, 2, NULL, &result), TN_OK);
  assert_int_equal(result.value.tag, TN_TAG_NONE);
  assert_int_equal(tn_call(tn_op_find("equal"), pair, NULL, 2, NULL, &result), TN_ERROR_DEVICE);
  tn_result_release(&result);
}

static void specs_are_written_in_one_form_that_reads_back(void **state) {
  (void)state;
  static const char *const pairs[][2] = {
      {"f32[batch,seq=128,64,?]", "f32[batch,seq=128,64,?]"},
      {" Float64 [ batch , seq = 128 ,\t64, ]\r\n", "f64[batch,seq=128,64]"},
      {"bool[]", "bool[]"},
      {"bf16[rows=n,(n),n,k=?,0]", "bf16[rows=n,(n),n,k=?,0]"},
      {"i8[(z+a)*(z-1),n=n*1]", "i8[a*z+z*z-a-z,n]"},
      {"u8[h=(h-1)//2+1,((h+1)//2+1)//2]", "u8[h=div(h+1,2),div(h+3,4)]"},
      {"c64[min(5,n),max(n-2,0),n%2,div,größe]", "c64[min(n,5),n-min(n,2),n-2*div(n,2),div,größe]"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(pairs); i++)
    for (int which = 0; which < 2; which++)
      assert_string_equal(spec_of(tn_tensor_of_spec(pairs[i][which])), pairs[i][1]);
  assert_string_equal(spec_of(tn_tensor_without_data(TN_INT32, TN_INTS(size_of("n"), 3),
                                                     (const char *[]){"rows", NULL})),
                      "i32[rows=n,3]");
}

static void bad_specs_get_a_column_and_a_cause(void **state) {
  (void)state;
  static const char *const pairs[][2] = {
      {"", "column 1 of \"\": expected a dtype"},
      {"f33[2]", "column 1 of \"f33[2]\": the dtype must be bool, u8,"},
      {"f32(2)", "column 4 of \"f32(2)\": expected '[', got '('"},
      {"f32[2,3", "column 8 of \"f32[2,3\": expected ',' or ']', but the text ends"},
      {"f32[é,2.5]", "column 8 of \"f32[é,2.5]\": expected ',' or ']', got '.'"},
      {"f32[2,,3]", "column 7 of \"f32[2,,3]\": expected a number, a name or '?', got ','"},
      {"f32[n=-1]", "column 7 of \"f32[n=-1]\": a size must not be negative"},
      {"f32[n/2]", "column 6 of \"f32[n/2]\": expected '//'"},
      {"f32[n//0]", "divides by zero"},
      {"f32[abs(n)]", "the functions are div, min and max"},
      {"f32[99999999999999999999]", "does not fit in 64 bits"},
      {"f32[4000000000,4000000000]", "overflows"},
      {"f32[2] x", "column 8 of \"f32[2] x\": expected nothing more"},
      {"f32[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "at most 16 axes"},
      {NULL, "NULL"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(pairs); i++)
    assert_has(spec_of(tn_tensor_of_spec(pairs[i][0])), pairs[i][1]);
  char deep[4096] = "f32[";
  memset(deep + 4, '(', sizeof deep - 5);
  assert_has(spec_of(tn_tensor_of_spec(deep)), "nests at most 128 deep");
}

static void sizes_tell_their_kind(void **state) {
  (void)state;
  tn_tensor *x = tn_tensor_of_spec("f32[3,n,?]");
  assert_int_equal(tn_size_kind_of(tn_tensor_size(x, 0)), TN_SIZE_NUMBER);
  assert_int_equal(tn_size_kind_of(tn_tensor_size(x, 1)), TN_SIZE_SYMBOLIC);
  assert_int_equal(tn_size_kind_of(tn_tensor_size(x, 2)), TN_SIZE_UNKNOWN);
  assert_true(tn_tensor_size(x, 2) == TN_UNKNOWN_SIZE);
  assert_int_equal(tn_size_kind_of(tn_size_divide(size_of("n"), 0)), TN_SIZE_INVALID);
  assert_int_equal(tn_size_substitute(size_of("div(3*n+1,2)+min(n,4)"), "n", 7), 15);
}

static void each_device_counts_its_live_and_peak_bytes(void **state) {
  (void)state;
  for (int i = 0; i < 2; i++) {
    const char *device = i ? "meta" : "cpu";
    assert_int_equal(tn_device_reset_peak(device), 0);
    tn_tensor *x = tn_zeros(TN_INTS(100), .device = device);
    tn_drop(tn_add(x, 1));
    tn_view(x, TN_INTS(10, 10));
    assert_int_equal(tn_device_live_bytes(device), 400);
    assert_int_equal(tn_device_peak_bytes(device), 800);
    assert_int_equal(tn_device_reset_peak(device), 400);
    assert_int_equal(tn_device_peak_bytes(device), 400);
    assert_int_equal(tn_device_uncounted(device), 0);
  }
  tn_drop(tn_tensor_of_spec("f32[n]"));
  assert_int_equal(tn_device_uncounted("meta"), 1);
  assert_int_equal(tn_device_reset_peak("meta"), 400);
  assert_int_equal(tn_device_uncounted("meta"), 0);
  assert_int_equal(tn_device_peak_bytes("tape"), -1);
}

static void inference_survives_each_allocation_failing(void **state) {
  (void)state;
  tn_tensor *real = tn_ones(TN_INTS(2, 3));
  for (int64_t allowed = 0, failed = true; failed; allowed++) {
    tni_fail_allocations_after(allowed);
    tn_tensor *both[] = {real, tn_tensor_of_spec("f32[fresh,3]")};
    tn_result result;
    tn_status status = tn_infer(tn_op_find("cat"), (tn_value[]){tn_value_tensors(both, 2)}, NULL, 1,
                                NULL, &result);
    failed = tni_fail_allocations_after(-1);
    assert_true(status == TN_OK || (failed && status == TN_ERROR_MEMORY));
    tn_result_release(&result);
    tn_drop(both[1]);
    tn_scope_clear_error(scope);
    assert_int_equal(tn_device_reset_peak("meta"), 0);
    assert_int_equal(tn_device_uncounted("meta"), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(products_keep_symbols_and_sums_check_names),
      SCOPED(symbols_serve_as_sizes_and_as_scalars),
      SCOPED(real_arguments_are_never_written),
      SCOPED(factories_allocate_nothing_and_draw_nothing),
      SCOPED(what_depends_on_data_is_unknown),
      SCOPED(specs_are_written_in_one_form_that_reads_back),
      SCOPED(bad_specs_get_a_column_and_a_cause),
      SCOPED(sizes_tell_their_kind),
      SCOPED(each_device_counts_its_live_and_peak_bytes),
      SCOPED(inference_survives_each_allocation_failing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
