/* The collective operators, for the library's own calls. */
#ifndef TENON_DIST_COLLECTIVES_H
#define TENON_DIST_COLLECTIVES_H

#include "dist/group.h"

/* As the public functions, in the caller's scope and under the name `call`. The ranks must agree on
 * `subject` too, which may be empty. NULL if they do not. */
tn_tensor *tni_all_gather(tn_group *group, tn_tensor *input, const char *call, const char *subject);
tn_tensor *tni_broadcast(tn_group *group, tn_tensor *input, int32_t root, const char *call,
                         const char *subject);

#endif
