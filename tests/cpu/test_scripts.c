/* Formulas that are defined at run time, at the limits of the interpreter. The numbers are small
 * and whole, so that every type gives the exact result. */
#include <stdlib.h>

#include "support/checks.h"

#include "base/memory.h"
#include "cpu/interpreter/script.h"
#include "dispatch/call.h"
#include "dispatch/registry.h"
#include "tensor/scope.h"

enum { LENGTH = 333 };

#define EACH(item, array)                                                                          \
  for (const __typeof__(*(array)) *(item) = (array); (item) < (array) + TNI_COUNT_OF(array);       \
       (item)++)

#define TENSOR tn_value_tensor

static const tn_op *define(const char *text) {
  tn_error *error = NULL;
  const tn_op *op = tn_define(text, &error);
  if (!op) fail_msg("%s", tn_error_message(error));
  return op;
}

static const tn_op *define_from(tni_text *text) {
  assert_true(tni_text_is_whole(text));
  const tn_op *op = define(text->data);
  tni_text_free(text);
  return op;
}

static const tni_case *last_case(const tn_op *op) {
  const tni_entry *entry = op->overloads[0].entry;
  return &entry->cases[entry->case_count - 1];
}

static tn_tensor *call(const tn_op *op, const tn_value *args, int32_t count) {
  tn_result result;
  tn_call(op, args, NULL, count, NULL, &result);
  return tni_deliver(result.error ? NULL : result.value.tensor, result.error);
}

/* The last argument is the list of tensors to write. */
static void call_into(const tn_op *op, const tn_value *args, int32_t count) {
  const char *keywords[TNI_MAX_PARAMS] = {0};
  keywords[count - 1] = "out";
  tn_result result;
  tn_call(op, args, keywords, count, NULL, &result);
  if (result.error) fail_msg("%s", tn_error_message(result.error));
  tn_result_release(&result);
}

/* From 1 to 7. */
static int64_t number_at(int64_t i, int32_t seed) {
  return 1 + (i * (2 * seed + 3) + i / (seed + 5) + seed) % 7;
}

static tn_tensor *numbers(int64_t count, int32_t seed, tn_dtype dtype) {
  tn_tensor *tensor = tn_empty(TN_INTS(count), .dtype = TN_INT64);
  for (int64_t i = 0; i < count; i++)
    ((int64_t *)tn_tensor_data(tensor))[i] = number_at(i, seed);
  return tn_clone(tn_to(tensor, dtype));
}

static const double *elements_of(tn_tensor *tensor) {
  assert_non_null(tensor);
  tn_tensor *plain = tn_contiguous(tn_to(tn_real(tn_detach(tensor)), TN_FLOAT64));
  assert_string_equal(tn_error_message(tn_tensor_error(plain)), "");
  return tn_tensor_data(plain);
}

static void assert_element(const double *elements, int64_t at, int64_t expected) {
  if (elements[at] != (double)expected)
    fail_msg("element %d is %g, not %d", (int)at, elements[at], (int)expected);
}

/* Joins in halves the cells from `first` of a square, each a row's value times a column's. */
static void add_cells(tni_text *text, int32_t side, int32_t first, int32_t count, char sign) {
  if (count == 1) {
    tni_text_add(text, "r%d * c%d", first / side, first % side);
    return;
  }
  tni_text_add(text, "(");
  add_cells(text, side, first, count / 2, sign);
  tni_text_add(text, " %c ", sign);
  add_cells(text, side, first + count / 2, count - count / 2, sign);
  tni_text_add(text, ")");
}

static int64_t cells(int64_t x, int64_t y, int32_t side, int32_t first, int32_t count, int sign) {
  if (count == 1) return (x + 2 + first / side) * (y - 40 - first % side);
  return cells(x, y, side, first, count / 2, sign) +
         sign * cells(x, y, side, first + count / 2, count - count / 2, sign);
}

/* Every cell, and a mask, is alive from the first sum to the second. */
static const tn_op *define_crowded(int32_t side) {
  tni_text text = {0};
  tni_text_add(&text,
               "op crowded(x: Tensor, y: Tensor, s: int, on: Mask) -> (p: Tensor, q: Tensor) {\n"
               "kind pointwise\n dtypes numeric -> promote\n backward none\n");
  for (int32_t i = 0; i < side; i++)
    tni_text_add(&text, "let r%d = x + s * %d\n let c%d = y - s * %d\n", i, 2 + i, i, 40 + i);
  tni_text_add(&text, "forward (on && x != y ? ");
  add_cells(&text, side, 0, side * side, '+');
  tni_text_add(&text, " : y, ");
  add_cells(&text, side, 0, side * side, '-');
  tni_text_add(&text, " + x)\n}");
  return define_from(&text);
}

/* The results overwrite the operands. */
static void check_crowded(const tn_op *op, int32_t side, tn_dtype dtype) {
  enum { COUNT = 75 };
  tn_tensor *pair[] = {numbers(COUNT, 0, dtype), numbers(COUNT, 1, dtype)};
  tn_tensor *on = tn_to(tn_sub(numbers(COUNT, 2, TN_INT64), numbers(COUNT, 3, TN_INT64)), TN_BOOL);
  call_into(op, TNI_VALUES(TENSOR(pair[0]), TENSOR(pair[1]), tn_value_int(1), TENSOR(on),
                           tn_value_tensors(pair, 2)));
  const double *p = elements_of(pair[0]);
  const double *q = elements_of(pair[1]);
  for (int64_t i = 0; i < COUNT; i++) {
    int64_t x = number_at(i, 0);
    int64_t y = number_at(i, 1);
    bool sums = number_at(i, 2) != number_at(i, 3) && x != y;
    assert_element(p, i, sums ? cells(x, y, side, 0, side * side, 1) : y);
    assert_element(q, i, cells(x, y, side, 0, side * side, -1) + x);
  }
}

static void registers_shrink_as_more_values_are_alive(void **state) {
  (void)state;
  static const struct crowd {
    int32_t side, register_bytes;
  } crowds[] = {{2, 1024}, {8, 256}, {13, 128}, {18, 64}, {26, 32}, {34, 16}};
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_COMPLEX128, TN_INT64, TN_INT32};
  EACH(crowd, crowds) {
    const tn_op *op = define_crowded(crowd->side);
    assert_int_equal(last_case(op)->forward_kernel->scripts[TNI_F32]->register_bytes,
                     crowd->register_bytes);
    for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
      if (!tni_isa_supported((tni_isa)isa)) continue;
      tni_active_isa = (tni_isa)isa;
      EACH(dtype, dtypes) check_crowded(op, crowd->side, *dtype);
    }
  }
}

static void a_long_chain_needs_one_register_and_no_dead_step(void **state) {
  (void)state;
  enum { LINKS = 100 };
  tni_text text = {0};
  tni_text_add(&text, "op chain(x: Tensor, s: int) -> Tensor {\n kind pointwise\n"
                      "dtypes real -> promote\n backward none\n let v0 = x\n");
  for (int i = 1; i <= LINKS; i++)
    tni_text_add(&text, "let v%d = abs(v%d - s * s)\n", i, i - 1);
  tni_text_add(&text, "forward is_complex(x + x) ? x : v%d\n}", LINKS);
  const tn_op *op = define_from(&text);
  const tni_script *script = last_case(op)->forward_kernel->scripts[TNI_F32];
  assert_int_equal(script->register_count, 1);
  assert_int_equal(script->invariant_count, 1);
  assert_int_equal(script->order_count, 1 + 2 * LINKS);
  const double *result =
      elements_of(call(op, TNI_VALUES(TENSOR(numbers(LENGTH, 0, TN_FLOAT32)), tn_value_int(2))));
  for (int64_t i = 0; i < LENGTH; i++) {
    int64_t expected = number_at(i, 0);
    for (int link = 0; link < LINKS; link++)
      expected = llabs(expected - 4);
    assert_element(result, i, expected);
  }
}

static void the_most_outputs_may_overwrite_the_most_operands(void **state) {
  (void)state;
  tni_text text = {0};
  tni_text_add(&text, "op shuffle(");
  for (int i = 0; i < TNI_MAX_OPERANDS; i++)
    tni_text_add(&text, "%sx%d: Tensor", i ? ", " : "", i);
  tni_text_add(&text,
               ") -> (a: Tensor, b: Tensor, c: Tensor, d: Tensor, e: Tensor, f: Tensor,\n"
               "g: Tensor, h: Tensor) {\n kind pointwise\n dtypes real -> promote\n backward none\n"
               "forward (x1, x0, 5, x2 * x8, x2 * x8, x2 * x8 + x3, x4 + x5 + x6 + x7,\n"
               "x9 + x10 + x11 + x12 + x13 + x14 + x15 - x6)\n}");
  const tn_op *op = define_from(&text);
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT16, TN_INT64};
  EACH(dtype, dtypes) {
    tn_tensor *tensors[TNI_MAX_OPERANDS];
    tn_value args[TNI_MAX_OPERANDS + 1];
    for (int i = 0; i < TNI_MAX_OPERANDS; i++)
      args[i] = TENSOR(tensors[i] = numbers(LENGTH, i, *dtype));
    args[TNI_MAX_OPERANDS] = tn_value_tensors(tensors, TNI_MAX_RESULTS);
    call_into(op, args, TNI_MAX_OPERANDS + 1);
    for (int output = 0; output < TNI_MAX_RESULTS; output++) {
      const double *result = elements_of(tensors[output]);
      for (int64_t i = 0; i < LENGTH; i++) {
        int64_t x[TNI_MAX_OPERANDS];
        for (int at = 0; at < TNI_MAX_OPERANDS; at++)
          x[at] = number_at(i, at);
        int64_t expected[] = {x[1],
                              x[0],
                              5,
                              x[2] * x[8],
                              x[2] * x[8],
                              x[2] * x[8] + x[3],
                              x[4] + x[5] + x[6] + x[7],
                              x[9] + x[10] + x[11] + x[12] + x[13] + x[14] + x[15] - x[6]};
        assert_element(result, i, expected[output]);
      }
    }
  }
}

static void only_a_real_zero_divisor_is_a_fault(void **state) {
  const tn_op *op = define("op ratio(x: Tensor, y: Tensor) -> Tensor {\n kind pointwise\n"
                           "dtypes integer -> promote\n forward floor_divide(100 * x, y) + 1\n}");
  tn_tensor *x = numbers(LENGTH, 0, TN_INT64);
  tn_tensor *y = numbers(LENGTH, 1, TN_INT64);
  const double *result = elements_of(call(op, TNI_VALUES(TENSOR(x), TENSOR(y))));
  for (int64_t i = 0; i < LENGTH; i++)
    assert_element(result, i, 100 * number_at(i, 0) / number_at(i, 1) + 1);
  ((int64_t *)tn_tensor_data(y))[LENGTH - 40] = 0;
  call(op, TNI_VALUES(TENSOR(x), TENSOR(y)));
  assert_failed(state, TN_ERROR_ARITHMETIC, "integer division by zero");
}

/* The reduction is a + b - 1. The scan keeps the last element over 3, which needs their order. */
static void check_sweeps(const tn_op *op, bool scans, const int64_t *sizes, int64_t dim,
                         tn_dtype dtype) {
  tn_tensor *x = tn_reshape(numbers(sizes[0] * sizes[1], 0, dtype), TN_INTS(sizes[0], sizes[1]));
  const double *result = elements_of(call(op, TNI_VALUES(TENSOR(x), tn_value_int(dim))));
  for (int64_t line = 0; line < sizes[1 - dim]; line++) {
    int64_t total = 1;
    for (int64_t step = 0; step < sizes[dim]; step++) {
      int64_t at = dim ? line * sizes[1] + step : step * sizes[1] + line;
      int64_t element = number_at(at, 0);
      total = !scans ? total + element - 1 : element > 3 ? element : total;
      if (scans) assert_element(result, at, total);
    }
    if (!scans) assert_element(result, line, total);
  }
}

static void combines_of_several_steps_sweep_any_shape(void **state) {
  (void)state;
  const tn_op *ops[] = {define("op total(x: Tensor, dim: Dim) -> Tensor {\n kind reduction\n"
                               "dtypes numeric -> promote\n backward none\n"
                               "init 1\n combine a != b ? a + b - 1 : 2 * a - 1\n}"),
                        define("op running(x: Tensor, dim: Dim) -> Tensor {\n kind scan\n"
                               "dtypes numeric -> promote\n backward none\n"
                               "init 1\n combine b == 1 || b == 2 || b == 3 ? a : b\n}")};
  static const struct shape {
    int64_t sizes[2];
  } shapes[] = {{{1, 1}}, {{3, 7}}, {{2, 45}}, {{9, 300}}, {{37, 70}}, {{1, 40003}}};
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_COMPLEX128, TN_INT64, TN_INT32};
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported((tni_isa)isa)) continue;
    tni_active_isa = (tni_isa)isa;
    EACH(shape, shapes) {
      EACH(dtype, dtypes) {
        for (int way = 0; way < 4; way++)
          check_sweeps(ops[way / 2], way / 2, shape->sizes, way % 2, *dtype);
      }
    }
  }
}

enum { FACTORS = 12 };

/* x0 * x1 + x2 * x3 + ..., which has more gradients than one pass can give. */
static const tn_op *define_products(void) {
  tni_text text = {0};
  tni_text_add(&text, "op products(");
  for (int i = 0; i < FACTORS; i++)
    tni_text_add(&text, "%sx%d: Tensor", i ? ", " : "", i);
  tni_text_add(&text, ") -> Tensor {\n kind pointwise\n dtypes inexact -> promote\n forward ");
  for (int i = 0; i < FACTORS; i++)
    tni_text_add(&text, "%sx%d", !i ? "" : i % 2 ? " * " : " + ", i);
  tni_text_add(&text, "\n}");
  return define_from(&text);
}

/* Whatever no wanted gradient reads is freed before they are computed. */
static tn_tensor *loss_of_products(const tn_op *op, uint32_t wanted, tn_dtype dtype,
                                   tn_tensor **factors) {
  tn_value args[FACTORS];
  for (int i = 0; i < FACTORS; i++)
    args[i] = TENSOR(factors[i] = tn_requires_grad_(numbers(LENGTH, i, dtype), wanted >> i & 1));
  tn_tensor *loss =
      tn_sum(tn_real(tn_mul(call(op, args, FACTORS), numbers(LENGTH, FACTORS, dtype))));
  for (int i = 0; i < FACTORS; i++)
    if (!(wanted >> i & 1)) tn_drop(factors[i]);
  return loss;
}

static void check_gradients(uint32_t wanted, tn_tensor *const *factors) {
  for (int at = 0; at < FACTORS; at++) {
    if (!(wanted >> at & 1)) continue;
    const double *gradient = elements_of(tn_tensor_grad(factors[at]));
    for (int64_t i = 0; i < LENGTH; i++)
      assert_element(gradient, i, number_at(i, at ^ 1) * number_at(i, FACTORS));
  }
}

static void any_choice_of_gradients_comes_from_what_was_saved(void **state) {
  (void)state;
  const tn_op *op = define_products();
  const tni_joint_gradient *joint = last_case(op)->joint;
  assert_int_equal(joint->kernel.output_count + joint->next->kernel.output_count, FACTORS);
  static const uint32_t choices[] = {0xfff, 0x001, 0x003, 0x014, 0x180, 0xa00, 0x5a6};
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT16, TN_COMPLEX128};
  EACH(wanted, choices) {
    EACH(dtype, dtypes) {
      tn_tensor *factors[FACTORS];
      assert_int_equal(tn_backward(loss_of_products(op, *wanted, *dtype, factors)), TN_OK);
      check_gradients(*wanted, factors);
    }
  }
}

static void joint_gradients_share_their_steps(void **state) {
  (void)state;
  const tn_op *op = define("op shared(x: Tensor, y: Tensor) -> Tensor {\n kind pointwise\n"
                           "dtypes floating -> promote\n forward sin(x * y)\n}");
  const tni_script *script = last_case(op)->joint->kernel.scripts[TNI_F64];
  int cosines = 0;
  for (int32_t i = 0; i < script->order_count; i++)
    cosines += script->orders[i].code == TNI_PRIMITIVE_cos;
  assert_int_equal(cosines, 1);
  tn_tensor *x = LEAF(0.5, 2);
  tn_tensor *y = LEAF(3);
  tn_backward(tn_sum(call(op, TNI_VALUES(TENSOR(x), TENSOR(y)))));
  assert_values(tn_tensor_grad(x), 3 * cos(1.5), 3 * cos(6));
  assert_values(tn_tensor_grad(y), 0.5 * cos(1.5) + 2 * cos(6));
}

static void a_joint_pass_survives_any_allocation_failing(void **state) {
  enum { WANTED = 0x30d };
  const tn_op *op = define_products();
  for (int64_t allowed = 0;; allowed++) {
    tn_tensor *factors[FACTORS];
    tn_tensor *loss = loss_of_products(op, WANTED, TN_FLOAT16, factors);
    tni_fail_allocations_after(allowed);
    tn_status status = tn_backward(loss);
    tni_fail_allocations_after(-1);
    if (status == TN_OK) {
      assert_true(allowed > 5);
      check_gradients(WANTED, factors);
      return;
    }
    assert_failed(state, TN_ERROR_MEMORY, "memory");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(registers_shrink_as_more_values_are_alive),
      SCOPED(a_long_chain_needs_one_register_and_no_dead_step),
      SCOPED(the_most_outputs_may_overwrite_the_most_operands),
      SCOPED(only_a_real_zero_divisor_is_a_fault),
      SCOPED(combines_of_several_steps_sweep_any_shape),
      SCOPED(any_choice_of_gradients_comes_from_what_was_saved),
      SCOPED(joint_gradients_share_their_steps),
      SCOPED(a_joint_pass_survives_any_allocation_failing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
