#include "command.h"
#include "schema.h"

static void list_overloads(const json_t *op) {
  size_t index;
  const json_t *overload;
  json_array_foreach(json_object_get(op, "overloads"), index, overload) {
    if (is_own_name(op, overload))
      printf("%s%s\n", text_of(op, "name"), text_of(overload, "signature"));
  }
}

static int run(const invocation *invocation) {
  if (has_option(invocation, OPTION_JSON)) {
    print_schema(NULL);
    return SUCCESS;
  }
  json_t *schema = schema_of(NULL);
  size_t index;
  const json_t *op;
  json_array_foreach(json_object_get(schema, "ops"), index, op) {
    list_overloads(op);
  }
  json_decref(schema);
  return SUCCESS;
}

const command ops_command = {
    .name = "ops",
    .usage = "",
    .summary = "list the operators",
    .help = "Prints the signature of every operator, or with --json their whole schema.\n",
    .options = TAKES(OPTION_OPS) | TAKES(OPTION_JSON),
    .run = run,
};
