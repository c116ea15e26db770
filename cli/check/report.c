#include "check/report.h"

#include <stdarg.h>
#include <string.h>

#include "literal.h"
#include "numbers.h"
#include "schema.h"

json_t *new_report(const json_t *overload) {
  return json_pack("{ss ss* ss s{sisi} s[] s[] s[] s[] s[]}", "name", text_of(overload, "name"),
                   "suffix", text_of(overload, "suffix"), "status", "", "examples", "run", 0,
                   "matched", 0, "gradients", "notes", "unchecked", "warnings", "failures");
}

json_t *remark(const subject *subject, const char *list, const char *format, ...) {
  char message[2048];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  json_t *added = json_pack("{so}", "message", text_json(message));
  json_array_append_new(json_object_get(subject->report, list), added);
  return added;
}

json_t *call_text(const subject *subject, const json_t *by_name) {
  json_t *text = json_sprintf("%s(", tn_op_name(subject->op));
  const char *separator = "";
  size_t index;
  const json_t *param;
  json_array_foreach(json_object_get(subject->overload, "params"), index, param) {
    const char *name = text_of(param, "name");
    if (!json_object_get(by_name, name)) continue;
    json_t *value = literal_text(json_object_get(by_name, name));
    json_t *longer = json_sprintf("%s%s%s=%s", json_string_value(text), separator, name,
                                  json_string_value(value));
    json_decref(value);
    json_decref(text);
    text = longer;
    separator = ", ";
  }
  json_t *whole = json_sprintf("%s)", json_string_value(text));
  json_decref(text);
  return whole;
}

static bool has_any(const json_t *report, const char *list) {
  return json_array_size(json_object_get(report, list)) > 0;
}

const char *conclude(json_t *report) {
  const char *status = has_any(report, "failures")    ? "failed"
                       : has_any(report, "unchecked") ? "unchecked"
                                                      : "ok";
  json_object_set_new(report, "status", json_string(status));
  return status;
}

static int count_of(const json_t *object, const char *key) {
  return (int)json_integer_value(json_object_get(object, key));
}

static void print_examples(const json_t *examples) {
  int run = count_of(examples, "run");
  int matched = count_of(examples, "matched");
  if (run && run == matched)
    printf("  examples: %d, with the expected values\n", run);
  else if (run)
    printf("  examples: %d, of which %d with expected values that match\n", run, matched);
  else
    puts("  examples: none");
}

static void print_gradient(const json_t *gradient) {
  const json_t *dtypes = json_object_get(gradient, "dtypes");
  printf("  gradient of %s: agrees at %d points, in ", text_of(gradient, "argument"),
         count_of(gradient, "points"));
  for (size_t i = 0; i < json_array_size(dtypes); i++)
    printf("%s%s", i ? " and " : "", json_string_value(json_array_get(dtypes, i)));
  printf(", to the %s order\n", count_of(gradient, "order") == 2 ? "second" : "first");
}

static void print_number(const char *label, const json_t *json) {
  tn_value number = number_of(json);
  if (!json) return;
  printf("    %-13s", label);
  if (number.tag == TN_TAG_COMPLEX)
    printf("%.8g%+.8gj", number.parts[0], number.parts[1]);
  else if (json_is_real(json))
    printf("%.8g", number.real);
  else
    print_literal(stdout, json);
  putchar('\n');
}

static void print_remark(const char *label, const json_t *remark) {
  printf("  %s%s\n", label, text_of(remark, "message"));
  if (text_of(remark, "call")) printf("    %-13s%s\n", "in", text_of(remark, "call"));
  const json_t *position = json_object_get(remark, "position");
  if (position) {
    printf("    %-13s%s", "at", text_of(remark, "argument"));
    if (json_array_size(position)) print_literal(stdout, position);
    if (json_object_get(remark, "value")) {
      printf(" = ");
      print_literal(stdout, json_object_get(remark, "value"));
    }
    putchar('\n');
  }
  static const char *const numbers[] = {"expected", "got", "backward", "differences"};
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    print_number(numbers[i], json_object_get(remark, numbers[i]));
  if (text_of(remark, "advice")) printf("    %s\n", text_of(remark, "advice"));
}

void print_report(const json_t *report) {
  const char *status = text_of(report, "status");
  printf("%s", text_of(report, "name"));
  if (text_of(report, "suffix")) printf("[%s]", text_of(report, "suffix"));
  printf(": %s\n", strcmp(status, "failed") == 0      ? "FAILED"
                   : strcmp(status, "unchecked") == 0 ? "not fully checked"
                                                      : status);
  print_examples(json_object_get(report, "examples"));
  size_t index;
  const json_t *item;
  json_array_foreach(json_object_get(report, "gradients"), index, item) {
    print_gradient(item);
  }
  static const char *const kinds[][2] = {{"notes", ""},
                                         {"unchecked", "not checked: "},
                                         {"warnings", "warning: "},
                                         {"failures", "error: "}};
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    json_array_foreach(json_object_get(report, kinds[i][0]), index, item) {
      print_remark(kinds[i][1], item);
    }
  }
}
