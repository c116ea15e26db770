#ifndef TENON_DIST_GROUP_H
#define TENON_DIST_GROUP_H

#include <mpi.h>
#include <stdatomic.h>
#include <tenon/distributed.h>

#include "dist/failure.h"

struct tn_group {
  atomic_int references; /* the program's, and those of replicas and of steps of the graph */
  MPI_Comm communicator;
  int32_t rank, size;
  int64_t agreements; /* so far, which is the same on every rank */
  bool in_pass;       /* of tn_replica_backward */
  /* Why no call can succeed any more; empty while they can. */
  char broken[TNI_MESSAGE_BYTES];
  /* The default generator's state, while each rank has a stream of its own. */
  bool is_split;
  uint64_t shared_seed, shared_position;
};

/* Both accept NULL. */
tn_group *tni_group_keep(tn_group *group);
void tni_group_release(tn_group *group);

/* These return whether all is well. If not, the scope says why; an MPI error also breaks the group.
 */
bool tni_check_group(const tn_group *group, const char *caller);
bool tni_check_mpi(tn_group *group, int code);

#endif
