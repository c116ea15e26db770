#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/core.h>

#include "arguments.h"
#include "files.h"
#include "options.h"
#include "results.h"
#include "schema.h"

static bool is_pattern(words paths) {
  return paths.count == 1 && strstr(paths.items[0], "{}");
}

/* In a pattern, {} stands for a result's name, or else its position. */
static char *path_for(words paths, results results, int32_t index) {
  const char *path = paths.items[paths.count == 1 ? 0 : index];
  const char *name = results.items[index].name;
  if (strcmp(path, "-") == 0) path = "/dev/stdout";
  size_t capacity = strlen(path) + (name ? strlen(name) : 0) + sizeof "2147483647";
  char *filled = allocate(capacity);
  const char *hole = is_pattern(paths) ? strstr(path, "{}") : NULL;
  if (!hole)
    (void)snprintf(filled, capacity, "%s", path);
  else if (name)
    (void)snprintf(filled, capacity, "%.*s%s%s", (int)(hole - path), path, name, hole + 2);
  else
    (void)snprintf(filled, capacity, "%.*s%d%s", (int)(hole - path), path, (int)index, hole + 2);
  return filled;
}

static void check_paths(words paths, bool as_json) {
  for (int i = 0; i < paths.count; i++) {
    const char *format = format_for(paths.items[i], "npy");
    if (!format)
      fail(MISUSE, "-o writes .npy, .npz or .safetensors, but '%s' has another ending",
           paths.items[i]);
    if (strcmp(format, "npy") != 0 && (paths.count > 1 || is_pattern(paths)))
      fail(MISUSE, "-o %s would hold every result, so it takes no {} and no other -o",
           paths.items[i]);
    if (as_json && strcmp(paths.items[i], "-") == 0)
      fail(MISUSE, "--json and -o - would both write to standard output");
    for (int earlier = 0; earlier < i; earlier++)
      if (strcmp(paths.items[earlier], paths.items[i]) == 0)
        fail(MISUSE, "-o %s is given twice", paths.items[i]);
  }
}

/* Each result goes by its name, or else its position. */
static void save_together(results results, const char *path, const char *format) {
  tn_error *error;
  tn_dict *tensors = tn_dict_new(&error);
  for (int32_t i = 0; !error && i < results.count; i++) {
    char *name = path_for((words){(const char *[]){"{}"}, 1}, results, i);
    tn_dict_set(tensors, name, result_tensor(&results.items[i]), &error);
    free(name);
  }
  check(error);
  save_file(tensors, path, format, false);
  tn_dict_free(tensors);
}

static void save_results(const tn_op *op, results results, words paths) {
  const char *format = format_for(paths.items[0], "npy");
  if (strcmp(format, "npy") != 0) {
    save_together(results, paths.items[0], format);
    return;
  }
  if (!is_pattern(paths) && paths.count != results.count)
    fail(MISUSE,
         "%s gives %d result%s: use -o once for each, a pattern such as -o 'out-{}.npy', or one "
         ".npz or .safetensors file",
         tn_op_name(op), (int)results.count, results.count == 1 ? "" : "s");
  for (int32_t i = 0; i < results.count; i++) {
    char *path = path_for(paths, results, i);
    tn_error *error;
    tn_save_npy(result_tensor(&results.items[i]), path, &error);
    check(error);
    free(path);
  }
}

/* On a command line, [1, 2] is an easy slip for [1.0, 2.0]. */
static const char *advice(const tn_error *error) {
  const char *message = tn_error_message(error);
  bool is_about_ints = strstr(message, "i64") || strstr(message, "got int64");
  return tn_error_status(error) == TN_ERROR_DTYPE && is_about_ints
             ? "\nWhole numbers make an int64 tensor. For floats, write [1.0, 2] or "
               "tensor([1, 2], f32)."
             : "";
}

static int run(const invocation *invocation) {
  words operands = invocation->operands;
  words paths = invocation->options[OPTION_OUTPUT];
  bool as_json = has_option(invocation, OPTION_JSON);
  check_paths(paths, as_json);
  if (has_option(invocation, OPTION_SEED)) tn_manual_seed(seed_of(invocation, 0));
  const tn_op *op = find_operator(operands.items[0]);
  arguments given = read_arguments(op, (words){operands.items + 1, operands.count - 1}, false);
  tn_result returned;
  if (tn_call(op, given.values, given.keywords, given.count, NULL, &returned) != TN_OK)
    fail(FAILURE, "%s%s", tn_error_message(returned.error), advice(returned.error));
  results results = results_of(op, &returned);
  if (paths.count) save_results(op, results, paths);
  if (!paths.count || as_json) print_results(results, as_json, !paths.count);
  free(results.items);
  tn_result_release(&returned);
  free_arguments(&given);
  return SUCCESS;
}

const command call_command = {
    .name = "call",
    .usage = "OP [ARG...] [KEY=VALUE...]",
    .summary = "run an operator on literals or .npy files",
    .help =
        "Runs OP, and prints its results or saves them. Each argument is read by the type of its\n"
        "parameter, which 'tenon show OP' gives. A tensor is a .npy file, a number, nested\n"
        "lists, or tensor(VALUES, DTYPE, names=[...]). Words need no quotes. In the path of -o,\n"
        "{} stands for each result's name or position. The path - is standard input or output.\n"
        "A .npz or .safetensors file takes all the results.\n"
        "\n"
        "  tenon call add '[1.0, 2.0]' 10 alpha=-2\n"
        "  tenon call softmax logits.npy dim=-1 -o probabilities.npy\n"
        "  tenon call sum 'tensor([[1, 2], [3, 4]], f64, names=[row, column])' dim=row\n"
        "  tenon call topk scores.npy 5 -o 'top-{}.npy'\n",
    .options = TAKES(OPTION_OPS) | TAKES(OPTION_JSON) | TAKES(OPTION_OUTPUT) | TAKES(OPTION_SEED),
    .fewest = 1,
    .most = INT_MAX,
    .run = run,
};
