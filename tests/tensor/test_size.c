/* Abstract sizes against concrete integers. A random expression is computed both ways; the abstract
 * result is then printed, and the text evaluated with the same values for its symbols. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <tenon/infer.h>

#include "tensor/size.h"

enum { SYMBOLS = 3, TRIALS = 1500 };

__extension__ typedef __int128 wide;

static uint64_t seed;
static int64_t values[SYMBOLS]; /* of a, b and c */

static int64_t random_below(int64_t limit) {
  seed = seed * 6364136223846793005u + 1442695040888963407u;
  return (int64_t)((seed >> 33) % (uint64_t)limit);
}

static void choose_values(void) {
  for (int i = 0; i < SYMBOLS; i++)
    values[i] = 1 + random_below(20);
}

static wide divide_down(wide a, wide b) {
  wide remainder = (a % b + b) % b;
  return (a - remainder) / b;
}

typedef struct both {
  tni_size size;
  int64_t value;
} both;

static tni_size symbol(int which) {
  tni_name name;
  assert_null(tni_name_intern((char[]){(char)('a' + which), 0}, &name));
  return tni_size_symbol(name);
}

static both random_expression(int depth, bool with_division) {
  if (depth == 0) {
    int which = (int)random_below(SYMBOLS + 2);
    int64_t number = random_below(13) - 4;
    return which < SYMBOLS ? (both){symbol(which), values[which]} : (both){number, number};
  }
  both a = random_expression(depth - 1, with_division);
  both b = random_expression((int)random_below(depth), with_division);
  switch (random_below(with_division ? 5 + (b.value != 0) : 3)) {
  case 0: return (both){tni_size_add(a.size, b.size), a.value + b.value};
  case 1: return (both){tni_size_subtract(a.size, b.size), a.value - b.value};
  case 2: return (both){tni_size_multiply(a.size, b.size), a.value * b.value};
  case 3: return (both){tni_size_min(a.size, b.size), a.value < b.value ? a.value : b.value};
  case 4: return (both){tni_size_max(a.size, b.size), a.value < b.value ? b.value : a.value};
  default: return (both){tni_size_divide(a.size, b.size), (int64_t)divide_down(a.value, b.value)};
  }
}

static int64_t read_sum(char **text);

static int64_t read_factor(char **text) {
  bool divides = strncmp(*text, "div(", 4) == 0;
  if (divides || strncmp(*text, "min(", 4) == 0) {
    *text += 4;
    int64_t left = read_sum(text);
    assert_int_equal(*(*text)++, ',');
    int64_t right = read_sum(text);
    assert_int_equal(*(*text)++, ')');
    return divides ? (int64_t)divide_down(left, right) : left < right ? left : right;
  }
  if (**text >= 'a' && **text < 'a' + SYMBOLS) return values[*(*text)++ - 'a'];
  assert_in_range(**text, '0', '9');
  return strtoll(*text, text, 10);
}

static int64_t read_sum(char **text) {
  int64_t sum = 0;
  do {
    int64_t term = **text == '-' ? -1 : 1;
    *text += **text == '-' || **text == '+';
    term *= read_factor(text);
    while (**text == '*') {
      ++*text;
      term *= read_factor(text);
    }
    sum += term;
  } while (**text == '+' || **text == '-');
  return sum;
}

static int64_t evaluate(tni_size size) {
  tni_text text = {0};
  tni_size_print(&text, size);
  char *next = text.data;
  int64_t value = read_sum(&next);
  assert_string_equal(next, "");
  tni_text_free(&text);
  return value;
}

static void expressions_evaluate_as_integers_do(void **state) {
  (void)state;
  seed = 1;
  int symbolic = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    choose_values();
    both result = random_expression(3, true);
    if (result.size == TNI_SIZE_UNKNOWN) continue;
    symbolic += !tni_is_number(result.size);
    if (evaluate(result.size) != result.value)
      fail_msg("trial %d: %s is not %lld", trial, tni_size_phrase(result.size).text,
               (long long)result.value);
  }
  assert_true(symbolic > TRIALS / 2);
}

static void text_reads_back_and_substitution_gives_the_value(void **state) {
  (void)state;
  seed = 4;
  for (int trial = 0; trial < TRIALS; trial++) {
    choose_values();
    both result = random_expression(3, true);
    char text[4096];
    tni_size read;
    assert_true(tn_size_format(result.size, text, sizeof text) < sizeof text);
    assert_int_equal(tn_size_parse(text, &read, NULL), TN_OK);
    if (read != result.size) fail_msg("%s reads as %s", text, tni_size_phrase(read).text);
    for (int i = 0; i < SYMBOLS; i++)
      read = tn_size_substitute(read, (char[]){(char)('a' + i), 0}, values[i]);
    if (read != result.value && read != TNI_SIZE_UNKNOWN)
      fail_msg("%s is substituted wrongly", text);
  }
}

static void no_order_that_holds_is_ruled_out(void **state) {
  (void)state;
  seed = 5;
  int decided = 0;
  for (int trial = 0; trial < 2 * TRIALS; trial++) {
    choose_values();
    values[trial % SYMBOLS] = 1 + trial % 2;
    both x = random_expression(2, true);
    both y = random_expression(1, true);
    uint32_t orders = tn_size_compare(x.size, y.size);
    if (!(orders & tn_size_compare(x.value, y.value)))
      fail_msg("%s against %s", tni_size_phrase(x.size).text, tni_size_phrase(y.size).text);
    decided += !tni_is_number(x.size) && !(orders & TN_MAY_BE_EQUAL);
  }
  assert_true(decided > TRIALS / 5);
}

static void evident_orders_are_proved(void **state) {
  (void)state;
  static const char *const ascending[][2] = {
      {"1", "a"},        {"min(a,2)", "min(a,4)"}, {"min(b,9)", "min(b,11)"}, {"b", "a*b"},
      {"a//2", "a-1"},   {"1", "(a+31)//32"},      {"min(a,5)", "a"},         {"a", "max(a,b)"},
      {"a%3", "2"},      {"0", "(a//2)*(b//3)"},   {"a+b-1", "a*b"},          {"a//b", "a"},
      {"1", "min(a,b)"}, {"3*(a//3)", "a"},
  };
  for (size_t i = 0; i < sizeof ascending / sizeof *ascending; i++) {
    tni_size sizes[2];
    for (int side = 0; side < 2; side++)
      assert_int_equal(tn_size_parse(ascending[i][side], &sizes[side], NULL), TN_OK);
    if (tn_size_compare(sizes[0], sizes[1]) != (TN_MAY_BE_LESS | TN_MAY_BE_EQUAL))
      fail_msg("%s <= %s", ascending[i][0], ascending[i][1]);
  }
}

static void equal_polynomials_have_equal_handles(void **state) {
  (void)state;
  seed = 2;
  for (int trial = 0; trial < TRIALS / 4; trial++) {
    choose_values();
    tni_size x = random_expression(2, false).size;
    tni_size y = random_expression(1, false).size;
    tni_size z = random_expression(1, false).size;
    tni_size xy = tni_size_multiply(x, y);
    assert_true(xy == tni_size_multiply(y, x));
    assert_true(tni_size_subtract(tni_size_add(x, y), y) == x);
    assert_true(tni_size_multiply(x, tni_size_add(y, z)) ==
                tni_size_add(xy, tni_size_multiply(x, z)));
    assert_true(tni_size_divide(xy, y) == (y == 0 ? TNI_SIZE_INVALID : x));
  }
}

static void sizes_are_said_to_differ_only_if_they_do(void **state) {
  (void)state;
  seed = 3;
  for (int trial = 0; trial < TRIALS; trial++) {
    choose_values();
    both x = random_expression(1, true);
    both y = random_expression(1, true);
    if (x.value == y.value) assert_false(tni_sizes_differ(x.size, y.size));
    assert_true(tni_sizes_differ(x.size, tni_size_add(x.size, 1 + trial)));
  }
}

static void numbers_overflow_exactly_where_integers_do(void **state) {
  (void)state;
  const int64_t edges[] = {0,          1,
                           -1,         2,
                           -7,         3037000499,
                           3037000500, -3037000500,
                           1LL << 62,  -(1LL << 62),
                           INT64_MAX,  TNI_LEAST_NUMBER};
  for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) {
    for (size_t j = 0; j < sizeof edges / sizeof *edges; j++) {
      int64_t a = edges[i];
      int64_t b = edges[j];
      const wide exact[] = {(wide)a + b, (wide)a * b};
      const tni_size computed[] = {tni_size_add(a, b), tni_size_multiply(a, b)};
      for (int k = 0; k < 2; k++) {
        bool fits = exact[k] >= TNI_LEAST_NUMBER && exact[k] <= INT64_MAX;
        assert_true(computed[k] == (fits ? exact[k] : TNI_SIZE_INVALID));
      }
      wide quotient = b ? divide_down(a, b) : TNI_SIZE_INVALID;
      assert_true(tni_size_divide(a, b) ==
                  (quotient >= TNI_LEAST_NUMBER ? quotient : TNI_SIZE_INVALID));
    }
  }
}

static void failures_spread(void **state) {
  (void)state;
  tni_size a = symbol(0);
  assert_true(tni_size_add(a, TNI_SIZE_UNKNOWN) == TNI_SIZE_UNKNOWN);
  assert_true(tni_size_subtract(TNI_SIZE_UNKNOWN, TNI_SIZE_UNKNOWN) == TNI_SIZE_UNKNOWN);
  assert_true(tni_size_multiply(TNI_SIZE_INVALID, TNI_SIZE_UNKNOWN) == TNI_SIZE_INVALID);
  assert_true(tni_size_multiply(tni_size_multiply(a, INT64_MAX), 2) == TNI_SIZE_INVALID);
  tni_size power = a;
  for (int i = 0; i < 20; i++)
    power = tni_size_multiply(power, a);
  assert_true(power == TNI_SIZE_UNKNOWN);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(expressions_evaluate_as_integers_do),
      cmocka_unit_test(text_reads_back_and_substitution_gives_the_value),
      cmocka_unit_test(no_order_that_holds_is_ruled_out),
      cmocka_unit_test(evident_orders_are_proved),
      cmocka_unit_test(equal_polynomials_have_equal_handles),
      cmocka_unit_test(sizes_are_said_to_differ_only_if_they_do),
      cmocka_unit_test(numbers_overflow_exactly_where_integers_do),
      cmocka_unit_test(failures_spread),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
