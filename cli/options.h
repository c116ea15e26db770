/* Sorting the words of the command line into options and operands. */
#ifndef TENON_CLI_OPTIONS_H
#define TENON_CLI_OPTIONS_H

#include "command.h"

/* Options may stand anywhere before a `--`. */
invocation read_command_line(int argc, char **argv);
void free_invocation(invocation *invocation);

/* Fails if there is an option that `command` does not take. */
void refuse_foreign_options(const command *command, const invocation *invocation);

/* A line of help for each option in the set. */
void print_options(unsigned set);

/* That of --seed, or `otherwise`. */
uint64_t seed_of(const invocation *invocation, uint64_t otherwise);

#endif
