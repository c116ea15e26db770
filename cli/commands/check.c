#include <limits.h>
#include <string.h>

#include "check/examples.h"
#include "check/gradients.h"
#include "definitions.h"
#include "options.h"
#include "schema.h"

typedef struct checking {
  bool as_json;
  uint64_t seed;
  int passed, unchecked, failed;
} checking;

static json_t *check_overload(checking *checking, const json_t *op, int32_t index) {
  const json_t *overload = json_array_get(json_object_get(op, "overloads"), (size_t)index);
  subject subject = {tn_op_find(text_of(op, "name")), overload, index, new_report(overload)};
  check_examples(&subject);
  check_gradients(&subject, checking->seed);
  const char *status = conclude(subject.report);
  checking->passed += strcmp(status, "ok") == 0;
  checking->unchecked += strcmp(status, "unchecked") == 0;
  checking->failed += strcmp(status, "failed") == 0;
  if (!checking->as_json) print_report(subject.report);
  return subject.report;
}

static json_t *check_file(checking *checking, const char *path) {
  json_t *ops = json_array();
  json_t *reports = json_array();
  tn_error *error = define_file(path, ops);
  if (error) report_definition_error(error);
  if (!error && !checking->as_json) printf("%s: the types are right\n", path);
  checking->failed += error != NULL;
  size_t index;
  const json_t *op;
  json_array_foreach(ops, index, op) {
    const json_t *overloads = json_object_get(op, "overloads");
    for (size_t i = 0; i < json_array_size(overloads); i++)
      if (is_own_name(op, json_array_get(overloads, i)))
        json_array_append_new(reports, check_overload(checking, op, (int32_t)i));
  }
  json_t *file = json_pack("{so so* so}", "file", text_json(path), "error",
                           error ? text_json(tn_error_message(error)) : NULL, "operators", reports);
  tn_error_release(error);
  json_decref(ops);
  return file;
}

static int run(const invocation *invocation) {
  checking checking = {.as_json = has_option(invocation, OPTION_JSON),
                       .seed = seed_of(invocation, 0)};
  json_t *files = json_array();
  for (int i = 0; i < invocation->operands.count; i++)
    json_array_append_new(files, check_file(&checking, invocation->operands.items[i]));
  if (checking.as_json) {
    print_json(json_pack("{sO si si si}", "files", files, "passed", checking.passed, "unchecked",
                         checking.unchecked, "failed", checking.failed));
  } else if (checking.unchecked) {
    printf("%d passed, %d not fully checked, %d failed\n", checking.passed, checking.unchecked,
           checking.failed);
  } else {
    printf("%d passed, %d failed\n", checking.passed, checking.failed);
  }
  json_decref(files);
  return checking.failed ? FAILURE : SUCCESS;
}

const command check_command = {
    .name = "check",
    .usage = "FILE.ops...",
    .summary = "check the types, examples and gradients of your own operators",
    .help =
        "Defines the operators of each file in turn, and runs their examples. Then compares their\n"
        "gradients, of the first and second order, with finite differences in float64 and\n"
        "complex128: at the examples' arguments, and at others made up from the signature.\n"
        "The path - is standard input.\n",
    .options = TAKES(OPTION_OPS) | TAKES(OPTION_JSON) | TAKES(OPTION_SEED),
    .fewest = 1,
    .most = INT_MAX,
    .run = run,
};
