#include "command.h"
#include "schema.h"

static void show(const json_t *op) {
  if (is_set(op, "in_place"))
    printf("# %s writes the result to its first argument.\n", text_of(op, "name"));
  size_t index;
  const json_t *overload;
  json_array_foreach(json_object_get(op, "overloads"), index, overload) {
    const char *doc = text_of(overload, "doc");
    const char *c_name = text_of(overload, "c_name");
    if (index) putchar('\n');
    if (doc && *doc) printf("## %s\n", doc);
    if (c_name) printf("# In C: %s\n", c_name);
    puts(text_of(overload, "source"));
  }
}

static int run(const invocation *invocation) {
  const tn_op *op = find_operator(invocation->operands.items[0]);
  if (has_option(invocation, OPTION_JSON)) {
    print_schema(op);
    return SUCCESS;
  }
  json_t *schema = schema_of(op);
  show(schema);
  json_decref(schema);
  return SUCCESS;
}

const command show_command = {
    .name = "show",
    .usage = "OP",
    .summary = "print an operator's definition",
    .help = "Prints the entry of each overload of OP, or with --json its schema.\n",
    .options = TAKES(OPTION_OPS) | TAKES(OPTION_JSON),
    .fewest = 1,
    .most = 1,
    .run = run,
};
