#include <tenon/emit.h>

#include "command.h"
#include "schema.h"

/* Every target can write a negation. */
static bool is_target(const char *name) {
  char *source = tn_op_emit(tn_op_find("neg"), name, NULL);
  bool exists = source != NULL;
  tn_free_text(source);
  return exists;
}

static int run(const invocation *invocation) {
  const tn_op *op = find_operator(invocation->operands.items[0]);
  words target = invocation->options[OPTION_TARGET];
  const char *language = target.count ? target.items[0] : "c";
  tn_error *error;
  char *source = tn_op_emit(op, language, &error);
  if (!source) fail(is_target(language) ? FAILURE : MISUSE, "%s", tn_error_message(error));
  (void)fputs(source, stdout);
  tn_free_text(source);
  return SUCCESS;
}

const command emit_command = {
    .name = "emit",
    .usage = "OP",
    .summary = "print the source code of an operator's loops",
    .help = "Prints the loops that the formulas of OP and of its gradients become.\n",
    .options = TAKES(OPTION_OPS) | TAKES(OPTION_TARGET),
    .fewest = 1,
    .most = 1,
    .run = run,
};
