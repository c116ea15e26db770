/* Fitting arguments to parameters. */
#ifndef TENON_DISPATCH_BIND_H
#define TENON_DISPATCH_BIND_H

#include "dispatch/frame.h"

/* Whether `value` can be passed for `param`. Only `loosely` does a bool serve for a number, or a
 * tensor without axes. */
bool tni_accepts(const tni_param *param, const tn_value *value, bool loosely);

/* "alpha must be a number, got a string" */
tn_error *tni_refuse_argument(const tni_param *param, tn_value value);

/* Brings the frame's arguments to the types of their parameters, and checks them. */
tn_error *tni_convert_arguments(tni_frame *frame, bool numbers_for_tensors);

/* Checks a value from outside the library, and passes on the failure of an error tensor. */
tn_error *tni_admit(const char *operator_name, const char *argument, tn_value *value);

#endif
