/* Native entries whose shape rule and kernels are a user's callbacks. */
#ifndef TENON_DISPATCH_CALLBACKS_H
#define TENON_DISPATCH_CALLBACKS_H

#include <tenon/native.h>

#include "dispatch/call.h"

typedef struct tni_callbacks {
  tn_native native; /* without its `saves`, which the entry's gradients hold */
} tni_callbacks;

/* As tni_call_native. */
tn_error *tni_call_callbacks(tni_call *call, tn_value *result);

#endif
