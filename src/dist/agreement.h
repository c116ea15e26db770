/* How the ranks make sure that they are making the same call, before any tensor moves. */
#ifndef TENON_DIST_AGREEMENT_H
#define TENON_DIST_AGREEMENT_H

#include "dist/group.h"

enum { TNI_DETAILS_BYTES = 512 };

/* Text that is cut to fit. */
typedef struct tni_details {
  char text[TNI_DETAILS_BYTES];
} tni_details;

__attribute__((format(printf, 2, 3))) void tni_add_details(tni_details *details, const char *format,
                                                           ...);

/* Adds "float32[8,64]". */
void tni_add_tensor_details(tni_details *details, const tn_tensor *tensor);

/* Collective. True on every rank if none has a failed scope, and all give the same `call` and
 * `details`. Otherwise false on every rank, with a failure on each one's scope. Ranks that differ
 * in `call` have lost step, which breaks the group. */
bool tni_agree(tn_group *group, const char *call, const char *details);

/* FNV-1a, going on from `digest`, which is 0 at first. */
uint64_t tni_digest(uint64_t digest, const char *text);

#endif
