/* Calls for their specs alone. */
#ifndef TENON_DISPATCH_INFER_H
#define TENON_DISPATCH_INFER_H

#include "dispatch/call.h"

/* As tni_invoke, with a tensor without data in place of each one that `request` holds. */
tn_error *tni_infer(const tni_request *request, tn_value *result);

#endif
