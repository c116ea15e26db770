#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/memory.h"
#include "lang/formula.h"

/* What the texts below call. */
static const char prelude[] =
    "op tanh(x: Tensor) -> Tensor { kind pointwise dtypes all -> float\n"
    "  forward @tanh(x) backward x: grad * conj(1 - result * result) }\n"
    "op conj(x: Tensor) -> Tensor { kind pointwise dtypes all -> promote\n"
    "  forward @conj(x) backward x: conj(grad) }\n"
    "op pick(x: Tensor, how: enum(\"a\", \"b\") = \"a\") -> Tensor = how == \"a\" ? x : -x\n";

static const char fixed_entries[] =
    "## Adds `other`, scaled by `alpha`, to `input`.\n"
    "op add(input: Tensor, other: Tensor | Scalar, *, alpha: Scalar = 1) -> Tensor {\n"
    "  kind      pointwise\n"
    "  dtypes    all -> promote\n"
    "  forward   input + alpha * other\n"
    "  backward  input: grad\n"
    "  backward  other: grad * conj(alpha)\n"
    "}\n"
    "\n"
    "## Shrinks `input` by its own hyperbolic tangent.\n"
    "op tanhshrink(input: Tensor) -> Tensor {\n"
    "  kind      pointwise\n"
    "  dtypes    numeric -> float\n"
    "  forward   input - tanh(input)\n"
    "}\n";

static tn_error *compile(tni_compiler *compiler, const char *text, size_t length) {
  const tni_source sources[] = {{"prelude.ops", prelude, strlen(prelude)}, {"t.ops", text, length}};
  *compiler = (tni_compiler){0};
  return tni_compile(compiler, sources, 2, NULL, NULL);
}

static const tni_declaration *last_of(tni_compiler *compiler, const char *text) {
  assert_string_equal(tn_error_message(compile(compiler, text, strlen(text))), "");
  return compiler->declarations.items[compiler->declarations.count - 1];
}

static void assert_rejected(const char *text, const char *message) {
  tni_compiler compiler;
  tn_error *error = compile(&compiler, text, strlen(text));
  if (!strstr(tn_error_message(error), message))
    fail_msg("%.200s\nexpected \"%s\", got \"%s\"", text, message, tn_error_message(error));
  tn_error_release(error);
  tni_arena_free(&compiler.arena);
}

static void the_two_fixed_entries_are_taken_as_written(void **state) {
  (void)state;
  tni_compiler compiler;
  const tni_declaration *shrink = last_of(&compiler, fixed_entries);
  assert_string_equal(shrink->doc, "Shrinks `input` by its own hyperbolic tangent.");
  const tni_gradient *derived = &shrink->entry.cases[0].gradients[0];
  assert_int_equal(derived->elements, TNI_USES_PARAM(0) | TNI_USES_GRAD(0));
  const tni_formula *fused = (const tni_formula *)derived->kernel;
  assert_non_null(fused->programs[TNI_F32]);
  assert_null(fused->programs[TNI_I64]);
  int tanhs = 0;
  for (int32_t i = 0; i < fused->programs[TNI_F32]->instructions.count; i++)
    tanhs += ((tni_instruction *)fused->programs[TNI_F32]->instructions.items[i])->code ==
             TNI_PRIMITIVE_tanh;
  assert_int_equal(tanhs, 1);
  assert_true(tni_find_binding(&compiler, "add_") >= 0);
  tni_arena_free(&compiler.arena);
}

static void a_shape_alone_does_not_save_the_elements(void **state) {
  (void)state;
  tni_compiler compiler;
  const tni_declaration *found = last_of(
      &compiler, "op f(xs: Tensor[], y: Tensor) -> Tensor { kind composite forward xs[0] * y\n"
                 "  backward xs: [grad * y * x.numel for x in xs] }");
  const tni_gradient *gradient = &found->entry.cases[0].gradients[0];
  assert_int_equal(gradient->elements, TNI_USES_PARAM(1) | TNI_USES_GRAD(0));
  assert_int_equal(gradient->mentions, gradient->elements | TNI_USES_PARAM(0));
  tni_arena_free(&compiler.arena);
}

static void a_let_is_guarded_like_the_arm_that_uses_it(void **state) {
  (void)state;
  tni_compiler compiler;
  const tni_declaration *found =
      last_of(&compiler, "op f(x: Tensor) -> Tensor { kind pointwise dtypes floating -> promote\n"
                         "  let inverse = 1 / x forward x != 0 ? inverse : 0 }");
  const tni_program *program =
      ((const tni_formula *)found->entry.cases[0].gradients[0].kernel)->programs[TNI_F64];
  /* At zero, anything but a choice as the last step would give 0 * inf. */
  const tni_instruction *last = program->instructions.items[program->outputs[0]];
  assert_int_equal(last->code, TNI_STEP_SELECT);
  tni_arena_free(&compiler.arena);
}

static void line_endings_tabs_and_marks_change_nothing(void **state) {
  (void)state;
  tni_compiler compiler;
  const tni_declaration *found =
      last_of(&compiler, "\xef\xbb\xbf# d\xc3\xa9j\xc3\xa0\r\n##\tOne \r\n## two.\r\n\r\n"
                         "op\tf( x : Tensor )->Tensor\r\n=\tx\r\n");
  assert_string_equal(found->doc, "One two.");
  assert_string_equal(found->entry.params[0].name, "x");
  tni_arena_free(&compiler.arena);
}

static void a_template_pastes_names_and_words(void **state) {
  (void)state;
  tni_compiler compiler;
  const tni_declaration *found =
      last_of(&compiler, "use family(minus, -, \"less\")\n"
                         "template family(name, sign, word) { ## One $word.\n"
                         "  op a::_${name}_one(x: Tensor) -> Tensor = x $sign 1 }");
  assert_string_equal(found->entry.name, "a::_minus_one");
  assert_string_equal(found->doc, "One less.");
  assert_int_equal(found->entry.cases[0].forward->code, TNI_SUBTRACT);
  tni_arena_free(&compiler.arena);
}

#define COMPOSITE "op f(x: Tensor) -> Tensor =\n"
#define POINTWISE "op f(x: Tensor) -> Tensor { kind pointwise dtypes all -> promote\n"
#define FLOATING "op f(x: Tensor) -> Tensor { kind pointwise dtypes floating -> promote\n"

static void mistakes_give_their_place_and_cause(void **state) {
  (void)state;
  static const char *const mistakes[][2] = {
      {POINTWISE "typed identiy(x) }", "t.ops:2:7: expected a shape rule"},
      {POINTWISE "typed identity(y) }", "t.ops:2:16: there is no parameter 'y'"},
      {POINTWISE "typed matmul(x) }", "t.ops:2:7: 'matmul' needs more parameters"},
      {POINTWISE "typed reduction(x, x) }", "t.ops:2:20: 'x' must be"},
      {POINTWISE "typed any of widest(x) }", "t.ops:2:14: expected 'promote'"},
      {COMPOSITE "  x ^ 2", "t.ops:2:5: unexpected character '^'"},
      {COMPOSITE "  \"open", "t.ops:2:3: this string does not end"},
      {COMPOSITE "x * 1.2.3", "t.ops:2:5: '1.2.3' is not a number"},
      {COMPOSITE "x * 99999999999999999999", "t.ops:2:5: this does not fit in 64 bits"},
      {COMPOSITE "x * 0x8000000000000000", "t.ops:2:5: this does not fit in 64 bits with a sign"},
      {COMPOSITE "tanh(x", "t.ops:2:7: expected ',' or ')', found the end of the text"},
      {COMPOSITE "x + y", "t.ops:2:5: there is no 'y' here"},
      {COMPOSITE "tan(x)", "t.ops:2:1: there is no operator 'tan'"},
      {COMPOSITE "pick(x, hoe=1)", "t.ops:2:9: in this call of pick, there is no keyword 'hoe'"},
      {COMPOSITE "pick(x, 1)", "'how' must be a string, got an int"},
      {COMPOSITE "pick(x, \"c\")", "t.ops:2:9: \"c\" is not among the values of 'how'"},
      {COMPOSITE "x.shape", "t.ops:2:3: the result must be a tensor, got a list of ints"},
      {COMPOSITE "x + x.shape", "t.ops:2:3: '+' does not apply to a tensor and a list of ints"},
      {COMPOSITE "x.sizes", "a tensor has no field 'sizes'"},
      {COMPOSITE "@exp(x)", "only a formula can use a primitive"},
      {COMPOSITE "x * grad", "only a backward can use"},
      {"op f(x: Tenser) -> Tensor = x", "t.ops:1:9: there is no type 'Tenser'"},
      {"op f(x: Tensor, n: int = 0.5) -> Tensor = x * n",
       "t.ops:1:26: the default of 'n' must be an int"},
      {"op f(x: Tensor, n: int) -> Tensor = x", "t.ops:1:17: 'n' is never used"},
      {"op f(x: Tensor, x: int) -> Tensor = x", "t.ops:1:17: there is already a parameter 'x'"},
      {"op f(x: mut Tensor, y: mut Tensor) -> x = x",
       "must be just the mut parameters, or all new"},
      {"op f(*x: Tensor) -> Tensor = x", "t.ops:1:7: only a positional Tensor[] without a default"},
      {"op f(x: mut Tensor?) -> x = x", "must be mut, and not optional, to be a result"},
      {"op f(x: mut Tensor, y: mut Tensor?) -> x { kind native kernel f(y) }",
       "only a composite can have a mut parameter"},
      {"op f(x: mut Tensor) -> Tensor { kind native shape like(x) }",
       "only a composite can have a mut parameter"},
      {"op f(x: Tensor) -> Tensor { kind composite body g(x) forward x }",
       "a 'body' replaces a composite's 'forward'"},
      {"op tanh(x: Tensor) -> Tensor = x", "t.ops:1:4: 'tanh' is already defined at prelude.ops:1"},
      {"op f(x: Tensor) -> Tensor { forward x }", "t.ops:1:4: 'kind' is missing"},
      {"op f(x: Tensor) -> Tensor { kind scan dtypes all -> same init 0 combine a }",
       "a scan needs a parameter 'dim: Dim'"},
      {POINTWISE "forwards x }", "t.ops:2:1: expected a clause, or '}', found 'forwards'"},
      {POINTWISE "forward x forward x }", "t.ops:2:11: 'forward' is given twice"},
      {POINTWISE "forward x backward y: grad }", "t.ops:2:20: 'y' is not a tensor parameter"},
      {POINTWISE "forward x < 0 }", "t.ops:2:11: 'lt' cannot run on complex128"},
      {POINTWISE "forward x * 0.5 }", "t.ops:2:13: 0.5 is not an integer, but this runs on int64"},
      {FLOATING "forward @exp(x) }", "t.ops:2:10: @exp has no derivative"},
      {FLOATING "forward x backward x: @exp(grad) }", "a gradient needs @exp"},
      {FLOATING "forward pick(x) }", "t.ops:2:9: a formula cannot call pick"},
      {FLOATING "forward f(x) }", "t.ops:2:9: f is defined in terms of itself"},
      {FLOATING "forward f(x) backward none }", "f is defined in terms of itself"},
      {FLOATING "forward x example f([[1.0], [2.0, 3.0]]) }", "not all of one length"},
      {"op r(x: Tensor, g: Generator? = none) -> Tensor { kind native shape s(x) kernel k(g) }\n"
       "op f(x: Tensor) -> Tensor { kind composite let m = r(x) forward x * m backward x: m }",
       "a backward would draw other random numbers"},
      {"op f(x: Tensor) -> Tensor { kind composite let m = -x do tanh_(m) forward m backward x: m "
       "}",
       "this changes 'm', which a backward uses"},
      {"op f(x: Tensor) -> Tensor { kind reduction dtypes all -> same init 0 combine a + b }",
       "a backward, or 'backward none', is missing"},
      {"op f(x: Tensor) -> Tensor { kind composite match x forward x }", "'match' takes from 2"},
      {"op f(x: Tensor) -> Tensor { kind composite names 1 forward x }", "names must be"},
      {"op f(x: Tensor) -> Tensor { kind composite names y: x forward x }", "no result 'y'"},
      {"op f(x: Tensor) -> Tensor { kind composite names result forward x }", "only a backward"},
      {"op f(x: Tensor, n: int) -> Tensor { kind composite lookup n: x forward x }",
       "'n' is not a Dim parameter"},
      {"op f(x: Tensor, n: Dim) -> Tensor { kind composite else { lookup n: x forward x } }",
       "a 'lookup' belongs to the whole entry"},
      {"use missing()", "t.ops:1:5: there is no template 'missing'"},
      {"template t(a) { $b }\nuse t(1)", "t.ops:1:17: template 't' has no parameter 'b'"},
      {"template t() { use t() }\nuse t()", "templates nest over 16 deep"},
      {"template t(a) { use t($a $a $a $a $a $a $a $a) }\nuse t(1)", "templates expand to over"},
  };
  for (size_t i = 0; i < TNI_COUNT_OF(mistakes); i++)
    assert_rejected(mistakes[i][0], mistakes[i][1]);
}

static void deep_nesting_is_refused(void **state) {
  (void)state;
  static const char *const units[] = {"(", "-", "x+", "x?x:", "[", "tanh("};
  for (size_t i = 0; i < TNI_COUNT_OF(units); i++) {
    tni_text text = {0};
    tni_text_add(&text, COMPOSITE);
    for (int n = 0; n < 20000; n++)
      tni_text_add(&text, "%s", units[i]);
    assert_rejected(text.data, "expressions nest over 200 deep");
    tni_text_free(&text);
  }
}

static void a_text_cut_anywhere_is_taken_or_refused(void **state) {
  (void)state;
  int taken = 0;
  for (size_t length = 0; length < sizeof fixed_entries; length++) {
    tni_compiler compiler;
    tn_error *error = compile(&compiler, fixed_entries, length);
    taken += !error && compiler.declarations.count == 5;
    assert_true(!error || strncmp(tn_error_message(error), "t.ops:", 6) == 0);
    tn_error_release(error);
    tni_arena_free(&compiler.arena);
  }
  assert_int_equal(taken, 2); /* with both entries: with and without the last line's end */
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_two_fixed_entries_are_taken_as_written),
      cmocka_unit_test(a_shape_alone_does_not_save_the_elements),
      cmocka_unit_test(a_let_is_guarded_like_the_arm_that_uses_it),
      cmocka_unit_test(line_endings_tabs_and_marks_change_nothing),
      cmocka_unit_test(a_template_pastes_names_and_words),
      cmocka_unit_test(mistakes_give_their_place_and_cause),
      cmocka_unit_test(deep_nesting_is_refused),
      cmocka_unit_test(a_text_cut_anywhere_is_taken_or_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
