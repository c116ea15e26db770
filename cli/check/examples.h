/* Running an overload's examples, and comparing their values with those that they expect. */
#ifndef TENON_CLI_CHECK_EXAMPLES_H
#define TENON_CLI_CHECK_EXAMPLES_H

#include "check/report.h"

void check_examples(const subject *subject);

#endif
