/* Checking an overload's gradients, at its examples' arguments and at made-up ones. */
#ifndef TENON_CLI_CHECK_GRADIENTS_H
#define TENON_CLI_CHECK_GRADIENTS_H

#include "check/report.h"

void check_gradients(const subject *subject, uint64_t seed);

#endif
