/* The tenon program. It uses only the public interface, and knows the table through the JSON
 * schema, as any binding does. */
#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/core.h>

#include "base/spelling.h"
#include "definitions.h"
#include "options.h"

static const command *const commands[] = {&call_command,    &infer_command,   &check_command,
                                          &emit_command,    &ops_command,     &show_command,
                                          &inspect_command, &convert_command,
#ifdef HAVE_MXNET
                                          &mxnet_command,
#endif
                                          &info_command};

static void print_overview(void) {
  puts("usage: tenon COMMAND [ARGUMENT...] [OPTION...]\n\ncommands:");
  for (size_t i = 0; i < COUNT_OF(commands); i++)
    printf("  %-9s%s\n", commands[i]->name, commands[i]->summary);
  puts("\noptions, of which each command takes some:");
  print_options(~0u);
  puts("\n'tenon COMMAND --help' says more. The exit code is 1 after a failure, and 2 after "
       "misuse.");
}

static void print_help(const command *command) {
  printf("usage: tenon %s %s%s[OPTION...]\n\n%s\noptions:\n", command->name, command->usage,
         *command->usage ? " " : "", command->help);
  print_options(command->options | TAKES(OPTION_HELP));
}

static const command *find_command(const char *name) {
  tni_guess guess = {.typed = name};
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    if (strcmp(name, commands[i]->name) == 0) return commands[i];
    tni_consider(&guess, commands[i]->name);
  }
  if (tn_op_find(name) && !guess.best)
    fail(MISUSE, "'%s' is an operator, not a command; did you mean 'tenon call %s'?", name, name);
  if (guess.best) fail(MISUSE, "there is no command '%s'; did you mean '%s'?", name, guess.best);
  fail(MISUSE, "there is no command '%s'; 'tenon --help' lists them", name);
}

static const char *shift(words *list) {
  list->count--;
  return *list->items++;
}

static int run_command(const command *command, const invocation *invocation) {
  refuse_foreign_options(command, invocation);
  words operands = invocation->operands;
  if (operands.count < command->fewest)
    fail(MISUSE, "usage: tenon %s %s; see 'tenon %s --help'", command->name, command->usage,
         command->name);
  if (operands.count > command->most)
    fail(MISUSE, "%s does not expect '%s'; see 'tenon %s --help'", command->name,
         operands.items[command->most], command->name);
  words files = invocation->options[OPTION_OPS];
  for (int i = 0; i < files.count; i++) {
    tn_error *error = define_file(files.items[i], NULL);
    if (!error) continue;
    report_definition_error(error);
    tn_error_release(error);
    return FAILURE;
  }
  tn_scope *scope = tn_scope_open();
  int status = command->run(invocation);
  tn_scope_close(scope);
  return status;
}

static int run(invocation invocation) {
  words *operands = &invocation.operands;
  bool wants_help = has_option(&invocation, OPTION_HELP);
  if (operands->count && strcmp(operands->items[0], "help") == 0) wants_help = shift(operands);
  const command *command = operands->count ? find_command(shift(operands)) : NULL;
  if (wants_help && command)
    print_help(command);
  else if (wants_help)
    print_overview();
  else if (has_option(&invocation, OPTION_VERSION))
    printf("tenon %s\n", tn_version());
  else if (command)
    return run_command(command, &invocation);
  else
    fail(MISUSE, "usage: tenon COMMAND [ARGUMENT...]; 'tenon --help' lists the commands");
  return SUCCESS;
}

int main(int argc, char **argv) {
  /* A closed pipe, or a limit on the size of files, is then an error like any other. */
  (void)signal(SIGPIPE, SIG_IGN);
  (void)signal(SIGXFSZ, SIG_IGN);
  json_set_alloc_funcs(allocate, free);
  invocation invocation = read_command_line(argc, argv);
  int status = run(invocation);
  free_invocation(&invocation);
  if (fflush(stdout) != 0 || ferror(stdout))
    fail(FAILURE, "cannot write to standard output: %s", strerror(errno));
  return status;
}
