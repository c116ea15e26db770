/* A text as editors and people really save it reads like a clean one, or says why not. */
#include "base/memory.h"
#include "base/text.h"
#include "support/checks.h"

#define MARK "\xef\xbb\xbf"

static const char clean[] = "# A file of one's own.\n"
                            "template scale() { alpha: Scalar = 1 }\n"
                            "## Not this one.\n"
                            "op other(x: Tensor) -> Tensor = x\n"
                            "\n"
                            "## Bends `x` by α,\n"
                            "## on two lines.\n"
                            "op bend(x: Tensor, *, use scale()) -> Tensor {\n"
                            "  kind      pointwise\n"
                            "  dtypes    floating -> promote\n"
                            "  forward   x * tanh(alpha * x) +\n"
                            "            1\n"
                            "  example   bend([0.0]) -> [1.0]\n"
                            "}\n";

/* The schema of `bend` once every `old` in the clean text is replaced. */
static char *schema_with(const char *old, const char *new) {
  tni_text text = {0};
  const char *rest = clean;
  assert_non_null(strstr(clean, old));
  for (const char *found; (found = strstr(rest, old)); rest = found + strlen(old))
    tni_text_add(&text, "%.*s%s", (int)(found - rest), rest, new);
  tni_text_add(&text, "%s", rest);
  tn_error *error = NULL;
  const tn_op *op = tn_define(text.data, &error);
  if (!op) fail_msg("%s", tn_error_message(error));
  tni_text_free(&text);
  return tn_op_schema(op);
}

static void the_way_of_saving_leaves_the_schema_alone(void **state) {
  (void)state;
  static const char *const changes[][2] = {
      {"\n", "\r\n"},
      {"\n", "\r"},
      {"\n", "\r\r\n"},
      {"\n", " \t \n"},
      {"\n", "\n\n"},
      {"\n", "\n      "},
      {"\n", "\n" MARK},
      {"\n\n", "\n\f\n"},
      {"]\n}\n", "]\n}"},
      {"  ", "\t"},
      {" ", "\t"},
      {" ", "   "},
      {" ", "\xc2\xa0"},
      {"# A file", MARK "# A file"},
      {"one's own", "déjà vu, 日本語, 😀"},
      {"one's own", "Latin-1: d\xe9j\xe0"},
      {"\n\n", "\n########\n### Activations ###\n## ------\n##\n"},
      {"-> Tensor = x\n", "-> Tensor = x ## a remark\n"},
      {"\n\n", "\n## Of a template.\ntemplate unused() { }\n"},
      {"  kind", "  ## Within an entry.\n  kind"},
      {"Tensor {\n", "Tensor { ## After a brace.\n"},
      {"+\n", "+\n  ## Within a clause.\n"},
      {"]\n}\n", "]\n}\n## At the end."},
      {"bend(x: Tensor, *,", "bend( x: Tensor , *,"},
  };
  char *expected = schema_with("\n", "\n");
  assert_non_null(strstr(expected, "\"doc\":\"Bends `x` by α, on two lines.\""));
  for (size_t i = 0; i < TNI_COUNT_OF(changes); i++) {
    char *schema = schema_with(changes[i][0], changes[i][1]);
    assert_string_equal(schema, expected);
    tn_free_text(schema);
  }
  tn_free_text(expected);
}

static void a_signature_is_spaced_in_one_way(void **state) {
  (void)state;
  char *schema = tn_op_schema(
      tn_define("op spaced (x :Tensor|Scalar ?,* ,n:int [ ]=[1 ,-2])->Tensor=x*len(n)", NULL));
  assert_non_null(strstr(schema, "\"(x: Tensor | Scalar?, *, n: int[] = [1, -2]) -> Tensor\""));
  tn_free_text(schema);
}

static void check_refused(const char *text, size_t length, const char *start) {
  tn_error *error = NULL;
  assert_null(tn_define_source("t.ops", text, length, &error));
  if (strncmp(tn_error_message(error), start, strlen(start)) != 0)
    fail_msg("expected \"%s\", got \"%s\"", start, tn_error_message(error));
  tn_error_release(error);
}

#define assert_refused(text, start) check_refused(text, sizeof(text) - 1, start)

static void what_is_not_utf8_is_named(void **state) {
  (void)state;
  assert_refused("\xff\xfe"
                 "o\0p\0",
                 "t.ops:1:1: the text is UTF-16; save it as UTF-8");
  assert_refused("\xfe\xff\0o\0p", "t.ops:1:1: the text is UTF-16");
  assert_refused("o\0p\0 \0", "t.ops:1:1: the text is UTF-16");
  assert_refused("\0#\0 \0a", "t.ops:1:1: the text is UTF-16");
  assert_refused("op f(x: Tensor) -> Tensor = x\n\0\0", "t.ops:2:1: this is a NUL byte");
  assert_refused("# so \0 far", "t.ops:1:6: this is a NUL byte");
  assert_refused("\n## Caf\xe9.", "t.ops:2:7: the byte 0xe9 is not UTF-8; save the text as UTF-8");
  assert_refused("## é \xed\xa0\x80", "t.ops:1:6: the byte 0xed is not UTF-8");
  assert_refused("## \xc0\xaf", "t.ops:1:4: the byte 0xc0 is not UTF-8");
  assert_refused("op f(s: str = \"\xe6\x97", "t.ops:1:16: the byte 0xe6 is not UTF-8");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(the_way_of_saving_leaves_the_schema_alone),
      SCOPED(a_signature_is_spaced_in_one_way),
      SCOPED(what_is_not_utf8_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
