/* The arguments of a call, read by the types of the parameters that they go to. */
#ifndef TENON_CLI_ARGUMENTS_H
#define TENON_CLI_ARGUMENTS_H

#include <jansson.h>
#include <tenon/call.h>

#include "command.h"

/* As tn_call takes them. The tensors belong to the scope. */
typedef struct arguments {
  tn_value *values;
  const char **keywords;
  int32_t count;
  json_t *held; /* what the strings point into */
} arguments;

/* From the command line, for the overload of `op` that they suit best. If they suit none, the
 * library says why when it is called. `is_abstract` allows specs and symbolic sizes. */
arguments read_arguments(const tn_op *op, words typed, bool is_abstract);

/* From an object of values by name, such as an example has. */
arguments arguments_from(const json_t *overload, json_t *by_name);

void free_arguments(arguments *arguments);

#endif
