/* What a user is told of a mistake in the text of an operator. */
#include "base/memory.h"
#include "base/text.h"
#include "support/checks.h"

#define SHORT "op f(x: Tensor, alpha: Scalar = 2) -> Tensor = alpha * "
#define BRACES "op f(x: Tensor) -> Tensor {\n"
#define POINTWISE BRACES "kind pointwise dtypes floating -> promote\n"

/* It lasts until the next one is asked for. */
static const char *message_for(const char *text, size_t length) {
  static char message[4096];
  tn_error *error = NULL;
  if (tn_define_source("t.ops", text, length, &error)) fail_msg("this was taken:\n%s", text);
  assert_int_equal(tn_error_status(error), TN_ERROR_DEFINITION);
  tni_text copy = tni_text_in(message, sizeof message);
  tni_text_add(&copy, "%s", tn_error_message(error));
  tn_error_release(error);
  return message;
}

#define assert_message(text, expected)                                                             \
  assert_string_equal(message_for(text, sizeof(text) - 1), expected)

/* In the first of each pair, a '\a' stands before the culprit. The cause must end in the second. */
static void assert_blamed(const char *const (*mistakes)[2], size_t count) {
  int failures = 0;
  for (size_t i = 0; i < count; i++) {
    const char *marked = mistakes[i][0];
    const char *mark = strchr(marked, '\a');
    int line = 1;
    int column = 1;
    for (const char *c = marked; c < mark; c++) {
      line += *c == '\n';
      column = *c == '\n' ? 1 : column + ((*c & 0xc0) != 0x80);
    }
    tni_text text = {0};
    tni_text place = {0};
    tni_text_add(&text, "%.*s%s", (int)(mark - marked), marked, mark + 1);
    tni_text_add(&place, "t.ops:%d:%d: ", line, column);
    const char *message = message_for(text.data, text.length);
    const char *ending = strchr(message, '\n') - strlen(mistakes[i][1]);
    if (strncmp(message, place.data, place.length) != 0 || ending < message ||
        strncmp(ending, mistakes[i][1], strlen(mistakes[i][1])) != 0) {
      print_error("expected %s... %s, got\n%s\n", place.data, mistakes[i][1], message);
      failures++;
    }
    tni_text_free(&text);
    tni_text_free(&place);
  }
  assert_int_equal(failures, 0);
}

static void the_caret_stands_under_the_culprit(void **state) {
  (void)state;
  assert_message("op swish(x: Tensor) -> Tensor = x * sigmiod(x)",
                 "t.ops:1:37: there is no operator 'sigmiod'; did you mean 'sigmoid'?\n"
                 "op swish(x: Tensor) -> Tensor = x * sigmiod(x)\n"
                 "                                    ^");
  static const char plain[] = "t.ops:3:7: there is no 'y' here\n  x + y\n      ^";
  assert_message("\nop f(x: Tensor) -> Tensor =\n  x + y\n", plain);
  assert_message("\r\nop f(x: Tensor) -> Tensor =\r\n\t\tx +\ty \r\n", plain);
  assert_message("\rop f(x: Tensor) -> Tensor =\r\xef\xbb\xbf  x + y\r# more", plain);
  assert_message("\xef\xbb\xbf"
                 "op f(x: Tenser)",
                 "t.ops:1:9: there is no type 'Tenser'; did you mean 'Tensor'?\n"
                 "op f(x: Tenser)\n        ^");
  assert_message(BRACES "check true, \"é日😀{y}\" forward x }",
                 "t.ops:2:18: there is no 'y' here\n"
                 "check true, \"é日😀{y}\" forward x }\n                 ^");
  assert_message("op f(x: Tensor) -> Tensor =\nexp(x\n\n# nothing more\n",
                 "t.ops:2:6: expected ',' or ')', found the end of the text\nexp(x\n     ^");
}

static void a_long_line_is_cut_around_the_culprit(void **state) {
  (void)state;
  tni_text text = {0};
  tni_text_add(&text, BRACES "check true, \"");
  for (int i = 0; i < 1000; i++)
    tni_text_add(&text, "😀");
  tni_text_add(&text, "\" forward y } # %05000d", 0);
  const char *message = message_for(text.data, text.length);
  const char *line = strchr(message, '\n') + 1;
  const char *caret = strchr(line, '\n') + 1;
  assert_memory_equal(message, "t.ops:2:1024: ", 14);
  assert_memory_equal(line, "...😀", 7);
  assert_memory_equal(caret - 7, "000...\n", 7);
  size_t before = 0;
  for (const char *c = line; *c != 'y'; c++)
    before += (*c & 0xc0) != 0x80;
  assert_int_equal(strspn(caret, " "), before);
  assert_string_equal(caret + before, "^");
  tni_text_free(&text);
}

static void nothing_in_the_text_can_spoil_the_message(void **state) {
  (void)state;
  assert_message("op f(x: Tensor) -> Tensor =\ny # \x1b[2J \xe9 \xc2\x9b \xe2\x80\xa8.",
                 "t.ops:2:1: there is no 'y' here\ny # ?[2J ? ? ?.\n^");
  assert_message("op f(x: Tensor) -> Tensor =\nx \x1b",
                 "t.ops:2:3: unexpected control character U+001B\nx ?\n  ^");
}

static void a_mistake_in_a_template_names_its_use(void **state) {
  (void)state;
  assert_message("template inner(name, p) {\nop $name($p: Tensor) -> Tensor =\nx + $p }\n"
                 "template outer(name, p) { use inner($name, $p) }\n"
                 "use outer(good, x)\nuse outer(bad, z)\n",
                 "t.ops:3:1: there is no 'x' here\nx + $p }\n^\n"
                 "t.ops:4:31: from this use of 'inner'\nt.ops:6:5: from this use of 'outer'");
  assert_message("template t(body) { op f(x: Tensor) -> Tensor = $body }\nuse t(x + y)",
                 "t.ops:2:11: there is no 'y' here\nuse t(x + y)\n          ^");
}

static void a_misspelt_name_gets_a_suggestion(void **state) {
  (void)state;
  assert_non_null(tn_define("op defined_earlier(x: Tensor) -> Tensor = x", NULL));
  static const char *const mistakes[][2] = {
      {SHORT "\aSigmoid(x)", "did you mean 'sigmoid'?"},
      {SHORT "\asoftplsu(x)", "did you mean 'softplus'?"},
      {SHORT "\ai0e(x)", "did you mean 'special.i0e'?"},
      {SHORT "\adefined_erlier(x)", "did you mean 'defined_earlier'?"},
      {SHORT "\ahelpr(x)\nprivate op helper(x: Tensor) -> Tensor = x", "did you mean 'helper'?"},
      {SHORT "\afrobnicate(x)", "there is no operator 'frobnicate'"},
      {SHORT "x * \aepsilno(x)", "did you mean 'epsilon'?"},
      {SHORT "x * \aaplha", "did you mean 'alpha'?"},
      {SHORT "\aX", "did you mean 'x'?"},
      {SHORT "\ay", "there is no 'y' here"},
      {SHORT "x * \aalpah.ndim", "there is no 'alpah' here; did you mean 'alpha'?"},
      {BRACES "let scaled = 2 * x\nforward \ascaeld }", "did you mean 'scaled'?"},
      {BRACES "check true, \"of {x.\ashap}\" forward x }", "did you mean 'shape'?"},
      {SHORT "sum(x, 0, \akeepdims=true)", "no keyword 'keepdims'; did you mean 'keepdim'?"},
      {SHORT "softmax(x, \aaxis=0)", "did you mean 'dim'?"},
      {SHORT "x * x.\andims", "did you mean 'ndim'?"},
      {SHORT "max(x, 0).\avalue", "max has no result 'value'; did you mean 'values'?"},
      {SHORT "to(x, \aflaot32)", "did you mean 'float32'?"},
      {SHORT "gelu(x, approximate=\a\"Tanh\")", "did you mean 'tanh'?"},
      {SHORT "gelu(x, approximate=\a\"fast\")", "which are \"none\", \"tanh\""},
      {"op f(x: \atensor) -> Tensor = x", "did you mean 'Tensor'?"},
      {"\aOp f(x: Tensor) -> Tensor = x", "did you mean 'op'?"},
      {"\aprivte op f(x: Tensor) -> Tensor = x", "did you mean 'private'?"},
      {BRACES "\afoward x }", "did you mean 'forward'?"},
      {BRACES "forward x \abackwards x: grad }", "did you mean 'backward'?"},
      {BRACES "kind \apointwse }", "did you mean 'pointwise'?"},
      {BRACES "dtypes \afloatng }", "did you mean 'floating'?"},
      {BRACES "dtypes float32 | \abfloat61 }", "did you mean 'bfloat16'?"},
      {BRACES "dtypes all -> \apromte }", "did you mean 'promote'?"},
      {POINTWISE "forward @\aexpm(x) }", "did you mean 'exp'?"},
      {POINTWISE "forward x backward x: \agard }", "did you mean 'grad'?"},
      {POINTWISE "forward x backward \aX: grad }", "did you mean 'x'?"},
      {POINTWISE "forward x example f(\aX=[1.0]) }", "did you mean 'x'?"},
      {"template family(name) { }\nuse \afamliy(a)", "did you mean 'family'?"},
      {"template family(name) { \a$nmae }\nuse family(a)", "did you mean 'name'?"},
  };
  assert_blamed(mistakes, TNI_COUNT_OF(mistakes));
}

static void habits_of_other_languages_get_advice(void **state) {
  (void)state;
  static const char *const mistakes[][2] = {
      {SHORT "x \a^ 2", "write x ** y for a power, or bitwise_xor(x, y)"},
      {SHORT "sum(x, 0, keepdim=\aTrue)", "did you mean 'true'?"},
      {"op f(x: Tensor, dim: int? = \aNone) -> Tensor = sum(x, dim)", "did you mean 'none'?"},
      {SHORT "(x \ais not None ? x : 0)", "write 'x == none' or 'x != none'"},
      {SHORT "(x > 0 \aand x < 1)", "write '&&'"},
      {SHORT "x > 0 \aor x < 1", "write '||'"},
      {SHORT "(x > 0) \a& (x < 1)", "write '&&', or bitwise_and(x, y)"},
      {SHORT "(x > 0) \a| (x < 1)", "write '||', or bitwise_or(x, y)"},
      {SHORT "(\anot x)", "write '!', or '!='"},
      {SHORT "x \aif x > 0 else 0", "a choice is written 'condition ? a : b'"},
      {SHORT "(0 < x \a< 1)", "write 'a < b && b < c', or add brackets"},
      {SHORT "(x \a= 1 ? x : 0)", "to compare, write '=='"},
      {SHORT "x + \a1e-5f", "write 1e-5, without a suffix"},
      {SHORT "\a2x", "to multiply, write 2 * x"},
      {SHORT "2 \a(x + 1)", "is an operator, such as '*', missing before it?"},
      {SHORT "\aalpha(x + 1)", "to multiply, write alpha * (...)"},
      {SHORT "x // \acomment", "a comment starts with '#'"},
      {SHORT "x // it\a's a comment", "a comment starts with '#'"},
      {SHORT "x // two \awords", "a comment starts with '#'"},
      {"\a// A comment\n" SHORT "x", "a comment starts with '#'"},
      {SHORT "x \a/* comment */", "a comment starts with '#'"},
      {SHORT "\atorch.exp(x)", "did you mean 'exp'?"},
      {SHORT "\aF.softplus(x)", "did you mean 'softplus'?"},
      {SHORT "x * \amath.pi", "did you mean 'pi'?"},
      {SHORT "\ae ** x", "write exp(x) for a power of e"},
      {SHORT "\aln(x)", "write log(x)"},
      {SHORT "\ax.exp()", "write exp(x, ...)"},
      {SHORT "(x + 1).\asum(0)", "write sum(x, ...)"},
      {SHORT "x / \ax.size(0)", "write x.shape, x.shape[axis] or x.numel"},
      {SHORT "x / \ax.numel()", "write x.numel, without brackets"},
      {SHORT "x.\aT", "write T(x)"},
      {SHORT "x\a[0]", "narrow(x, dim, i, n)"},
      {SHORT "x[0\a, 1]", "narrow(x, dim, i, n)"},
      {SHORT "x * \asigmoid", "to call it, write sigmoid(...)"},
      {SHORT "\amax(x, 0.5)", "write maximum(x, y)"},
      {"op f(x: Tensor) -> Tensor = x \a* max(x, 0)", "write maximum(x, y)"},
      {SHORT "exp(\asort(x))", "choose a result of sort, such as .values"},
      {POINTWISE "forward \amin(x, 0) }", "write minimum(x, y)"},
      {SHORT "gelu(x, approximate=\a“tanh”)", "write a plain quote, \""},
      {SHORT "x \a− 1", "write a plain '-'"},
      {SHORT "\aβ", "'β' (U+03B2); outside comments and strings, use ASCII"},
      {"\adef f(x): return x", "'op name(x: Tensor) -> Tensor = expression'"},
      {"\ax * sigmoid(x)", "'op name(x: Tensor) -> Tensor = expression'"},
      {"op f(x: Tensor) \a= x", "as in '-> Tensor', found '='"},
      {"op f(x\a) -> Tensor = x", "as in 'x: Tensor', found ')'"},
      {"op f(x: Tensor, n \a= 1) -> Tensor = x * n", "as in 'n: Scalar', found '='"},
      {"op f(x: Tensor, n: int = \anone) -> Tensor = x * n", "put a '?' after its type"},
      {"op f(Tensor \ax) -> Tensor = x", "as in 'x: Tensor', found 'x'"},
      {"op f(x: \aOptional[Tensor]) -> Tensor = x", "is written 'Tensor?'"},
      {"op f(x: \atorch.Tensor) -> Tensor = x", "did you mean 'Tensor'?"},
      {"op f(x: Tensor) -> (\aTensor, Tensor) = (x, x)", "'(values: Tensor, indices: Tensor)'"},
      {"op f(x: Tensor) -> Tensor\a: x", "or '{' and clauses, found ':'"},
      {"op f(x: Tensor) -> Tensor = \areturn x", "or 'forward' within braces"},
      {BRACES "\areturn x }", "or 'forward' within braces"},
      {BRACES "\ax * 2 }", "the result follows 'forward'"},
      {BRACES "\ay = x * 2\nforward y }", "'let name = expression'"},
      {BRACES "\a\"\"\"Doubles.\"\"\"\nforward x }", "starts with '##', before the entry"},
      {BRACES "let \api = 3.14 forward x * pi }", "'pi' is already a constant"},
      {POINTWISE "forward x backward \agrad * 2 }", "or 'backward none'"},
  };
  assert_blamed(mistakes, TNI_COUNT_OF(mistakes));
}

static void the_place_is_that_of_the_users_own_words(void **state) {
  (void)state;
  assert_non_null(tn_define(
      "\n\n\nop halved(x: Tensor) -> Tensor { dtypes floating -> promote forward x * 0.5 }", NULL));
  static const char *const mistakes[][2] = {
      {BRACES "dtypes integer -> promote forward 1 + \agelu(x) }", ""},
      {BRACES "dtypes integer -> promote forward 1 + \ahalved(x) }", "but this runs on int64"},
      {BRACES "let sizes = x.shape\nforward exp(\asizes) }", "got a list of ints"},
      {SHORT "leaky_relu(x, negative_slope=\a\"small\")", "got a string"},
  };
  assert_blamed(mistakes, TNI_COUNT_OF(mistakes));
}

static tn_tensor *apply(const char *text, tn_tensor *x) {
  tn_result result;
  tn_error *error = NULL;
  const tn_op *op = tn_define(text, &error);
  assert_string_equal(tn_error_message(error), "");
  tn_call(op, (tn_value[]){tn_value_of(x)}, NULL, 1, NULL, &result);
  assert_string_equal(tn_error_message(result.error), "");
  tn_tensor *copy = tn_clone(result.value.tensor);
  tn_result_release(&result);
  return copy;
}

static void harmless_habits_simply_work(void **state) {
  (void)state;
  tn_tensor *x = DOUBLES(2, 3);
  assert_values(apply(SHORT "-x ** 2", x), -8, -18);
  assert_values(apply(SHORT "2 ** x ** 2 / 4", x), 8, 256);
  assert_values(apply(SHORT "x ** -1 * 3", x), 3, 2);
  assert_values(apply(SHORT "x * 10 ** -2 * alpha ** -1", x), 0.02, 0.03);
  assert_values(apply(SHORT "x * 10 ** 30", x), 4e30, 6e30);
  assert_values(apply(SHORT "x * len(range(2 ** 3))", x), 32, 48);
  assert_values(apply(POINTWISE "forward (x + 1) ** 2 }", x), 9, 16);
  assert_values(apply(SHORT "x @ x + 1", x), 27);
  assert_values(apply(SHORT ".5 * x + +1.", x), 3, 4);
  assert_values(apply(SHORT "div(x, 2, rounding_mode='floor');", x), 2, 2);
  assert_values(apply(BRACES "let y = x + 1; forward y * y; };", x), 9, 16);
}

static void a_module_must_account_for_its_parameters(void **state) {
  (void)state;
#define LAYER "op f(x: Tensor, a: int, b: int = 1) -> Tensor { forward x * a * b; module "
  static const char *const mistakes[][2] = {
      {LAYER "F(a, \azz) }", "there is no parameter 'zz'"},
      {LAYER "F(a)(x, \aa) }", "the module already gives 'a' a value"},
      {LAYER "F(a, \ab as a) }", "this list already has 'a'"},
      {LAYER "F(a ?? \ab, b) }", "'b' is not an earlier setting"},
      {LAYER "F(a = \a0.5) }", "got a float"},
      {LAYER "\aF(b, a) }", "'a' has no default, so the module must list it before 'b'"},
      {LAYER "\aF(b)(x) }", "'a' has no default, so the module must list it"},
      {LAYER "F; \amodule G }", "'module' is given twice"},
      {"private " LAYER "\aF }", "a private entry cannot have a module"},
  };
  assert_blamed(mistakes, TNI_COUNT_OF(mistakes));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(the_caret_stands_under_the_culprit),
      SCOPED(a_long_line_is_cut_around_the_culprit),
      SCOPED(nothing_in_the_text_can_spoil_the_message),
      SCOPED(a_mistake_in_a_template_names_its_use),
      SCOPED(a_misspelt_name_gets_a_suggestion),
      SCOPED(habits_of_other_languages_get_advice),
      SCOPED(the_place_is_that_of_the_users_own_words),
      SCOPED(harmless_habits_simply_work),
      SCOPED(a_module_must_account_for_its_parameters),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
