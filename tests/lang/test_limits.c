/* Large texts are compiled or refused, and both they and their calls fit in a small stack.
 *
 * With any argument, this prints what each text took. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "base/text.h"
#include "support/checks.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__clang__)
enum { STACK = 8 << 20 }; /* the stated size is for GCC's plain frames */
#else
enum { STACK = 512 << 10 };
#endif

/* In `pattern`, "«...»" is repeated `count` times, and within it '§' is the number of the round,
 * from 1, and '¶' that of the one before. Outside, '§' is `count`. */
typedef struct trial {
  const char *pattern;
  int count;
  const char *refusal; /* of the text, or else of its call; NULL if all must go well */
} trial;

typedef struct outcome {
  tni_text text;
  tn_error *error;
  double seconds[2];
} outcome;

static bool verbose;

static bool take(const char **at, const char *mark) {
  bool found = strncmp(*at, mark, strlen(mark)) == 0;
  if (found) *at += strlen(mark);
  return found;
}

static const char *write_out(tni_text *text, const char *at, int round) {
  while (*at && !take(&at, "»")) {
    if (take(&at, "«")) {
      const char *start = at;
      for (int i = 1; i <= round; i++)
        at = write_out(text, start, i);
    } else if (take(&at, "§")) {
      tni_text_add(text, "%d", round);
    } else if (take(&at, "¶")) {
      tni_text_add(text, "%d", round - 1);
    } else {
      int length = (int)strcspn(at, "\xc2");
      tni_text_add(text, "%.*s", length, at);
      at += length;
    }
  }
  return at;
}

/* Calls the operator, and differentiates it twice. */
static tn_error *run(const tn_op *op) {
  tn_scope *own = tn_scope_open();
  tn_tensor *x = LEAF(0.25, 0.5);
  tn_result result;
  if (tn_call(op, (tn_value[]){tn_value_of(x)}, NULL, 1, NULL, &result) == TN_OK) {
    tn_tensor *loss = tn_sum(result.value.tensor);
    tn_grad_of(loss, x, false);
    tn_tensor *slope = tn_grad_of(loss, x, true);
    if (tn_tensor_requires_grad(slope)) tn_grad_of(tn_sum(slope), x, false);
  }
  const tn_error *failure = result.error ? result.error : tn_scope_error(own);
  tn_error *error = failure ? tn_error_new(TN_OK, tn_error_message(failure)) : NULL;
  tn_result_release(&result);
  tn_scope_close(own);
  return error;
}

static void *define_and_run(void *argument) {
  outcome *outcome = argument;
  clock_t start = clock();
  const tn_op *op = tn_define(outcome->text.data, &outcome->error);
  clock_t defined = clock();
  if (op) outcome->error = run(op);
  outcome->seconds[0] = (double)(defined - start) / CLOCKS_PER_SEC;
  outcome->seconds[1] = (double)(clock() - defined) / CLOCKS_PER_SEC;
  return NULL;
}

static void check_trials(const trial *trials, size_t count) {
  int failures = 0;
  for (const trial *trial = trials; trial < trials + count; trial++) {
    outcome outcome = {0};
    write_out(&outcome.text, trial->pattern, trial->count);
    if (verbose) print_message("%d of %s\n", trial->count, trial->pattern);
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    assert_int_equal(pthread_attr_setstacksize(&small, STACK), 0);
    assert_int_equal(pthread_create(&thread, &small, define_and_run, &outcome), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&small);
    const char *message = tn_error_message(outcome.error);
    if (verbose) print_message("  => %.3f s, %.3f s\n", outcome.seconds[0], outcome.seconds[1]);
    if (trial->refusal ? !strstr(message, trial->refusal) : outcome.error != NULL) {
      print_error("%d of %s\n  => gives \"%.300s\"\n", trial->count, trial->pattern, message);
      failures++;
    }
    tn_error_release(outcome.error);
    tni_text_free(&outcome.text);
  }
  assert_int_equal(failures, 0);
}

#define SIGNATURE "(x: Tensor) -> Tensor "
#define SHORT "op f" SIGNATURE "= "
#define COMPOSITE "op f" SIGNATURE "{ kind composite\n"
#define POINTWISE "op f" SIGNATURE "{ kind pointwise dtypes floating -> promote\n"
#define FORMULA SIGNATURE "{ dtypes floating -> promote forward "
#define MUCH_WORK "takes too much work"

static void large_texts_within_the_limits_work(void **state) {
  (void)state;
  static const trial trials[] = {
      {"«## A line of a long description.\n»" SHORT "x", 25000, NULL},
      {"«op f§" SIGNATURE "= x * sigmoid(§ * x)\n»", 1000, NULL},
      {"«op f§" SIGNATURE "= sum(x, 0)\n»", 5000, NULL},
      {"«template t§(a) { $a }\n»" SHORT "use t§(x)", 20000, NULL},
      {COMPOSITE "«alias a§\n»forward x }", 5000, NULL},
      {"«op f[o§]" SIGNATURE "= x\n»", 64, NULL},
      {COMPOSITE "«case x.ndim == § + 1 { forward x }\n»else { forward x } }", 2000, NULL},
      {COMPOSITE "«let a§ = x * §\n»forward stack([«a§, »]) }", 2000, NULL},
      {SHORT "x« + x * §»", 190, NULL},
      {SHORT "«tanh(»x«)»", 190, NULL},
      {SHORT "«cumsum(»x«, 0)»", 190, NULL},
      {SHORT "«x > § ? x * § : »x", 190, NULL},
      {SHORT "«(1 + x * »1«)»", 60, NULL},
      {POINTWISE "forward «gelu(»x«)» }", 60, NULL},
      {POINTWISE "forward x« % 7» }", 40, NULL},
      {COMPOSITE "let a0 = x\n«let a§ = a¶ + a¶\n»forward a§ }", 350, NULL},
      {COMPOSITE "let a0 = x\n«let a§ = flip(flip(flip(flip(a¶, 0), 0), 0), 0)\n»forward a§ }", 150,
       NULL},
      {COMPOSITE "let a0 = x\n«let a§ = tanh(a¶) * x + 1\n»forward a§ }", 150, NULL},
      {POINTWISE "let a0 = x\n«let a§ = tanh(a¶) * x + 1\n»forward a§ }", 70, NULL},
      {POINTWISE "let a0 = x\n«let a§ = a¶ > § ? a¶ : a¶ * a¶\n»forward a§ }", 100, NULL},
      {"op f0" SIGNATURE "= x\n«op f§" SIGNATURE "= flip(f¶(x), 0)\n»", 30, NULL},
      {"op f0" FORMULA "x }\n«op f§" FORMULA "tanh(f¶(x)) }\n»", 30, NULL},
      {COMPOSITE "let a0 = x\n«let a§ = sum(-a¶)\n»forward a§ }", 250, NULL},
      {COMPOSITE "let a0 = x\n«let a§ = t(t(t(t(t(t(t(t(t(a¶)))))))))\n»forward a§ }", 75, NULL},
      {COMPOSITE "let a0 = x\n«let a§ = tanhshrink(softsign(mish(a¶)))\n»forward a§ }", 150, NULL},
      {COMPOSITE "let a0 = [x]\n«let a§ = [t for t in a¶]\n»forward a§[0] }", 250, NULL},
      {COMPOSITE "let a0 = x\n«let a§ = add(add(add(add(add(a¶, x), x), x), x), x)\n»forward a§ }",
       128, NULL},
      {COMPOSITE "let a0 = x\n«let a§ = cumsum(cumsum(cumsum(cumsum(a¶, 0), 0), 0), 0)\n»"
                 "forward a§ backward x: a§ }",
       150, NULL},
      {COMPOSITE "let a0 = x\n«let a§ = a¶ ** 1.0\n»forward a§ }", 380, NULL},
      {"op f" SIGNATURE "{ kind reduction dtypes floating -> promote init 0 combine a + b\n"
       "let a0 = x\n«let a§ = sin(a¶) + x\n»map a§ }",
       80, NULL},
      {"«op f§" SIGNATURE "{ kind reduction dtypes floating -> promote init 1 combine a * b }\n»",
       300, NULL},
      {SHORT "x * total(range(§))", 1000000, NULL},
  };
  check_trials(trials, TNI_COUNT_OF(trials));
}

static void texts_past_the_limits_are_refused(void **state) {
  (void)state;
  static const trial trials[] = {
      {"«# Sixteen bytes\n»" SHORT "x", 65536, "longer than 1048576 bytes"},
      {"op «f»" SIGNATURE "= x", 201, "longer than 200 bytes"},
      {COMPOSITE "check true, \"«a»\" forward x }", 4097, "longer than 4096 bytes"},
      {SHORT "x * len([«1, »])", 4097, "at most 4096 items"},
      {"«op f[o§]" SIGNATURE "= x\n»", 65, "at most 64 overloads"},
      {SHORT "«(»x«)»", 201, "nest over 200 deep"},
      {SHORT "«x ** »x", 20000, "nest over 200 deep"},
      {SHORT "«(»x«« + x»)»", 100, "nest over 200 deep"},
      {COMPOSITE "let a0 = x\n«let a§ = -a¶\n»forward a§ }", 20000, "over 800 deep"},
      {"op f0" SIGNATURE "= x\n«op f§" SIGNATURE "= f¶(x)\n»", 5000, "over 800 deep"},
      {"«op f¶" SIGNATURE "= f§(x)\n»op f§" SIGNATURE "= x", 5000, "over 800 deep"},
      {"op f0" SIGNATURE "= x\n«op f§" SIGNATURE "= f¶(f¶(x))\n»", 30, "over 1000000 steps"},
      {SHORT "g(x)\nop g" SIGNATURE "= x.ndim > § ? f(x) : x", 1, "recursion is not allowed"},
      {"template t0() { x + }\n«template t§() { use t¶() use t¶() use t¶() }\n»use t§()", 15,
       "templates expand to over"},
      {"template t0(a) { }\n«template t§(a) { use t¶(\"$a$a$a$a\") }\n»use t§(a)", 10,
       "longer than 4096 bytes"},
      {POINTWISE "let a0 = x\n«let a§ = tanh(a¶) * x + 1\n»forward a§ }", 150, "over 800 deep"},
      {POINTWISE "«let a§ = erf(x + §) * exp(x * §)\n»forward «(a§ + x) * »x }", 190,
       "so many steps"},
      {"op g" FORMULA "x« * x + §» }\n" POINTWISE "forward «g(»x«)» backward none }", 90,
       "over 4096 steps"},
      {COMPOSITE "«let a§ = x\ndo exp(x)\n»forward x }", 20000, MUCH_WORK},
      {SHORT "x * len(«[i + i for i in »[1]«]»)", 60, MUCH_WORK},
      {"op g(x: Tensor, b: bool) -> Tensor { dtypes all -> same let a0 = b\n«let a§ = a¶ && a¶\n»"
       "case a§ { forward x } else { forward -x } }\n" POINTWISE "forward g(x, x.ndim > 0) }",
       100, "do not decide which case"},
      {"«op f§" SIGNATURE "= gelu(x) * digamma(x) + softplus(x)\n»", 12000, MUCH_WORK},
  };
  check_trials(trials, TNI_COUNT_OF(trials));
}

static void lists_that_explode_in_a_call_are_refused(void **state) {
  (void)state;
  static const char refusal[] = "the lists and loops of one call can have at most 16777216 items";
  static const trial trials[] = {
      {SHORT "x * len(range(10000000000))", 1, refusal},
      {SHORT "x * len(range(-9000000000000000000, 9000000000000000000))", 1, refusal},
      {SHORT "x * len([1] * 1000000000)", 1, refusal},
      {SHORT "x * len([1, 2] * 9223372036854775807)", 1, refusal},
      {COMPOSITE "let a0 = [1]\n«let a§ = a¶ + a¶\n»forward x * len(a§) }", 60, refusal},
      {COMPOSITE "let a = range(§)\nforward x * len([total(a) for i in a]) }", 100000, refusal},
  };
  check_trials(trials, TNI_COUNT_OF(trials));
}

int main(int argc, char **argv) {
  (void)argv;
  verbose = argc > 1;
  const struct CMUnitTest tests[] = {
      SCOPED(large_texts_within_the_limits_work),
      SCOPED(texts_past_the_limits_are_refused),
      SCOPED(lists_that_explode_in_a_call_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
