/* Defining the operators of .ops files. */
#ifndef TENON_CLI_DEFINITIONS_H
#define TENON_CLI_DEFINITIONS_H

#include <jansson.h>
#include <tenon/error.h>

/* "-" is standard input. Appends the schema of each name that the file defines to `schemas`, unless
 * that is NULL. The caller releases the error. */
tn_error *define_file(const char *path, json_t *schemas);

/* Prints it to standard error. A mistake in the text starts with its place, as a compiler's does.
 */
void report_definition_error(const tn_error *error);

#endif
