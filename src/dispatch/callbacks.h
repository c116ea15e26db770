/* Native entries whose shape rule and kernels are a user's callbacks. */
#ifndef TENON_DISPATCH_CALLBACKS_H
#define TENON_DISPATCH_CALLBACKS_H

#include <tenon/callback.h>

#include "dispatch/call.h"

typedef struct tni_callbacks {
  tn_callback *shape, *forward, *backward, *backward_kernel;
  void *context;
  bool unscoped;
} tni_callbacks;

#endif
